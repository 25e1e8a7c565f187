"""A net of species, as the one training loop drives it."""

from collections.abc import Callable, Generator
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save

from antnet.engines.torch.devices import Device
from antnet.files.atomic import write_bytes
from antnet.geo.data.occurrences import Records
from antnet.geo.nets.interface import Sites, SpeciesNet, Targets
from antnet.photos.decode import on_all_cores


class Batches:
    """A batch depends on the seed and its number alone, so any thread can make any of them."""

    def __init__(self, net: SpeciesNet, records: Records, sites: Sites, seed: int) -> None:
        self._net, self._records, self._sites, self._seed = net, records, sites, seed
        self._richness = np.bincount(records.site, minlength=len(sites))
        # Rich sites are drawn more often, and their weights make up the rest.
        odds = np.sqrt(self._richness)
        self._thresholds = np.cumsum(odds) / odds.sum()

    def make(self, iteration: int) -> tuple[Any, Targets]:
        random = np.random.default_rng([self._seed, iteration])
        draws = random.random(self._net.batch_size) * self._thresholds[-1]
        chosen = np.searchsorted(self._thresholds, draws, side="right")
        rows, species = self._records.matrix[chosen].nonzero()
        weights = self._richness[chosen][rows] ** (self._net.richness_power - 1.5)
        targets = Targets(
            torch.tensor(rows).long(), torch.tensor(species).long(), torch.tensor(weights).float()
        )
        return self._net.inputs(self._sites[chosen], random), targets


class SpeciesTrainee:
    def __init__(
        self,
        net: SpeciesNet,
        batches: Batches,
        device: Device,
        length: int,
        score: Callable[[], float] | None,
    ) -> None:
        """`score` gives the net's present MRR on the validation records, if there are any."""
        self._net, self._batches, self._length, self._score = net, batches, length, score
        self._place = device.place
        self._optimiser = net.optimiser()
        self._rates = [group["lr"] for group in self._optimiser.param_groups]
        self._iteration = 0
        self._loaded: Generator[tuple[Any, Targets]] | None = None
        self.engine = f"torch, on the {device.name}"
        self.weights_bytes = 2 * sum(each.nbytes for each in net.state_dict().values())

    def step(self, count: int) -> float:
        self._loaded = self._loaded or self._load()
        self._net.train()
        total = 0.0
        for inputs, targets in islice(self._loaded, count):
            torch.manual_seed(self._iteration)
            factor = self._net.rate_factor(self._iteration / self._length)
            for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
                group["lr"] = rate * factor
            targets = Targets(*(each.to(self._place) for each in vars(targets).values()))
            loss = self._net.loss(inputs, targets)
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
            self._iteration += 1
            total += loss.item()
        return total / count

    def _load(self) -> Generator[tuple[Any, Targets]]:
        return on_all_cores(self._batches.make, count(self._iteration), ahead=2)

    def snapshot(self, weights: Path, state: Path) -> None:
        write_bytes(weights, save({name: v.cpu() for name, v in self._net.state_dict().items()}))
        moments = {
            f"{number}.{name}": value
            for number, values in self._optimiser.state_dict()["state"].items()
            for name, value in values.items()
        }
        write_bytes(state, save(moments | {"iteration": torch.tensor(self._iteration)}))

    def restore(self, state: Path) -> None:
        self._net.load_state_dict(load_file(state.with_suffix(".safetensors")))
        moments, saved = load_file(state), self._optimiser.state_dict()
        self._iteration = int(moments.pop("iteration"))
        for key, value in moments.items():
            number, name = key.split(".")
            saved["state"].setdefault(int(number), {})[name] = value
        self._optimiser.load_state_dict(saved)

    def is_finite(self, weights: Path) -> bool:
        return all(each.isfinite().all() for each in self._net.state_dict().values())

    def validate(self, weights: Path) -> tuple[float, float]:
        """The loop asks only about the snapshot just made. Of equals, it keeps the lower loss."""
        return self._score() if self._score else 0, -self._iteration

    def close(self) -> None:
        if self._loaded:
            self._loaded.close()
