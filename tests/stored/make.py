"""python -m tests.stored.make: store tiny folders of the present format version, and their answers.

Run it once for each new version. All is learnt from synthetic data, from random weights.
"""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import timm
import torch
from safetensors.torch import save_file

from antnet import Identifier
from antnet.files.manifest import FORMAT_VERSION
from antnet.geo.data.tables import read_places
from antnet.geo.folder import Geo
from antnet.geo.model import Predictor
from antnet.geo.predict import predict_rows
from antnet.photos.sample import draw_sample
from tests.geo.world import write_raster
from tests.support import antnet, edit

FOLDERS = "run", "model", "export", "geo"


def answers(stored, name):
    if name == "geo":
        predictor = Predictor.of(Geo(stored / name))
        return [
            asdict(each) for each in predict_rows(predictor, read_places(stored / "photos.csv"), 3)
        ]
    with Identifier(stored / name, geo=stored / "geo") as identifier:
        records = [asdict(record) for record in identifier.identify(stored / "photos.csv")]
    kept = "specimen", "answer", "flags", "novelty", "candidates", "candidates_without_place"
    return [{field: record[field] for field in kept} for record in records]


def make(work):
    draw_sample(work / "sample", specimens=10)
    (work / "sample/photos.csv").unlink()
    new = [*sorted(work.glob("sample/SyntheticA/*010_*")), *work.glob("sample/SyntheticB/*001_p*")]
    names = [Path(shutil.move(path, work)).name for path in new]
    places = ["2,2"] * 3 + ["12,13"]
    rows = [f"{name},{place}\n" for name, place in zip(names, places, strict=True)]
    (work / "photos.csv").write_text("".join(["path,latitude,longitude\n", *rows]))
    for genus in "BCEFG":
        shutil.rmtree(work / f"sample/Synthetic{genus}")

    antnet("lmdb", "sample", "--out=run", "--recipe=quick", "--min-specimens=9", cwd=work)
    edit(work / "run/prototxt/train_val.prototxt", r"num_output: (12|24|32|256)\b", "num_output: 8")
    antnet("train", "run", "all", "--iterations=150", cwd=work)
    antnet("export", "run", "--out=export", cwd=work)

    torch.manual_seed(0)
    save_file(timm.create_model("test_efficientnet_ln").state_dict(), work / "random.safetensors")
    for path in work.glob("sample/*/*00[4-9]_*"):
        path.unlink()
    backbone = "--backbone=test_efficientnet_ln", "--weights=random.safetensors", "--cache=cache"
    antnet("fit", "sample", "--out=model", *backbone, cwd=work)

    write_raster(work / "rasters/slope.tif", torch.arange(64.0).reshape(8, 8).numpy() / 3)
    rows = [
        f"{y},{x},Synthetic{'ADH'[(x + y) // 11]} species\n"
        for x in range(1, 16)
        for y in range(1, 16, 2)
    ]
    (work / "records.csv").write_text("".join(["latitude,longitude,species\n", *rows]))
    antnet("geo", "train", "records.csv", "--rasters=rasters", "--out=geo", cwd=work)
    return names


if __name__ == "__main__":
    stored = Path(__file__).with_name(f"version-{FORMAT_VERSION}")
    stored.mkdir()
    with TemporaryDirectory() as work:
        for name in (*make(Path(work)), "photos.csv"):
            shutil.copy(Path(work, name), stored)
        spare = shutil.ignore_patterns(".*", "lmdb", "scores", "snapshots", "report", "split.safe*")
        for name in FOLDERS:
            shutil.copytree(Path(work, name), stored / name, ignore=spare)
    found = {name: answers(stored, name) for name in FOLDERS}
    (stored / "answers.json").write_text(json.dumps(found, indent=1) + "\n")
