"""Caffe's binary files: blobs, the mean, `.caffemodel` and `.solverstate`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError, Message

from antnet.arrays import Floats
from antnet.console import some_of
from antnet.errors import AntnetError
from antnet.files.atomic import replacing, write_bytes
from antnet.formats.caffe_pb2 import BlobProto, NetParameter, SolverState
from antnet.formats.upgrade import upgrade

type Weights = Mapping[str, Sequence[Floats]]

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
    if min(shape, default=0) < 0 or len(raw) != math.prod(shape) * np.dtype(dtype).itemsize:
        raise _damaged(path)
    return np.frombuffer(raw, dtype).astype(np.float32, copy=False).reshape(shape)


def read_mean(path: Path) -> Floats:
    """The mean image, as channels x height x width."""
    mean = to_array(read_message(path, BlobProto), path)
    return mean[0] if mean.ndim == 4 else mean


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
    """The net's layers with their blobs. Messages add up, so one layer at a time is in memory."""
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(NetParameter(name=net.name).SerializeToString())
        for layer in net.layer:
            part = NetParameter(layer=[layer])
            for array in weights.get(layer.name, ()):
                _fill(part.layer[0].blobs.add(), array)
            file.write(part.SerializeToString())


def read_state(path: Path) -> tuple[SolverState, list[Floats]]:
    state = read_message(path, SolverState)
    return state, [to_array(blob, path) for blob in state.history]


def write_state(
    path: Path, *, iteration: int, current_step: int, weights: str, history: Iterable[Floats]
) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        head = SolverState(iter=iteration, learned_net=weights, current_step=current_step)
        file.write(head.SerializeToString())
        for array in history:
            part = SolverState()
            _fill(part.history.add(), array)
            file.write(part.SerializeToString())


def _fill(blob: BlobProto, array: Floats) -> None:
    blob.shape.dim.extend(array.shape)
    blob.data = array.astype("<f4", copy=False).tobytes()


def require_layers(weights: Weights, layers: Iterable[str], path: Path) -> None:
    """Caffe would leave a layer that the file lacks at its filler, and score nonsense."""
    if missing := [layer for layer in layers if layer not in weights]:
        raise AntnetError(
            f"{path} has no weights for {some_of(missing)}; use the net that it was trained with."
        )


def _damaged(path: Path) -> AntnetError:
    return AntnetError(f"{path} is damaged, or is not a file of Caffe's; restore it from a copy.")
