"""Vectors for the taxa, which runs 2 and 3 of the CLNN paper predict in place of labels."""

import torch
from hypll.manifolds.poincare_ball.math.diffgeom import dist, expmap0, project
from torch import Tensor
from torch.nn.functional import cross_entropy

EUCLIDEAN_LENGTH, POINCARE_LENGTH = 10, 5
STEPS = 500
PAIRS_IN_A_STEP = 2048
NEGATIVES = 10
LARGEST_TANGENT = 2.5  # which is 0.987 from the ball's centre, where float32 still resolves it
_CURVATURE = torch.tensor(1.0)


def euclidean_species(taxa: Tensor) -> Tensor:
    """`taxa` has each species' number at each rank. A model finds a genus's species from it.

    The paper has such a model for each pair of ranks, but only the last reaches its loss.
    """
    species = torch.randn(len(taxa), EUCLIDEAN_LENGTH, requires_grad=True)
    if taxa.shape[1] > 1:
        parents = torch.randn(int(taxa[:, -2].max()) + 1, EUCLIDEAN_LENGTH, requires_grad=True)
        optimiser = torch.optim.Adam([species, parents], 0.02)
        for _ in range(STEPS // 2):
            chances = (parents @ species.T).log_softmax(dim=1)
            optimiser.zero_grad()
            (-chances[taxa[:, -2], taxa[:, -1]].mean()).backward()
            optimiser.step()
    return species.detach()


def poincare_lineages(taxa: Tensor) -> Tensor:
    """(species, ranks, 5), after Nickel and Kiela: a taxon lies nearest to its ancestors."""
    sizes = taxa.max(dim=0).values + 1
    nodes = taxa + 1 + sizes.cumsum(0) - sizes
    paths = torch.cat([torch.zeros_like(nodes[:, :1]), nodes], dim=1)  # node 0 is the root
    pairs = paths[:, torch.triu_indices(paths.shape[1], paths.shape[1], 1).T].reshape(-1, 2)
    pairs = pairs.unique(dim=0)
    count = int(sizes.sum()) + 1
    related = torch.cat([pairs, pairs.flip(1), torch.arange(count).expand(2, -1).T])
    codes = (related[:, 0] * count + related[:, 1]).sort().values

    tangents = (0.01 * torch.randn(count, POINCARE_LENGTH)).requires_grad_()
    optimiser = torch.optim.Adam([tangents], 0.02)
    for _ in range(STEPS):
        ancestors, taxon = pairs[torch.randint(len(pairs), [min(PAIRS_IN_A_STEP, len(pairs))])].T
        others = torch.randint(count, (len(taxon), NEGATIVES))
        drawn = taxon[:, None] * count + others
        is_related = codes[torch.searchsorted(codes, drawn)] == drawn
        points = expmap0(tangents, _CURVATURE)
        rivals = torch.cat([ancestors[:, None], others], dim=1)
        closeness = -poincare_distance(points[taxon, None], points[rivals])
        closeness[:, 1:].masked_fill_(is_related, -torch.inf)
        optimiser.zero_grad()
        cross_entropy(closeness, torch.zeros_like(taxon)).backward()
        optimiser.step()
        tangents.data.renorm_(2, 0, LARGEST_TANGENT)
    lineages: Tensor = expmap0(tangents.detach(), _CURVATURE)[nodes]
    return lineages


def poincare_distance(points: Tensor, others: Tensor) -> Tensor:
    """A point outside the ball is drawn in to its rim."""
    curvature = _CURVATURE.to(points.device)
    distance: Tensor = dist(project(points, curvature), others, curvature)
    return distance
