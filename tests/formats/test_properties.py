"""Caffe's files come back as they were written, and a damaged one gives one sentence."""

import re
from contextlib import contextmanager

import numpy as np
import pytest
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import BlobProto, LayerParameter, NetParameter, NetState, SolverState
from antnet.formats.deploy import derive_deployment, embedding_blob, input_shape
from antnet.formats.prototxt import layer_texts, parse, read_net, read_solver, training_net
from antnet.formats.weights import (
    read_mean,
    read_state,
    read_weights,
    require_layers,
    write_mean,
    write_state,
    write_weights,
)
from antnet.paper.recipes import net_text, solver_text

NET, SOLVER = net_text("quick", 2, ["head"]), solver_text("quick", "general", "all", 0, 1)
OLD_NET = """input: "data" input_dim: 1 input_dim: 1 input_dim: 8 input_dim: 8
layers { name: "fc" type: INNER_PRODUCT bottom: "data" top: "fc" blobs_lr: 1 param: "w" }"""
TOKEN = re.compile(r'"[^"]*"|[\w.+-]+|\S')
SLIPS = [
    *"{}<>[]:,;#'\"\\\0é",
    "",
    "-1",
    "0",
    "1e99",
    "9" * 30,
    "true",
    "layer",
    "layers",
    '"\\xff"',
]

BLOB = arrays(np.float32, array_shapes(min_dims=0, max_dims=4, max_side=5))
WEIGHTS = st.dictionaries(
    st.text(max_size=5), st.lists(BLOB, min_size=1, max_size=3), min_size=1, max_size=3
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@st.composite
def mistyped(draw, text):
    """With a few words replaced, by a slip or by another of its words, and perhaps cut short."""
    text = re.sub("#.*", "", text)
    for _ in range(draw(st.integers(1, 3))):
        word = draw(st.sampled_from([*TOKEN.finditer(text)]))
        slip = draw(st.sampled_from(SLIPS) | st.sampled_from(TOKEN.findall(text)))
        text = text[: word.start()] + slip + text[word.end() :]
    return text[: draw(st.none() | st.integers(0, len(text)))]


@st.composite
def garbled(draw, content):
    changed = bytearray(content)
    for at in draw(st.lists(st.integers(0, len(content) - 1), max_size=3)):
        changed[at] = draw(st.integers(0, 255))
    return changed[: draw(st.none() | st.integers(0, len(content)))]


@contextmanager
def or_one_sentence():
    try:
        yield
    except AntnetError as error:
        assert re.fullmatch(r".{1,600}\.", str(error))  # noqa: PT017


def write(path, weights):
    net = NetParameter(layer=[LayerParameter(name=name) for name in weights])
    write_weights(path, net, weights)


@given(mistyped(NET))
def test_a_mistyped_net_gives_a_deploy_net_or_a_sentence(folder, text):
    (path := folder / "net").write_text(text, encoding="utf-8")
    with or_one_sentence():
        deployed = derive_deployment(path, NetState(stage=["all"]), (1, 256, 256)).prototxt
        assert parse(deployed, NetParameter(), path).layer[-1].top == ["prob"]


@settings(max_examples=200)
@given(mistyped(OLD_NET), st.booleans())
def test_a_mistyped_old_net_is_upgraded_or_gives_a_sentence(folder, text, strict):
    (path := folder / "net").write_text(text, encoding="utf-8")
    with or_one_sentence():
        net = read_net(path, strict=strict)
        assert not net.layers
        assert len(input_shape(net, path)) == 3
        assert any(embedding_blob(net, path) in layer.bottom for layer in net.layer)


@settings(max_examples=200)
@given(mistyped(SOLVER), st.booleans())
def test_a_mistyped_solver_is_read_or_gives_a_sentence(folder, text, strict):
    (path := folder / "solver").write_text(text, encoding="utf-8")
    with or_one_sentence():
        solver = read_solver(path, strict=strict)
        assert parse(text_format.MessageToString(solver), type(solver)(), path) == solver
        if not solver.net:
            training_net(solver, folder)


@given(st.lists(st.text(), max_size=3), st.booleans(), st.booleans())
def test_layers_are_cut_apart_whatever_their_names(names, one_line, pointy):
    net = NetParameter(layer=[LayerParameter(name=name, top=[name]) for name in names])
    text = text_format.MessageToString(net, as_one_line=one_line, pointy_brackets=pointy)
    assert [parse(each, NetParameter(), "").layer[0] for each in layer_texts(text)] == [*net.layer]


@given(WEIGHTS)
def test_weights_read_back_and_are_plain_protobuf(folder, weights):
    write(path := folder / "weights", weights)
    np.testing.assert_equal(read_weights(path), weights)
    assert [layer.name for layer in NetParameter.FromString(path.read_bytes()).layer] == [*weights]


@given(st.integers(0, 2**31 - 1), st.lists(BLOB, max_size=3))
def test_a_state_reads_back(folder, iteration, history):
    write_state(folder / "state", SolverState(iter=iteration), history)
    state, found = read_state(folder / "state")
    assert state.iter == iteration
    np.testing.assert_equal(found, history)


@given(WEIGHTS, st.data())
def test_weights_cut_anywhere_are_refused(folder, weights, data):
    write(path := folder / "weights", weights)
    content = path.read_bytes()
    path.write_bytes(content[: data.draw(st.integers(0, len(content) - 1))])
    with pytest.raises(AntnetError):
        require_layers(read_weights(path), weights, path)


@pytest.fixture(scope="module")
def binary_files(folder):
    blob = np.ones((1, 2, 1), np.float32)
    write(folder / "weights", {"fc": [blob, blob[0, 0]]})
    write_state(folder / "state", SolverState(iter=1), [blob])
    write_mean(folder / "mean", blob)
    return [(folder / name).read_bytes() for name in ("weights", "state", "mean")]


@settings(max_examples=200)
@given(st.data())
def test_garbled_binary_files_give_floats_or_a_sentence(folder, binary_files, data):
    path = folder / "garbled"
    path.write_bytes(data.draw(st.sampled_from(binary_files).flatmap(garbled)))
    # Any of the three may be given in place of another.
    with or_one_sentence():
        assert all(x.dtype == np.float32 for xs in read_weights(path).values() for x in xs)
    with or_one_sentence():
        assert all(x.dtype == np.float32 for x in read_state(path)[1])
    with or_one_sentence():
        assert read_mean(path).dtype == np.float32


@pytest.mark.parametrize("shape", [[], [0, 1, 1, 1], [0, 2**62, 2**62], [0] * 65, [-1, 1, 1]])
def test_a_blob_of_an_impossible_shape_is_no_mean(folder, shape):
    (folder / "blob").write_bytes(BlobProto(shape={"dim": shape}).SerializeToString())
    with pytest.raises(AntnetError, match="damaged"):
        read_mean(folder / "blob")
