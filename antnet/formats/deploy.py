"""The deploy net, derived from the net that is trained."""

from dataclasses import dataclass
from pathlib import Path

from google.protobuf import text_format

from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import TEST, BlobShape, LayerParameter, NetParameter, NetState
from antnet.formats.prototxt import is_included, layer_texts, parse, read_net, read_text
from antnet.formats.transform import Transform
from antnet.formats.upgrade import upgrade


@dataclass(frozen=True)
class Deployment:
    """What turns pixels into `prob`: a transform, then a net whose input is `data`."""

    transform: Transform
    prototxt: str


def derive_deployment(
    path: Path, state: NetState, stored_shape: tuple[int, int, int]
) -> Deployment:
    """The net in `state`, with an input in place of its data and a softmax in place of its loss."""
    net = read_net(path)
    state = NetState(phase=TEST, level=state.level, stage=state.stage)
    layers = [
        (layer, text)
        for text in layer_texts(read_text(path))
        for layer in upgrade(parse(text, NetParameter(), path)).layer
        if is_included(layer, state)
    ]
    data = [layer for layer, _ in layers if layer.type == "Data"]
    losses = [layer for layer, _ in layers if layer.type == "SoftmaxWithLoss" and layer.bottom]
    if len(data) != 1 or data[0].top[:1] != ["data"] or not losses:
        raise AntnetError(
            f"For testing at stage {' '.join(state.stage)}, {path} needs one Data layer whose "
            "first top is `data`, and a SoftmaxWithLoss layer."
        )
    transform = Transform.of(data[0])
    inputs = LayerParameter(name="data", type="Input", top=["data"])
    inputs.input_param.shape.append(BlobShape(dim=(1, *transform.output_shape(stored_shape))))
    prob = LayerParameter(name="prob", type="Softmax", bottom=losses[-1].bottom[:1], top=["prob"])

    # Walking back from the loss leaves out accuracies and auxiliary heads.
    needed, body = set(prob.bottom), []
    for layer, text in reversed(layers):
        if layer.type != "Data" and needed.intersection(layer.top):
            needed.update(layer.bottom)
            body.append(_without_training_settings(layer, text))
    header = f"# Derived from {path.name}: edit that file, not this one.\n"
    opening = text_format.MessageToString(NetParameter(name=net.name, layer=[inputs]))
    return Deployment(transform, "".join([header, opening, *reversed(body), _as_text(prob)]))


def _without_training_settings(layer: LayerParameter, text: str) -> str:
    """The layer without fillers and rates, or as written if it says more than our schema can."""
    try:
        parse(text, NetParameter(), layer.name, strict=True)
    except AntnetError:
        if layer.include or layer.exclude:
            raise AntnetError(
                f"Layer {layer.name} cannot be deployed with its `include` or `exclude` rule; "
                "use one layer for all phases and stages."
            ) from None
        return text + "\n"
    for settings in (layer.convolution_param, layer.inner_product_param):
        for filler in ("weight_filler", "bias_filler"):
            if settings.HasField(filler):
                settings.ClearField(filler)
    for field in ("param", "include", "exclude", "dropout_param"):
        layer.ClearField(field)
    return _as_text(layer)


def _as_text(layer: LayerParameter) -> str:
    return text_format.MessageToString(NetParameter(layer=[layer]))


def input_shape(net: NetParameter, path: Path) -> tuple[int, int, int]:
    """A deploy net's channels, height and width."""
    shapes = [shape.dim for layer in net.layer for shape in layer.input_param.shape]
    if len(shapes) != 1 or len(shapes[0]) != 4:
        raise AntnetError(f"{path} is not a deploy net with one input of four axes.")
    return shapes[0][1], shapes[0][2], shapes[0][3]


def embedding_blob(net: NetParameter, path: Path) -> str:
    """What the last layer with weights reads: fc7, in AlexNet and the paper's net."""
    for layer in reversed(net.layer):
        if layer.type in {"InnerProduct", "Convolution"} and layer.bottom:
            return layer.bottom[0]
    raise AntnetError(f"{path} has no InnerProduct or Convolution layer.")
