import shutil

import pytest

from antnet.geo.settings import Settings
from antnet.geo.train import train_geo
from tests.geo.world import write_world


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return write_world(tmp_path_factory.mktemp("world")).parent


@pytest.fixture(scope="session")
def trained_world(world):
    train_geo(world / "records.csv", world / "rasters", world / "geo", Settings(), 100)
    return world


@pytest.fixture
def land(trained_world, tmp_path):
    """A copy of the records, the rasters and their GEO."""
    return shutil.copytree(trained_world, tmp_path / "land")
