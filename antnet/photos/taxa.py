"""Tables of genera: their subfamilies, and checklists."""

from collections.abc import Iterable
from pathlib import Path

from antnet.errors import AntnetError
from antnet.files.tables import read_table
from antnet.photos.names import tidy
from antnet.photos.photo import Photo


def subfamilies_of(photos: list[Photo], taxonomy: Path | None = None) -> dict[str, str]:
    """The subfamily of each of the photos' genera. A taxonomy table overrules the photos' own."""
    genera = {photo.genus.casefold(): photo.genus for photo in photos}
    rows = read_table(taxonomy, ["genus", "subfamily"]) if taxonomy else []
    listed = ((tidy(row["genus"]).casefold(), tidy(row.value("subfamily"))) for row in rows)
    found = _one_each(((genera[g], s) for g, s in listed if g in genera), str(taxonomy))
    own = ((photo.genus, photo.subfamily) for photo in photos if photo.genus not in found)
    return found | _one_each(own, "The table of photos")


def _one_each(pairs: Iterable[tuple[str, str]], source: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for genus, written in pairs:
        if (name := written.capitalize()) and found.setdefault(genus, name) != name:
            raise AntnetError(f"{source} puts {genus} in {found[genus]} and {name}; correct one.")
    return found


def read_checklist(path: Path) -> list[str]:
    """The `genus` column of a table, or a name on each line. A species stands for its genus."""
    rows = read_table(path, ["genus"], may_be_a_list=True)
    return [name.split()[0] for row in rows if (name := tidy(row["genus"]))]
