"""Each layer's forward and backward pass, against real Caffe."""

import random

import numpy as np
import pytest
import torch

from antnet.engines import open_engine
from antnet.engines.torch.devices import Device, pick_device
from antnet.engines.torch.network import Network
from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import TEST, NetState
from antnet.formats.prototxt import in_state, read_net
from antnet.formats.weights import read_weights
from tests.engines.conftest import LikeAGpu

CASES = 30
CPU = Device(torch.device("cpu"))
# With the GPU, if there is one.
DEVICES = [*dict.fromkeys([CPU, LikeAGpu(CPU.place, compiles=True), pick_device("float32")])]
FILLED = 'weight_filler { type: "gaussian" std: 0.3 } bias_filler { type: "gaussian" }'

IN_CAFFE = """
for path in sys.argv[1:]:
    caffe.set_random_seed(0)
    net = caffe.Net(path, caffe.TEST)
    net.save(path + ".caffemodel")
    for name, values in np.load(path + ".npz").items():
        net.blobs[name].data[...] = values
    net.forward()
    y = net.blobs["y"]
    found = {"y": y.data.copy()}
    has_empty_window = y.data.min() < -1e38  # going back through one, Caffe writes out of bounds
    if net.layers[-1].type != "Accuracy" and not has_empty_window:
        if y.data.ndim:
            y.diff[...] = np.random.RandomState(0).randn(*y.data.shape)
        found["dy"] = y.diff.copy()
        net.backward()
        blobs = [net.blobs["x"]] + [blob for blobs in net.params.values() for blob in blobs]
        found.update(("d%d" % index, blob.diff) for index, blob in enumerate(blobs))
    np.savez(path + ".out.npz", **found)
print("null")
"""


def layer(kind, settings="", bottoms=("x",), top="y", extra=""):
    wiring = " ".join(f'bottom: "{bottom}"' for bottom in bottoms)
    return (
        f'layer {{ name: "{kind} {top}" type: "{kind}" {wiring} top: "{top}" {settings} {extra} }}'
    )


def image(draw, channels=None):
    return [
        draw.randint(1, 3),
        channels or draw.randint(1, 7),
        draw.randint(9, 16),
        draw.randint(9, 16),
    ]


def geometry(draw):
    if draw.random() < 0.5:
        kernel = draw.randint(1, 4)
        return f"kernel_size: {kernel} stride: {draw.randint(1, 4)} pad: {draw.randrange(kernel)}"
    return " ".join(
        f"kernel_{axis}: {kernel} stride_{axis}: {draw.randint(1, 3)} "
        f"pad_{axis}: {draw.randrange(kernel)}"
        for axis, kernel in (("h", draw.randint(1, 4)), ("w", draw.randint(1, 4)))
    )


def convolution(draw):
    groups = draw.randint(1, 3)
    settings = (
        f"num_output: {groups * draw.randint(1, 4)} group: {groups} {geometry(draw)} {FILLED}"
    )
    settings += f" dilation: {draw.randint(1, 2)} bias_term: {draw.choice(['true', 'false'])}"
    return layer("Convolution", f"convolution_param {{ {settings} }}"), image(
        draw, groups * draw.randint(1, 3)
    )


def first_convolution(draw):
    settings = f"num_output: 4 kernel_size: {draw.randint(1, 9)} pad: {draw.randint(0, 5)} {FILLED}"
    settings += f" stride: {draw.randint(2, 5)} stride: {draw.randint(1, 5)}"
    return layer("Convolution", f"convolution_param {{ {settings} }}"), image(draw)


def winograd(draw):
    groups = draw.randint(1, 2)
    settings = f"num_output: {groups * draw.randint(48, 60)} group: {groups} {FILLED}"
    settings += (
        f" kernel_size: {draw.choice([3, 5])} pad: {draw.randint(0, 3)} pad: {draw.randint(0, 3)}"
    )
    settings += f" bias_term: {draw.choice(['true', 'false'])}"
    return layer("Convolution", f"convolution_param {{ {settings} }}"), image(
        draw, groups * draw.randint(48, 60)
    )


def pooling(draw, bottom="x"):
    settings = "global_pooling: true" if draw.random() < 0.1 else geometry(draw)
    settings = f"pooling_param {{ pool: {draw.choice(['MAX', 'AVE'])} {settings} }}"
    return layer("Pooling", settings, [bottom]), image(draw)


def relu(draw, top="y"):
    slope = draw.choice([0, 0, 0.1, -0.5])
    return layer("ReLU", f"relu_param {{ negative_slope: {slope} }}", top=top), image(draw)


def relu_then_pooling(draw):
    pool = layer("Pooling", "pooling_param { kernel_size: 3 stride: 2 }", ["a"])
    return relu(draw, top="a")[0] + pool, [draw.randint(15, 40), 2, 9, draw.choice([9, 10])]


def lrn(draw):
    settings = f"local_size: {draw.choice([1, 3, 5])} alpha: {draw.random()} k: {1 + draw.random()}"
    settings += f" beta: {draw.choice([0.75, 0.6])} norm_region: {draw.randint(0, 1)}"
    return layer("LRN", f"lrn_param {{ {settings} }}"), image(draw)


def inner_product(draw):
    settings = f"num_output: {draw.randint(1, 9)} axis: {draw.choice([1, 2, -1])} {FILLED}"
    settings += f" transpose: {draw.randint(0, 1)} bias_term: {draw.randint(0, 1)}"
    return layer("InnerProduct", f"inner_product_param {{ {settings} }}"), image(draw)


def softmax(draw):
    return layer("Softmax", f"softmax_param {{ axis: {draw.choice([1, 2, -1])} }}"), image(draw)


def dropout(draw):
    return layer("Dropout"), image(draw)


def scores(draw):
    return draw.choice([[draw.randint(6, 9), 4], image(draw, 4)])


def loss(draw):
    modes = ["", "normalize: false", "normalize: true", *(f"normalization: {n}" for n in range(4))]
    settings = f"loss_param {{ {draw.choice(modes)} {draw.choice(['', 'ignore_label: 1'])} }}"
    return layer("SoftmaxWithLoss", settings, ["x", "label"], extra="loss_weight: 0.7"), scores(
        draw
    )


def accuracy(draw):
    settings = (
        f"accuracy_param {{ top_k: {draw.randint(1, 3)} {draw.choice(['', 'ignore_label: 1'])} }}"
    )
    return layer("Accuracy", settings, ["x", "label"]), scores(draw)


def write_case(path, make, seed):
    text, shape = make(random.Random(seed))
    values = np.random.default_rng(seed)
    # Whole numbers give ties and zeros. Large ones reach the cap on the loss.
    x = values.normal(size=shape)
    inputs = {"x": [x, x.round(), 60 * x if make is loss else x][seed % 3]}
    if '"label"' in text:
        inputs["label"] = values.integers(0, 4, [shape[0], *shape[2:]])
    shapes = " ".join(
        f"input: '{name}' input_shape {{ dim: {list(v.shape)} }}" for name, v in inputs.items()
    )
    path.write_text(f"force_backward: {make is not accuracy} {shapes} {text}")
    np.savez(f"{path}.npz", **inputs)
    return path


def assert_close(ours, theirs, case):
    scale = np.abs(theirs[np.abs(theirs) < 1e30]).max(initial=1e-3)
    np.testing.assert_allclose(ours.numpy(force=True), theirs, 1e-5, 2e-5 * scale, err_msg=case)


@pytest.mark.parametrize(
    "make",
    [
        convolution,
        first_convolution,
        winograd,
        pooling,
        relu,
        relu_then_pooling,
        lrn,
        inner_product,
        softmax,
        dropout,
        loss,
        accuracy,
    ],
)
@pytest.mark.parametrize("device", DEVICES, ids=lambda each: each.name)
def test_forward_and_backward_match_caffe(caffe, tmp_path, make, device):
    paths = [write_case(tmp_path / str(seed), make, seed) for seed in range(CASES)]
    caffe.script(IN_CAFFE, *paths)
    for path in paths:
        case, theirs = path.read_text(), np.load(f"{path}.out.npz")
        network = Network(in_state(read_net(path, strict=True), NetState(phase=TEST)), device, {})
        network.parameters.load(read_weights(path.with_suffix(".caffemodel")), path)
        assert bool(getattr(network.steps[0].layer, "tiling", None)) == (
            make is winograd and device.is_cpu
        )
        feed = {
            name: torch.tensor(values).float() for name, values in np.load(f"{path}.npz").items()
        }
        program = network.program([network.value_of("y")])
        with device.arithmetic():
            x = feed["x"].requires_grad_()
            [y] = program.run(program.complete(feed), program.prepare())
            assert_close(y, theirs["y"], case)
            with torch.no_grad():
                assert_close(
                    program.run(program.complete(feed), program.prepare())[0], theirs["y"], case
                )
            if "dy" in theirs:
                y.backward(torch.tensor(theirs["dy"], device=device.place))
                for index, blob in enumerate(
                    [x, *(each.tensor for each in network.parameters.learnable)]
                ):
                    assert_close(blob.grad, theirs[f"d{index}"], case)


@pytest.mark.parametrize(
    "name",
    [
        "convolution",
        "inner_product",
        "lrn_channels",
        "lrn_spatial",
        "pooling_ave",
        "pooling_max",
        "softmax",
    ],
)
def test_outputs_recorded_from_caffe_in_2015(real_data, name):
    stem = real_data / "caffe/opencv-layers" / f"layer_{name}"
    with open_engine("torch") as engine:
        net = engine.net(stem.with_suffix(".prototxt"))
        if stem.with_suffix(".caffemodel").exists():
            net.load_weights(stem.with_suffix(".caffemodel"))
        [output] = net.forward(np.load(stem.with_name("blob.npy")), ["output"])
    expected = np.load(stem.with_suffix(".npy"))
    np.testing.assert_allclose(
        output, expected.reshape(output.shape), atol=1e-5 * np.abs(expected).max()
    )


def test_the_v1_alexnet_is_todays_alexnet(real_data):
    old = read_net(real_data / "caffe/bvlc-alexnet-v1/alexnet_deploy.prototxt", strict=True)
    new = read_net(real_data / "caffe/bvlc-alexnet/deploy.prototxt", strict=True)
    old, new = (
        [(s.layer.spec.type, s.layer.output_shape) for s in Network(n, CPU, {}).steps]
        for n in (old, new)
    )
    assert old == new
    assert old[-1] == ("Softmax", (10, 1000))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (layer("Sigmoid"), "the type Sigmoid"),
        (layer("Eltwise", "eltwise_param { operation: SUM }"), "`eltwise_param`"),
        (layer("ReLU", "propagate_down: false"), "`propagate_down`"),
        (layer("Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 2 }"), "STOCHASTIC"),
        (layer("Pooling", "pooling_param { kernel_size: 2 round_mode: FLOOR }"), "`round_mode`"),
        (layer("Softmax", "softmax_param { axis: 0 }"), "axis: 0"),
        (
            layer(
                "InnerProduct",
                'inner_product_param { num_output: 1 weight_filler { type: "bilinear" } }',
            ),
            "bilinear",
        ),
        (layer("InnerProduct", "inner_product_param { weight_filler { sparse: 1 } }"), "`sparse`"),
        (
            layer("Convolution", "convolution_param { num_output: 2 kernel_size: 9 }"),
            "kernel larger",
        ),
        (layer("ReLU", bottoms=["absent"]), "`absent`"),
        (layer("ReLU") + layer("Softmax"), "second to make `y`"),
        (layer("ReLU") + "layers { type: RELU }", "mixes `layer`"),
    ],
)
def test_anything_else_is_refused_by_name(tmp_path, text, named):
    (tmp_path / "net").write_text(f'input: "x" input_shape {{ dim: [1, 2, 4, 4] }} {text}')
    with open_engine("torch") as engine, pytest.raises(AntnetError, match=named):
        engine.net(tmp_path / "net")
