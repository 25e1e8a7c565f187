"""Nets in Caffe's older forms, rewritten as Caffe 1.0 rewrites them on loading."""

from collections.abc import Sequence
from itertools import batched

from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import BlobShape, LayerParameter, NetParameter, V1LayerParameter

# The other V1 names turn into today's by dropping underscores and capitalising.
_IRREGULAR_TYPES = {"LRN": "LRN", "RELU": "ReLU", "SOFTMAX_LOSS": "SoftmaxWithLoss", "TANH": "TanH"}
_TRANSFORM_FIELDS = ("scale", "mean_file", "crop_size", "mirror")


def upgrade(net: NetParameter) -> NetParameter:
    """Turn V1 `layers` into `layer`, and `input` into a leading Input layer, in place."""
    if net.layers and net.layer:
        raise AntnetError("The net mixes `layer` with the older `layers`; use `layer` throughout.")
    for old in net.layers:
        _copy_layer(old, net.layer.add())
    if net.input and (net.input_shape or net.input_dim):
        inputs = LayerParameter(name="input", type="Input", top=net.input)
        inputs.input_param.shape.extend(
            net.input_shape or [BlobShape(dim=dim) for dim in batched(net.input_dim, 4)]
        )
        net.layer.insert(0, inputs)
    for field in ("layers", "input", "input_dim", "input_shape"):
        net.ClearField(field)
    return net


def _copy_layer(old: V1LayerParameter, new: LayerParameter) -> None:
    kind = V1LayerParameter.LayerType.Name(old.type)
    new.name = old.name
    new.type = _IRREGULAR_TYPES.get(kind, kind.title().replace("_", ""))
    for field in ("bottom", "top", "blobs", "include", "exclude", "loss_weight"):
        getattr(new, field).extend(getattr(old, field))
    for descriptor, settings in old.ListFields():
        if descriptor.name.endswith("_param"):
            getattr(new, descriptor.name).CopyFrom(settings)
    per_blob: dict[str, Sequence[object]] = {
        "name": old.param,
        "lr_mult": old.blobs_lr,
        "decay_mult": old.weight_decay,
    }
    for field, values in per_blob.items():
        for index, value in enumerate(values):
            setattr(new.param[index] if index < len(new.param) else new.param.add(), field, value)
    for field in _TRANSFORM_FIELDS:
        if new.data_param.HasField(field):
            setattr(new.transform_param, field, getattr(new.data_param, field))
            new.data_param.ClearField(field)
