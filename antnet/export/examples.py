"""The photos that guide an int8 export's rounding: thumbnails, which every model has with it."""

from collections.abc import Collection, Sequence

from antnet.arrays import Pixels
from antnet.decide.references import References
from antnet.decide.sightings import UNKNOWN_VIEW
from antnet.photos.decode import decode
from antnet.photos.split import lottery

MOST_SPECIMENS = 48


class Examples:
    """They take half of the reference specimens at most, to leave the others for a check."""

    def __init__(self, references: References, shape: Sequence[int]) -> None:
        self._references, self._shape = references, shape
        codes = sorted(set(references.specimens), key=lambda code: lottery(0, code))
        drawn = codes[: min(MOST_SPECIMENS, max(1, len(codes) // 2))]
        self._rows = [row for row, code in enumerate(references.specimens) if code in drawn]
        self._rows.sort(key=lambda row: drawn.index(references.specimens[row]))
        self.used: set[str] = set()  # the specimens whose photos have been taken

    def of(self, views: Collection[str], most: int) -> list[Pixels]:
        """Photos of those views, or of any if there are none."""
        kept = self._references
        rows = [row for row in self._rows if (kept.views[row] or UNKNOWN_VIEW) in views]
        rows = (rows or self._rows)[:most]
        self.used.update(kept.specimens[row] for row in rows)
        return [decode(kept.thumbnail(row), self._shape) for row in rows]
