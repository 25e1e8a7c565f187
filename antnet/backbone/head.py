"""The network's last layer, fitted to cached features, and its trial on each training photo."""

from collections import Counter
from itertools import batched

import numpy as np
import torch

from antnet.arrays import Floats
from antnet.backbone.cache import FeatureCache
from antnet.backbone.network import Features, Network, embedding_columns
from antnet.backbone.ridge import Ridge
from antnet.decide.learn import Trial
from antnet.decide.taxonomy import Taxonomy
from antnet.errors import AntnetError
from antnet.photos.photo import Photo, specimens_by_genus
from antnet.photos.split import unit_numbers

_PHOTOS_AT_ONCE = 256


def fit_head(
    features: Features, cache: FeatureCache, photos: list[Photo], subfamilies: dict[str, str]
) -> tuple[Network, Trial]:
    """Fitted to symmetric features, it takes an ant that faces either way, in one look."""
    sizes = specimens_by_genus(photos)
    genera = sorted(sizes)
    labels = np.searchsorted(genera, [photo.genus for photo in photos])
    units = np.array(unit_numbers(photos))
    units_of_genus = Counter(label for label, _ in set(zip(labels, units, strict=True)))
    is_fair = np.array([units_of_genus[label] > 1 for label in labels])
    if len(set(labels[is_fair])) < 2:
        raise AntnetError(
            "To tell how far it can be trusted, a fit needs two genera that each have two "
            "specimens, with different photos and not of one `group`; add photos."
        )
    symmetric = cache.features(photos, "symmetric")
    reference_embeddings = symmetric[:, embedding_columns(features.length)].copy()
    network = Network(features, len(genera))
    network.fit_whitening(torch.from_numpy(symmetric.mean(axis=0, dtype=np.float32)))
    for rows in torch.from_numpy(symmetric).split(_PHOTOS_AT_ONCE):
        rows.copy_(network.whiten(rows.float()))
    ridge = Ridge(symmetric, labels, np.array([sizes[genus] for genus in genera]))
    weight, bias = map(torch.from_numpy, ridge.head())
    network.head.load_state_dict({"weight": weight, "bias": bias})

    scores, embeddings = score_cached(network, cache, photos)
    without_genus = scores + ridge.change_without(labels)
    without_genus[np.arange(len(labels)), labels] = without_genus.min(axis=1)
    return network, Trial(
        photos,
        Taxonomy(genera, subfamilies),
        "logits",
        scores + ridge.change_without(units),
        without_genus,
        embeddings,
        reference_embeddings,
        is_fair,
        thumbnail=lambda row: cache.thumbnail(photos[row]),
    )


@torch.no_grad()
def score_cached(
    network: Network, cache: FeatureCache, photos: list[Photo]
) -> tuple[Floats, Floats]:
    parts = []
    for batch in batched(photos, _PHOTOS_AT_ONCE, strict=False):
        features = torch.from_numpy(cache.features([*batch], "plain")).float()
        parts.append([each.contiguous().numpy() for each in network.from_features(features)])
    scores, embeddings = map(np.concatenate, zip(*parts, strict=True))
    return scores, embeddings
