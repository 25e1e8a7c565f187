from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

from antnet.sources import archive as archive_module
from antnet.sources.bundles import unpacked
from tests.sources.servers import HTML, USABLE, Reply, collection, cut, in_turn
from tests.sources.support import photos_in, rows, specimens

DWC, DC = "http://rs.tdwg.org/dwc/terms/", "http://purl.org/dc/terms/"


def section(tag, row_type, name, namespace, terms, extra=""):
    fields = "".join(
        f'<field index="{index}" term="{namespace}{term}"/>' for index, term in enumerate(terms, 1)
    )
    return (
        rf'<{tag} encoding="UTF-8" fieldsTerminatedBy="\t" linesTerminatedBy="\n" '
        f'fieldsEnclosedBy="" ignoreHeaderLines="1" rowType="{row_type}">'
        f"<files><location>{name}</location></files>"
        f'<{"id" if tag == "core" else "coreid"} index="0"/>{fields}{extra}</{tag}>'
    )


def table(lines):
    return "header\n" + "".join("\t".join(line) + "\n" for line in lines)


def antweb_files():
    ants = collection()
    terms = ["sex", "genus", "catalogNumber", "family", "country", "higherClassification"]
    core = section("core", f"{DWC}Occurrence", "ants.txt", DWC, terms)
    media = section(
        *("extension", "http://rs.gbif.org/terms/1.0/Multimedia", "pictures.txt"),
        *(DC, ["creator", "identifier"], f'<field term="{DC}license" default="CC BY 4.0"/>'),
    )
    lineage = "animalia;formicidae;myrmicinae"
    return {
        "meta.xml": f'<archive xmlns="http://rs.tdwg.org/dwc/text/">{core}{media}</archive>',
        "ants.txt": table(
            [f"CAS:{a.code}", a.caste, a.genus, a.code, a.family, a.country, lineage] for a in ants
        ),
        "pictures.txt": table(
            [f"CAS:{a.code}", '"Zé Ninguém', a.address(shot)] for a in ants for shot in a.shots
        ),
    }


@pytest.fixture
def zipped(tmp_path):
    def write(files):
        with ZipFile(tmp_path / "archive.zip", "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return tmp_path / "archive.zip"

    return write


def test_antwebs_archive_is_downloaded_once(fetch, out, api, zipped):
    content = zipped(antweb_files()).read_bytes()
    api.default = in_turn(Reply(HTML), cut(content), Reply(content))
    assert "gave no zip" in fetch("archive").err
    assert fetch("archive", "--dry-run").status == 0
    assert fetch("archive").status == 0
    assert len(api.requests) == 3
    assert not list(out.rglob("*.zip"))

    listed = rows(out / "photos.csv")
    assert (specimens(out), photos_in(out)) == (USABLE, {row["path"] for row in listed})
    credits = {(row["subfamily"], row["photographer"], row["licence"]) for row in listed}
    assert credits == {("Myrmicinae", '"Zé Ninguém', "CC BY 4.0")}


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        (["--caste", "queen"], {"casent10"}),
        (["--country", "Costa Rica"], {"casent10"}),
        (["--genus", "Pheidole,Eciton", "--max-per-genus", 4], {f"casent2{n}" for n in range(4)}),
    ],
)
def test_filters(fetch, out, zipped, options, codes):
    outcome = fetch("archive", zipped(antweb_files()), "--dry-run", *options)
    assert specimens(out) == codes
    assert ("No photos of Eciton" in outcome.err) == ("--genus" in options)


def test_an_unpacked_archive_and_then_a_changed_one(fetch, out, tmp_path):
    (folder := tmp_path / "unpacked").mkdir()
    for name, text in antweb_files().items():
        (folder / name).write_text(text, encoding="utf-8")
    fetch("archive", folder, "--dry-run")
    assert specimens(out) == USABLE
    (folder / "ants.txt").write_text("header\n")
    assert "was fetched with archive" in fetch("archive", folder).err


def test_a_gbif_download_gives_the_publishers_genus_and_caste(fetch, out, zipped, real_data):
    meta = (real_data / "services" / "download_2014_meta.xml").read_text()
    cells = {
        "occurrence.txt": {"catalogNumber": "CASENT1", "family": "Formicidae", "countryCode": "MG"}
        | {"genus": "Oligomyrmex", "decimalLatitude": "-12.5", "decimalLongitude": "49"},
        "verbatim.txt": {"genus": "Carebara", "sex": "worker", "decimalLatitude": "12 30 S"},
        "multimedia.txt": {"identifier": collection()[0].address("h"), "type": "StillImage"},
    }
    files = {"meta.xml": meta}
    for part in ElementTree.fromstring(meta):
        name = part.findtext("{*}files/{*}location")
        line = ["7"] + [""] * 300
        for field in part.findall("{*}field"):
            if (term := field.get("term").rpartition("/")[2]) in cells[name]:
                line[int(field.get("index"))] = cells[name][term]
        files[name] = table([line])
    fetch("archive", zipped(files), "--caste", "worker", "--country", "mg", "--dry-run")
    [row] = rows(out / "photos.csv")
    assert (row["specimen"], row["genus"], row["latitude"]) == ("casent1", "Carebara", "-12.5")


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("meta.xml", "</archive>", "", "is damaged"),
        ("meta.xml", '<id index="0"/>', "", "is damaged"),
        ("meta.xml", "1.0/Multimedia", "1.0/Reference", "lists no photos"),
        ("meta.xml", "ants.txt", "../../../../../../ants.txt", "which is not in it"),
        ("ants.txt", "\tworker", "\n", "is damaged"),
    ],
)
def test_a_faulty_archive_is_explained(fetch, zipped, tmp_path, name, old, new, message):
    files = antweb_files()
    (tmp_path / "ants.txt").write_text(files["ants.txt"])
    files[name] = files[name].replace(old, new)
    outcome = fetch("archive", zipped(files))
    assert outcome.status == 1
    assert message in outcome.err


def test_a_zip_cannot_write_outside_or_fill_the_disk(fetch, zipped, tmp_path, monkeypatch):
    path = zipped({"../../../../escaped": "." * 2000})
    assert "has no meta.xml" in fetch("archive", path).err
    assert not list(tmp_path.rglob("escaped"))
    monkeypatch.setattr(archive_module, "LARGEST_UNPACKED", 1000)
    assert "unpack it yourself" in fetch("archive", path).err


def test_what_a_kill_left_unpacked_is_cleared_away(tmp_path):
    (tmp_path / "unpacked-earlier").mkdir()
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("meta.xml", "")
    with unpacked(tmp_path / "a.zip", 100, tmp_path) as folder:
        assert [*tmp_path.glob("unpacked-*")] == [folder]
