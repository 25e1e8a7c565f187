"""Files that come as a zip, or as the folder that it unpacks to."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from antnet.errors import AntnetError
from antnet.sources.client import MEGABYTE

_PREFIX = "unpacked-"


class DamagedError(AntnetError):
    """The bundle itself is at fault, so a downloaded one is not worth keeping."""


@contextmanager
def unpacked(bundle: Path, most_bytes: int, within: Path | None = None) -> Iterator[Path]:
    if bundle.is_dir():
        yield bundle
        return
    for left_by_a_kill in within.glob(f"{_PREFIX}*") if within else ():
        shutil.rmtree(left_by_a_kill)
    with TemporaryDirectory(prefix=_PREFIX, dir=within) as folder:
        try:
            with ZipFile(bundle) as archive:
                # zipfile reads no more than these sizes, and keeps each name inside the folder.
                size = sum(member.file_size for member in archive.infolist())
                if size > (room := min(most_bytes, shutil.disk_usage(folder).free)):
                    raise AntnetError(
                        f"{bundle} unpacks to {size // MEGABYTE:,} MB and there is room for "
                        f"{room // MEGABYTE:,} MB; unpack it yourself, and give the folder."
                    )
                archive.extractall(folder)
        except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise DamagedError(f"{bundle} is not a readable zip; download it again.") from error
        yield Path(folder)


def find_file(folder: Path, name: str) -> Path | None:
    """The file of this name that is nearest the top."""
    return min(folder.rglob(name), key=lambda path: (len(path.parts), path), default=None)
