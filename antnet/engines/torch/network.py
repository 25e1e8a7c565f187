"""A prototxt's layers, wired together."""

from collections.abc import Iterable, Mapping

from antnet.engines.torch.devices import Device
from antnet.engines.torch.layer import Shape
from antnet.engines.torch.normalisation import LRN
from antnet.engines.torch.parameters import Parameters
from antnet.engines.torch.plain import Dropout, ReLU, Softmax, Split
from antnet.engines.torch.pooling import Pooling
from antnet.engines.torch.program import Program, Step, pool_before_relu
from antnet.engines.torch.scoring import Accuracy, SoftmaxWithLoss
from antnet.engines.torch.weighted import Convolution, InnerProduct
from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import TRAIN, LayerParameter, NetParameter

LAYERS = {
    kind.__name__: kind
    for kind in (
        *(Convolution, InnerProduct, Pooling, LRN, ReLU, Dropout),
        *(Softmax, SoftmaxWithLoss, Accuracy, Split),
    )
}


class Network:
    def __init__(self, net: NetParameter, device: Device, data_shapes: Mapping[str, Shape]) -> None:
        """`net` is already filtered to its state. `data_shapes` has its Data layers' tops."""
        self.device = device
        self.inputs: dict[str, Shape] = {}
        self.steps: list[Step] = []
        self.losses: dict[str, float] = {}  # each value's weight
        self._values: dict[str, str] = {}  # what each blob holds in the end
        self._shapes: dict[str, Shape] = {}
        for spec in net.layer:
            for index, top in enumerate(spec.top):
                if top in self._values and spec.bottom[index : index + 1] != [top]:
                    raise AntnetError(
                        f"Layer {spec.name} is the second to make `{top}`; rename one."
                    )
            if spec.type in {"Data", "Input"}:
                self._add_inputs(spec, data_shapes)
            else:
                self._add_step(spec, training=is_training(spec, net))
        self.parameters = Parameters([step.layer for step in self.steps])

    def _add_inputs(self, spec: LayerParameter, data_shapes: Mapping[str, Shape]) -> None:
        given = [tuple(shape.dim) for shape in spec.input_param.shape]
        if spec.type == "Data":
            given = [data_shapes[top] for top in spec.top if top in data_shapes]
        if len(given) not in {1, len(spec.top)} or min(min(s, default=0) for s in given) < 1:
            raise AntnetError(f"Layer {spec.name} ({spec.type}) gives no shape for its tops here.")
        for top, shape in zip(spec.top, given * len(spec.top), strict=False):
            self._values[top] = top
            self._shapes[top] = self.inputs[top] = shape

    def _add_step(self, spec: LayerParameter, *, training: bool) -> None:
        if spec.type not in LAYERS or spec.blobs:
            what = "`blobs` in a prototxt" if spec.blobs else f"the type {spec.type}"
            raise AntnetError(
                f"Layer {spec.name}: the torch engine does not implement {what}; "
                "use `--engine caffe`."
            )
        inputs = tuple(self.value_of(bottom) for bottom in spec.bottom)
        shapes = [self._shapes[value] for value in inputs]
        layer = LAYERS[spec.type](spec, shapes, self.device, training=training)
        is_loss = isinstance(layer, SoftmaxWithLoss)
        tops = list(spec.top) or [f"{spec.name} loss"] * is_loss
        layer.require(len(tops) == 1 or isinstance(layer, Split), "needs one `top`")
        layer.require(len(spec.loss_weight) in {0, len(tops)}, "needs a `loss_weight` for each top")
        output = f"{len(self.steps)} {spec.name}"
        self.steps.append(Step(layer, inputs, output))
        self._values.update(dict.fromkeys(tops, output))
        self._shapes[output] = layer.output_shape
        if weight := sum(spec.loss_weight or [is_loss]):
            self.losses[output] = weight

    def value_of(self, blob: str) -> str:
        if blob not in self._values:
            raise AntnetError(f"The net uses a blob `{blob}` that no earlier layer makes.")
        return self._values[blob]

    def program(self, outputs: Iterable[str]) -> Program:
        """What computes those values, and nothing else."""
        outputs = list(outputs)
        needed, steps = set(outputs), list[Step]()
        for step in reversed(self.steps):
            if step.output in needed:
                needed.update(step.inputs)
                steps.insert(0, step)
        return Program(pool_before_relu(steps, outputs), outputs, self.parameters, self.device)


def is_training(spec: LayerParameter, net: NetParameter) -> bool:
    return (spec if spec.HasField("phase") else net.state).phase == TRAIN
