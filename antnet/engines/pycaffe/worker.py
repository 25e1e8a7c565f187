"""Runs pycaffe for antnet, under Caffe's own Python, which may be as old as 3.6.

A request or a reply is one line of JSON, followed by the float32 arrays whose shapes it lists.
"""

import json
import os
import sys
import tempfile
from typing import Any, BinaryIO, Dict, List, Tuple

import numpy as np

Reply = Tuple[Dict[str, Any], List[Any]]

TRIAL_NET = """
layer { name: "in" type: "Input" top: "in" input_param { shape { dim: 1 } } }
layer { name: "out" type: "ReLU" bottom: "in" top: "out" }
"""


def send(stream: BinaryIO, fields: Dict[str, Any], arrays: List[Any]) -> None:
    header = dict(fields, shapes=[array.shape for array in arrays])
    stream.write(json.dumps(header).encode() + b"\n")
    for array in arrays:
        stream.write(np.ascontiguousarray(array, np.float32).data)
    stream.flush()


def receive(stream: BinaryIO) -> Reply:
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    fields = json.loads(line.decode())
    arrays = [np.empty(shape, np.float32) for shape in fields.pop("shapes")]
    for array in arrays:
        if stream.readinto(array.data) != array.nbytes:  # type: ignore[attr-defined]
            raise EOFError
    return fields, arrays


class Requests:
    """One method for each request. The host picks the key of each net and solver."""

    def __init__(self, caffe: Any) -> None:
        self.caffe = caffe
        self.nets: Dict[int, Any] = {}
        self.solvers: Dict[int, Any] = {}

    def start(self, gpu: int) -> Reply:
        """Use that GPU if it works. -1 asks for the CPU."""
        on_gpu = gpu >= 0 and self._gpu_works(gpu)
        if on_gpu:
            self._use_gpu(gpu)
        else:
            self.caffe.set_mode_cpu()
        self.on_gpu = on_gpu
        return {"version": self.caffe.__version__, "on_gpu": on_gpu}, []

    def _use_gpu(self, gpu: int) -> None:
        self.caffe.set_device(gpu)
        self.caffe.set_mode_gpu()

    def _gpu_works(self, gpu: int) -> bool:
        """Caffe aborts if it has no code for the card, so a copy of this process tries first."""
        with tempfile.NamedTemporaryFile("w", suffix=".prototxt") as trial:
            trial.write(TRIAL_NET)
            trial.flush()
            child = os.fork()
            if child == 0:
                try:
                    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                    self._use_gpu(gpu)
                    self.caffe.Net(trial.name, self.caffe.TEST).forward()
                    os._exit(0)
                finally:
                    os._exit(1)
            return os.waitpid(child, 0)[1] == 0

    def open_net(self, key: int, prototxt: str) -> Reply:
        net = self.nets[key] = self.caffe.Net(prototxt, self.caffe.TEST)
        return {"learnable": list(net.params)}, []

    def open_solver(self, key: int, prototxt: str, folder: str, prefix: str) -> Reply:
        from google.protobuf import text_format  # Caffe's own dependency

        settings = self.caffe.proto.caffe_pb2.SolverParameter()
        with open(prototxt, encoding="utf-8-sig") as file:
            text_format.Merge(file.read(), settings)
        for field, _ in settings.ListFields():
            if field.name.startswith(("test_", "snapshot", "display")):
                settings.ClearField(field.name)
        settings.snapshot_prefix = prefix
        settings.solver_mode = settings.GPU if self.on_gpu else settings.CPU
        os.chdir(folder)
        with tempfile.NamedTemporaryFile("w", suffix=".prototxt", encoding="utf-8") as file:
            file.write(text_format.MessageToString(settings))
            file.flush()
            solver = self.solvers[key] = self.caffe.get_solver(file.name)
        net = self.nets[key] = solver.net
        return {"parameters": sum(b.count for blobs in net.params.values() for b in blobs)}, []

    def load_weights(self, key: int, path: str) -> Reply:
        self.nets[key].copy_from(path)
        return {}, []

    def forward(self, data: Any, key: int, blobs: List[str]) -> Reply:
        net = self.nets[key]
        entrance = net.blobs[net.inputs[0]]
        entrance.reshape(*data.shape)
        entrance.data[...] = data
        net.forward()
        return {}, [net.blobs[name].data for name in blobs]

    def step(self, key: int, count: int) -> Reply:
        solver, net = self.solvers[key], self.nets[key]
        weights = [(name, weight) for name, weight in net.blob_loss_weights.items() if weight]
        total = 0.0
        for _ in range(count):
            solver.step(1)
            total += sum(weight * float(net.blobs[name].data.sum()) for name, weight in weights)
        return {"loss": total / count, "iteration": solver.iter}, []

    def snapshot(self, key: int) -> Reply:
        self.solvers[key].snapshot()
        return {}, []

    def restore(self, key: int, path: str) -> Reply:
        self.solvers[key].restore(path)
        return {"iteration": self.solvers[key].iter}, []

    def skip_batches(self, key: int, layer: str, count: int) -> Reply:
        for _ in range(count):
            self.nets[key].forward(start=layer, end=layer)
        return {}, []

    def close(self, key: int) -> Reply:
        del self.nets[key]
        return {}, []


def end_with_host(lifeline: int) -> None:
    """Have the kernel kill this process when the host's end of a pipe closes, even in mid-step."""
    import fcntl
    import resource

    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Caffe's aborts are routine


def main() -> None:
    end_with_host(int(sys.argv[1]))
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever Caffe prints goes to its log
    import caffe

    requests = Requests(caffe)
    while True:
        try:
            fields, arrays = receive(sys.stdin.buffer)
        except EOFError:
            return
        send(replies, *getattr(requests, fields.pop("request"))(*arrays, **fields))


if __name__ == "__main__":
    main()
