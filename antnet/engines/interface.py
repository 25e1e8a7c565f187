"""What the rest of antnet asks of an engine."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from antnet.arrays import Floats


class Net(Protocol):
    """A deploy net with one input."""

    def load_weights(self, path: Path) -> None:
        """Read a `.caffemodel`, which must hold every layer that has weights."""

    def forward(self, data: Floats, blobs: Sequence[str]) -> list[Floats]:
        """Run a batch of any size, and give the named blobs."""

    def close(self) -> None: ...


class Solver(Protocol):
    """A training. It never tests or snapshots by itself: the training loop decides on those."""

    device: str
    iteration: int
    parameter_count: int

    def step(self, count: int) -> float:
        """Make `count` updates, and give their mean loss."""

    def snapshot(self, weights: Path, state: Path) -> None:
        """Write a `.caffemodel` and its `.solverstate`, each whole or not at all."""

    def restore(self, state: Path) -> None:
        """Go on from a `.solverstate`, and from its place in the data."""

    def load_weights(self, path: Path) -> None:
        """Start from a `.caffemodel`. As in Caffe, layers that it lacks keep their fillers."""

    def close(self) -> None: ...


class Engine(Protocol):
    name: str
    precision: str

    @property
    def version(self) -> str: ...

    @property
    def device(self) -> str:
        """Where nets run: `CPU`, or a GPU."""

    def net(self, prototxt: Path) -> Net: ...

    def solver(self, prototxt: Path, folder: Path) -> Solver:
        """The paths in the solver and its net are relative to `folder`."""

    def close(self) -> None: ...
