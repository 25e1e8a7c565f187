"""What a file's name says about its specimen and view."""

import re
import unicodedata
from pathlib import Path

LABEL = "label"
VIEW_NAMES = {
    **dict.fromkeys(("h", "head"), "head"),
    **dict.fromkeys(("p", "profile", "lateral"), "profile"),
    **dict.fromkeys(("d", "dorsal"), "dorsal"),
    **dict.fromkeys(("v", "ventral"), "ventral"),
    **dict.fromkeys(("l", "label"), LABEL),
}

_SIZE = r"(?:_(?:high|med|low|thumbview))?"
_WORDS = "|".join(name for name in VIEW_NAMES if len(name) > 1)
# A letter needs AntWeb's underscores, or a camera's P101.jpg would be a profile.
_ENDINGS = (
    re.compile(rf"(?:(.*)_)?([hpdvl])(?:_\d{{1,3}})?{_SIZE}", re.IGNORECASE),
    re.compile(rf"(?:(.*)[-_. ])?({_WORDS})(?:[-_. ]?\(?\d{{1,3}}\)?)?{_SIZE}", re.IGNORECASE),
)

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# Soft hyphens, zero-width spaces and marks of direction, which come along with pasted text.
_INVISIBLE = re.compile(r"[\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_NOT_UTF_8 = re.compile(r"[\ud800-\udfff]")  # how Python holds such bytes of a file's name
_UNFIT_FOR_A_PATH = re.compile(rf"{_NOT_UTF_8.pattern}|[\\\r\n]|^\s|\s$")


def read_name(path: Path) -> tuple[str, str]:
    """The specimen's code and the view, which is empty if the name gives none."""
    for ending in _ENDINGS:
        if match := ending.fullmatch(path.stem.strip()):
            code = (match[1] or "").strip("-_. ") or path.parent.resolve().name
            return tidy(code), VIEW_NAMES[match[2].casefold()]
    return tidy(path.stem), ""


def tidy(name: str) -> str:
    """Text that is safe in a cell and on a terminal, with one form of each accent and space."""
    if not name.isprintable():
        name = escaped(_CONTROLS.sub(" ", _INVISIBLE.sub("", name)), _NOT_UTF_8)
    return " ".join(unicodedata.normalize("NFC", name).split())


def escaped(name: str, letters: re.Pattern[str] = _UNFIT_FOR_A_PATH) -> str:
    """A path with `%XX` for each letter that would not come back from a table."""
    return letters.sub(lambda letter: f"%{ord(letter[0]) & 255:02X}", name)
