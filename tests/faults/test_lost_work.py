"""Where going on as asked would lose work, or mix old work with new."""

import shutil
import weakref
from pathlib import Path

import pytest

from antnet import AntnetError, Identifier
from antnet.cli import main
from antnet.engines.torch.engine import TorchNet
from antnet.paper import train as paper_train
from antnet.paper.run import GENERAL, Run, Training
from antnet.paper.svm.machine import Kernels
from tests.faults.commands import COMMANDS
from tests.support import edit

TRANSFER = Training("transfer", "head")


@pytest.fixture
def after(stages, tmp_path, monkeypatch):
    """Go into a copy of the folder that a command left."""
    return lambda name: monkeypatch.chdir(shutil.copytree(stages(name)[1], tmp_path / "work"))


@pytest.fixture
def run(after):
    after("train")
    return Run(Path("run"))


def antnet(words):
    """The exit status, or the message in its place."""
    with pytest.raises(SystemExit) as ending:
        main(words.split())
    return ending.value.code or 0


def garble(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("name", ["prototxt/deploy.prototxt", "calibration.json"])
def test_training_mends_what_is_derived_and_keeps_the_weights(run, name):
    before = COMMANDS["train"].results_in(Path())
    garble(run.folder / name)
    assert antnet("train run all") == 0
    assert COMMANDS["train"].results_in(Path()) == before


def test_a_damaged_general_net_does_not_cost_the_transfer_nets(run):
    before = run.weights(TRANSFER).read_bytes()
    garble(run.weights(GENERAL))
    assert "restore that from a copy" in antnet("train run transfer")
    assert run.weights(TRANSFER).read_bytes() == before


def test_an_interrupted_restart_leaves_no_old_net_among_the_new(run, monkeypatch):
    edit(run.solver(GENERAL), r"\Z", "no_such_field: 1\n")
    assert "no_such_field" in antnet("train run all --restart")
    assert len(run.trained()) == 3
    edit(run.solver(GENERAL), "no_such_field: 1", "")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(paper_train._PaperNet, "step", interrupt)
    assert antnet("train run all --restart") == 130
    assert not run.trained()


def test_an_open_model_does_not_take_up_weights_that_it_was_not_calibrated_for(run):
    with Identifier(run.folder) as identifier:
        assert antnet("train run general --restart --iterations 1") == 0
        with pytest.raises(AntnetError, match="has just replaced"):
            identifier.identify("photos")


def test_svms_on_other_weights_of_the_same_name_are_kept(run):
    words = "train run svm --deploy run/prototxt/deploy.prototxt --weights net.caffemodel"
    Path("net.caffemodel").write_text("a failed download")
    assert "damaged" in antnet(words)
    shutil.copy(run.weights(GENERAL), "net.caffemodel")
    assert antnet(words) == 0
    shutil.copy(run.weights(TRANSFER), "net.caffemodel")
    assert "--restart" in antnet(words)


def test_the_net_is_released_before_the_kernels_are_computed(run, monkeypatch):
    nets, load, compute = weakref.WeakSet(), TorchNet.load_weights, Kernels.__init__
    held = []
    monkeypatch.setattr(
        TorchNet, "load_weights", lambda net, path: nets.add(net) or load(net, path)
    )
    monkeypatch.setattr(
        Kernels, "__init__", lambda *given: held.append(len(nets)) or compute(*given)
    )
    assert antnet(COMMANDS["svm"].words) == 0
    assert held == [0]


def test_results_that_differ_are_set_aside_and_not_overwritten(after):
    after("identify")
    out, words = Path("genera.csv"), COMMANDS["identify"].words
    edit(out, "synthetic-a001,", "corrected by hand,")
    versions = [out.read_bytes()]
    for command in (words, words, words.replace("photos", "photos/SyntheticA")):
        assert antnet(command) == 0
        versions.append(out.read_bytes())
    kept = [path.read_bytes() for path in sorted(Path().glob("genera.earlier-*.csv"))]
    assert kept == versions[:2]


@pytest.mark.parametrize("fatal_rename", [1, 4])
def test_a_refit_that_dies_while_moving_in_is_finished(after, monkeypatch, fatal_rename):
    after("fit")
    shutil.copytree("photos/SyntheticA", "photos/Another")
    for photo in Path("photos/Another").iterdir():
        photo.write_bytes(photo.read_bytes() + b"\0")
    renames, rename = iter(range(99)), Path.replace

    def mortal(path, target):
        if path.parent != target.parent and next(renames) == fatal_rename:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "replace", mortal)
    assert antnet(COMMANDS["fit"].words) == 130
    assert antnet(COMMANDS["fit"].words) == 0
    with Identifier("model") as identifier:
        assert "Another" in identifier.labels


def test_a_saved_record_is_not_reused_for_another_place(after, capsys):
    after("train")
    rows = "path,latitude,longitude\nabsent.jpg,,\nphotos/SyntheticA/synthetic-a001_head.jpg,{},5"
    for latitude, is_reused in ((1, False), (1, True), (2, False)):
        Path("given.csv").write_text(rows.format(latitude))
        assert antnet("identify run given.csv --out genera.csv") == 1
        assert ("done before" in capsys.readouterr().err) == is_reused
