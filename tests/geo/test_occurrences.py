import gzip
import zipfile

import numpy as np
import pytest

from antnet.errors import AntnetError
from antnet.geo.data.occurrences import read_occurrences
from antnet.geo.data.places import Places, kilometres
from antnet.geo.data.split import TEST, TRAIN, VAL, block_side, split_records
from antnet.geo.data.tables import read_places
from antnet.geo.settings import Settings
from antnet.geo.survey import take_survey
from tests.geo.world import write_raster

CLEAN = """latitude,longitude,family,genus,species
1.5,-2.25,Formicidae,Atta,Atta laevigata
3,4,Formicidae,Lasius,Lasius niger
"""
GBIF = (
    "gbifID\tlocality\tfamily\tgenus\tspecies\tdecimalLatitude\tdecimalLongitude\toccurrenceStatus\n"
    '1\t"El Alto, 5 km\tFormicidae\tAtta\tAtta laevigata\t1.5\t-2.25\tPRESENT\n'
    "2\t\tFormicidae\tAtta\t\t1\t1\tPRESENT\n"
    "3\t\tFormicidae\tAtta\tAtta laevigata\t\t\tPRESENT\n"
    "4\t\tFormicidae\tAtta\tAtta laevigata\t0\t0\tPRESENT\n"
    "5\t\tFormicidae\tAtta\tAtta laevigata\t7\t7\tABSENT\n"
    "6\t\tFormicidae\tLasius\tLasius niger\t3\t4\tPRESENT\n"
)


def read(tmp_path, text):
    (tmp_path / "records.csv").write_text(text)
    return read_occurrences(tmp_path / "records.csv")


def content(occurrences):
    return occurrences.places.degrees.tolist(), occurrences.names, occurrences.parents


def test_a_spreadsheets_table_and_a_compressed_one_read_as_the_clean_one(tmp_path):
    clean = content(read(tmp_path, CLEAN))
    messy = (
        "\ufeffMy ants\r\n\r\n Lat ;LON;Family;Genus;Species\r\n"
        "1,5;-2,25;Formicidae;Atta; Atta  laevigata\r\n;;;;\r\n3;4;Formicidae;Lasius;Lasius niger"
    )
    assert content(read(tmp_path, messy)) == clean
    (tmp_path / "records.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert content(read_occurrences(tmp_path / "records.csv.gz")) == clean
    (tmp_path / "half.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:60])
    with pytest.raises(AntnetError, match=r"half\.csv\.gz is damaged"):
        read_occurrences(tmp_path / "half.csv.gz")


@pytest.mark.parametrize("members", [["0012345.csv"], ["occurrence.txt", "verbatim.txt", "a.csv"]])
def test_a_gbif_download_keeps_the_presences_that_have_a_species_and_a_place(
    tmp_path, capsys, members
):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        for name in members:
            archive.writestr(name, GBIF if name == members[0] else "")
    assert content(read_occurrences(tmp_path / "download.zip")) == content(read(tmp_path, CLEAN))
    said = capsys.readouterr().err
    assert all(why in said for why in ("no species", "no coordinates", "0, 0", "an absence"))


def test_the_taxonomy_has_the_tables_ranks(tmp_path):
    def taxonomy(text):
        return read(tmp_path, text).common(1, True)

    whole = taxonomy(CLEAN + "5,6,NA,,lasius NIGER\n")
    assert (whole.ranks, whole.steps) == (["family", "genus", "species"], ["genus", "species"])
    assert whole.lineages[1] == ["Formicidae", "Lasius", "Lasius niger"]
    assert taxonomy("lat,lon,species\n1,1,A b\n2,2,C d\n").lineages == [["A", "A b"], ["C", "C d"]]
    assert taxonomy("lat,lon,species\n1,1,b\n2,2,d\n").ranks == ["species"]
    assert taxonomy(CLEAN.replace("4,Formicidae", "4,FORMICIDAE")).steps == whole.steps
    homonyms = taxonomy("lat,lon,class,genus,species\n1,1,Aves,Morus,M a\n2,2,Trees,Morus,M b\n")
    assert homonyms.numbers("genus").tolist() == [0, 1]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("5,6,Formicidae,Acromyrmex,Atta laevigata", "4: Atta laevigata has two lineages.*line 2"),
        ("151.2,-33.9,Formicidae,Atta,Atta laevigata", "line 4: the latitude 151.2 .* swapped"),
        ("45,6500000,Formicidae,Atta,Atta laevigata", "line 4: the longitude 6500000 .* degrees"),
        (
            "12°30'N,6,Formicidae,Atta,Atta laevigata",
            "line 4: the latitude .* not a decimal number",
        ),
    ],
)
def test_a_faulty_row_is_named(tmp_path, row, message):
    with pytest.raises(AntnetError, match=message):
        read(tmp_path, f"{CLEAN}{row}\n")


def test_places_outside_the_rasters_are_left_out_and_swapped_columns_refused(tmp_path, capsys):
    write_raster(tmp_path / "rasters/a.tif", np.random.default_rng(0).random((9, 9)), 2, 50, 1)
    rows = "".join(f"{42 + n / 5},{3 + n / 5},A {'bc'[n % 2]}\n" for n in range(30))
    occurrences = read(tmp_path, f"latitude,longitude,species\n{rows}-20,30,A b\n{rows}")
    assert len(take_survey(occurrences, tmp_path / "rasters", Settings()).records) == 30
    assert "outside the rasters (line 32)" in capsys.readouterr().err
    swapped = read(tmp_path, f"longitude,latitude,species\n{rows}")
    with pytest.raises(AntnetError, match="with latitude and longitude swapped"):
        take_survey(swapped, tmp_path / "rasters", Settings())


def test_no_block_is_on_two_sides_and_a_small_region_gets_smaller_blocks(world):
    occurrences = read_occurrences(world / "records.csv")
    records = occurrences.as_records(sorted(occurrences.parents), True)
    blocks = [*map(tuple, records.sites.degrees[records.site] // 1)]

    def mixed_blocks(method):
        parts = split_records(records, method, 1, seed=0)
        assert {*parts} == {TRAIN, VAL, TEST}
        assert 0.1 < np.mean(parts == TEST) < 0.3
        return len({*zip(blocks, parts, strict=True)}) - len({*blocks})

    assert mixed_blocks("block") == 0 < mixed_blocks("random")
    assert block_side(records.sites) == 1
    assert block_side(Places(records.sites.degrees / 16)) == 1 / 8


def test_distances_are_over_the_ground():
    paris, sydney = Places(np.array([[48.8566, 2.3522], [-33.8688, 151.2093]])).directions
    assert kilometres(np.linalg.norm(paris - sydney)) == pytest.approx(16_960, abs=10)


def test_a_place_in_the_sea_is_kept_and_named(tmp_path, capsys):
    land = np.random.default_rng(0).random((16, 16))
    land[:, 9:] = np.nan
    write_raster(tmp_path / "rasters/a.tif", land)
    rows = "".join(f"{n / 2},{n % 7 + 1},A {'bc'[n % 2]}\n" for n in range(1, 19))
    occurrences = read(tmp_path, f"latitude,longitude,species\n{rows}3,14.5,A b\n")
    assert len(take_survey(occurrences, tmp_path / "rasters", Settings()).records) == 19
    assert "no data at 1 place, as in the sea: (3, 14.5)" in capsys.readouterr().err


def test_a_row_of_places_with_no_coordinates_keeps_its_turn(tmp_path):
    (tmp_path / "places.csv").write_text("site,latitude,longitude\nlost,,\n,,\nfound,1,2\n")
    table = read_places(tmp_path / "places.csv")
    np.testing.assert_array_equal(table.places.degrees, [[np.nan, np.nan], [1, 2]])
