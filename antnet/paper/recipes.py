"""A recipe's net and solvers, fitted to one run's genera and views.

The files in `prototxt/` and `solvers/` are written for 57 genera and the head view. They are
changed as text, so that a run's copies keep their comments.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from antnet.formats.prototxt import layer_texts, read_text

MIN_SPECIMENS = {"paper": 143, "quick": 10}
ALL_VIEWS = "all"
_TEMPLATE_VIEW = 'head"'  # as it ends a stage, an LMDB's name or a snapshot prefix


def shipped(folder: str) -> Path:
    """A wheel has the folder beside this file, and a checkout at its top."""
    here = Path(__file__).parent
    return here / folder if (here / folder).is_dir() else here.parents[1] / folder


def net_text(recipe: str, genera: int, views: Sequence[str]) -> str:
    text = read_text(shipped("prototxt") / f"{recipe}.prototxt")
    one_view = "".join(f"{layer}\n" for layer in layer_texts(text) if _TEMPLATE_VIEW in layer)
    each_view = "".join(one_view.replace(_TEMPLATE_VIEW, f'{view}"') for view in views)
    return text.replace(one_view, each_view).replace("num_output: 57 ", f"num_output: {genera} ")


def solver_text(recipe: str, kind: str, stage: str, seed: int, test_batches: int) -> str:
    text = read_text(shipped("solvers") / recipe / f"{kind}.prototxt")
    for field, value in {"test_iter": test_batches, "random_seed": seed}.items():
        text = re.sub(rf"(?m)^{field}: \d+", f"{field}: {value}", text)
    return text.replace(_TEMPLATE_VIEW, f'{stage}"')
