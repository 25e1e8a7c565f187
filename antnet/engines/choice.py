"""The `auto` engine, which the Make targets use: real Caffe wherever it is a fair choice."""

import shutil
import subprocess

from antnet.console import say
from antnet.engines.pycaffe.install import find_python, has_build


def choose_engine() -> str:
    python = find_python()
    if not python and not has_build():
        say("Using the torch engine, as Caffe has no build for this machine.")
        return "torch"
    if nvidia_cards() and not (python and _caffe_has_gpu()) and torch_has_gpu():
        say("Using the torch engine, as only it can drive this GPU. ENGINE=caffe uses the CPU.")
        return "torch"
    return "caffe"


def nvidia_cards() -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader"]
    reply = subprocess.run(query, capture_output=True, text=True, check=False)
    return reply.stdout.splitlines() if reply.returncode == 0 else []


def torch_has_gpu() -> bool:
    from antnet.engines.torch.devices import pick_device

    return not pick_device("float32").is_cpu


def _caffe_has_gpu() -> bool:
    from antnet.engines.pycaffe.process import Worker

    worker = Worker()
    worker.close()
    return worker.device != "CPU"
