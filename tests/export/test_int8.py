"""Single layers against ONNX's own reference in float32, and whole runs against their models."""

import json
import random
from dataclasses import asdict
from itertools import combinations

import numpy as np
import onnx
import onnx_ir as ir
import pytest
from onnx.reference import ReferenceEvaluator

from antnet import AntnetError
from antnet.export.int8 import convolutions, quantise
from antnet.export.int8.weights import in_bytes
from antnet.export.write import export_model
from antnet.models import open_model
from antnet.models.exported import open_session
from tests.export.support import probabilities, records_of


def graph_of(shape, layers, **weights):
    """`layers` lead from `x`, which is the pixels less 100, to `y`."""
    model = onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: ["": 20]>
        net (uint8{list(shape)} pixels) => (float[{",".join("?" * len(shape))}] y)
        <float mean = {{100}}> {{ floats = Cast<to = 1>(pixels) x = Sub(floats, mean) {layers} }}"""
    )
    for name, array in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(array), name))
    return onnx.shape_inference.infer_shapes(model)


def error_in_int8(graph, pixels, examples=None):
    """As a share of the output's size."""
    [expected] = ReferenceEvaluator(graph).run(None, {"pixels": pixels})
    model = ir.from_proto(graph)
    layers = [node for node in model.graph if node.op_type in {"Conv", "Gemm", "MatMul"}]
    quantise(model, layers, pixels if examples is None else examples)
    quantised = ir.to_proto(model)
    onnx.checker.check_model(quantised, full_check=True)
    assert not {"Conv", "Gemm", "MatMul"} & {node.op_type for node in quantised.graph.node}
    [found] = open_session(quantised.SerializeToString()).run(None, {"pixels": pixels})
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("seed", range(40))
def test_a_convolution_of_any_geometry(seed):
    draw, values = random.Random(seed), np.random.default_rng(seed)
    groups, channels = draw.choice([(1, 1), (1, 3), (1, 8), (2, 3), (2, 16), (3, 20), (4, 1)])
    kernel, strides = ([draw.randint(1, 5) for _ in "hw"] for _ in range(2))
    pads, dilations = [draw.randint(0, 2) for _ in "hw"] * 2, [draw.choice([1, 1, 2])] * 2
    after = draw.choice(["Relu", "LeakyRelu", "Identity"])
    pixels = values.integers(0, 256, (1, groups * channels, 19, 22), np.uint8)
    graph = graph_of(
        pixels.shape,
        f"""a = Conv<group = {groups}, strides = {strides}, pads = {pads}, dilations = {dilations}>
        (x, w{draw.choice(["", ", bias"])}) b = {after}(a) y = MaxPool<kernel_shape = [2, 2]>(b)""",
        w=values.normal(size=(groups * 4, channels, *kernel)),
        bias=values.normal(0, 100, groups * 4),
    )
    assert error_in_int8(graph, pixels) < 0.03


def test_dead_filters_keep_their_biases():
    pixels = np.random.default_rng(0).integers(0, 256, (1, 4, 5, 5), np.uint8)
    weights = np.ones((3, 4, 1, 1)) * np.reshape([0, 1e-12, 0.01], (3, 1, 1, 1))
    graph = graph_of(pixels.shape, "y = Conv(x, w, b)", w=weights, b=[3, -4, 1])
    assert error_in_int8(graph, pixels) < 0.01


@pytest.mark.parametrize(
    ("layer", "shape"), [("Gemm<transB = 1>(x, w, b)", (40, 512)), ("MatMul(x, w)", (2, 20, 512))]
)
def test_a_product(layer, shape):
    values = np.random.default_rng(0)
    pixels = values.integers(0, 200, shape, np.uint8)
    pixels[0] = 7  # a row of equal values has no range
    graph = graph_of(
        shape, f"y = {layer}", w=values.normal(size=(512, 512)), b=values.normal(0, 500, 512)
    )
    assert error_in_int8(graph, pixels, []) < 0.015


def test_a_few_large_inputs_do_not_drown_the_rest():
    values = np.random.default_rng(0)
    examples, pixels = values.integers(0, 200, (2, 1, 500, 64), np.uint8)
    sizes = np.where(np.arange(64) % 20, 1, 50)
    weights = values.normal(size=(64, 32)) / sizes[:, None]
    graph = graph_of(pixels.shape, "z = Mul(x, s) y = MatMul(z, w)", s=sizes, w=weights)
    assert error_in_int8(graph, pixels, examples) < 0.015 < error_in_int8(graph, pixels, []) / 5


def test_weights_make_up_for_each_others_errors():
    values = np.random.default_rng(0)
    x = values.normal(size=(1000, 15)) @ values.normal(size=(15, 150))
    weights = np.float32(values.normal(size=(40, 150)))
    errors = []
    for moments in (None, x[:500].T @ x[:500] / 500):
        rows, steps = in_bytes(weights, moments)
        errors.append(np.linalg.norm(x[500:] @ (rows * steps[:, None] - weights).T))
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize("moments", [None, np.full((100, 100), 1.0) + 0.01 * np.eye(100)])
def test_no_two_neighbours_overflow_16_bits(moments):
    weights = np.float32(np.random.default_rng(0).normal(1, 0.01, (50, 100)))
    weights[::2] *= -1
    rows = in_bytes(weights, moments)[0].astype(int)
    assert 2**15 - 1000 < 255 * np.abs(rows[:, 1:] + rows[:, :-1]).max() < 2**15


@pytest.mark.parametrize(("channels", "stride"), [(1, 3), (3, 1), (16, 1)])
def test_a_white_photo_does_not_overflow_a_convolution(channels, stride, monkeypatch):
    """Each filter has two weights, and each pair of places has its filter."""
    monkeypatch.setattr(convolutions, "HEADROOM", 1)
    units = np.eye(channels * 16)
    pairs = np.array([a + b for a, b in combinations(units, 2)])
    pixels = np.full((1, channels, 4, 4), 255, np.uint8)
    layer = f"y = Conv<strides = [{stride}, {stride}]>(x, w)"
    graph = graph_of(pixels.shape, layer, w=pairs.reshape(-1, channels, 4, 4))
    assert error_in_int8(graph, pixels) < 0.001


@pytest.fixture(scope="module")
def in_int8(general_only, sample, tmp_path_factory):
    """So brief a training leaves a few near ties, and which they are depends on the processor."""
    folder = tmp_path_factory.mktemp("int8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("antnet.export.check.LEAST_INT8_AGREEMENT", 0.85)
        return folder, export_model(general_only.folder, folder, int8=True, check_photos=sample)


def test_the_record_is_what_the_two_models_say(in_int8, general_only, sample):
    folder, check = in_int8
    provenance = json.loads((folder / "model.json").read_text())["provenance"]
    assert (provenance["int8"], provenance["check"]) == (True, asdict(check))
    assert (check.specimens, check.specimens_left_out) == (72, 8)  # half of the validation set
    ours, theirs = (probabilities(records_of(m, sample)) for m in (folder, general_only.folder))
    assert len(set(theirs.argmax(axis=1))) > 3
    is_kept = ours.argmax(axis=1) == theirs.argmax(axis=1)
    assert is_kept.sum() - 8 <= round(72 * check.agreement) <= is_kept.sum()
    is_clear = np.ptp(np.sort(theirs)[:, -2:], axis=1) > 0.1
    assert is_clear.sum() > 20
    assert is_kept[is_clear].all()
    assert 1e-4 < check.largest_difference <= np.abs(ours - theirs).max() + 1e-6 < 0.1
    weights = general_only.folder / "models/general.caffemodel"
    assert (folder / "general.onnx").stat().st_size < weights.stat().st_size / 2


def test_a_photos_scores_do_not_depend_on_its_batch(in_int8):
    pixels = np.random.default_rng(0).integers(0, 256, (37, 1, 256, 256), np.uint8)
    pixels[[5, 36]] //= 8
    with open_model(in_int8[0], "") as model:
        together, _ = model.score(pixels, "head")
        for row in (0, 5, 36):
            np.testing.assert_allclose(
                model.score(pixels[[row]], "head")[0][0], together[row], 1e-5
            )


def test_an_export_that_falls_short_is_not_written(general_only, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(convolutions, "HEADROOM", 200)  # which leaves about one bit
    with pytest.raises(AntnetError, match=r"for \d+ of 72 specimens .* short of 98%"):
        export_model(general_only.folder, tmp_path / "out", int8=True, check_photos=sample)
    assert not any(tmp_path.iterdir())
