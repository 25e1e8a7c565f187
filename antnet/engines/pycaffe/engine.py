"""The engine interface, as requests to workers. Nets share one, and each solver has its own."""

import os
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from antnet.arrays import Floats
from antnet.engines.pycaffe.process import Worker
from antnet.errors import AntnetError
from antnet.files.atomic import publish
from antnet.formats.caffe_pb2 import DataParameter, SolverState
from antnet.formats.database import Database
from antnet.formats.prototxt import read_net, read_solver, training_net
from antnet.formats.weights import read_weights, require_layers


class CaffeEngine:
    name = "caffe"
    precision = "float32"

    def __init__(self) -> None:
        self._started: Worker | None = None
        self._keys = count()

    @property
    def _worker(self) -> Worker:
        if self._started is None or not self._started.is_running:
            self._started = Worker()
        return self._started

    @property
    def version(self) -> str:
        return self._worker.version

    @property
    def device(self) -> str:
        return self._worker.device

    def net(self, prototxt: Path) -> CaffeNet:
        if any(layer.type == "Python" for layer in read_net(prototxt).layer):
            raise AntnetError(f"{prototxt} has a Python layer, and a model may not run code.")
        return CaffeNet(self._worker, next(self._keys), prototxt)

    def solver(self, prototxt: Path, folder: Path) -> CaffeSolver:
        return CaffeSolver(prototxt, folder)

    def close(self) -> None:
        if self._started:
            self._started.close()


class CaffeNet:
    def __init__(self, worker: Worker, key: int, prototxt: Path) -> None:
        self._worker, self._key = worker, key
        opened, _ = worker.ask("open_net", key=key, prototxt=str(prototxt.absolute()))
        self._learnable: list[str] = opened["learnable"]

    def load_weights(self, path: Path) -> None:
        require_layers(read_weights(path), self._learnable, path)
        self._worker.ask("load_weights", key=self._key, path=str(path.absolute()))

    def forward(self, data: Floats, blobs: Sequence[str]) -> list[Floats]:
        return self._worker.ask("forward", data, key=self._key, blobs=list(blobs))[1]

    def close(self) -> None:
        if self._worker.is_running:
            self._worker.ask("close", key=self._key)


class CaffeSolver:
    def __init__(self, prototxt: Path, folder: Path) -> None:
        settings = self._settings = read_solver(prototxt)
        self._folder = folder.resolve()
        self._net = training_net(settings, folder)
        self._scratch = (
            self._folder / settings.snapshot_prefix
        ).parent / f".{prototxt.stem}.partial"
        wants_cpu = settings.solver_mode == settings.CPU
        self._worker = Worker(gpu=-1 if wants_cpu else settings.device_id)
        opened, _ = self._worker.ask(
            "open_solver",
            key=0,
            prototxt=str(prototxt.absolute()),
            folder=str(self._folder),
            prefix=str(self._scratch / "snapshot"),
        )
        self.device = self._worker.device
        self.iteration = 0
        self.parameter_count: int = opened["parameters"]

    def step(self, count: int) -> float:
        stepped, _ = self._worker.ask("step", key=0, count=count)
        self.iteration = stepped["iteration"]
        return float(stepped["loss"])

    def snapshot(self, weights: Path, state: Path) -> None:
        self._scratch.mkdir(parents=True, exist_ok=True)
        try:
            self._worker.ask("snapshot", key=0)
            written = self._scratch / f"snapshot_iter_{self.iteration}"
            # The state names its weights. In protobuf's format, a field that comes later wins.
            renamed = SolverState(learned_net=os.path.relpath(weights.resolve(), self._folder))
            with written.with_suffix(".solverstate").open("ab") as file:
                file.write(renamed.SerializeToString())
            publish(written.with_suffix(".caffemodel"), weights)
            publish(written.with_suffix(".solverstate"), state)
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def restore(self, state: Path) -> None:
        restored, _ = self._worker.ask("restore", key=0, path=str(state.absolute()))
        self.iteration = restored["iteration"]
        # Caffe goes back to the first record, so we read on to the batch where it had got to.
        for layer in self._net.layer:
            data = layer.data_param
            if layer.type == "Data" and data.backend == DataParameter.LMDB:
                seen = self.iteration * self._settings.iter_size * data.batch_size
                batches = seen % len(Database(self._folder / data.source)) // data.batch_size
                self._worker.ask("skip_batches", key=0, layer=layer.name, count=batches)

    def load_weights(self, path: Path) -> None:
        self._worker.ask("load_weights", key=0, path=str(path.absolute()))

    def close(self) -> None:
        self._worker.close()
