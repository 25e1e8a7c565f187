"""Caffe's binary files: blobs, the mean, `.caffemodel` and `.solverstate`."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError, Message

from antnet.arrays import Floats
from antnet.console import some_of
from antnet.errors import AntnetError
from antnet.files.atomic import DamagedFileError, replacing, write_bytes
from antnet.formats.caffe_pb2 import BlobProto, BlobShape, LayerParameter, NetParameter, SolverState
from antnet.formats.upgrade import upgrade

type Weights = Mapping[str, Sequence[Floats]]
type Pieces = list[bytes | memoryview]

_LEGACY_AXES = ("num", "channels", "height", "width")


def read_message[M: Message](path: Path, kind: type[M]) -> M:
    try:
        return kind.FromString(path.read_bytes())
    except DecodeError as error:
        raise _damaged(path) from error


def to_array(blob: BlobProto, path: Path) -> Floats:
    if any(blob.HasField(axis) for axis in _LEGACY_AXES):
        shape = [getattr(blob, axis) for axis in _LEGACY_AXES]
    else:
        shape = list(blob.shape.dim)
    raw, dtype = (blob.double_data, "<f8") if blob.HasField("double_data") else (blob.data, "<f4")
    if min(shape, default=0) < 0:
        raise _damaged(path)
    try:
        return np.frombuffer(raw, dtype).astype(np.float32, copy=False).reshape(shape)
    except ValueError as error:
        raise _damaged(path) from error


def read_mean(path: Path) -> Floats:
    """The mean image, as channels x height x width."""
    mean = to_array(read_message(path, BlobProto), path)
    if mean.ndim < 3 or mean.shape[:-3] not in {(), (1,)}:
        raise _damaged(path)
    return mean.reshape(mean.shape[-3:])


def write_mean(path: Path, mean: Floats) -> None:
    channels, height, width = mean.shape
    data = mean.astype("<f4").tobytes()
    blob = BlobProto(num=1, channels=channels, height=height, width=width, data=data)
    write_bytes(path, blob.SerializeToString())


def read_weights(path: Path) -> Weights:
    """The blobs of each layer that has any, by the layer's name."""
    net = upgrade(read_message(path, NetParameter))
    if not net.layer:
        raise _damaged(path)
    return {
        layer.name: [to_array(blob, path) for blob in layer.blobs]
        for layer in net.layer
        if layer.blobs
    }


def write_weights(path: Path, net: NetParameter, weights: Weights) -> None:
    """The net's layers, each with its blobs."""
    pieces: Pieces = [NetParameter(name=net.name).SerializeToString()]
    for layer in net.layer:
        blobs = _blobs(LayerParameter.BLOBS_FIELD_NUMBER, weights.get(layer.name, ()))
        pieces += _field(NetParameter.LAYER_FIELD_NUMBER, [layer.SerializeToString(), *blobs])
    _write(path, pieces)


def read_state(path: Path) -> tuple[SolverState, list[Floats]]:
    """The state without its history, and the history."""
    state = read_message(path, SolverState)
    history = [to_array(blob, path) for blob in state.history]
    state.ClearField("history")
    return SolverState.FromString(state.SerializeToString()), history


def write_state(path: Path, state: SolverState, history: Iterable[Floats]) -> None:
    _write(path, [state.SerializeToString(), *_blobs(SolverState.HISTORY_FIELD_NUMBER, history)])


def _blobs(number: int, arrays: Iterable[Floats]) -> Pieces:
    """Framed here, because protobuf would copy each array four times, and one can be 200 MB."""
    pieces: Pieces = []
    for array in arrays:
        shape = BlobProto(shape=BlobShape(dim=array.shape)).SerializeToString()
        data = np.ascontiguousarray(array, "<f4").data.cast("B")
        pieces += _field(number, [shape, *_field(BlobProto.DATA_FIELD_NUMBER, [data])])
    return pieces


def _field(number: int, content: Pieces) -> Pieces:
    """A length-delimited field: its tag and its length, in seven-bit digits, then its content."""
    head = bytearray()
    for value in (number << 3 | 2, sum(map(len, content))):
        head += bytes(
            value >> shift & 127 | 128 for shift in range(0, max(1, value.bit_length()), 7)
        )
        head[-1] &= 127
    return [bytes(head), *content]


def _write(path: Path, pieces: Pieces) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        file.writelines(pieces)


def require_layers(weights: Weights, layers: Iterable[str], path: Path) -> None:
    """Caffe would leave a layer that the file lacks at its filler, and score nonsense."""
    if missing := [layer for layer in layers if layer not in weights]:
        raise AntnetError(
            f"{path} has no weights for {some_of(missing)}; use the net that it was trained with."
        )


def _damaged(path: Path) -> AntnetError:
    return DamagedFileError(path, "it is not a whole file of Caffe's")
