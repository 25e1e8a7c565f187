import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from antnet.engines import open_engine
from antnet.engines.pycaffe.install import ensure_python, find_python, require_build
from antnet.errors import AntnetError
from antnet.files.tables import format_table
from antnet.geo.settings import Settings as GeoSettings
from antnet.geo.train import train_geo
from antnet.paper.build import Settings, build_run
from antnet.paper.run import Run
from antnet.paper.train import train_nets
from antnet.photos.sample import draw_sample
from antnet.photos.table import read_photo_table, write_photo_table
from tests.support import Caffe, antnet, edit

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("ANTNET_TEST_DATA")):
        pytest.skip("ANTNET_TEST_DATA does not name a folder of real data")
    return Path(folder)


@pytest.fixture(scope="session")
def caffe():
    """Real Caffe, installed now if need be."""
    try:
        if not find_python():
            require_build()
    except AntnetError as error:
        pytest.skip(str(error))
    return Caffe(ensure_python())


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """Eight genera of ten specimens: 56 for training, 16 for validation and 8 for the test."""
    folder = tmp_path_factory.mktemp("sample")
    draw_sample(folder, specimens=10)
    return folder


@pytest.fixture(scope="session")
def built_run(sample, tmp_path_factory):
    """A quick run with small batches and short solvers. Tests change only copies of it."""
    run = Run(tmp_path_factory.mktemp("built"))
    build_run(sample, run.folder, Settings("quick", 10, 0, []))
    edit(run.train_val, r"batch_size: \d+", "batch_size: 4")
    for solver in (run.folder / "solvers").iterdir():
        edit(solver, r"(test_interval|snapshot): \d+", r"\1: 10")
        edit(solver, r"max_iter: \d+", "max_iter: 20")
    return run


@pytest.fixture(scope="session")
def trained_run(built_run, caffe, tmp_path_factory):
    run = Run(
        shutil.copytree(built_run.folder, tmp_path_factory.mktemp("trained"), dirs_exist_ok=True)
    )
    with open_engine("caffe") as engine:
        train_nets(run, "all", engine)
    return run


@pytest.fixture(scope="session", autouse=True)
def feature_cache(tmp_path_factory):
    os.environ["ANTNET_FEATURES"] = str(tmp_path_factory.mktemp("features"))
    return Path(os.environ["ANTNET_FEATURES"])


@pytest.fixture(scope="session")
def few_photos(sample):
    """Five specimens each of four of the sample's genera, in two subfamilies."""
    families = dict(zip("ADFG", ["Oneinae", "Oneinae", "Twoinae", "Twoinae"], strict=True))
    return [
        replace(photo, subfamily=families[photo.genus[-1]])
        for photo in read_photo_table(sample / "photos.csv")
        if photo.genus[-1] in families and int(photo.specimen[-3:]) <= 5
    ]


@pytest.fixture(scope="session")
def fitted(few_photos, feature_cache, tmp_path_factory):
    """The folder of a model fitted to those, with the default backbone. Tests change copies."""
    folder = tmp_path_factory.mktemp("fitted")
    write_photo_table(folder / "photos.csv", few_photos)
    antnet("fit", folder / "photos.csv", "--out", folder / "model")
    return folder / "model"


@pytest.fixture(scope="session")
def geo_of_sample(tmp_path_factory):
    """A GEO with no rasters, from 0 to 8 degrees north and east. It lacks SyntheticH.

    SyntheticA, B and C have been recorded only west of 4 degrees, and D to G only east of that.
    """
    folder, random = tmp_path_factory.mktemp("places"), np.random.default_rng(0)
    rows = [
        [latitude, longitude, f"Synthetic{letter} species"]
        for latitude, longitude in random.uniform(0, 8, (150, 2)).round(3).tolist()
        for letter in ("ABC" if longitude < 4 else "DEFG")
    ]
    (folder / "records.csv").write_text(format_table(["latitude", "longitude", "species"], rows))
    return train_geo(folder / "records.csv", None, folder / "geo", GeoSettings(), 80).folder


@pytest.fixture
def run(built_run, tmp_path):
    return Run(shutil.copytree(built_run.folder, tmp_path, dirs_exist_ok=True))


@pytest.fixture
def trained(trained_run, tmp_path):
    return Run(shutil.copytree(trained_run.folder, tmp_path, dirs_exist_ok=True))


@pytest.fixture(params=["caffe", "torch"])
def engine(request):
    if request.param == "caffe":
        request.getfixturevalue("caffe")
    with open_engine(request.param) as opened:
        yield opened
