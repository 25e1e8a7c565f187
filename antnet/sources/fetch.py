"""A source to a folder of photos with their table."""

import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from antnet.console import counted, say
from antnet.errors import AntnetError
from antnet.photos.photo import SPLITS
from antnet.sources.client import MEGABYTE, Client
from antnet.sources.download import Downloader, HostDownError, Miss
from antnet.sources.folder import MISSING_TABLE, Folder, claim
from antnet.sources.listing import Source, Tables
from antnet.sources.records import RemotePhoto

LARGE_DOWNLOAD = 1000  # photos
TYPICAL_PHOTO_BYTES = 120_000


@dataclass(frozen=True)
class Settings:
    folder: Path
    photo_host: str
    is_dry_run: bool
    confirm: Callable[[], bool]  # asked before a large download


def fetch(source: Source, settings: Settings) -> str:
    """Fill the folder, or go on filling it, and say what its tables hold.

    Photos that are gone are only listed. Any failure that another try could mend is raised.
    """
    with claim(settings.folder, source.identity) as folder, closing(Client()) as client:
        tables = source.list_tables(client, folder.own_files)
        listed = [photo for photos in tables.values() for photo in photos]
        missing = folder.read_missing()
        lacking = _lacking(folder, listed, missing)
        summary = _write_tables(folder, tables, left_out=missing.keys() & lacking)
        _announce(settings, sum(not _is_gone(path, missing) for path in lacking))
        if settings.is_dry_run:
            return summary

        witness = next((photo for photo in listed if photo.path not in lacking), None)
        downloader = Downloader(client, folder.path, settings.photo_host, missing, witness)
        try:
            # Earlier failures go last, so that they never stand in the way of the rest.
            downloader.download(sorted(lacking.values(), key=lambda photo: photo.path in missing))
        except HostDownError:
            if not witness or not all(_is_gone(path, missing) for path in lacking):
                raise
        finally:
            lacking = _lacking(folder, list(lacking.values()), missing)
            folder.write_missing(missing)
            # Photos that were never asked for keep their rows, or the folder would look whole.
            summary = _write_tables(folder, tables, left_out=missing.keys() & lacking)
        _report_missing(folder, len(listed), [missing[path] for path in lacking])
        return summary


def _lacking(
    folder: Folder, photos: list[RemotePhoto], missing: dict[str, Miss]
) -> dict[str, RemotePhoto]:
    """The photos that are not on the disk, by path. Those that are there leave `missing`."""
    lacking = {}
    for photo in photos:
        if folder.has(photo):
            missing.pop(photo.path, None)
        else:
            lacking[photo.path] = photo
    return lacking


def _is_gone(path: str, missing: dict[str, Miss]) -> bool:
    return path in missing and missing[path].is_gone


def _write_tables(folder: Folder, tables: Tables, left_out: set[str]) -> str:
    lines = []
    for name, listed in tables.items():
        # A row of a given split stays without its photo, which keeps the split's labels.
        photos = [photo for photo in listed if photo.split or photo.path not in left_out]
        folder.write_table(name, photos)
        lines.append(f"{folder.path / name}: {_census(photos)}")
    return "\n".join(lines)


def _census(photos: list[RemotePhoto]) -> str:
    sides = Counter({photo.specimen: photo.split for photo in photos}.values())
    genera = {photo.genus for photo in photos}
    split = ", ".join(f"{sides[side]:,} {side}" for side in SPLITS if side in sides)
    return (
        f"{counted(len(photos), 'photo')}, {counted(len(genera), 'genus', 'genera')}, "
        f"{counted(sides.total(), 'specimen')}{f' ({split})' if split else ''}"
    )


def _announce(settings: Settings, count: int) -> None:
    """Say how large the download is, and go no further with a large one unless that is agreed."""
    if not count:
        return
    size, free = count * TYPICAL_PHOTO_BYTES, shutil.disk_usage(settings.folder).free
    say(f"To download: {counted(count, 'photo')}, roughly {_size(size)}; {_size(free)} are free.")
    if count < LARGE_DOWNLOAD:
        return
    say("AntWeb asks to be contacted before large downloads: write to antweb@antweb.org first.")
    if not settings.is_dry_run and not settings.confirm():
        raise AntnetError("The download was not confirmed; answer y, or pass --yes in a script.")


def _size(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / MEGABYTE:,.1f} MB"


def _report_missing(folder: Folder, listed: int, misses: list[Miss]) -> None:
    table = folder.path / MISSING_TABLE
    if len(misses) == listed:
        raise AntnetError(
            f"No photo could be fetched ({misses[0].reason}), as {table} shows; check the network "
            "and the photos' address."
        )
    say(f"{listed - len(misses):,} of {counted(listed, 'photo')} are in {folder.path}.")
    if gone := sum(miss.is_gone for miss in misses):
        say(f"Gone from the server, or no image: {counted(gone, 'photo')}, listed in {table}.")
    if failed := len(misses) - gone:
        raise AntnetError(
            f"{counted(failed, 'photo')} failed to come, as {table} shows; run the command again "
            "to fetch what is left."
        )
