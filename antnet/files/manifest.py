"""`model.json`, which says what a model folder holds."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from antnet.errors import AntnetError
from antnet.files.atomic import DamagedFileError, read_json, write_json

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
            "check the path, copy the whole folder, or let the command that makes it finish."
        )
    try:
        # A later format may compute its checksum in another way.
        if (version := read_json(path, verify=False)["format_version"]) > FORMAT_VERSION:
            raise AntnetError(
                f"{folder} has format version {version}, and this antnet reads up to "
                f"{FORMAT_VERSION}; upgrade antnet."
            )
        return Manifest(**read_json(path))
    except (KeyError, TypeError) as error:
        raise DamagedFileError(path, "its fields are not a model's") from error
