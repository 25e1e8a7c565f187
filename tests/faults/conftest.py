import shutil
from importlib.util import find_spec

import pytest
import timm
import torch
from safetensors.torch import save_file

from tests.faults.commands import COMMANDS
from tests.faults.support import complete
from tests.sources.conftest import api, host, only_local_servers  # noqa: F401
from tests.sources.support import write_lists
from tests.support import edit


@pytest.fixture(scope="session")
def stages(sample, tmp_path_factory):
    """Gives the folders from before and after an unbroken command. Tests change only copies."""
    top = tmp_path_factory.mktemp("stages")
    _write_inputs(top / "inputs", sample)

    def before_and_after(name):
        if name == "export" and not find_spec("onnxruntime"):
            pytest.skip("exports need the extra `onnx`")
        before, after, command = top / f"before-{name}", top / f"after-{name}", COMMANDS[name]
        if not after.exists():
            earlier = before_and_after(command.follows)[1] if command.follows else top / "inputs"
            shutil.copytree(earlier, before)
            if name == "train":
                _shorten(before / "run")
            complete(shutil.copytree(before, top / name), command.words.split())
            if name == "fit":  # features computed in other batches may differ in their last bit
                shutil.copytree(top / name / "features", before / "features")
            (top / name).rename(after)
        return before, after

    return before_and_after


def _write_inputs(folder, sample):
    for photo in sample.glob("Synthetic[AH]/*_head.jpg"):
        (genus := folder / "photos" / photo.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, genus)
    write_lists(folder / "lists")
    torch.manual_seed(0)
    save_file(timm.create_model("test_vit").state_dict(), folder / "tiny.safetensors")


def _shorten(run):
    edit(run / "prototxt/train_val.prototxt", r"batch_size: \d+", "batch_size: 2")
    for solver in (run / "solvers").iterdir():
        edit(solver, r"(test_interval|snapshot): \d+", r"\1: 2")
        edit(solver, r"max_iter: \d+", "max_iter: 4")
