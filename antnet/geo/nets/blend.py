"""The default model: a geometric mean of learnt neighbours and a network of ranges."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from antnet.geo.data.occurrences import Records
from antnet.geo.data.taxonomy import Taxonomy
from antnet.geo.nets.atlas import Atlas, Neighbourhoods
from antnet.geo.nets.interface import Sites, SpeciesNet, Targets
from antnet.geo.nets.neighbours import Neighbours
from antnet.geo.nets.ranges import Ranges

NEIGHBOURS_SHARE = 0.6
NEIGHBOURS_BATCH = 48  # they have few weights, and learn from the first sites of a batch
EPOCHS = 12
FEWEST_ITERATIONS = 200
WARM_UP = 0.1


@dataclass(frozen=True)
class Inputs:
    directions: Tensor
    summaries: Tensor
    near: Neighbourhoods


class Blend(SpeciesNet):
    """Each part learns alone. The network knows its training sites too well to share a loss."""

    batch_size, richness_power, prefers_gpu = 256, 0.6, False

    def __init__(
        self, channels: int, taxonomy: Taxonomy, block_degrees: float, fewest_records: int
    ) -> None:
        super().__init__()
        has_genera = "genus" in taxonomy.ranks
        numbers = taxonomy.numbers("genus") if has_genera else np.zeros(len(taxonomy.species), int)
        self.ranges = Ranges(channels, torch.from_numpy(numbers))
        self.neighbours = Neighbours(channels, torch.from_numpy(numbers))
        self._block_degrees, self._fewest_records = block_degrees, fewest_records

    def start(self, records: Records) -> None:
        self.ranges.start(records)

    def remember(self, records: Records, sites: Sites) -> None:
        self._atlas = Atlas(records, sites, self._block_degrees, self._fewest_records)

    def length(self, sites: int) -> int:
        return max(FEWEST_ITERATIONS, EPOCHS * sites // self.batch_size)

    def optimiser(self) -> torch.optim.Optimizer:
        groups = [
            {"params": self.ranges.parameters(), "lr": 0.003, "weight_decay": 0.3},
            {"params": self.neighbours.parameters(), "lr": 0.005, "weight_decay": 0.05},
        ]
        return torch.optim.AdamW(groups, fused=True)

    def rate_factor(self, progress: float) -> float:
        return min(1, 0.04 + progress / WARM_UP) * (1 + math.cos(math.pi * min(progress, 1))) / 2

    def inputs(self, sites: Sites, random: np.random.Generator | None = None) -> Inputs:
        near = self._atlas.around(sites.places[: NEIGHBOURS_BATCH if random else None], random)
        directions, summaries = map(torch.from_numpy, (sites.places.directions, sites.summaries))
        return Inputs(directions, summaries, near)

    def loss(self, inputs: Inputs, targets: Targets) -> Tensor:
        of_ranges, of_neighbours = self(inputs)
        first = Targets(*(each[targets.rows < NEIGHBOURS_BATCH] for each in vars(targets).values()))
        return (targets.cross_entropy(of_ranges) + first.cross_entropy(of_neighbours)) / 2

    def probabilities(self, inputs: Inputs) -> Tensor:
        of_ranges, of_neighbours = self(inputs)
        return torch.lerp(of_ranges, of_neighbours, NEIGHBOURS_SHARE).softmax(dim=1)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        summaries, near = inputs.summaries, inputs.near
        return (
            self.ranges(inputs.directions, summaries),
            self.neighbours(self._atlas, near, summaries[: len(near.cells)]),
        )

    def species_vectors(self) -> Tensor:
        return self.ranges.vectors()
