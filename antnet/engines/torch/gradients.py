"""An iteration's forward and backward passes: in one process, in several, or as a CUDA graph."""

from collections.abc import Mapping
from contextlib import nullcontext

import torch
from torch import Tensor, distributed
from torch.nn.parallel import DistributedDataParallel

from antnet.engines.torch.network import Network
from antnet.engines.torch.program import parts, slices
from antnet.errors import AntnetError

# Caffe's `iter_size` passes are merged, and then cut to this many images, which bounds the memory.
IMAGES_IN_A_CPU_PASS = 128
IMAGES_IN_A_GPU_PASS = 256
_ITERATIONS_BEFORE_A_GRAPH = 3

type Feed = Mapping[str, Tensor]


class Loss(torch.nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.program = network.program(network.losses)
        self._weights = list(network.losses.values())
        used = {id(t) for step in self.program.steps for t in network.parameters.of[step.layer]}
        for each in network.parameters.learnable:
            each.tensor.requires_grad_(each.spec.lr_mult != 0 and id(each.tensor) in used)
        learning = [
            each.tensor for each in network.parameters.learnable if each.tensor.requires_grad
        ]
        if not learning:
            raise AntnetError(
                "The net has nothing to learn; it needs a loss, and weights before it."
            )
        self.learning = torch.nn.ParameterList(learning)

    def forward(self, feed: Feed) -> Tensor:
        outputs = self.program.run(feed, self.program.prepare())
        pairs = zip(self._weights, outputs, strict=True)
        return torch.stack([weight * output.float().sum() for weight, output in pairs]).sum()


class Gradients:
    """Called with an iteration's feed, it leaves each blob's `grad`, and gives the summed loss."""

    def __init__(self, loss: Loss) -> None:
        self._loss = loss

    def __call__(self, feed: Feed) -> Tensor:
        self._loss.zero_grad()
        return torch.stack([self._pass(part) for part in self._passes(feed)]).sum()

    def _passes(self, feed: Feed) -> list[dict[str, Tensor]]:
        is_cpu = self._loss.program.device.is_cpu
        return slices(feed, IMAGES_IN_A_CPU_PASS if is_cpu else IMAGES_IN_A_GPU_PASS)

    def _pass(self, feed: Feed) -> Tensor:
        loss: Tensor = self._loss(feed)
        torch.autograd.backward(loss)
        return loss.detach()


class SharedGradients(Gradients):
    """Each process takes its part of the feed, and all end with the gradients of the whole."""

    def __init__(self, loss: Loss) -> None:
        super().__init__(loss)
        self._shared = DistributedDataParallel(loss, gradient_as_bucket_view=True)

    def __call__(self, feed: Feed) -> Tensor:
        processes = distributed.get_world_size()
        if len(next(iter(feed.values()))) < processes:
            raise AntnetError(f"The batch is too small to share among {processes} processes.")
        self._shared.zero_grad()
        *earlier, last = self._passes(parts(feed, processes)[distributed.get_rank()])
        losses = []
        for part in (*earlier, last):
            with nullcontext() if part is last else self._shared.no_sync():
                loss = self._shared(part)
                (loss * processes).backward()  # their gradients are averaged, and we need the sum
            losses.append(loss.detach())
        total = torch.stack(losses).sum()
        distributed.all_reduce(total)
        return total


class GraphedGradients(Gradients):
    """Records the kernels once and replays them, so that the GPU never waits for Python."""

    def __init__(self, loss: Loss) -> None:
        super().__init__(loss)
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, feed: Feed) -> Tensor:
        if self._graph is None:
            self._graph = self._record(feed)
        for name, tensor in self._feed.items():
            tensor.copy_(feed[name])
        self._graph.replay()
        return self._total.clone()

    def _record(self, feed: Feed) -> torch.cuda.CUDAGraph:
        self._feed = {name: tensor.clone() for name, tensor in feed.items()}
        # cuDNN picks its algorithms first, on the stream that records. No weight changes here.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_ITERATIONS_BEFORE_A_GRAPH):
                super().__call__(self._feed)
        torch.cuda.current_stream().wait_stream(stream)
        self._loss.zero_grad()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            self._total = super().__call__(self._feed)
        return graph


def gradients_for(loss: Loss, device: torch.device) -> Gradients:
    if distributed.is_available() and distributed.is_initialized():
        return SharedGradients(loss)
    return GraphedGradients(loss) if device.type == "cuda" else Gradients(loss)
