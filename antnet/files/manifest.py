"""`model.json`, which says what a model folder holds."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from antnet.errors import AntnetError
from antnet.files.atomic import read_json, write_json

FORMAT_VERSION = 1
MANIFEST = "model.json"


@dataclass(frozen=True)
class Manifest:
    kind: str
    labels: list[str]
    views: list[str]
    preprocessing: dict[str, Any]
    provenance: dict[str, Any]
    format_version: int = FORMAT_VERSION

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, asdict(self))


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise AntnetError(
            f"{folder} is not a run or a model, as it has no {MANIFEST}; "
            "make one with `antnet lmdb`, or let that command finish."
        )
    fields = read_json(path)
    try:
        if fields["format_version"] > FORMAT_VERSION:
            raise AntnetError(
                f"{folder} has format version {fields['format_version']}, and this antnet reads "
                f"up to {FORMAT_VERSION}; upgrade antnet."
            )
        return Manifest(**fields)
    except (KeyError, TypeError) as error:
        raise AntnetError(f"{path} is damaged ({error}); restore it from a copy.") from error
