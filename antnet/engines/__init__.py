"""The programs that compute what Caffe's files describe."""

from contextlib import AbstractContextManager, closing

from antnet.engines.interface import Engine
from antnet.errors import AntnetError

DEFAULT_ENGINE = "torch"


def open_engine(
    name: str, precision: str = "float32", *, leads_team: bool = False
) -> AbstractContextManager[Engine]:
    """`leads_team` is for the first of the processes that `torchrun` starts."""
    if name == "auto":
        from antnet.engines.choice import choose_engine

        name = "torch" if precision != "float32" or leads_team else choose_engine()
    if name == "torch":
        from antnet.engines.torch.engine import TorchEngine

        return closing(TorchEngine(precision, leads_team=leads_team))
    if name != "caffe":
        raise AntnetError(f"There is no engine called {name}; use torch, caffe or auto.")
    if precision != "float32" or leads_team:
        raise AntnetError("Caffe runs in float32 and in one process; use `--engine torch`.")
    from antnet.engines.pycaffe.engine import CaffeEngine

    return closing(CaffeEngine())
