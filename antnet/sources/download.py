"""Downloading photos. A file appears under its name only once it has decoded."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from antnet.console import counted, meter
from antnet.files.atomic import write_bytes
from antnet.photos.decode import BadPhotoError, decode
from antnet.sources.addresses import on_mirror, web_host
from antnet.sources.client import (
    MEGABYTE,
    Client,
    DeniedError,
    FetchError,
    GoneError,
    StopError,
    TransientError,
)
from antnet.sources.records import RemotePhoto

CONNECTIONS = 4
LARGEST_PHOTO = 50 * MEGABYTE
# After this many failures in a row, the fault may be the host's and not the photos'.
MOST_GONE_IN_A_ROW = 100
MOST_OTHER_FAILURES_IN_A_ROW = 8


class Miss(NamedTuple):
    url: str
    reason: str
    is_gone: bool  # as opposed to a failure that another try could mend


class HostDownError(StopError):
    """No photo comes, not even one that came before."""


type Failure = tuple[RemotePhoto, FetchError]


@dataclass
class Downloader:
    client: Client
    folder: Path
    photo_host: str
    missing: dict[str, Miss]  # by path; kept up to date
    witness: RemotePhoto | None  # a photo that the host has served, to test the host with

    def download(self, photos: list[RemotePhoto]) -> None:
        """Download the photos in order. The client cannot be used afterwards."""
        streak: list[Failure] = []
        pool = ThreadPoolExecutor(CONNECTIONS)
        try:
            with meter("downloading photos", len(photos)) as progress:
                errors = pool.map(self._save, photos, buffersize=3 * CONNECTIONS)
                for photo, error in zip(photos, errors, strict=True):
                    if error:
                        streak.append((photo, error))
                        if self._casts_doubt(streak):
                            self._require_live_host(streak)
                            self._record(streak, is_host_live=True)
                    else:
                        self.witness = photo
                        self.missing.pop(photo.path, None)
                        self._record(streak, is_host_live=True)
                    progress.advance(note=f"{len(self.missing):,} missing" if self.missing else "")
            self._record(streak, is_host_live=True)
        finally:
            self.client.stop("The download has ended.")
            pool.shutdown(cancel_futures=True)
            self._record(streak, is_host_live=False)

    def _save(self, photo: RemotePhoto) -> FetchError | None:
        try:
            write_bytes(self.folder / photo.path, self._get(photo))
        except FetchError as error:
            return error
        return None

    def _get(self, photo: RemotePhoto) -> bytes:
        address = on_mirror(photo.url, self.photo_host)
        content = self.client.get(address, LARGEST_PHOTO)
        fault = _fault(content)
        if fault and content.startswith(b"\xff\xd8"):
            # Without a declared length, a cut connection looks like a damaged JPEG.
            first, content = content, self.client.get(address, LARGEST_PHOTO)
            if (fault := _fault(content)) and content != first:
                raise TransientError(address, fault)
        if fault:
            raise GoneError(address, fault)
        return content

    def _casts_doubt(self, streak: list[Failure]) -> bool:
        others = sum(not isinstance(error, GoneError) for _, error in streak)
        return (
            len(streak) >= MOST_GONE_IN_A_ROW
            or others >= MOST_OTHER_FAILURES_IN_A_ROW
            or (isinstance(streak[-1][1], DeniedError) and self.witness is not None)
        )

    def _require_live_host(self, streak: list[Failure]) -> None:
        photo, error = streak[-1]
        if self.witness:
            try:
                self._get(self.witness)
            except FetchError:
                pass
            else:
                return
        host = web_host(on_mirror(photo.url, self.photo_host))
        if isinstance(error, DeniedError):
            raise self.client.refused(host, error.reason)
        raise HostDownError(
            f"{counted(len(streak), 'photo')} in a row did not come from {host} ({error.reason}); "
            "check the network and the address, and run the command again to continue."
        )

    def _record(self, streak: list[Failure], is_host_live: bool) -> None:
        """Only a host that works is believed when it says that a photo is gone."""
        for photo, error in streak:
            is_gone = is_host_live and not isinstance(error, TransientError)
            earlier = self.missing.get(photo.path)
            if is_gone or not (earlier and earlier.is_gone):
                self.missing[photo.path] = Miss(photo.url, error.reason, is_gone)
        streak.clear()


def _fault(content: bytes) -> str:
    try:
        decode(content)
    except BadPhotoError as error:
        return str(error)
    return ""
