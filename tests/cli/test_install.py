"""Installing, with the real uv."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from zipfile import ZipFile

import pytest

from tests.support import ROOT

UV = shutil.which("uv") or ROOT / ".tools/bin/uv"


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def stand_in(index, name):
    """A wheel with no code, as PyTorch's index names its CPU builds."""
    build = f"{version(name).partition('+')[0]}+cpu"
    wheel, info = index / name / f"{name}-{build}-py3-none-any.whl", f"{name}-{build}.dist-info"
    wheel.parent.mkdir(parents=True)
    with ZipFile(wheel, "w") as archive:
        archive.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {build}"
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        archive.writestr(f"{info}/RECORD", "")
    (wheel.parent / "index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's torch brings CUDA")
@pytest.mark.parametrize("has_torch", [True, False])
def test_cuda_is_installed_only_where_no_cpu_build_can_be_had(tmp_path, has_torch):
    for name in ("torch", "torchvision") * has_torch:
        stand_in(tmp_path / "index", name)
    settings = {"TORCH_INDEX": (tmp_path / "index").as_uri(), "UV_PYTHON": sys.executable}
    environment = os.environ | settings | {"UV_PROJECT_ENVIRONMENT": str(tmp_path / "venv")}
    planned = run("tools/install.sh", UV, "--dry-run", cwd=ROOT, env=environment).stderr
    added = set(re.findall(r"^ \+ ([\w-]+)", planned, re.MULTILINE))
    assert {"timm", "onnxruntime"} <= added
    assert ("torch" in added) == any(name.startswith("nvidia") for name in added) == (not has_torch)
    assert any((tmp_path / "venv").rglob("torch-*+cpu.dist-info")) == has_torch


def test_the_wheel_works_outside_the_checkout(sample, tmp_path):
    """It is unpacked over this environment's libraries, and hides the checkout's package."""
    run(UV, "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
    [wheel] = tmp_path.glob("*.whl")
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    tracked = {path.relative_to(ROOT) for path in (ROOT / "antnet").rglob("*.*")}
    assert not [p for p in tracked if p.suffix != ".pyc" and not (tmp_path / "site" / p).exists()]

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return run(sys.executable, *arguments, cwd=tmp_path, env=environment).stdout

    assert str(tmp_path) in python("-c", "import antnet; print(antnet.__file__)")
    python("-m", "antnet", "lmdb", sample, "--out=run", "--recipe=quick")
    python("-m", "antnet", "train", "run", "general", "--iterations=2")
    python("-m", "antnet", "evaluate", "run")
    photo = next(sample.glob("*/*_h*"))
    assert len(json.loads(python("-m", "antnet", "identify", "run", photo, "--format=json"))) == 1
