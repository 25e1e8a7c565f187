import re
import shutil
import subprocess
import sys

import numpy as np

from antnet import Identifier
from tests.support import ROOT


def records_of(model, photos, engine="torch"):
    with Identifier(model, engine) as identifier:
        return identifier.identify(photos, top=len(identifier.labels), embeddings=True)


def probabilities(records):
    """A row for each specimen, with the genera in alphabetical order."""
    in_order = (sorted(record.candidates, key=lambda c: c.genus) for record in records)
    return np.array([[candidate.probability for candidate in each] for each in in_order])


def embeddings(records):
    return np.array([p.embedding for record in records for p in record.photos if not p.error])


def run_the_manuals_example(export, photo, folder):
    """Give the genus that it prints, and its scores."""
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/exporting.md").read_text(), re.S)
    shutil.copytree(export, folder / "mine-onnx")
    shutil.copy(photo, folder / "ant.jpg")
    code = f"import sys; sys.modules.update(antnet=None, torch=None)\n{code}print(*scores)"
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    genus, *scores = done.stdout.split()
    return genus, np.array(scores, float)
