"""The steps that compute some of a net's values, and how a batch goes through them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from antnet.engines.torch.devices import Device
from antnet.engines.torch.lanes import in_lanes, joined, lanes_for
from antnet.engines.torch.layer import Layer, batch_size
from antnet.engines.torch.parameters import Parameters
from antnet.engines.torch.plain import ReLU
from antnet.engines.torch.pooling import Pooling

# On a CPU, the convolutions take the batch in slices whose activations stay in the cache.
CPU_SLICE = 16

type Prepared = Mapping[Layer, Sequence[Tensor]]


@dataclass(frozen=True)
class Step:
    """A layer with the names of its values. Unlike a blob, a value is never overwritten."""

    layer: Layer
    inputs: tuple[str, ...]
    output: str

    @property
    def side_input(self) -> str:
        return f"{self.output} side"


@dataclass(frozen=True)
class Program:
    steps: list[Step]
    outputs: list[str]
    parameters: Parameters
    device: Device

    def prepare(self) -> Prepared:
        return {
            step.layer: step.layer.prepare(self.parameters.of[step.layer]) for step in self.steps
        }

    def complete(
        self, feed: Mapping[str, Tensor], passes: int = 1, random: torch.Generator | None = None
    ) -> dict[str, Tensor]:
        """The inputs with the layers' side inputs, on the device. All can be sliced alike."""
        sides = {
            step.side_input: step.layer.side_input(feed, passes, random) for step in self.steps
        }
        return {
            name: tensor.to(self.device.place, non_blocking=self.device.is_cuda)
            for name, tensor in {**feed, **sides}.items()
            if tensor is not None
        }

    def run(self, feed: Mapping[str, Tensor], prepared: Prepared) -> list[Tensor]:
        whole = [step.layer.wants_whole_batch or not self.device.is_cpu for step in self.steps]
        boundary = [*whole, True].index(True)
        sliced, rest = self.steps[:boundary], self.steps[boundary:]
        values = dict(feed)
        if sliced:
            later = [*self.outputs, *(value for step in rest for value in step.inputs)]
            kept = [step.output for step in sliced if step.output in later]
            values.update(zip(kept, self._run_sliced(sliced, feed, prepared, kept), strict=True))
        with self.device.mixed_precision():
            return run_steps(rest, values, prepared, self.outputs)

    def _run_sliced(
        self, steps: list[Step], feed: Mapping[str, Tensor], prepared: Prepared, outputs: list[str]
    ) -> Sequence[Tensor]:
        needs_input_gradient = any(tensor.requires_grad for tensor in feed.values())
        shares = parts(feed, 1 if needs_input_gradient else lanes_for(batch_size(feed)))

        def work(lane: int, weights: Sequence[Tensor]) -> Sequence[Tensor]:
            unclaimed = iter(weights)
            own = {step.layer: [next(unclaimed) for _ in prepared[step.layer]] for step in steps}
            with self.device.mixed_precision():
                return joined(
                    [
                        run_steps(steps, part, own, outputs)
                        for part in slices(shares[lane], CPU_SLICE)
                    ]
                )

        return in_lanes(work, len(shares), [w for step in steps for w in prepared[step.layer]])


def slices(feed: Mapping[str, Tensor], most: int) -> list[dict[str, Tensor]]:
    """The feed in equal parts of at most so many images."""
    return parts(feed, -(-batch_size(feed) // most))


def parts(feed: Mapping[str, Tensor], count: int) -> list[dict[str, Tensor]]:
    columns = (tensor.tensor_split(count) for tensor in feed.values())
    return [dict(zip(feed, part, strict=True)) for part in zip(*columns, strict=True)]


def run_steps(
    steps: list[Step], values: dict[str, Tensor], prepared: Prepared, outputs: list[str]
) -> list[Tensor]:
    last_use = {value: step for step in steps for value in step.inputs if value not in outputs}
    for step in steps:
        names = [*step.inputs, *[step.side_input] * (step.side_input in values)]
        values[step.output] = step.layer.forward(*(values[n] for n in names), *prepared[step.layer])
        for value in step.inputs:
            if last_use.get(value) is step:
                values.pop(value, None)
    return [values[value] for value in outputs]


def pool_before_relu(steps: list[Step], outputs: list[str]) -> list[Step]:
    """A maximum commutes with ReLU, which then has a quarter of the work."""
    uses = Counter([*outputs, *(value for step in steps for value in step.inputs)])
    for index in range(len(steps) - 1):
        relu, pool = steps[index : index + 2]
        if (
            isinstance(relu.layer, ReLU)
            and isinstance(pool.layer, Pooling)
            and relu.layer.slope >= 0
            and pool.layer.is_max
            and pool.inputs == (relu.output,)
            and uses[relu.output] == 1
            and not any(pool.layer.margins)
        ):
            steps[index : index + 2] = (
                replace(relu, layer=pool.layer),
                replace(pool, layer=relu.layer),
            )
    return steps
