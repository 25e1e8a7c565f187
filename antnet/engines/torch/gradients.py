"""An iteration's forward and backward passes: in one process, in several, or as a CUDA graph."""

from collections.abc import Mapping

import torch
from torch import Tensor, distributed
from torch.nn.parallel import DistributedDataParallel

from antnet.engines.torch.layer import batch_size
from antnet.engines.torch.network import Network
from antnet.engines.torch.program import Prepared, Program, parts, slices
from antnet.errors import AntnetError

# Caffe's `iter_size` passes are merged, and then cut to this many images, which bounds the memory.
IMAGES_IN_A_CPU_PASS = 128
IMAGES_IN_A_GPU_PASS = 256
_ITERATIONS_BEFORE_A_GRAPH = 3

type Feed = Mapping[str, Tensor]


class _Preparation(torch.nn.Module):
    """The learnable blobs, as the layers take them."""

    def __init__(self, network: Network, program: Program) -> None:
        super().__init__()
        self._program = program
        used = {id(t) for step in program.steps for t in network.parameters.of[step.layer]}
        for each in network.parameters.learnable:
            each.tensor.requires_grad_(each.spec.lr_mult != 0 and id(each.tensor) in used)
        tensors = (each.tensor for each in network.parameters.learnable)
        self.learning = torch.nn.ParameterList(t for t in tensors if t.requires_grad)
        if not self.learning:
            raise AntnetError(
                "The net has nothing to learn; it needs a loss, and weights before it."
            )

    def forward(self) -> Prepared:
        return self._program.prepare()


class Gradients:
    """Called with an iteration's feed, it leaves each blob's `grad`, and gives the summed loss."""

    def __init__(self, network: Network) -> None:
        self.program = network.program(network.losses)
        self._loss_weights = list(network.losses.values())
        self._pass_size = IMAGES_IN_A_CPU_PASS if network.device.is_cpu else IMAGES_IN_A_GPU_PASS
        self._prepare: torch.nn.Module = _Preparation(network, self.program)
        self._fused_loss = network.device.fused(Gradients._loss)

    def __call__(self, feed: Feed) -> Tensor:
        self._prepare.zero_grad()
        prepared: Prepared = self._prepare()
        leaves = {layer: [*map(self._collector, tensors)] for layer, tensors in prepared.items()}
        losses = [self._pass(part, leaves) for part in slices(feed, self._pass_size)]
        pairs = [
            (tensor, leaf.grad)
            for layer in prepared
            for tensor, leaf in zip(prepared[layer], leaves[layer], strict=True)
            if leaf is not tensor and leaf.grad is not None
        ]
        torch.autograd.backward([tensor for tensor, _ in pairs], [grad for _, grad in pairs])
        return torch.stack(losses).sum()

    def _collector(self, tensor: Tensor) -> Tensor:
        """What collects a prepared blob's gradient over the passes."""
        return tensor if tensor.is_leaf else tensor.detach().requires_grad_()

    def _pass(self, feed: Feed, prepared: Prepared) -> Tensor:
        loss = self._fused_loss(self, feed, prepared)
        loss.backward()
        return loss.detach()

    def _loss(self, feed: Feed, prepared: Prepared) -> Tensor:
        pairs = zip(self._loss_weights, self.program.run(feed, prepared), strict=True)
        return torch.stack([weight * output.float().sum() for weight, output in pairs]).sum()


class SharedGradients(Gradients):
    """Each process takes its part of the feed, and all end with the gradients of the whole."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self._prepare = DistributedDataParallel(self._prepare, gradient_as_bucket_view=True)
        self._processes = distributed.get_world_size()
        # The processes' gradients are averaged, and we need their sum.
        self._loss_weights = [weight * self._processes for weight in self._loss_weights]

    def __call__(self, feed: Feed) -> Tensor:
        if batch_size(feed) < self._processes:
            raise AntnetError(f"The batch is too small to share among {self._processes} processes.")
        total = super().__call__(parts(feed, self._processes)[distributed.get_rank()])
        distributed.all_reduce(total)
        return total / self._processes

    def _collector(self, tensor: Tensor) -> Tensor:
        """Never the blob itself, whose gradient is shared as soon as it arrives."""
        return tensor.detach().requires_grad_(tensor.requires_grad)


class GraphedGradients(Gradients):
    """Records the kernels once and replays them, so that the GPU never waits for Python."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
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
        self._prepare.zero_grad()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            self._total = super().__call__(self._feed)
        return graph


def gradients_for(network: Network) -> Gradients:
    if distributed.is_available() and distributed.is_initialized():
        return SharedGradients(network)
    return GraphedGradients(network) if network.device.is_cuda else Gradients(network)
