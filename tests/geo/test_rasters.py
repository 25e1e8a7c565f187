import numpy as np
import pytest
import rasterio
from rasterio.warp import transform

from antnet.errors import AntnetError
from antnet.geo.data import rasters
from antnet.geo.data.environment import Environment, point_values
from antnet.geo.data.layers import Layer
from antnet.geo.data.places import Places
from antnet.geo.data.rasters import Rasters
from tests.geo.world import write_raster

nan = np.nan
NUMBERED = np.arange(18 * 36, dtype=np.int16).reshape(18, 36)


@pytest.fixture(autouse=True, params=["in memory", "by window"])
def reading(request, monkeypatch):
    if request.param == "by window":
        monkeypatch.setattr(rasters, "BYTES_IN_MEMORY", 0)


def cut(path, latitude, longitude, side=3):
    return Rasters([path]).cut(Places(np.array([[latitude, longitude]], float)), side)[0, 0]


@pytest.mark.parametrize("longitude", [179, -171, 180, -180])
def test_a_patch_goes_round_the_date_line(tmp_path, longitude):
    path = write_raster(tmp_path / "a.tif", NUMBERED, west=-180, north=90, cell=10)
    columns = [34, 35, 0] if longitude == 179 else [35, 0, 1]
    np.testing.assert_array_equal(cut(path, 5, longitude), NUMBERED[7:10, columns])


def test_longitudes_may_run_from_zero_or_across_the_date_line(tmp_path):
    whole = write_raster(tmp_path / "a.tif", NUMBERED, west=0, north=90, cell=10)
    np.testing.assert_array_equal(cut(whole, 5, -5), NUMBERED[7:10, [34, 35, 0]])
    fiji = write_raster(tmp_path / "b.tif", NUMBERED, west=170, north=0, cell=1)
    np.testing.assert_array_equal(cut(fiji, -2.5, -178.5), NUMBERED[1:4, 10:13])


def test_no_data_and_what_lies_past_the_edge_are_gaps(tmp_path):
    path = write_raster(tmp_path / "a.tif", NUMBERED, north=18, cell=1, nodata=1)
    np.testing.assert_array_equal(cut(path, 17.5, 0.5), [[nan] * 3, [nan, 0, nan], [nan, 36, 37]])
    np.testing.assert_array_equal(cut(path, 17.5, -0.5)[:, 2], [nan, 0, 36])
    places = Places(np.array([[17.5, 0.5], [17.5, -0.5], [19, 3], [-70, 140]]))
    assert Rasters([path]).covers(places).tolist() == [True, False, False, False]
    assert np.isnan(Rasters([path]).cut(places[3:], 4)).all()


def test_each_layer_keeps_its_own_grid_and_projection(tmp_path):
    random = np.random.default_rng(0)
    [x], [y] = transform("EPSG:4326", "EPSG:2154", [1], [48])
    files = [
        write_raster(tmp_path / "a.tif", random.random((90, 70)), 1, 48, 0.03),
        write_raster(tmp_path / "b.tif", random.random((2, 300, 300)), x, y, 500, "EPSG:2154"),
    ]
    degrees = random.uniform([47, 1.2], [47.8, 2], (50, 2))
    expected = []
    for path in files:
        with rasterio.open(path) as file:
            points = zip(*transform("EPSG:4326", file.crs, *degrees.T[::-1]), strict=True)
            expected.append(np.array([*file.sample(points)]))
    found = Rasters(files)
    assert [band.name for band in found.bands] == ["a", "b_1", "b_2"]
    np.testing.assert_allclose(found.cut(Places(degrees), 8)[:, :, 4, 4], np.hstack(expected), 1e-6)


def test_a_place_that_a_projection_cannot_hold_is_outside(tmp_path):
    crs = "+proj=ortho +lat_0=0 +lon_0=0"
    path = write_raster(tmp_path / "a.tif", NUMBERED, -1e6, 1e6, 1e5, crs)
    places = Places(np.array([[0.0, 170], [1, 1], [10, -120]]))
    assert Rasters([path]).covers(places).tolist() == [False, True, False]


def test_the_three_kinds_of_layer_become_channels(tmp_path):
    values = np.array([[10, 20], [40, 255]], np.uint8)
    files = [write_raster(tmp_path / f"{name}.tif", values, 0, 2, 1, nodata=255) for name in "abc"]
    source = Rasters(files)
    layers = source.describe({"a": "continuous", "b": "ordinal"})
    assert layers[1:] == [
        Layer("b", "ordinal", [10, 20, 40]),
        Layer("c", "categorical", [10, 20, 40]),
    ]
    layers[0] = layers[0].scaled_to(np.array([10.0, 30, nan]))
    channels = Environment(source, layers).patches(Places(np.array([[0.5, 1.5]])), 2, expand=True)
    assert channels[0].reshape(-1, 4).tolist() == [
        [-1, 0, 2, 0],
        *([0, 1, 1, 0], [0, 0, 1, 0]),
        *([1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]),
    ]


def test_a_place_just_off_the_coast_takes_the_nearest_land(tmp_path):
    values = np.full((9, 9), nan, np.float32)
    values[4, 5], values[2, 2] = 7, 1
    source = Rasters([write_raster(tmp_path / "a.tif", values, 0, 9, 1)])
    found = point_values(source, Places(np.array([[4.5, 4.5], [0.5, 0.5]])))
    np.testing.assert_array_equal(found, [[7], [nan]])


def test_unusable_rasters_are_named(tmp_path):
    with pytest.raises(AntnetError, match=r"bare\.tif has no coordinate system"):
        Rasters([write_raster(tmp_path / "bare.tif", NUMBERED, crs=None)])
    path = write_raster(tmp_path / "cut.tif", NUMBERED)
    with pytest.raises(AntnetError, match="There is no layer soil; there are cut"):
        Rasters([path]).describe({"soil": "ordinal"})
    with pytest.raises(AntnetError, match="648 different values"):
        Rasters([path]).describe({"cut": "ordinal"})
    path.write_bytes(path.read_bytes()[:700])
    with pytest.raises(AntnetError, match=r"cut\.tif is missing or is not a whole TIFF"):
        cut(path, 10, 10)
