"""The worker's process, and the reason when it dies."""

import os
import re
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from typing import BinaryIO, cast

from antnet.arrays import Floats
from antnet.engines.pycaffe import worker
from antnet.engines.pycaffe.install import PYTHON_VARIABLE, ensure_python
from antnet.errors import AntnetError


class Worker:
    def __init__(self, gpu: int = 0) -> None:
        # A Caffe of the user's may rely on PYTHONPATH. Ours must not see it.
        command = [str(ensure_python()), *([] if os.environ.get(PYTHON_VARIABLE) else ["-I"])]
        self._one_request = threading.Lock()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        theirs, ours = os.pipe()
        self._lifeline = os.fdopen(ours, "wb")
        self._process = subprocess.Popen(
            [*command, worker.__file__, str(theirs)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            pass_fds=[theirs],
            env=os.environ | {"GLOG_minloglevel": "0", "GLOG_logtostderr": "1"},
            start_new_session=True,  # Ctrl-C is the host's to handle
        )
        os.close(theirs)
        self._requests = cast(BinaryIO, self._process.stdin)
        self._replies = cast(BinaryIO, self._process.stdout)
        started, _ = self.ask("start", gpu=gpu)
        self.version: str = started["version"]
        self.device = f"GPU {gpu}" if started["on_gpu"] else "CPU"

    @property
    def is_running(self) -> bool:
        return self._process.returncode is None

    def ask(self, request: str, *arrays: Floats, **fields: object) -> worker.Reply:
        with self._one_request:
            if not self.is_running:
                raise AntnetError("Caffe has stopped; open the model again.")
            logged = self._log.seek(0, os.SEEK_END)
            try:
                worker.send(self._requests, {"request": request, **fields}, list(arrays))
                return worker.receive(self._replies)
            except EOFError, BrokenPipeError:
                status = self._process.wait()
                self._log.seek(0 if request == "start" else logged)
                reason = explain(self._log.read().decode(errors="replace"), status)
                self.close()
                raise AntnetError(reason) from None
            except BaseException:
                self.close()  # an unread reply would answer the next request
                raise

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for file in (self._requests, self._replies, self._lifeline, self._log):
            with suppress(BrokenPipeError):
                file.close()


def explain(log: str, status: int) -> str:
    """Caffe's reason for dying, in one sentence."""
    if "No module named 'caffe" in log:
        return f"The Python that {PYTHON_VARIABLE} names has no pycaffe; correct it or unset it."
    if fatal := re.findall(r"^F\d{4} .*?\] (.*)", log, re.MULTILINE):
        reason = re.sub(r"\(known types:.*", "", fatal[0].removeprefix("Check failed: "))
        if syntax := re.search(r"Error parsing text-format \S+ (.*)", log):
            reason = f"{syntax[1]} {reason.partition(') ')[2]}"
    elif status < 0:
        hint = ", perhaps for want of memory" if status == -signal.SIGKILL else ""
        reason = f"it got the signal {signal.Signals(-status).name}{hint}"
    else:
        reason = (log.strip() or f"exit status {status}").splitlines()[-1]
    layers = re.findall(r"Creating layer (.*)", log)
    place = f" at layer {layers[-1]}" if layers and "initialization done" not in log else ""
    return f"Caffe stopped{place}: {' '.join(reason.split()).rstrip('.')}."
