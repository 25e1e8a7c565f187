"""The CLNN: a ResNeXt, its features repeated for each rank, an LSTM, and dense layers on each step.

docs/clnn.md says what the paper leaves open, and what is chosen here.
"""

from dataclasses import dataclass
from math import log
from typing import Any, Literal

import numpy as np
import torch
from timm.models.resnet import Bottleneck, ResNet
from torch import Tensor, nn
from torch.nn.functional import softplus

from antnet.geo.data.environment import Environment
from antnet.geo.data.occurrences import Records
from antnet.geo.data.taxonomy import Taxonomy
from antnet.geo.nets import embeddings
from antnet.geo.nets.interface import Sites, SpeciesNet, Targets

UNITS = 128  # of the LSTM and of the dense layers
RATE = 0.001
EPOCHS = {"small": 5, "paper": 30}
FEWEST_ITERATIONS = 500

type Size = Literal["small", "paper"]


@dataclass(frozen=True)
class Patching:
    side: int
    expand: bool  # ordinal and categorical layers to binary ones


def resnext(channels: int, size: Size) -> Any:
    block: Any = Bottleneck
    if size == "paper":
        return ResNet(block, (3, 4, 5, 3), 0, channels, cardinality=32, base_width=4)
    net: Any = ResNet(block, (1, 1, 1), 0, cardinality=4, base_width=32, channels=(16, 32, 64))
    net.layer4 = nn.Identity()
    net.conv1, net.maxpool = nn.Conv2d(channels, 64, 4, stride=4, bias=False), nn.AvgPool2d(2)
    return net


class Clnn(SpeciesNet):
    batch_size, richness_power, prefers_gpu = 32, 1, True
    patching: Patching
    taxa: Tensor  # each species' number at each step

    def __init__(self, environment: Environment, taxonomy: Taxonomy, size: Size) -> None:
        super().__init__()
        self._environment, self._size = environment, size
        taxa = np.column_stack([taxonomy.numbers(rank) for rank in taxonomy.steps])
        self.register_buffer("taxa", torch.from_numpy(taxa), persistent=False)
        self.trunk = resnext(environment.width(expand=self.patching.expand), size)
        self.lstm = nn.LSTM(self.trunk.num_features, UNITS, batch_first=True)
        self.dense = nn.Sequential(
            nn.Linear(UNITS, UNITS), nn.ReLU(), nn.Linear(UNITS, UNITS), nn.ReLU()
        )
        self.add_outputs()

    def add_outputs(self) -> None:
        raise NotImplementedError

    def forward(self, patches: Tensor) -> Tensor:
        """(places, steps, UNITS)."""
        features = self.trunk(patches.to(self.taxa.device))
        steps, _ = self.lstm(features[:, None].expand(-1, self.taxa.shape[1], -1))
        outputs: Tensor = self.dense(steps)
        return outputs

    def length(self, sites: int) -> int:
        return max(FEWEST_ITERATIONS, EPOCHS[self._size] * sites // self.batch_size)

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), RATE, fused=True)

    def rate_factor(self, progress: float) -> float:
        return 1

    def inputs(self, sites: Sites, random: np.random.Generator | None = None) -> Tensor:
        side, expand = self.patching.side, self.patching.expand
        return torch.from_numpy(self._environment.patches(sites.places, side, expand=expand))


class _Classifier(Clnn):
    """A softmax on each of the last steps."""

    steps_scored: slice

    def add_outputs(self) -> None:
        sizes = self.taxa[:, self.steps_scored].max(dim=0).values + 1
        self.outputs = nn.ModuleList(nn.Linear(UNITS, size) for size in sizes.tolist())

    def loss(self, inputs: Tensor, targets: Targets) -> Tensor:
        steps = self(inputs)[:, self.steps_scored].unbind(1)
        labels = self.taxa[targets.species, self.steps_scored].unbind(1)
        losses = [
            targets.cross_entropy(output(step), label)
            for output, step, label in zip(self.outputs, steps, labels, strict=True)
        ]
        return torch.stack(losses).mean()

    def probabilities(self, inputs: Tensor) -> Tensor:
        return torch.softmax(self.outputs[-1](self(inputs)[:, -1]), dim=1)

    def species_vectors(self) -> Tensor:
        return self.outputs[-1].get_parameter("weight")


class _Regressor(Clnn):
    """It predicts embeddings, and ranks the species by their distance from its last one."""

    embedding_shape: tuple[int, int]  # steps scored, and length
    embedded: Tensor  # for each species

    def add_outputs(self) -> None:
        self.output = nn.Linear(UNITS, self.embedding_shape[1])
        self.register_buffer("embedded", torch.zeros(len(self.taxa), *self.embedding_shape))
        self.log_sharpness = nn.Parameter(torch.zeros(()))

    def error(self, differences: Tensor) -> Tensor:
        raise NotImplementedError

    def distances(self, predicted: Tensor) -> Tensor:
        raise NotImplementedError

    def loss(self, inputs: Tensor, targets: Targets) -> Tensor:
        predicted = self.output(self(inputs)[:, -self.embedding_shape[0] :])
        errors = self.error(predicted[targets.rows] - self.embedded[targets.species])
        # The sharpness only turns distances into probabilities. It reaches neither net nor ranking.
        calibration = targets.cross_entropy(self._logits(predicted.detach()))
        return targets.mean(errors.mean(dim=(1, 2))) + calibration - calibration.detach()

    def probabilities(self, inputs: Tensor) -> Tensor:
        return self._logits(self.output(self(inputs))).softmax(dim=1)

    def _logits(self, predicted: Tensor) -> Tensor:
        return -self.distances(predicted[:, -1]) * self.log_sharpness.exp()

    def species_vectors(self) -> Tensor:
        return self.embedded[:, -1]


class Ssn1(_Classifier):
    patching, steps_scored = Patching(32, expand=False), slice(-1, None)


class Ssn2(_Regressor):
    patching, embedding_shape = Patching(32, expand=False), (1, embeddings.EUCLIDEAN_LENGTH)

    def start(self, records: Records) -> None:
        self.embedded[:, 0] = embeddings.euclidean_species(self.taxa.cpu())

    def error(self, differences: Tensor) -> Tensor:
        return differences.square()

    def distances(self, predicted: Tensor) -> Tensor:
        return torch.cdist(predicted, self.species_vectors())


class Ssn3(_Regressor):
    patching = Patching(64, expand=True)

    def add_outputs(self) -> None:
        self.embedding_shape = self.taxa.shape[1], embeddings.POINCARE_LENGTH
        super().add_outputs()

    def start(self, records: Records) -> None:
        self.embedded.copy_(embeddings.poincare_lineages(self.taxa.cpu()))

    def error(self, differences: Tensor) -> Tensor:
        """Log-cosh, in a form that cannot overflow."""
        return differences + softplus(-2 * differences) - log(2)

    def distances(self, predicted: Tensor) -> Tensor:
        return embeddings.poincare_distance(predicted[:, None], self.species_vectors())


class Ssn4(_Classifier):
    patching, steps_scored = Patching(64, expand=True), slice(None)


RUNS: dict[str, type[Clnn]] = {"ssn1": Ssn1, "ssn2": Ssn2, "ssn3": Ssn3, "ssn4": Ssn4}
