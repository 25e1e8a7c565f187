"""Trainings on an NVIDIA GPU, against the CPU's, which other tests hold to Caffe."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from antnet.engines import open_engine
from antnet.engines.torch import data, gradients, solver
from antnet.engines.torch.devices import can_compile, pick_device
from antnet.engines.torch.engine import TorchNet
from antnet.formats.database import Database
from antnet.paper.run import GENERAL
from tests.engines.conftest import VARIANTS, without_chance
from tests.support import edit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


def gap_to_the_cpu(nets, precision="float32"):
    with open_engine("torch", precision) as engine:
        nets.train(engine, 0, "start")
        nets.train(engine, 6, "gpu", start="start")
    edit(nets.solver, "momentum", "solver_mode: CPU momentum")
    with open_engine("torch") as engine:
        nets.train(engine, 6, "cpu", start="start")
    return nets.gap("cpu", "gpu", "start")


@pytest.fixture
def on_gpu(random_tiny):
    edit(random_tiny.solver, "solver_mode: CPU", "")
    with open_engine("torch") as engine:
        random_tiny.train(engine, 0, "start")
        random_tiny.train(engine, 9, "plain")
        yield engine


@pytest.mark.parametrize("variant", VARIANTS)
def test_six_steps_match(tiny, variant):
    tiny.vary(variant)
    assert 0 < gap_to_the_cpu(tiny) < 1e-4


@pytest.mark.parametrize("recipe", ["quick", "paper"])
@pytest.mark.parametrize(
    ("precision", "of_weights", "of_prob"), [("float32", 1e-3, 1e-5), ("bf16", 0.2, 0.02)]
)
def test_the_recipes_match(sample, tmp_path, recipe, precision, of_weights, of_prob):
    run, nets = without_chance(sample, tmp_path, recipe)
    gap = gap_to_the_cpu(nets, precision)
    images = run.preparation()(Database(run.database("test", "all")).images(0, 20).images)
    outputs = []
    for device in (pick_device(precision), pick_device("float32", gpu=None)):
        net = TorchNet(run.deploy, device)
        net.load_weights(tmp_path / "gpu.caffemodel")
        outputs += net.forward(images, ["prob"])
    assert 0 < gap < of_weights
    np.testing.assert_allclose(*outputs, atol=of_prob)


@pytest.mark.parametrize("recipe", ["quick", "paper"])
def test_the_compiled_recipes_match(sample, tmp_path, monkeypatch, recipe):
    """In float32, so that rounding cannot hide a fault."""
    if not can_compile(pick_device("float32").place):
        pytest.skip("needs Triton and a C compiler")

    def compiling(*given, pick=solver._device_for):
        return replace(pick(*given), compiles=pick(*given).is_cuda)

    monkeypatch.setattr(solver, "_device_for", compiling)
    assert 0 < gap_to_the_cpu(without_chance(sample, tmp_path, recipe)[1]) < 2e-3


def test_a_resumed_training_draws_what_an_unbroken_one_does(random_tiny, on_gpu):
    random_tiny.train(on_gpu, 4, "half")
    random_tiny.train(on_gpu, 5, "resumed", start="half")
    assert random_tiny.gap("plain", "resumed", "start") < 1e-4


@pytest.mark.parametrize(
    "limit", [(data, "SHARE_OF_GPU_MEMORY", 0), (gradients, "IMAGES_IN_A_GPU_PASS", 3)]
)
def test_less_memory_does_not_change_the_update(random_tiny, on_gpu, monkeypatch, limit):
    monkeypatch.setattr(*limit)
    random_tiny.train(on_gpu, 9, "limited")
    assert random_tiny.gap("plain", "limited", "start") < 1e-4


def test_torchrun_trains_on_the_gpus(run):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=gpu"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*torchrun, "-m", "antnet", "train", run.folder, "general", "--iterations", "5"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "GPU 0" in run.history(GENERAL).engines[0]
