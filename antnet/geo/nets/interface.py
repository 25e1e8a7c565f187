"""What training and prediction need of a net."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from torch import Tensor, nn
from torch.optim import Optimizer

from antnet.arrays import Floats, Integers
from antnet.geo.data.occurrences import Records
from antnet.geo.data.places import Places


@dataclass(frozen=True)
class Sites:
    """Places, with the environment's summary of each."""

    places: Places
    summaries: Floats

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: Integers | slice) -> Self:
        return type(self)(self.places[rows], self.summaries[rows])


@dataclass(frozen=True)
class Targets:
    """The records of a batch of sites."""

    rows: Tensor  # each record's site, within the batch
    species: Tensor
    weights: Tensor

    def mean(self, losses: Tensor) -> Tensor:
        return losses @ self.weights / self.weights.sum()

    def cross_entropy(self, logits: Tensor, labels: Tensor | None = None) -> Tensor:
        labels = self.species if labels is None else labels
        return self.mean(-logits.log_softmax(dim=1)[self.rows, labels])


class SpeciesNet(nn.Module, ABC):
    batch_size: int  # in sites, each of which brings all its records
    richness_power: float  # a site of n records counts as n to this power
    prefers_gpu: bool

    def start(self, records: Records) -> None:
        """Set whatever comes from the training records before the first update."""

    def remember(self, records: Records, sites: Sites) -> None:
        """Take the records that it may consult. They are not among its weights."""

    @abstractmethod
    def length(self, sites: int) -> int:
        """The iterations of a full training on so many sites."""

    @abstractmethod
    def optimiser(self) -> Optimizer: ...

    @abstractmethod
    def rate_factor(self, progress: float) -> float:
        """On the optimiser's rates, as a full training goes from 0 to 1."""

    @abstractmethod
    def inputs(self, sites: Sites, random: np.random.Generator | None = None) -> Any:
        """A batch, made in any thread. `random` is given in training."""

    @abstractmethod
    def loss(self, inputs: Any, targets: Targets) -> Tensor: ...

    @abstractmethod
    def probabilities(self, inputs: Any) -> Tensor: ...

    @abstractmethod
    def species_vectors(self) -> Tensor:
        """Where the net places each species, for a plot."""
