"""The programs that compute what Caffe's files describe."""

from contextlib import AbstractContextManager, closing

from antnet.engines.interface import Engine
from antnet.errors import AntnetError

DEFAULT_ENGINE = "caffe"


def open_engine(name: str) -> AbstractContextManager[Engine]:
    if name != "caffe":
        raise AntnetError(f"There is no engine called {name}; use caffe.")
    from antnet.engines.pycaffe.engine import CaffeEngine

    return closing(CaffeEngine())
