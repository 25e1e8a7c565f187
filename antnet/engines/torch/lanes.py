"""A batch shared among the CPU's cores, each of which takes its images through many layers alone.

That is quicker than sharing every operation, where the cores wait for each other and pass their
data between their caches.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import Any

import torch
from torch import Tensor

LEAST_IMAGES_IN_A_LANE = 16

# Takes a lane's number and the weights, and gives that lane's rows of the outputs.
type Work = Callable[[int, Sequence[Tensor]], Sequence[Tensor]]


def lanes_for(images: int) -> int:
    cores = torch.get_num_threads()
    return cores if images >= cores * LEAST_IMAGES_IN_A_LANE else 1


def in_lanes(work: Work, lanes: int, weights: Sequence[Tensor]) -> Sequence[Tensor]:
    """The outputs of all lanes, joined. Their gradients reach `weights`, and nothing else."""
    if lanes == 1:
        return work(0, weights)
    outputs: Sequence[Tensor] = _Lanes.apply(work, lanes, torch.is_grad_enabled(), *weights)
    return outputs


def joined(parts: Sequence[Sequence[Tensor]]) -> tuple[Tensor, ...]:
    return tuple(torch.cat(rows) for rows in zip(*parts, strict=True))


class _Lanes(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, work: Work, lanes: int, learns: bool, *weights: Tensor
    ) -> tuple[Tensor, ...]:
        ctx.leaves = [w.detach().requires_grad_(learns and w.requires_grad) for w in weights]

        def lane(number: int) -> Sequence[Tensor]:
            with torch.set_grad_enabled(learns):
                return work(number, ctx.leaves)

        ctx.outputs = list(_threads(lanes).map(lane, range(lanes)))
        return joined(ctx.outputs)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        lanes, learning = len(ctx.outputs), [leaf for leaf in ctx.leaves if leaf.requires_grad]

        def lane(number: int) -> Sequence[Tensor]:
            pairs = zip(ctx.outputs[number], gradients, strict=True)
            ys, dys = zip(
                *((y, dy.tensor_split(lanes)[number]) for y, dy in pairs if y.requires_grad),
                strict=True,
            )
            return torch.autograd.grad(ys, learning, dys)

        # Added in a fixed order, so that a training can be repeated exactly.
        by_lane = _threads(lanes).map(lane, range(lanes))
        totals = (sum(rest, first) for first, *rest in zip(*by_lane, strict=True))
        return None, None, None, *(next(totals) if w.requires_grad else None for w in ctx.leaves)


@cache
def _threads(count: int) -> ThreadPoolExecutor:
    """Threads whose operations each use one core."""
    cores = torch.get_num_threads()
    pool, everyone = ThreadPoolExecutor(count), Barrier(count)

    def settle(_: int) -> None:
        torch.get_num_threads()  # the first call in a thread would undo the next line
        torch.set_num_threads(1)
        everyone.wait()

    list(pool.map(settle, range(count)))
    torch.set_num_threads(cores)  # which is also the default for threads to come
    return pool
