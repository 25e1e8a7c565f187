"""What every engine must do."""

import numpy as np
import pytest

from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import NetParameter, NetState
from antnet.formats.deploy import derive_deployment
from antnet.formats.weights import read_state

LINEAR = """
layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 2, 1, 1] } } }
layer { name: "fc" type: "InnerProduct" bottom: "data" top: "fc"
  inner_product_param { num_output: 2 } }
layer { name: "relu" type: "ReLU" bottom: "fc" top: "fc" }
layer { name: "prob" type: "Softmax" bottom: "fc" top: "prob" }
"""
LINEAR_IN_V1 = """
input: "data" input_dim: 1 input_dim: 2 input_dim: 1 input_dim: 1
layers { name: "fc" type: INNER_PRODUCT bottom: "data" top: "fc" blobs_lr: 1 weight_decay: 0
  inner_product_param { num_output: 2 } }
layers { name: "relu" type: RELU bottom: "fc" top: "fc" }
layers { name: "prob" type: SOFTMAX bottom: "fc" top: "prob" }
"""


def v1_weights(path, name="fc", inputs=2):
    """As Caffe wrote them in 2014, and with the biases as doubles."""
    net = NetParameter()
    layer = net.layers.add(name=name, type="INNER_PRODUCT")
    matrix = np.arange(1, 2 * inputs + 1, dtype="<f4")
    layer.blobs.add(num=1, channels=1, height=2, width=inputs, data=matrix.tobytes())
    layer.blobs.add(num=1, channels=1, height=1, width=2, double_data=np.array([0.5, -1]).tobytes())
    path.write_bytes(net.SerializeToString())
    return path


@pytest.mark.parametrize("text", [LINEAR, LINEAR_IN_V1], ids=["today", "V1"])
def test_a_net_worked_by_hand(engine, tmp_path, text):
    (tmp_path / "net").write_text(text)
    net = engine.net(tmp_path / "net")
    net.load_weights(v1_weights(tmp_path / "weights"))
    fc, prob = net.forward(
        np.float32([[1, 0], [-1, 0.5], [0, 0]]).reshape(3, 2, 1, 1), ["fc", "prob"]
    )
    expected = np.array([[1.5, 2], [0.5, 0], [0.5, 0]])  # after the ReLU, which works in place
    np.testing.assert_allclose(fc, expected)
    np.testing.assert_allclose(
        prob, np.exp(expected) / np.exp(expected).sum(1, keepdims=True), 1e-6
    )


@pytest.mark.parametrize(
    ("fault", "message"), [({"name": "other"}, "no weights for fc"), ({"inputs": 3}, "fc.*shape")]
)
def test_weights_that_do_not_fit_are_refused(engine, tmp_path, fault, message):
    (tmp_path / "net").write_text(LINEAR)
    with pytest.raises(AntnetError, match=message):
        engine.net(tmp_path / "net").load_weights(v1_weights(tmp_path / "weights", **fault))


def test_a_solver_learns_and_its_snapshot_deploys(engine, tiny):
    tiny.solver.write_text(
        'net: "net.prototxt" random_seed: 1 base_lr: 0.005 lr_policy: "fixed" momentum: 0.9'
    )
    assert tiny.train(engine, 6, "early") > 0.9
    tiny.train(engine, 200, "late", start="early")
    state, history = read_state(tiny.folder / "late.solverstate")
    assert (state.iter, state.learned_net, len(history)) == (206, "late.caffemodel", 6)

    deployment = derive_deployment(tiny.net, NetState(), (3, 11, 13))
    (tiny.folder / "deploy").write_text(deployment.prototxt)
    net = engine.net(tiny.folder / "deploy")
    net.load_weights(tiny.folder / "late.caffemodel")
    data = deployment.transform.for_scoring(tiny.folder, (3, 11, 13))(tiny.images)
    assert net.forward(data, ["prob"])[0].argmax(axis=1).tolist() == [0, 1, 2] * 8


def test_loading_weights_keeps_unmatched_layers_and_starts_at_zero(engine, tiny):
    tiny.train(engine, 3, "source")
    tiny.net.write_text(tiny.net.read_text().replace('name: "scores"', 'name: "fresh"'))
    tiny.train(engine, 0, "filled")
    solver = engine.solver(tiny.solver, tiny.folder)
    solver.load_weights(tiny.folder / "source.caffemodel")
    solver.snapshot(tiny.folder / "loaded.caffemodel", tiny.folder / "loaded.solverstate")
    solver.close()
    source, filled, loaded = map(tiny.weights, ("source", "filled", "loaded"))
    assert (solver.iteration, solver.parameter_count) == (0, len(loaded))
    assert np.array_equal(loaded, [*source[:-27], *filled[-27:]])


@pytest.mark.parametrize(
    ("filler", "mean", "deviation", "is_bounded"),
    [
        ("", 0, 0, False),
        ('type: "constant" value: 3', 3, 0, False),
        ('type: "gaussian" mean: 1 std: 2', 1, 2, False),
        ('type: "uniform" min: -1 max: 3', 1, 4 / 12**0.5, True),
        ('type: "xavier"', 0, 27**-0.5, True),
        ('type: "xavier" variance_norm: FAN_OUT', 0, 9000**-0.5, True),
        ('type: "msra" variance_norm: AVERAGE', 0, (4 / 9027) ** 0.5, False),
    ],
)
def test_fillers(engine, tiny, filler, mean, deviation, is_bounded):
    old = 'num_output: 6 kernel_size: 3 weight_filler { type: "msra" }'
    new = f"num_output: 1000 kernel_size: 3 weight_filler {{ {filler} }}"
    tiny.net.write_text(tiny.net.read_text().replace(old, new))
    tiny.train(engine, 0, "filled")
    drawn = tiny.weights("filled")[:27000]
    assert (drawn.mean(), drawn.std()) == pytest.approx((mean, deviation), abs=0.03 * deviation)
    assert (np.abs(drawn - mean).max() < 2 * deviation) == is_bounded
