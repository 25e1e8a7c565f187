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


def read_name(path: Path) -> tuple[str, str]:
    """The specimen's code and the view, which is empty if the name gives none."""
    for ending in _ENDINGS:
        if match := ending.fullmatch(path.stem.strip()):
            code = (match[1] or "").strip("-_. ") or path.parent.resolve().name
            return tidy(code), VIEW_NAMES[match[2].casefold()]
    return tidy(path.stem), ""


def tidy(name: str) -> str:
    """Text that any table can hold, with one spelling for each accent and each kind of space."""
    return " ".join(unicodedata.normalize("NFC", name.encode(errors="replace").decode()).split())
