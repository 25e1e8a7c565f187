import io
import shutil
import zipfile

import pytest
from PIL import ExifTags, Image

from antnet import AntnetError
from antnet.files.atomic import read_json, write_json
from antnet.identify.identifier import Question
from antnet.photos.find import find_labelled_photos
from tests.web.support import photos_of, rows_of, serving


def likeliest(specimen):
    return specimen["record"]["candidates"][0]["genus"]


def views_of(client):
    return {code: [p["view"] for p in each["photos"]] for code, each in client.specimens().items()}


def test_only_what_a_person_named_is_there_to_learn_from(desk, sample, tmp_path):
    codes = ["accepted", "=corrected", "skipped", "unseen", "undone"]
    files = {code: photos_of(sample, number, code) for number, code in enumerate(codes)}
    desk.drop(file for photos in files.values() for file in photos)
    specimens = desk.specimens()
    with pytest.raises(AntnetError, match="no photos"):
        find_labelled_photos([desk.workspace])

    genus = likeliest(specimens["accepted"])
    desk.decide(specimens["accepted"], genus.lower())
    desk.decide(specimens["=corrected"], " atta")
    desk.decide(specimens["skipped"])
    undone = desk.decide(specimens["undone"], "Atta")
    desk.delete(f"api/specimens/{undone['id']}/decision", params={"edition": undone["edition"]})

    zipfile.ZipFile(io.BytesIO(desk.get("api/reviewed.zip").content)).extractall(tmp_path / "zip")
    for source in (desk.workspace, desk.workspace / "photos.csv", tmp_path / "zip"):
        assert [
            (photo.specimen, photo.genus, f"{photo.view}.jpg", photo.path.read_bytes())
            for photo in find_labelled_photos([source])
        ] == [
            (code, named, name.split("_")[1], content)
            for code, named in (("accepted", genus), ("=corrected", "Atta"))
            for name, content in files[code]
        ]
    assert len(list((tmp_path / "zip/photos").iterdir())) == 6

    row = rows_of((desk.workspace / "photos.csv").read_bytes())[-1]
    assert (row["specimen"], row["original_name"]) == ("'=corrected", "'=corrected_dorsal.jpg")
    assert (row["decided_by"], row["decision"]) == ("person", "corrected")
    assert row["model_genus"] == likeliest(specimens["=corrected"])


def test_the_results_say_who_decided(model, sample, tmp_path):
    sure = shutil.copytree(model, tmp_path / "sure", ignore=shutil.ignore_patterns("lmdb", "snap*"))
    fields = read_json(sure / "calibration.json")
    for scale in fields["calibration"]["scales"].values():
        scale["genus_thresholds"] = [0] * len(scale["genus_thresholds"])
        scale["novelty"]["limit"] = 1
    write_json(sure / "calibration.json", fields)
    with serving(sure, tmp_path / "workspace") as client:
        for number in range(3):
            client.drop(photos_of(sample, number, views=["head"]))
        client.drop([("S3_ventral.jpg", photos_of(sample, 3)[0][1])])
        specimens = client.specimens()
        client.decide(specimens["S0"], "Atta")
        client.decide(specimens["S1"])
        rows = rows_of(client.get("api/results.csv").content)
    assert [(row["genus"], row["decided_by"], row["decision"]) for row in rows] == [
        ("Atta", "person", "corrected"),
        (likeliest(specimens["S1"]), "model", "skipped"),
        (likeliest(specimens["S2"]), "model", ""),
        ("", "", ""),
    ]


def test_another_model_answers_anew_and_the_decisions_stay(
    model, trained, sample, tmp_path_factory
):
    folder = tmp_path_factory.mktemp("workspace")
    with serving(model, folder) as client:
        client.drop(photos_of(sample, 0))
        before = client.decide(client.specimens()["S0"], "Atta")
        cursor = client.get("api/specimens").json()["cursor"]
    with serving(model, folder) as client:
        news = client.get("api/specimens", params={"since": cursor}).json()
        assert (news["is_whole"], news["specimens"]) == (True, [before])

    others = [genus for genus in trained.manifest.labels if genus != likeliest(before)]
    with serving(model, folder, Question(checklist=others)) as client:
        assert "off-checklist" in client.specimens()["S0"]["record"]["flags"]

    trained.weights(trained.trainings[-1]).unlink()
    with serving(trained.folder, folder) as client:
        name, after = client.get("api/model").json()["name"], client.specimens()["S0"]
    assert after["record"]["model"] == name != before["record"]["model"]
    assert after["decision"] == before["decision"]
    assert rows_of((folder / "photos.csv").read_bytes())[0]["model"] == before["record"]["model"]


def test_a_second_drop_adds_what_is_new_and_merges_nothing(desk, sample):
    desk.drop(photos_of(sample, 0, "A1", ["head"]))
    [completed] = desk.drop(photos_of(sample, 0, "drawer/A1"))
    [repeated] = desk.drop(photos_of(sample, 0, "A1"))
    [namesake] = desk.drop(photos_of(sample, 1, "A1", ["head"]))
    assert [each["new_photos"] for each in (completed, repeated, namesake)] == [2, 0, 1]
    assert views_of(desk) == {"A1": ["head", "profile", "dorsal"], "A1 (2)": ["head"]}
    for specimen in desk.specimens().values():
        desk.decide(specimen, "Atta")
    assert {photo.group for photo in find_labelled_photos([desk.workspace])} == {"Atta A1"}


def test_a_corrected_grouping_gets_the_answer_of_those_photos(desk, sample):
    files = photos_of(sample, 0)
    desk.drop((f"IMG_{number}.jpg", content) for number, (_, content) in enumerate(files))
    first, second, third = desk.specimens().values()
    desk.patch(f"api/specimens/{first['id']}", json={"code": "S0"}, status=204)
    desk.patch(f"api/specimens/{second['id']}", json={"code": "S0"}, status=204)
    changes = [{"view": "head"}, {"view": "Lateral"}, {"view": "dorsal", "specimen": "S0"}]
    for specimen, change in zip((first, second, third), changes, strict=True):
        desk.patch(f"api/photos/{specimen['photos'][0]['id']}", json=change, status=204)
    [(code, joined)] = desk.specimens().items()
    [expected] = desk.identify(files)
    assert code == joined["record"]["specimen"] == "S0"
    assert [each["probability"] for each in joined["record"]["candidates"]] == pytest.approx(
        [each["probability"] for each in expected["candidates"]], abs=1e-5
    )


def test_a_decision_covers_just_the_photos_that_the_person_saw(desk, sample):
    desk.drop([*photos_of(sample, 0, views=["head", "profile"]), *photos_of(sample, 1)])
    seen, other = desk.specimens().values()
    mine, theirs = (f"api/photos/{each['photos'][0]['id']}" for each in (seen, other))
    desk.patch(mine, json={"view": "dorsal"}, status=204)
    assert "another window" in desk.decide(seen, "Atta", status=409)["detail"]
    desk.decide(desk.specimens()["S0"], "Atta")

    desk.patch(theirs, json={"specimen": "S0"}, status=409)
    desk.patch(mine, json={"specimen": "S1"}, status=409)
    desk.delete(mine, status=409)
    desk.delete(f"api/specimens/{seen['id']}", status=409)
    desk.drop(photos_of(sample, 0))
    desk.patch(f"api/specimens/{seen['id']}", json={"code": "007"}, status=204)
    assert views_of(desk)["S0 (2)"] == ["dorsal"]
    assert [(p.specimen, p.view) for p in find_labelled_photos([desk.workspace])] == [
        ("007", "dorsal"),
        ("007", "profile"),
    ]


def test_bad_input_changes_nothing(desk, sample):
    [(name, content), *_] = photos_of(sample, 0)
    [added] = desk.drop([(name, content), ("S0_profile.jpg", b"text")])
    assert added["left_out"] == [{"name": "S0_profile.jpg", "reason": "not a JPEG, PNG or TIFF"}]
    [specimen] = (before := desk.specimens()).values()
    photo = f"api/photos/{specimen['photos'][0]['id']}"
    for genus in ("Atta laevigata", "=1+1", " ", "../Atta"):
        assert "one word" in desk.decide(specimen, genus, status=400)["detail"]
    desk.patch(photo, json={"view": "label"}, status=400)
    desk.patch(photo, json={"view": "a/b"}, status=422)
    desk.patch(photo, json={"specimen": " "}, status=400)
    desk.patch(photo, json={"specimen": "\ud800"}, status=422)
    desk.post("api/specimens", data={"group": "{"}, files={"photos": content}, status=422)
    desk.get(f"{photo}/heat", params={"genus": "Atta"}, status=400)
    desk.get("api/pictures/workspace.sqlite", status=422)
    desk.delete("api/specimens/none", status=404)
    assert desk.specimens() == before


def test_a_decision_that_cannot_reach_the_table_is_not_kept(desk, sample):
    desk.drop(photos_of(sample, 0))
    before = desk.specimens()
    (desk.workspace / "photos.csv").unlink()
    (desk.workspace / "photos.csv").mkdir()
    assert "not saved" in desk.decide(before["S0"], "Atta", status=500)["detail"]
    assert desk.specimens() == before


def test_copies_are_named_by_content_and_go_with_their_last_specimen(desk, sample, tmp_path):
    [(_, content), *_] = photos_of(sample, 0)
    desk.drop([("../../A_head.jpg", content), (f"{tmp_path}/B_head.jpg", content)])
    assert [path.name for path in tmp_path.iterdir()] == ["workspace"]
    [copy] = (desk.workspace / "photos").iterdir()
    for specimen in desk.specimens().values():
        assert copy.read_bytes() == content
        desk.delete(f"api/specimens/{specimen['id']}", status=204)
    assert not copy.exists()


def test_a_lost_copy_is_reported_as_a_bad_photo(desk, sample):
    desk.drop(photos_of(sample, 0))
    photo = desk.specimens()["S0"]["photos"][0]
    (desk.workspace / "photos" / photo["file"]).unlink()
    desk.patch(f"api/photos/{photo['id']}", json={"view": ""}, status=204)
    record = desk.specimens()["S0"]["record"]
    assert [each["error"] for each in record["photos"]] == ["no such file or directory", None, None]
    desk.get(f"api/pictures/{photo['file']}", status=404)


def test_pictures_are_upright_jpegs_in_the_shape_of_the_photo(desk):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for kind in ("jpeg", "png", "tiff"):
        Image.new("RGB", (600, 300)).save(out := io.BytesIO(), kind, exif=exif)
        [added] = desk.drop([(f"{kind}_head.jpg", out.getvalue())])
        [photo] = added["specimen"]["photos"]
        for path, size in {
            f"pictures/{photo['file']}": (300, 600),
            f"pictures/{photo['file']}?small=true": (120, 240),
        }.items():
            picture = Image.open(io.BytesIO(desk.get(f"api/{path}").content))
            assert (kind, picture.format, picture.size) == (kind, "JPEG", size)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_a_photo_with_damaged_exif_is_kept(desk):
    for number, exif in enumerate([b"garbage!", b"II*\0", b"II*\0\xff\xff\0\0"]):
        picture = Image.new("RGB", (60, 30))
        picture.save(out := io.BytesIO(), "jpeg", dpi=(72, 72), exif=b"Exif\0\0" + exif)
        assert desk.drop([(f"{number}.jpg", out.getvalue())])[0]["new_photos"] == 1
