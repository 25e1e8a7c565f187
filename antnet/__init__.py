"""Names the genus of an ant from its head, profile and dorsal photos."""

from importlib import import_module
from typing import TYPE_CHECKING

from antnet.errors import AntnetError

if TYPE_CHECKING:
    from antnet.identify.identifier import Identifier
    from antnet.identify.records import Answer, Candidate, PhotoRecord, Record, Reference

__version__ = "0.1.0.dev0"
__all__ = ["Answer", "AntnetError", "Candidate", "Identifier", "PhotoRecord", "Record", "Reference"]


def __getattr__(name: str) -> object:
    """Import the API on first use, so that `antnet --help` loads no numerical library."""
    if name not in __all__:
        raise AttributeError(f"module 'antnet' has no attribute {name!r}")
    module = "identifier" if name == "Identifier" else "records"
    return getattr(import_module(f"antnet.identify.{module}"), name)
