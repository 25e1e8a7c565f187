"""Nearest neighbours, with learnt weights.

Several heads each weigh the cells around a place by their distance, their environment and how well
they were sampled. A small network turns a species' weight under each head into its logit. No weight
belongs to a species, so it works as well for one of five records as for one of a thousand.
"""

import torch
from torch import Tensor, nn

from antnet.geo.nets.atlas import Atlas, Neighbourhoods

HEADS = 6
GRADIENTS = 4  # blends of the layers, along which a neighbour is like or unlike the place
TINY = 1e-5


class Neighbours(nn.Module):
    genus: Tensor

    def __init__(self, channels: int, genus: Tensor) -> None:
        super().__init__()
        self.register_buffer("genus", genus, persistent=False)
        self.gradients = nn.Parameter(torch.randn(channels, GRADIENTS) / (3 * channels + 1) ** 0.5)
        self.attention = nn.Sequential(
            nn.Linear(GRADIENTS + 6, 32), nn.ReLU(), nn.Linear(32, HEADS)
        )
        self.abundance_powers = nn.Parameter(torch.linspace(0, 1, HEADS))
        self.direct = nn.Parameter(torch.full([HEADS], 3 / HEADS))
        self.ranking = nn.Sequential(nn.Linear(HEADS + 5, 24), nn.SiLU(), nn.Linear(24, 1))
        self.elsewhere = nn.Parameter(torch.tensor([0.5, -3]))  # for a species with no neighbour

    def forward(self, atlas: Atlas, near: Neighbourhoods, summaries: Tensor) -> Tensor:
        weights = self._weigh(atlas, near, summaries).index_select(0, near.neighbour)
        votes = weights * (near.abundance[:, None] * self.abundance_powers).exp()
        density = _sums(votes, near.candidate, len(near.place))
        genera = int(self.genus.max()) + 1
        kin = near.place * genera + self.genus[near.species]
        of_genus = _sums(density[:, [0, -1]], kin, len(summaries) * genera).index_select(0, kin)
        own = (density + TINY).log() / 3 + 1
        clues = torch.cat([own, near.tallies, (of_genus + TINY).log() / 3], dim=1)
        logits = self.ranking(clues)[:, 0] + own @ self.direct
        distant = near.commonness * self.elsewhere[0] + 3 * self.elsewhere[1]
        return distant.index_put((near.place, near.species), logits)

    def _weigh(self, atlas: Atlas, near: Neighbourhoods, summaries: Tensor) -> Tensor:
        """Each head's weight for each neighbour of each place."""
        cells, distances = near.cells, near.distances[..., None]
        theirs = (atlas.summaries @ self.gradients).index_select(0, cells.flatten())
        turns = torch.arange(1, cells.shape[1] + 1).log() / 2 - 2
        clues = [
            (theirs.unflatten(0, cells.shape) - (summaries @ self.gradients)[:, None]).abs(),
            (distances - 5) / 2,
            (distances - distances[:, :1]) / 2,
            turns.expand(cells.shape)[..., None],
            atlas.effort[cells],
        ]
        logits: Tensor = self.attention(torch.cat(clues, dim=2))
        logits = logits - distances * torch.linspace(2, 0.5, HEADS)
        return logits.masked_fill(near.is_hidden[..., None], -1e4).softmax(dim=1).flatten(0, 1)


def _sums(rows: Tensor, groups: Tensor, count: int) -> Tensor:
    return rows.new_zeros(count, rows.shape[1]).index_add(0, groups, rows)
