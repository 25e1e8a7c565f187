"""A residual network from a place and its environment to species, after SINR (Cole et al. 2023)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout

from antnet.geo.data.occurrences import Records

WIDTH, BLOCKS = 256, 2
FREQUENCIES = 2, 6, 18  # in radians across the records' radius
WAVES = 24  # of each frequency
DROPOUT = 0.5
SITES_FOR_FULL_WAVES = 10_000  # they are fainter with fewer sites, which they would only memorise
PLACE_NOISE, ENVIRONMENT_NOISE = 0.008, 0.15


class Ranges(nn.Module):
    """A species' logit is its own term plus its genus's, so a rare one borrows from its kin."""

    genus: Tensor
    waves: Tensor
    centre: Tensor
    radius: Tensor
    amplitude: Tensor

    def __init__(self, channels: int, genus: Tensor) -> None:
        super().__init__()
        waves = torch.cat([torch.randn(3, WAVES) * each for each in FREQUENCIES], dim=1)
        self.register_buffer("genus", genus, persistent=False)
        self.register_buffer("waves", waves)
        self.register_buffer("centre", torch.zeros(3, dtype=torch.float64))
        self.register_buffer("radius", torch.ones(()))
        self.register_buffer("amplitude", torch.ones(()))
        self.stem = nn.Linear(3 + 2 * waves.shape[1] + channels, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(WIDTH),
                nn.Linear(WIDTH, WIDTH),
                nn.GELU(),
                nn.Dropout(DROPOUT),
                nn.Linear(WIDTH, WIDTH),
            )
            for _ in range(BLOCKS)
        )
        self.species = nn.Linear(WIDTH, len(genus))
        self.genera = nn.Parameter(torch.zeros(int(genus.max()) + 1, WIDTH))

    @torch.no_grad()
    def start(self, records: Records) -> None:
        directions = torch.from_numpy(records.sites.directions[records.occupied])
        self.centre.copy_(directions.mean(dim=0))
        self.radius.copy_((directions - self.centre).square().sum(dim=1).mean().sqrt() + 1e-6)
        self.amplitude.fill_(min(1, len(directions) / SITES_FOR_FULL_WAVES) ** 0.5)
        self.species.bias.copy_(torch.from_numpy(records.frequency + 0.5).log())

    def forward(self, directions: Tensor, summaries: Tensor) -> Tensor:
        # Far outside the records, a place counts as on their rim.
        place = ((directions - self.centre) / self.radius).float().clamp(-4, 4)
        if self.training:
            place = place + PLACE_NOISE * torch.randn_like(place)
            summaries = summaries + ENVIRONMENT_NOISE * torch.randn_like(summaries)
        phases = place @ self.waves
        waves = torch.cat([phases.sin(), phases.cos()], dim=1) * self.amplitude
        hidden = self.stem(torch.cat([2 * place, waves, summaries], dim=1))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        hidden = dropout(hidden, DROPOUT, self.training)
        return torch.addmm(self.species.bias, hidden, self.vectors().T)

    def vectors(self) -> Tensor:
        return self.species.weight + self.genera.index_select(0, self.genus)
