"""From pixels to features, and from features to scores.

A genus shows in small parts: a spine, a node, the shape of a jaw. A mean over the backbone's
patches blurs those away, so the features are the patches' covariance. Each patch counts by the
attention that the backbone pays it, which leaves out the pin, the card and the background.
Nothing in the features is learnt from the user's photos, so they can be kept from fit to fit.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from scipy.fft import idct
from timm.layers.attention import Attention
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn
from torch.nn.functional import normalize

from antnet.backbone.pretrained import Architecture
from antnet.errors import AntnetError

FEATURES_VERSION = 1  # a change to what they are must not meet the old ones in a cache
LAYERS = 3
CHANNELS = 160  # kept of each layer
ROOT_STEPS = 6
WHITENING_POWER = 0.25
EMBEDDING_LENGTH = 2048


class Features(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, architecture: Architecture, trunk: nn.Module) -> None:
        super().__init__()
        if not hasattr(trunk, "forward_intermediates"):
            raise AntnetError(f"{architecture.name} does not give its layers; choose another.")
        self.trunk = trunk
        self.register_buffer("mean", 255 * torch.tensor(architecture.mean).view(3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(architecture.std).view(3, 1, 1))
        described: Any = trunk.feature_info
        widths = [layer["num_chs"] for layer in described]
        stride = max(1, len(widths) // 12)
        # A transformer's last block gives the attention; the best patches come just before it.
        last = len(widths) - 1 - (stride if self._has_attention else 0)
        self._layers = sorted(range(last, -1, -stride)[:LAYERS])
        pools = [_Covariance(widths[at], seed=at) for at in self._layers]
        self.pools, self.length = nn.ModuleList(pools), sum(len(pool.upper) for pool in pools)
        self.sides = [pool.basis.shape[1] for pool in pools]  # of each layer's matrix

    @property
    def _has_attention(self) -> bool:
        trunk = self.trunk
        return (
            isinstance(trunk, VisionTransformer)
            and trunk.cls_token is not None
            and isinstance(trunk.blocks[-1].attn, Attention)
        )

    def forward(self, pixels: Tensor) -> Tensor:
        images = (pixels.float() - self.mean) / self.std
        layers = self._attended(images) if self._has_attention else self._even(images)
        pooled = [pool(*layer) for pool, layer in zip(self.pools, layers, strict=True)]
        return torch.cat(pooled, dim=1)

    def _attended(self, images: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each layer's patches, with the class token's attention to them in the last block."""
        trunk: Any = self.trunk
        before_last = len(trunk.blocks) - 2
        outputs = trunk.forward_intermediates(
            images,
            indices=sorted({*self._layers, before_last}),
            return_prefix_tokens=True,
            stop_early=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        (patches, prefix), block = outputs[-1], trunk.blocks[-1]
        tokens = block.norm1(torch.cat([prefix[:, :1], patches], dim=1))
        by_head = block.attn.qkv(tokens).unflatten(2, (3, block.attn.num_heads, -1))
        query, keys = block.attn.q_norm(by_head[:, :1, 0]), block.attn.k_norm(by_head[:, 1:, 1])
        attention = ((query * keys).sum(dim=3) * block.attn.scale).softmax(dim=1)
        weights = attention.mean(dim=2, keepdim=True)
        return [(trunk.norm(patches), weights) for patches, _ in outputs[: len(self._layers)]]

    def _even(self, images: Tensor) -> list[tuple[Tensor, Tensor]]:
        trunk: Any = self.trunk
        maps = trunk.forward_intermediates(images, indices=self._layers, intermediates_only=True)
        layers = [each.flatten(2).mT for each in maps]
        return [(each, torch.ones_like(each[..., :1]) / each.shape[1]) for each in layers]


class _Covariance(nn.Module):
    """The square root of the weighted covariance of patches, in a fixed random subspace."""

    basis: Tensor
    upper: Tensor

    def __init__(self, width: int, seed: int) -> None:
        super().__init__()
        kept = min(width, CHANNELS)
        signs = np.random.default_rng(seed).choice([-1, 1], (width, 1))
        basis = signs * idct(np.eye(width, kept), norm="ortho", axis=0)
        self.register_buffer("basis", torch.tensor(basis, dtype=torch.float32))
        self.register_buffer("upper", _upper_triangle(kept), persistent=False)

    def forward(self, patches: Tensor, weights: Tensor) -> Tensor:
        points = patches @ self.basis
        points = normalize(points - (weights * points).sum(dim=1, keepdim=True), dim=2)
        # Newton and Schulz's iteration needs a trace of 1, which points of unit length give.
        root = (weights * points).mT @ points
        inverse = identity = torch.eye(self.basis.shape[1], device=root.device)
        for _ in range(ROOT_STEPS):
            step = 1.5 * identity - 0.5 * inverse @ root
            root, inverse = root @ step, step @ inverse
        return root.flatten(1).index_select(1, self.upper)


class _Whitening(nn.Module):
    """Lifts the directions in which patches vary least, as colour and shading fill the others."""

    upper: Tensor
    whole: Tensor
    matrix: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        upper = _upper_triangle(side)
        places = torch.zeros(side * side, dtype=torch.long).index_put_(
            (upper,), torch.arange(len(upper))
        )
        places = places.view(side, side)
        self.register_buffer("upper", upper, persistent=False)
        self.register_buffer("whole", torch.maximum(places, places.T).flatten(), persistent=False)
        self.register_buffer("matrix", torch.eye(side))

    def fit(self, mean: Tensor) -> None:
        values, vectors = torch.linalg.eigh(mean[self.whole].view_as(self.matrix))
        scales = (values / values.mean().clamp(min=1e-9)).clamp(min=0.01) ** -WHITENING_POWER
        self.matrix.copy_(vectors * scales @ vectors.T)

    def forward(self, triangles: Tensor) -> Tensor:
        roots: Tensor = triangles.index_select(1, self.whole).unflatten(1, self.matrix.shape)
        return (self.matrix @ roots @ self.matrix).flatten(1).index_select(1, self.upper)


class Network(nn.Module):
    """Decoded pixels to scores and an embedding. All after the features is fitted to the photos."""

    def __init__(self, features: Features, genera: int) -> None:
        super().__init__()
        self.features = features
        self.whitenings = nn.ModuleList(map(_Whitening, features.sides))
        self.head = nn.Linear(features.length, genera)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return self.from_features(self.features(pixels))

    def from_features(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The embedding is not whitened, as that would bring a beetle nearer to the ants."""
        embedding = features[:, embedding_columns(self.features.length)]
        return self.head(self.whiten(features)), embedding

    def fit_whitening(self, mean: Tensor) -> None:
        for whitening, part in self._by_layer(mean):
            whitening.fit(part)

    def whiten(self, features: Tensor) -> Tensor:
        return torch.cat([whitening(part) for whitening, part in self._by_layer(features)], dim=1)

    def _by_layer(self, features: Tensor) -> Iterator[tuple[Any, Tensor]]:
        lengths = [side * (side + 1) // 2 for side in self.features.sides]
        return zip(self.whitenings, features.split(lengths, dim=-1), strict=True)


def _upper_triangle(side: int) -> Tensor:
    """Its places in a flattened square matrix."""
    rows, columns = torch.triu_indices(side, side)
    return torch.add(columns, rows, alpha=side)


def embedding_columns(length: int) -> slice:
    """An even sample of the features, which keeps their distances and takes less room."""
    return slice(0, length, -(-length // EMBEDDING_LENGTH))
