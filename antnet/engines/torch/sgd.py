"""Caffe's SGD: its rate policies, and an update whose history holds the rate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from antnet.engines.torch.devices import Device
from antnet.engines.torch.parameters import Learnable
from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import SolverParameter

POLICIES = ("fixed", "step", "exp", "inv", "poly", "sigmoid", "multistep")
# A CPU makes the whole update on one piece while it is in the cache.
_CPU_PIECE = 2**17


class SGD:
    def __init__(
        self, settings: SolverParameter, learnable: Sequence[Learnable], device: Device
    ) -> None:
        known = {"type": ("SGD",), "lr_policy": POLICIES, "regularization_type": ("L1", "L2")}
        for field, choices in known.items():
            if (value := getattr(settings, field)) not in choices:
                raise AntnetError(
                    f'The torch engine does not implement `{field}: "{value}"`; use one of '
                    f"{', '.join(choices)}, or `--engine caffe`."
                )
        if settings.iter_size < 1 or (settings.lr_policy == "step" and settings.stepsize < 1):
            raise AntnetError("The solver's `iter_size` and `stepsize` must be 1 or more.")
        self._settings, self._learnable = settings, learnable
        self.history = [torch.zeros_like(each.tensor) for each in learnable]
        self.current_step = 0
        # The compiler cannot read protobuf, and would compile again for each rate that is a number.
        self._rate = torch.zeros((), device=device.place) if device.compiles else None
        self._momentum, self._is_l1 = settings.momentum, settings.regularization_type == "L1"
        self._factors = [  # of the rate, and of the decay
            (
                spec.lr_mult / settings.iter_size,
                settings.weight_decay * spec.decay_mult * settings.iter_size,
            )
            for spec in (each.spec for each in learnable)
        ]
        self._is_cpu, self._fused_move = device.is_cpu, device.fused(SGD._move)

    @np.errstate(all="ignore")
    def next_rate(self, iteration: int) -> float:
        given = self._settings
        gamma, power, i = np.float64(given.gamma), np.float64(given.power), np.float64(iteration)
        match given.lr_policy:
            case "step":
                self.current_step = iteration // given.stepsize
                factor = gamma**self.current_step
            case "multistep":
                upcoming = given.stepvalue[self.current_step :]
                self.current_step += bool(upcoming and iteration >= upcoming[0])
                factor = gamma**self.current_step
            case "exp":
                factor = gamma**i
            case "inv":
                factor = (1 + gamma * i) ** -power
            case "poly":
                factor = (1 - i / given.max_iter) ** power
            case "sigmoid":
                factor = 1 / (1 + np.exp(-gamma * (i - given.stepsize)))
            case _:
                factor = np.float64(1)
        return float(np.float32(given.base_lr * factor))

    @torch.no_grad()
    def update(self, iteration: int) -> None:
        """Apply the gradients, which are sums over the `iter_size` passes."""
        given, rate = self._settings, self.next_rate(iteration)
        tensors = [each.tensor for each in self._learnable]
        gradients = [torch.zeros_like(t) if t.grad is None else t.grad for t in tensors]
        if given.clip_gradients >= 0 and gradients:
            norm = torch.nn.utils.get_total_norm(gradients)
            shrink = torch.where(norm > given.clip_gradients, given.clip_gradients / norm, 1)
            torch._foreach_mul_(gradients, shrink)
        weights = [tensor.detach() for tensor in tensors]
        self._fused_move(
            self, weights, gradients, rate if self._rate is None else self._rate.fill_(rate)
        )

    def _move(self, tensors: list[Tensor], gradients: list[Tensor], rate: Any) -> None:
        for *blobs, (step, decay) in zip(
            tensors, gradients, self.history, self._factors, strict=True
        ):
            in_pieces = (blob.view(-1).split(_CPU_PIECE) for blob in blobs)
            for w, g, v in zip(*in_pieces, strict=True) if self._is_cpu else [blobs]:
                decayed = g.add(w.sign() if self._is_l1 else w, alpha=decay) if decay else g
                w.sub_(v.mul_(self._momentum).add_(decayed, alpha=rate * step))
