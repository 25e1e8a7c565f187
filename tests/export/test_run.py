"""A run in float32, against real Caffe."""

import json
import subprocess
import sys

import numpy as np
import onnx
import pytest

from antnet import AntnetError
from antnet.engines import open_engine
from antnet.export.write import export_model
from antnet.models import open_model
from antnet.paper.calibrate import calibrate_run
from antnet.paper.train import train_nets
from antnet.photos.decode import decode
from tests.export.support import embeddings, probabilities, records_of, run_the_manuals_example
from tests.support import edit, noise

FILLED = 'weight_filler { type: "msra" } bias_filler { type: "gaussian" std: 0.1 }'
UNUSUAL_LAYERS = f"""
layer {{ name: "a" type: "Convolution" bottom: "data" top: "a" convolution_param {{ num_output: 6
  kernel_h: 7 kernel_w: 5 stride_h: 4 stride_w: 3 pad_h: 1 pad_w: 2 {FILLED} }} }}
layer {{ name: "b" type: "Pooling" bottom: "a" top: "b"
  pooling_param {{ pool: MAX kernel_size: 3 stride: 3 pad: 1 }} }}
layer {{ name: "c" type: "ReLU" bottom: "b" top: "b" relu_param {{ negative_slope: 0.1 }} }}
layer {{ name: "d" type: "LRN" bottom: "b" top: "d"
  lrn_param {{ norm_region: WITHIN_CHANNEL local_size: 3 alpha: 0.5 }} }}
layer {{ name: "e" type: "Convolution" bottom: "d" top: "e" param {{ name: "tied" }}
  convolution_param {{ num_output: 6 kernel_size: 3 dilation: 2 group: 2 bias_term: false
  {FILLED} }} }}
layer {{ name: "f" type: "Convolution" bottom: "e" top: "f" param {{ name: "tied" }}
  convolution_param {{ num_output: 6 kernel_size: 3 pad: 1 group: 2 bias_term: false {FILLED} }} }}
layer {{ name: "g" type: "LRN" bottom: "f" top: "g" lrn_param {{ alpha: 0.5 beta: 0.6 k: 2 }} }}
layer {{ name: "h" type: "Split" bottom: "g" top: "h" }}
layer {{ name: "i" type: "Pooling" bottom: "h" top: "i"
  pooling_param {{ pool: AVE kernel_size: 4 stride: 3 pad: 1 }} }}
layer {{ name: "j" type: "InnerProduct" bottom: "i" top: "j"
  inner_product_param {{ num_output: 5 axis: 2 {FILLED} }} }}
layer {{ name: "k" type: "Softmax" bottom: "j" top: "k" softmax_param {{ axis: -1 }} }}
layer {{ name: "l" type: "InnerProduct" bottom: "k" top: "l"
  inner_product_param {{ num_output: 16 transpose: true {FILLED} }} }}
layer {{ name: "m" type: "Dropout" bottom: "l" top: "l" }}
layer {{ name: "n" type: "InnerProduct" bottom: "l" top: "n"
  inner_product_param {{ num_output: 8 {FILLED} }} }}
layer {{ name: "loss" type: "SoftmaxWithLoss" bottom: "n" bottom: "label" top: "loss" }}
"""


def train_briefly(run):
    with open_engine("caffe") as engine:
        train_nets(run, "general", engine, iterations=1)


def test_an_export_answers_as_caffe_does(exported, trained_run, sample, tmp_path):
    photos = [sample / "SyntheticB", noise(tmp_path / "no view.png"), noise(tmp_path / "a_v.png")]
    ours, theirs = records_of(exported, photos), records_of(trained_run.folder, photos, "caffe")
    assert [bool(record.errors) for record in ours] == [False] * 11 + [True]
    np.testing.assert_allclose(probabilities(ours[:-1]), probabilities(theirs[:-1]), atol=1e-4)
    np.testing.assert_allclose(embeddings(ours), embeddings(theirs), atol=1e-4)
    for our, their in zip(ours, theirs, strict=True):
        assert (our.answer, our.flags, our.errors) == (their.answer, their.flags, their.errors)
        assert our.novelty == pytest.approx(their.novelty, abs=1e-3)


def test_the_check_is_recorded(exported):
    provenance = json.loads((exported / "model.json").read_text())["provenance"]
    assert provenance["synthetic"]
    assert provenance["check"]["specimens"] == 10
    assert 0 < provenance["check"]["largest_difference"] < 1e-4


def test_the_graphs_are_standard_onnx(exported):
    paths = list(exported.glob("*.onnx"))
    assert len(paths) == 7
    for path in paths:
        onnx.checker.check_model(path, full_check=True)
        assert {node.domain for node in onnx.load(path).graph.node} == {""}


def test_identifying_imports_neither_torch_nor_an_engine(exported, sample):
    command = [sys.executable, "-X", "importtime", "-m", "antnet", "identify", exported]
    done = subprocess.run([*command, sample / "SyntheticA"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    imported = set(done.stderr.split())
    assert "onnxruntime" in imported
    assert not {"torch", "onnx", "scipy", "sklearn", "antnet.engines.pycaffe"} & imported


def test_the_manuals_example_runs(exported, trained_run, tmp_path):
    photo = next(photo for photo in trained_run.photos() if photo.view == "profile").path
    genus, scores = run_the_manuals_example(exported, photo, tmp_path)
    with open_model(trained_run.folder, "caffe") as model:
        [expected], _ = model.score(decode(photo.read_bytes())[None], "profile")
    np.testing.assert_allclose(scores, expected, atol=1e-5)
    assert genus == model.labels[expected.argmax()]


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 3e-5), (True, 0.06)])
def test_an_edited_net_scores_as_in_caffe(run, caffe, tmp_path_factory, int8, tolerance):
    edit(run.train_val, r'(?s)layer \{\s+name: "conv1".*', UNUSUAL_LAYERS)
    edit(run.train_val, "scale: 0.015625", "scale: 0.03 crop_size: 227")
    train_briefly(run)
    out = tmp_path_factory.mktemp("export")
    export_model(run.folder, out, int8=int8)
    pixels = np.stack([decode(photo.path.read_bytes()) for photo in run.photos()[::7]])
    with open_model(run.folder, "caffe") as original, open_model(out, "") as export:
        expected = original.score(pixels, "head")
        assert expected[0].std(axis=0).max() > 0.01
        for ours, theirs in zip(export.score(pixels, "head"), expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=tolerance * np.abs(theirs).max())


def test_a_run_with_no_general_net_sees_only_its_views(trained, sample, tmp_path_factory):
    for weights in (trained.folder / "models").glob("*.caffemodel"):
        if weights.stem != "specific_head":
            weights.unlink()
    out = tmp_path_factory.mktemp("exports") / "head"
    with pytest.raises(AntnetError, match=r"needs its model's calibration; run `antnet train"):
        export_model(trained.folder, out)
    assert not out.exists()
    with open_engine("torch") as engine:
        calibrate_run(trained, engine)
    export_model(trained.folder, out)
    with open_model(out, "") as model:
        assert model.views == ["head"]
        assert [model.sees(view) for view in ("head", "profile", "")] == [True, False, False]


def test_a_layer_that_only_caffe_has_is_refused_by_name(run, caffe, tmp_path_factory):
    edit(run.train_val, 'name: "relu3" type: "ReLU"', 'name: "relu3" type: "TanH"')
    train_briefly(run)
    out = tmp_path_factory.mktemp("exports") / "tanh"
    with pytest.raises(AntnetError, match=r"^Layer relu3: .* TanH; only a net that the torch"):
        export_model(run.folder, out)
    assert not out.exists()


def test_an_untrained_run_and_an_export_are_refused(built_run, exported, tmp_path):
    with pytest.raises(AntnetError, match="No net of"):
        export_model(built_run.folder, tmp_path)
    with pytest.raises(AntnetError, match="is an export; give the model"):
        export_model(exported, tmp_path)
