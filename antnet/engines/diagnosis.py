"""What this machine can run. Looking installs nothing."""

import shutil
import subprocess
from dataclasses import dataclass

from antnet.engines import open_engine
from antnet.engines.pycaffe.install import find_python, require_build
from antnet.errors import AntnetError


@dataclass(frozen=True)
class Check:
    subject: str
    finding: str
    is_fault: bool = False


def diagnose() -> list[Check]:
    return [_caffe(), _gpu()]


def _caffe() -> Check:
    try:
        if python := find_python():
            with open_engine("caffe") as engine:
                return Check("caffe", f"{engine.version}, on the {engine.device}, under {python}")
    except AntnetError as error:
        return Check("caffe", str(error), is_fault=True)
    try:
        require_build()
    except AntnetError as error:
        return Check("caffe", f"not installed: {error}")
    return Check(
        "caffe", "not installed: its first use installs it, or `antnet doctor --install-caffe`"
    )


def nvidia_cards() -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader"]
    reply = subprocess.run(query, capture_output=True, text=True, check=False)
    return reply.stdout.splitlines() if reply.returncode == 0 else []


def _gpu() -> Check:
    if cards := nvidia_cards():
        return Check("GPU", "; ".join(cards))
    return Check(
        "GPU", "no NVIDIA card answers: install its driver, or use `--recipe quick` on the CPU"
    )
