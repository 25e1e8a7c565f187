"""Trainings on torch, against real Caffe and against themselves."""

import gc
import os
import shutil
import subprocess
import sys
import weakref

import cv2
import numpy as np
import pytest
import torch

from antnet.engines import open_engine
from antnet.engines.torch import gradients, program, solver
from antnet.engines.torch.data import DataSource
from antnet.engines.torch.devices import Device, has_bf16
from antnet.engines.torch.network import Network
from antnet.engines.torch.sgd import SGD
from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import Datum
from antnet.formats.database import Database, DatabaseWriter
from antnet.formats.prototxt import read_net, read_solver, training_net
from antnet.formats.weights import read_weights
from antnet.paper.run import GENERAL, Run
from antnet.paper.train import train_nets
from tests.engines.conftest import VARIANTS, LikeAGpu, without_chance
from tests.support import edit

CPU = Device(torch.device("cpu"))


@pytest.fixture
def engines(caffe):
    with open_engine("caffe") as theirs, open_engine("torch") as ours:
        yield theirs, ours


def assert_six_steps_agree(tiny, engines, limit=1e-4):
    theirs, ours = engines
    tiny.train(theirs, 0, "start")
    losses = (
        tiny.train(theirs, 6, "caffe", start="start"),
        tiny.train(ours, 6, "torch", start="start"),
    )
    assert tiny.gap("caffe", "torch", "start") < limit
    if "iter_size" not in tiny.solver.read_text():  # pycaffe shows only the last pass's loss
        assert losses[1] == pytest.approx(losses[0], rel=1e-4)


@pytest.mark.parametrize("variant", VARIANTS)
def test_six_steps_match_caffe(tiny, engines, variant):
    tiny.vary(variant)
    assert_six_steps_agree(tiny, engines)


@pytest.mark.parametrize("form", ["floats", "encoded", "encoded, to grey"])
def test_other_kinds_of_record_match_caffe(tiny, engines, form):
    shutil.rmtree(tiny.folder / "db")
    with DatabaseWriter(tiny.folder / "db", 24, 3000) as database:
        for number, image in enumerate(tiny.images):
            datum = Datum(channels=3, height=11, width=13, float_data=image.ravel() / 3)
            if form != "floats":
                datum = Datum(
                    encoded=True, data=cv2.imencode(".png", image.transpose(1, 2, 0))[1].tobytes()
                )
            datum.label = number % 3
            database.append("image", datum.SerializeToString())
    edit(tiny.net, 'mean_file: "mean"', f"mean_value: 99 force_gray: {'grey' in form}")
    assert_six_steps_agree(tiny, engines)


def test_a_training_changes_engine_half_way_in_both_directions(tiny, engines):
    theirs, ours = engines
    tiny.train(theirs, 0, "start")
    tiny.train(theirs, 6, "unbroken", start="start")
    for first, second in (engines, (ours, theirs)):
        tiny.train(first, 3, "half", start="start")
        tiny.train(second, 3, "whole", start="half")
        assert tiny.gap("unbroken", "whole", "start") < 1e-4


@pytest.mark.parametrize("recipe", ["quick", "paper"])
def test_the_recipes_match_caffe(sample, tmp_path, engines, recipe):
    run, nets = without_chance(sample, tmp_path, recipe)
    assert_six_steps_agree(nets, engines, limit=1e-3)

    data = run.preparation()(Database(run.database("test", "all")).images(0, 20).images)
    outputs = []
    for engine in engines:
        net = engine.net(run.deploy)
        net.load_weights(tmp_path / "torch.caffemodel")
        outputs.append(net.forward(data, ["prob", "fc7"]))
    np.testing.assert_allclose(outputs[0][0], outputs[1][0], atol=1e-5)
    np.testing.assert_allclose(outputs[0][1], outputs[1][1], atol=1e-4 * outputs[0][1].max())
    for path in tmp_path.glob("*.*[le]"):
        path.unlink()


def test_a_resumed_training_equals_an_unbroken_one(random_tiny):
    with open_engine("torch") as engine:
        random_tiny.train(engine, 9, "unbroken")
        random_tiny.train(engine, 4, "half")
        random_tiny.train(engine, 5, "resumed", start="half")
    assert np.array_equal(random_tiny.weights("resumed"), random_tiny.weights("unbroken"))


def test_slices_and_passes_do_not_change_the_update(random_tiny, monkeypatch):
    with open_engine("torch") as engine:
        random_tiny.train(engine, 0, "start")
        random_tiny.train(engine, 6, "whole")
        monkeypatch.setattr(gradients, "IMAGES_IN_A_CPU_PASS", 4)
        monkeypatch.setattr(program, "CPU_SLICE", 2)
        random_tiny.train(engine, 6, "cut")
    assert 0 < random_tiny.gap("whole", "cut", "start") < 1e-4


def test_lanes_do_not_change_the_update_and_repeat_exactly(random_tiny, monkeypatch):
    with open_engine("torch") as engine:
        random_tiny.train(engine, 0, "start")
        random_tiny.train(engine, 6, "whole")
        monkeypatch.setattr(program, "lanes_for", lambda images: 3)
        cores = torch.get_num_threads()
        for name in ("lanes", "again"):
            random_tiny.train(engine, 6, name)
    assert torch.get_num_threads() == cores
    assert 0 < random_tiny.gap("whole", "lanes", "start") < 1e-4
    assert np.array_equal(random_tiny.weights("lanes"), random_tiny.weights("again"))


def test_training_crops_anywhere_and_mirrors_half_the_time(random_tiny):
    source = DataSource(read_net(random_tiny.net).layer[0], random_tiny.folder, CPU, training=True)
    data = source.read(0, 24 * 400, torch.Generator().manual_seed(0))["data"][::24].numpy()
    first = 0.02 * (random_tiny.images[0] - random_tiny.images.mean(axis=0))
    crops = np.lib.stride_tricks.sliding_window_view(first, (3, 9, 9)).reshape(15, 3, 9, 9)
    errors = np.abs(data[:, None] - np.concatenate([crops, crops[..., ::-1]])).max(axis=(2, 3, 4))
    assert errors.min(axis=1).max() < 1e-5
    assert set(errors.argmin(axis=1)) == set(range(30))
    assert (errors.argmin(axis=1) >= 15).mean() == pytest.approx(0.5, abs=0.08)


def test_dropout_keeps_its_share_and_scales_it(tmp_path):
    (
        tmp_path / "net"
    ).write_text("""state { phase: TRAIN } input: "x" input_shape { dim: [100, 100] }
        layer { type: "Dropout" bottom: "x" top: "x" dropout_param { dropout_ratio: 0.2 } }""")
    network = Network(read_net(tmp_path / "net"), CPU, {})
    steps = network.program([network.value_of("x")])
    feed = steps.complete({"x": torch.ones(100, 100)}, random=torch.Generator().manual_seed(0))
    [y] = steps.run(feed, steps.prepare())
    assert y.unique().tolist() == pytest.approx([0, 1.25])
    assert y.mean() == pytest.approx(1, abs=0.02)


def test_images_kept_on_the_device_are_read_alike(random_tiny):
    source = DataSource(read_net(random_tiny.net).layer[0], random_tiny.folder, CPU, training=True)
    streamed = source.read(45, 7, torch.Generator().manual_seed(0))
    source.keep_on_device()
    torch.testing.assert_close(source.read(45, 7, torch.Generator().manual_seed(0)), streamed)


def test_a_gpu_iteration_never_reads_a_value_back(built_run):
    """Which a CUDA graph forbids. Simulated on the `meta` device, whose tensors have no values."""
    settings = read_solver(built_run.solver(GENERAL))
    shapes = {"data": (4, 1, 256, 256), "label": (4,)}
    network = Network(
        training_net(settings, built_run.folder), Device(torch.device("meta")), shapes
    )
    passes = gradients.Gradients(network)
    assert passes(
        passes.program.complete({name: torch.zeros(s) for name, s in shapes.items()})
    ).is_meta
    SGD(settings, network.parameters.learnable, network.device).update(0)
    assert all(each.tensor.grad.is_contiguous() for each in network.parameters.learnable)


def test_the_traced_iteration_of_a_gpu_makes_the_same_update(random_tiny, monkeypatch):
    with open_engine("torch") as engine:
        random_tiny.train(engine, 0, "start")
        random_tiny.train(engine, 6, "plain")
        monkeypatch.setattr(solver, "_device_for", lambda *_: LikeAGpu(CPU.place, compiles=True))
        monkeypatch.setattr(solver, "gradients_for", gradients.Gradients)
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (2**30, 2**30))
        random_tiny.train(engine, 6, "traced")
    assert random_tiny.gap("plain", "traced", "start") < 1e-4


def test_a_solver_frees_its_weights_without_the_cycle_collector(tiny):
    """Or `train all` would hold several nets at once."""
    with open_engine("torch") as engine:
        gc.disable()
        try:
            opened = engine.solver(tiny.solver, tiny.folder)
            opened.step(1)
            opened.close()
            parts = [weakref.ref(part) for part in (opened.parameters, opened.sgd)]
            del opened
            assert [part() for part in parts] == [None, None]
        finally:
            gc.enable()


def test_bf16_stays_near_float32_and_is_recorded(run):
    if not has_bf16(CPU.place):
        with pytest.raises(AntnetError, match="no bfloat16 units"):
            open_engine("torch", "bf16")
        return
    losses = {}
    for precision in ("float32", "bf16"):
        with open_engine("torch", precision) as engine:
            train_nets(run, "general", engine, iterations=3, restart=True)
        losses[precision] = run.history(GENERAL).losses[-1][1]
    assert 0 < abs(losses["bf16"] - losses["float32"]) < 0.05
    assert "bf16" in run.history(GENERAL).engines[0]


def test_two_processes_make_the_updates_of_one(run, tmp_path_factory):
    edit(run.train_val, "batch_size: 4", "batch_size: 5")
    edit(run.solver(GENERAL), r"base_lr: \S+", "base_lr: 0.0005 solver_mode: CPU")
    with open_engine("torch") as engine:
        train_nets(run, "general", engine, iterations=2)
        shared = Run(
            shutil.copytree(run.folder, tmp_path_factory.mktemp("two"), dirs_exist_ok=True)
        )
        start = read_weights(run.weights(GENERAL))
        train_nets(run, "general", engine, iterations=5)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*torchrun, "-m", "antnet", "train", shared.folder, "all", "--iterations", "5"]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        timeout=300,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("general: trained to") == 1
    assert "2 processes" in shared.history(shared.trainings[-1]).engines[0]
    one, two = read_weights(run.weights(GENERAL)), read_weights(shared.weights(GENERAL))
    for name in ("fc6", "fc7", "fc8", "conv1"):
        moved = np.linalg.norm(one[name][0] - start[name][0])
        assert np.linalg.norm(one[name][0] - two[name][0]) < 2e-3 * moved


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("solver", "momentum:", 'type: "Adam" momentum:', "Adam"),
        ("solver", "momentum:", "rms_decay: 0.9 momentum:", "rms_decay"),
        ("solver", '"multistep"', '"cosine"', "cosine"),
        ("net", "backend: LMDB", "", "LEVELDB"),
        ("net", "num_output: 3", "num_output: 2", "label outside"),
    ],
)
def test_anything_else_is_refused_by_name(tiny, file, old, new, named):
    edit(getattr(tiny, file), old, new)
    with open_engine("torch") as engine, pytest.raises(AntnetError, match=named):
        tiny.train(engine, 1, "never")
