import csv
import shutil
from itertools import product

import numpy as np
import pytest

from antnet.errors import AntnetError
from antnet.files.atomic import sha256_of
from antnet.formats.database import Database
from antnet.formats.prototxt import read_solver
from antnet.formats.weights import read_mean
from antnet.paper import build, spool
from antnet.paper.build import Settings, build_run
from antnet.paper.run import Run
from antnet.photos.decode import decode
from antnet.photos.find import find_labelled_photos
from antnet.photos.photo import SPLITS
from tests.support import antnet, edit, noise

QUICK = Settings("quick", 10, 0, [])


@pytest.fixture
def photos(tmp_path):
    sizes = {"Atta": 11, "Eciton": 10, "Rare": 2}
    names = [f"{g}/{g}{n}_{v}.png" for g, size in sizes.items() for n in range(size) for v in "hd"]
    for seed, name in enumerate(names):
        noise(tmp_path / "photos" / name, seed)
    return tmp_path / "photos"


def test_the_lmdbs_hold_the_split_shuffled(built_run):
    photos, labels = built_run.photos(), (built_run.folder / "labels.txt").read_text().split()
    for split, specimens in {"train": 56, "val": 16, "test": 8}.items():
        for stage in ("all", "head", "dorsal", "profile"):
            database = Database(built_run.database(split, stage))
            batch = database.images(0, len(database))
            listed = {
                built_run.record_name(p): p
                for p in photos
                if p.split == split and stage in {"all", p.view}
            }
            assert len(database) == len(listed) == specimens * (3 if stage == "all" else 1)
            assert batch.labels.tolist() != sorted(batch.labels)
            for name, image, label in zip(batch.names, batch.images, batch.labels, strict=True):
                assert labels[label] == listed[name].genus
                assert np.array_equal(image, decode(listed[name].path.read_bytes()))


def test_the_mean_is_what_compute_image_mean_gives_for_the_training_photos(run, caffe):
    caffe.program("compute_image_mean", run.database("train", "all"), run.folder / "theirs")
    np.testing.assert_allclose(read_mean(run.mean), read_mean(run.folder / "theirs"), rtol=1e-6)


def test_what_is_left_out_is_listed_and_the_rest_goes_on(photos, tmp_path):
    (photos / "Atta/Atta0_h.png").write_text("not a photo")
    noise(photos / "Atta/Atta1_v.png")
    done = antnet("lmdb", photos, "--out", tmp_path / "run", "--recipe", "quick", status=1)
    for expected in ("Atta0_h.png: not a JPEG", "Rare (2)", "1 ventral photo"):
        assert expected in done.stderr
    run = Run(tmp_path / "run")
    assert (run.manifest.labels, run.manifest.views) == (["Atta", "Eciton"], ["head", "dorsal"])
    assert [(p.view, p.split) for p in run.photos() if p.specimen == "Atta0"] == [
        ("dorsal", "train")
    ]


def test_identical_files_stay_on_one_side(photos, tmp_path):
    for n in range(1, 8):
        shutil.copy(photos / "Atta/Atta0_h.png", photos / f"Atta/Atta{n}_h.png")
    build_run(photos, tmp_path / "run", QUICK)
    assert (
        len({p.split for p in Run(tmp_path / "run").photos() if p.specimen[4:] in [*"01234567"]})
        == 1
    )


def test_a_given_split_keeps_its_genera_and_reports_its_leaks(photos, tmp_path, capsys):
    rows = [["path", "genus", "split", "group"]]
    for path in sorted(photos.glob("[AE]*/*")):
        rows.append([path, path.parent.name, "val" if "1_" in path.name else "train", "nest"])
    with (photos / "photos.csv").open("w") as file:
        csv.writer(file).writerows(rows)
    for path in photos.glob("Eciton/Eciton[5-9]*"):
        path.unlink()
    assert build_run(photos, tmp_path / "run", QUICK) == 10
    run = Run(tmp_path / "run")
    assert run.manifest.labels == ["Atta", "Eciton"]
    assert {p.specimen for p in run.photos() if p.split != "train"} == {"Atta1", "Eciton1"}
    assert "1 group on two sides" in capsys.readouterr().err


def test_a_run_is_never_reused_or_replaced_for_other_input(photos, tmp_path):
    folder = tmp_path / "run"
    build_run(photos, folder, QUICK)
    built_at = (folder / "split.csv").stat().st_mtime_ns
    moved = photos.rename(tmp_path / "moved")
    build_run(moved, folder, QUICK)
    with pytest.raises(AntnetError, match="another seed"):
        build_run(moved, folder, Settings("quick", 10, 1, []))
    noise(moved / "Atta/Atta0_h.png", seed=999)
    with pytest.raises(AntnetError, match="other photos"):
        build_run(moved, folder, QUICK)
    with pytest.raises(AntnetError, match="holds other files"):
        build_run(moved, moved, QUICK)
    assert (folder / "split.csv").stat().st_mtime_ns == built_at


def test_deleted_lmdbs_are_built_again(photos, tmp_path):
    run = Run(tmp_path / "run")
    build_run(photos, run.folder, QUICK)
    before = Database(run.database("train", "all")).datums(0, 30)
    shutil.rmtree(run.folder / "lmdb")
    build_run(photos, run.folder, QUICK)
    assert Database(run.database("train", "all")).datums(0, 30) == before


def test_an_interrupted_build_decodes_only_what_it_had_not(photos, tmp_path, monkeypatch):
    decoded = []
    monkeypatch.setattr(spool, "decode", lambda content: decoded.append(1) or decode(content))
    with monkeypatch.context() as patch:
        patch.setattr(build, "write_mean", None)
        with pytest.raises(TypeError):
            build_run(photos, tmp_path / "run", QUICK)
    assert len(decoded) == 42
    with (tmp_path / "run/.building/pixels").open("r+b") as pixels:
        pixels.truncate(40 * 256 * 256 + 5)  # as a kill in mid-write leaves it
    build_run(photos, tmp_path / "run", QUICK)
    assert len(decoded) == 44
    build_run(photos, tmp_path / "unbroken", QUICK)
    resumed, unbroken = (
        Database(tmp_path / name / "lmdb/train_all") for name in ("run", "unbroken")
    )
    assert resumed.datums(0, 30) == unbroken.datums(0, 30)


def test_too_few_specimens_name_the_remedy(photos, tmp_path):
    done = antnet("lmdb", photos, "--out", tmp_path / "run", status=1)
    assert "143 specimens" in done.stderr
    assert "--min-specimens" in done.stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("recipe", ["quick", "paper"])
def test_stock_caffe_trains_every_solver(sample, tmp_path, caffe, recipe):
    run = Run(tmp_path)
    build_run(sample, tmp_path, Settings(recipe, 10, 0, []))
    edit(run.train_val, r"batch_size: \d+", "batch_size: 1")
    for training in run.trainings:
        edit(run.solver(training), r"(max_iter|test_iter|test_interval): \d+", r"\1: 1")
        weights = ["-weights", "general.caffemodel"] if training.kind == "transfer" else []
        log = caffe.program(
            "caffe", "train", "-solver", run.solver(training), *weights, cwd=tmp_path
        ).stderr
        assert f"Opened lmdb lmdb/train_{training.stage}" in log
        assert f"Opened lmdb lmdb/val_{training.stage}" in log
        assert "Test net output #0: accuracy" in log
        written = tmp_path / "snapshots" / f"{training.name}_iter_1"
        written.with_suffix(".caffemodel").rename(tmp_path / "general.caffemodel")
        written.with_suffix(".solverstate").unlink()
    (tmp_path / "general.caffemodel").unlink()


def test_the_paper_recipe_has_the_sizes_and_lengths_that_the_paper_prints(sample, tmp_path, caffe):
    run = Run(tmp_path)
    build_run(sample, tmp_path, Settings("paper", 10, 0, []))
    code = "net = caffe.Net(sys.argv[1], caffe.TEST)\n"
    code += "print(json.dumps({name: list(blob.shape)[1:] for name, blob in net.blobs.items()}))"
    assert caffe.script(code, run.deploy) == {
        "data": [1, 256, 256],
        "conv1": [96, 63, 63],
        "pool1": [96, 31, 31],
        "norm1": [96, 31, 31],
        "conv2": [256, 31, 31],
        "pool2": [256, 15, 15],
        "norm2": [256, 15, 15],
        "conv3": [384, 15, 15],
        "conv4": [384, 15, 15],
        "conv5": [256, 15, 15],
        "pool5": [256, 7, 7],
        "fc6": [4096],
        "fc7": [4096],
        "fc8": [8],
        "prob": [8],
    }
    lengths = [read_solver(run.solver(training)).max_iter for training in run.trainings]
    assert lengths == [50_000] * 4 + [30_000] * 3


@pytest.mark.parametrize("name", ["lmdb/val_all/data.mdb", "mean.binaryproto"])
def test_half_copied_data_is_built_again(photos, tmp_path, name):
    build_run(photos, tmp_path / "run", QUICK)
    path = tmp_path / "run" / name
    whole = path.read_bytes()
    path.write_bytes(whole[:20_000])
    build_run(photos, tmp_path / "run", QUICK)
    assert path.read_bytes() == whole


def test_a_second_build_still_reports_the_unreadable_photos(photos, tmp_path):
    (photos / "Atta/empty.jpg").touch()
    assert [build_run(photos, tmp_path / "run", QUICK) for _ in range(2)] == [1, 1]


def test_any_file_name_finds_its_record_and_its_file_again(tmp_path):
    names = ["caf\udce9", "caf\udce8", "a\\b", "two\nlines", "蟻 [1] (é)", '=1,"2"']
    for seed, (genus, name) in enumerate(product(["Atta", "Œcophylla "], names)):
        noise(tmp_path / "photos" / genus / f"{name}{genus[0]}.PNG", seed)
    run = Run(tmp_path / "run")
    build_run(tmp_path / "photos", run.folder, Settings("quick", 6, 0, []))
    recorded = [name for split in SPLITS for name in Database(run.database(split, "all")).names]
    assert sorted(recorded) == sorted({run.record_name(photo) for photo in run.photos()})
    found = find_labelled_photos([run.split_table])
    assert len({photo.specimen for photo in found}) == 12
    assert all(sha256_of(photo.path) == photo.sha256 for photo in found)
