import os
import re
import subprocess
import sys
import time

import psutil
import pytest

from antnet.engines import open_engine
from antnet.engines.pycaffe import install
from antnet.errors import AntnetError
from antnet.formats.weights import read_weights
from antnet.paper.run import GENERAL
from antnet.paper.train import train_nets
from tests.support import antnet, edit, wait_for


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (
            'type: "LRN"',
            'type: "Nonsense"',
            "Caffe stopped at layer norm1: .*Unknown layer type: Nonsense",
        ),
        (
            "local_size: 5",
            "local_size: 4",
            "Caffe stopped at layer norm1: .*odd values for local_size",
        ),
        ("local_size: 5", "lokal_size: 5", 'Caffe stopped: .*no field named "lokal_size"'),
    ],
)
def test_an_abort_gives_caffes_reason_in_one_line(run, caffe, old, new, reason):
    edit(run.train_val, old, new)
    with open_engine("caffe") as engine, pytest.raises(AntnetError, match=reason) as raised:
        train_nets(run, "general", engine)
    assert "\n" not in str(raised.value)
    assert len(str(raised.value)) < 300


def test_what_only_real_caffe_implements_is_trained_as_written(run, caffe):
    prelu = 'type: "PReLU" prelu_param { channel_shared: true }'
    edit(run.train_val, 'type: "ReLU"', prelu, count=1)
    edit(run.solver(GENERAL), "momentum: 0.9", 'type: "Adam" momentum: 0.9 momentum2: 0.99')
    with open_engine("caffe") as engine:
        train_nets(run, "general", engine, iterations=2)
    assert read_weights(run.weights(GENERAL))["relu1"][0].size == 1


def test_a_model_cannot_run_code(run):
    edit(run.deploy, 'type: "ReLU"', 'type: "Python"')
    with open_engine("caffe") as engine, pytest.raises(AntnetError, match="may not run code"):
        engine.net(run.deploy)


def test_a_worker_in_mid_step_dies_with_its_host(run, caffe):
    host = f"""
from pathlib import Path
from antnet.engines.pycaffe.engine import CaffeSolver
solver = CaffeSolver(Path("{run.solver(GENERAL)}"), Path("{run.folder}"))
print(flush=True)
solver.step(10**6)"""
    with subprocess.Popen([sys.executable, "-c", host], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        [worker] = psutil.Process(process.pid).children()
        time.sleep(0.2)
        process.kill()
    wait_for(lambda: not worker.is_running() or worker.status() == "zombie", 5)


def test_a_caffe_with_a_gpu_is_told_to_use_it(run, caffe, tmp_path):
    """Simulated: real Caffe, whose two GPU calls only write to a log."""
    log = tmp_path / "calls"
    (tmp_path / "sitecustomize.py").write_text(f"""
import caffe
def logged(text):
    with open("{log}", "a") as file:
        print(text, file=file)
caffe.set_device = lambda gpu: logged("device %d" % gpu)
caffe.set_mode_gpu = lambda: logged("gpu mode")
real_get_solver = caffe.get_solver
caffe.get_solver = lambda path: logged(open(path).read()) or real_get_solver(path)
""")
    edit(run.solver(GENERAL), "momentum:", "device_id: 3 momentum:")
    wrapper = tmp_path / "python"
    wrapper.write_text(f'#!/bin/sh\nPYTHONPATH={tmp_path} exec {caffe.python} "$@"')
    wrapper.chmod(0o755)
    arguments = "train", run.folder, "general", "--engine", "caffe", "--iterations", 1
    assert "GPU 3" in antnet(*arguments, env={"ANTNET_CAFFE_PYTHON": str(wrapper)}).stderr
    assert {"device 3", "gpu mode", "solver_mode: GPU"} <= set(log.read_text().splitlines())


def test_an_interrupted_install_does_not_count(tmp_path, monkeypatch):
    async def half_install():
        (install.environment() / "bin").mkdir(parents=True)
        (install.environment() / "bin/python").touch()
        raise ConnectionError("reset")

    monkeypatch.delenv(install.PYTHON_VARIABLE, raising=False)
    monkeypatch.setattr(install, "environment", lambda: tmp_path / "caffe")
    monkeypatch.setattr(install, "require_build", lambda: None)
    monkeypatch.setattr(install, "_install", half_install)
    with pytest.raises(AntnetError, match=r"Installing Caffe failed \(reset\)"):
        install.ensure_python()
    assert install.find_python() is None


def test_a_platform_without_a_build_is_told_the_alternatives(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    with pytest.raises(AntnetError, match="aarch64; use `--engine torch`, the Docker image"):
        install.require_build()


def test_doctor_gives_versions_and_remedies(caffe, tmp_path):
    assert re.search(r"torch   2\.\d+.*\ncaffe   1\.0\.0, on the .*\nGPU ", antnet("doctor").stdout)
    fresh = {"XDG_CACHE_HOME": os.fspath(tmp_path), "ANTNET_CAFFE_PYTHON": ""}
    assert "--install-caffe" in antnet("doctor", env=fresh).stdout
    assert not list(tmp_path.glob("antnet/*"))
    wrong = antnet("doctor", env={"ANTNET_CAFFE_PYTHON": sys.executable}, status=1)
    assert "has no pycaffe" in wrong.stdout
