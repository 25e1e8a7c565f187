import csv
import json

import numpy as np
import pytest
import rasterio
from PIL import Image

from antnet.errors import AntnetError
from antnet.geo.data.places import Places
from antnet.geo.folder import Geo
from antnet.geo.maps import _around, map_taxon, require_map_file, write_map
from antnet.geo.model import Predictor
from tests.geo.world import LINEAGES, is_warm, label_at, write_raster
from tests.support import antnet

PLACES = "id;Latitude;Longitude\n=A1;2,0;6\n007;;\nfar;60;60\nb;6;6\nagain;2;6\n"


def test_predict_gives_a_record_for_each_row_in_order(land):
    (land / "places.csv").write_text(PLACES)
    command = "geo", "predict", land / "geo", land / "places.csv", "--top=2"
    done = antnet(*command, "--format=json", status=1)
    first, blank, far, second, again = json.loads(done.stdout)
    for record in (first, second):
        expected = LINEAGES[label_at(record["latitude"], record["longitude"])][-1]
        assert [len(record["candidates"]), record["candidates"][0]["species"]] == [2, expected]
        assert not record["far_from_data"]
    assert again["candidates"] == first["candidates"]
    assert (blank["id"], blank["candidates"], far["candidates"]) == ("007", [], [])
    assert "outside the rasters" in far["error"]
    assert "line 3: the row has no coordinates" in done.stderr

    antnet(*command, "--out", land / "out.csv", status=1)
    rows = [*csv.DictReader((land / "out.csv").read_text("utf-8-sig").splitlines())]
    assert (rows[0]["id"], rows[0]["species_1"], len(rows)) == ("'=A1", "Gamma tropica", 5)
    assert (
        "not as antnet left it" in antnet(*command, "--out", land / "records.csv", status=1).stderr
    )


def test_evaluate_prints_the_baselines_and_draws_the_report(land):
    printed = antnet("geo", "evaluate", land / "geo").stdout
    results = json.loads((land / "geo/report/results.json").read_text())
    for rank in ("species", "genus"):
        methods = ["blend", "frequency", "nearest neighbours", "random forest", "best attainable"]
        assert [*results["metrics"][rank]] == methods
        assert f"{results['metrics'][rank]['frequency']['mrr']['value']:.3f} (" in printed
    assert (land / "geo/report/index.html").read_text().count("data:image/png") == 2


def test_a_map_shows_the_share_and_where_it_is_a_guess(land):
    predictor = Predictor.of(Geo(land / "geo"))
    write_map(land / "map.tif", map_taxon(predictor, "twoinae", 400, (0, 0, 20, 20)))
    with rasterio.open(land / "map.tif") as file:
        assert "not a probability of presence" in file.descriptions[0]
        for place in [(2.5, 6.5), (6.5, 6.5), (13.5, 1.5)]:
            [[share, is_far]] = file.sample([place[::-1]])
            assert (round(share), is_far) == (is_warm(*place), 0)
        [[share, is_far]] = file.sample([(19.5, 19.5)])
        assert (np.isnan(share), is_far) == (True, 1)
    require_map_file(land / "map.tif")
    with pytest.raises(AntnetError, match="is not a map of antnet's"):
        require_map_file(land / "rasters/cover.tif")
    with pytest.raises(AntnetError, match="did you mean Beta calida"):
        map_taxon(predictor, "Beta callida", 400, None)
    antnet("geo", "map", land / "geo", "Beta calida", "--out", land / "map.png", "--cells=900")
    with Image.open(land / "map.png") as image:
        assert image.width > 600


def test_a_map_of_fiji_crosses_the_date_line():
    assert _around(Places(np.array([[-17, 178], [-18, -179]])), 1) == (177, -19, 182, -16)


def test_geolifeclefs_layout_trains_and_gives_a_run_file(tmp_path):
    def write_patch(part, number, label):
        channels = np.full((33, 64, 64), 60, np.uint8)
        channels[4] = 50 + 120 * label
        path = tmp_path / part / str(256 if number <= 256 else 512) / f"patch_{number}.tif"
        path.parent.mkdir(parents=True, exist_ok=True)
        if number % 2:
            write_raster(path, channels, crs=None)
        else:
            first, *rest = map(Image.fromarray, channels)
            first.save(path, save_all=True, append_images=rest, compression="tiff_lzw")

    random = np.random.default_rng(0)
    lines = ['"patch_id";"Latitude";"Longitude";"species_glc_id";"espece_retenue_bdtfx";"genus"']
    for number in range(220, 300):
        label, (latitude, longitude) = int(random.integers(2)), random.uniform([43, 0], [50, 7])
        genus = "Other" if number == 299 else "AB"[label]
        lines.append(f'{number};{latitude};{longitude};{17 + label};"Planta {label}";"{genus}"')
        write_patch("patchTrain", number, label)
    (tmp_path / "occurrences_train.csv").write_text("\n".join(lines))
    (tmp_path / "occurrences_test.csv").write_text(
        '"patch_id";"Latitude";"Longitude"\n257;45;3\n220;46;4\n'
    )
    write_patch("patchTest", 257, 1)
    write_patch("patchTest", 220, 0)

    geo = tmp_path / "geo"
    said = antnet("geo", "train", tmp_path, "--out", geo, "--iterations=100").stderr
    assert "two lineages, and keep their commoner one" in said
    run = antnet("geo", "predict", geo, tmp_path / "occurrences_test.csv", "--format=glc").stdout
    rows = [line.split(";") for line in run.splitlines()]
    assert [[row[0], row[1], row[3]] for row in rows] == [
        *(["257", "18", "1"], ["257", "17", "2"]),
        *(["220", "17", "1"], ["220", "18", "2"]),
    ]
    assert float(rows[0][2]) + float(rows[1][2]) == pytest.approx(1, abs=1e-4)
    with pytest.raises(AntnetError, match="exist only for the rows of its tables"):
        map_taxon(Predictor.of(Geo(geo)), "A", 100, None)
