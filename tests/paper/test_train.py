import os
import signal
import subprocess

import numpy as np
import psutil
import pytest

from antnet.errors import AntnetError
from antnet.formats.weights import read_weights
from antnet.paper.run import GENERAL, Training
from antnet.paper.train import train_nets
from tests.support import ANTNET, antnet, edit, wait_for

TRANSFER = Training("transfer", "head")


def test_each_training_keeps_its_best_and_its_latest(trained_run):
    names = [training.name for training in trained_run.trainings]
    assert len(names) == 7
    assert {path.stem for path in trained_run.folder.glob("models/*.caffemodel")} == set(names)
    snapshots = {f"{name}_iter_20.{end}" for name in names for end in ("caffemodel", "solverstate")}
    assert {path.name for path in (trained_run.folder / "snapshots").iterdir()} == snapshots


def test_stock_caffe_goes_on_from_our_snapshot(trained, caffe):
    edit(trained.solver(GENERAL), "max_iter: 20", "max_iter: 21")
    state = "snapshots/general_iter_20.solverstate"
    caffe.program(
        "caffe", "train", "-solver", trained.solver(GENERAL), "-snapshot", state, cwd=trained.folder
    )
    assert (trained.folder / "snapshots/general_iter_21.caffemodel").exists()


def test_transfer_starts_from_the_best_general_net_and_follows_it(run, engine):
    with pytest.raises(AntnetError, match="first run `make train-general`"):
        train_nets(run, "transfer", engine)
    for view in run.manifest.views:
        edit(run.solver(Training("transfer", view)), r"base_lr: \S+", "base_lr: 0")
    for iterations in (2, 10):
        train_nets(run, "general", engine, iterations=iterations)
        assert [*run.trained()] == [GENERAL]
        train_nets(run, "transfer", engine, iterations=1)
        assert TRANSFER in run.trained()
        np.testing.assert_equal(
            read_weights(run.weights(TRANSFER)), read_weights(run.weights(GENERAL))
        )


def test_a_resumed_training_goes_on_from_its_place_in_the_data(run, engine):
    edit(run.train_val, r"mirror: true", "")
    edit(run.train_val, r"dropout_ratio: \S+", "dropout_ratio: 0")
    latest = run.folder / "snapshots/general_iter_6.caffemodel"
    train_nets(run, "general", engine, iterations=6)
    unbroken = read_weights(latest)
    train_nets(run, "general", engine, iterations=3, restart=True)
    train_nets(run, "general", engine, iterations=6)
    np.testing.assert_equal(read_weights(latest), unbroken)


def test_an_edited_net_is_trained_and_deployed_but_never_mixed_with_old_weights(run, engine):
    train_nets(run, "general", engine, iterations=1)
    edit(run.train_val, "num_output: 256", "num_output: 17")
    with pytest.raises(AntnetError, match="changed since the training of general"):
        train_nets(run, "specific", engine, iterations=1)
    train_nets(run, "general", engine, iterations=1, restart=True)
    assert read_weights(run.weights(GENERAL))["fc7"][0].shape == (17, 17)
    assert "num_output: 17" in run.deploy.read_text()


def test_a_diverging_net_stops_and_keeps_its_last_good_snapshot(run, engine):
    train_nets(run, "general", engine, iterations=2)
    edit(run.solver(GENERAL), r"base_lr: \S+", "base_lr: 1e30")
    with pytest.raises(AntnetError, match=r"diverged to NaN .* iteration 2 is kept; lower base_lr"):
        train_nets(run, "general", engine)
    assert {path.stem for path in (run.folder / "snapshots").iterdir()} == {"general_iter_2"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_training_leaves_no_worker_and_goes_on(run, engine, stop):
    edit(run.solver(GENERAL), "max_iter: 20", "max_iter: 100000")
    command = ["train", run.folder, "general", "--engine", engine.name]
    with subprocess.Popen(
        [*ANTNET, *command], stderr=subprocess.DEVNULL, start_new_session=True
    ) as first:
        try:
            wait_for(lambda: run.history(GENERAL).iteration)
            assert "Another process is working on general" in antnet(*command, status=1).stderr
            workers = psutil.Process(first.pid).children(recursive=True)
        finally:
            os.killpg(first.pid, stop)
    assert first.returncode in {130, -signal.SIGKILL}
    assert bool(workers) == (engine.name == "caffe")
    wait_for(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers), 5)
    reached = run.history(GENERAL).iteration
    assert f"going on from {reached:,}" in antnet(*command, "--iterations", reached + 12).stderr
    snapshots = (run.folder / "snapshots").glob("*_iter_*")
    assert {path.stem for path in snapshots} == {f"general_iter_{reached + 12}"}
