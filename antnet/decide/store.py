"""A judge in a model's folder. Both files name the weights that they were made for."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from antnet.decide.calibration import Calibration, Scale
from antnet.decide.judge import Judge
from antnet.decide.novelty import Distance, Novelty
from antnet.decide.precision import LEVELS
from antnet.decide.references import References
from antnet.decide.taxonomy import Taxonomy
from antnet.files.arrays import store, stored
from antnet.files.atomic import DamagedFileError, read_json, write_json

CALIBRATION = "calibration.json"
REFERENCES = "references.safetensors"


def write_judge(folder: Path, judge: Judge, fingerprint: str) -> None:
    references = judge.references
    arrays = {
        "labels": references.labels.astype(np.int32),
        "embeddings": references.embeddings,
        "jpegs": references.jpegs,
        "jpeg_ends": references.jpeg_ends,
    }
    store(folder / REFERENCES, fingerprint, arrays)
    write_json(
        folder / CALIBRATION,
        {
            "fingerprint": fingerprint,
            "subfamilies": judge.taxonomy.subfamily_of,
            "levels": LEVELS,
            "calibration": asdict(judge.calibration),
            "references": {"specimens": references.specimens, "views": references.views},
        },
    )


def read_judge(folder: Path, labels: list[str], fingerprint: str) -> Judge | None:
    """None if there is none for those weights."""
    path = folder / CALIBRATION
    if not path.exists() or not (arrays := stored(folder / REFERENCES, fingerprint)):
        return None
    fields = read_json(path)
    try:
        if fields["fingerprint"] != fingerprint:
            return None
        found = fields["calibration"]
        found["distances"] = {view: Distance(**each) for view, each in found["distances"].items()}
        found["scales"] = {
            views: Scale(**each | {"novelty": Novelty(**each["novelty"])})
            for views, each in found["scales"].items()
        }
        references = References(**fields["references"] | arrays)
        return Judge(Taxonomy(labels, fields["subfamilies"]), Calibration(**found), references)
    except (AttributeError, KeyError, TypeError) as error:
        raise DamagedFileError(path, "its fields are not a calibration's") from error
