"""The layers that compare scores with labels."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from antnet.engines.torch.layer import Layer, Shape
from antnet.formats.caffe_pb2 import AccuracyParameter, LossParameter

LARGEST_LOSS = -math.log(torch.finfo(torch.float32).tiny)


class _Scoring(Layer):
    bottom_count = 2
    wants_whole_batch = True

    def read(
        self, shapes: tuple[Shape, ...], axis: int, given: LossParameter | AccuracyParameter
    ) -> None:
        scores, labels = shapes
        self.class_axis = self.axis(axis, scores)
        self.classes = scores[self.class_axis]
        self.require(
            math.prod(scores) == self.classes * math.prod(labels),
            "needs one label for each prediction",
        )
        self.ignored = given.ignore_label if given.HasField("ignore_label") else None

    def counts(self, labels: Tensor) -> Tensor:
        return (
            torch.ones_like(labels, dtype=torch.bool)
            if self.ignored is None
            else labels != self.ignored
        )

    def by_prediction(self, scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """A row of scores for each prediction, and a column of their labels."""
        rows = scores.float().movedim(self.class_axis, -1).reshape(-1, self.classes)
        return rows, labels.reshape(-1, 1).long().clamp(0, self.classes - 1)


class SoftmaxWithLoss(_Scoring):
    def set_up(self, *shapes: Shape) -> Shape:
        given = self.spec.loss_param
        self.read(shapes, self.spec.softmax_param.axis, given)
        self.outer_size = math.prod(shapes[0][1 : self.class_axis])
        self.mode = given.normalization
        if given.HasField("normalize") and not given.HasField("normalization"):
            self.mode = given.VALID if given.normalize else given.BATCH_SIZE
        return ()

    def side_input(
        self, feed: Mapping[str, Tensor], passes: int, random: torch.Generator | None
    ) -> Tensor:
        """Each prediction's share of its pass's loss."""
        self.require(self.spec.bottom[1] in feed, "needs its labels straight from the data")
        labels = feed[self.spec.bottom[1]]
        counted = self.counts(labels)
        self.require(
            (((labels >= 0) & (labels < self.classes)) | ~counted).all(),
            f"has {self.classes} classes, and gets a label outside them; correct `num_output`",
        )
        shares = counted.reshape(passes, -1).float()
        divisors: dict[int, Tensor | int] = {
            LossParameter.FULL: shares.shape[1],
            LossParameter.VALID: shares.sum(1, keepdim=True).clamp(min=1),
            LossParameter.BATCH_SIZE: len(labels) // passes * self.outer_size,
            LossParameter.NONE: 1,
        }
        return (shares / divisors[self.mode]).view(len(labels), -1)

    def forward(self, *tensors: Tensor) -> Tensor:
        scores, labels, shares = tensors
        rows, truth = self.by_prediction(scores, labels)
        losses = -rows.log_softmax(1).gather(1, truth).flatten()
        # Caffe caps a loss, and not its gradient.
        capped = losses.detach().clamp(max=LARGEST_LOSS) + (losses - losses.detach())
        return (capped * shares.flatten()).sum()


class Accuracy(_Scoring):
    def set_up(self, *shapes: Shape) -> Shape:
        given = self.spec.accuracy_param
        self.read(shapes, given.axis, given)
        self.require(given.top_k <= self.classes, f"has a `top_k` above its {self.classes} classes")
        return ()

    def forward(self, *tensors: Tensor) -> Tensor:
        rows, truth = self.by_prediction(*tensors)
        of_truth = rows.gather(1, truth)
        wins_a_tie = torch.arange(self.classes, device=rows.device) > truth
        ahead = ((rows > of_truth) | ((rows == of_truth) & wins_a_tie)).sum(1)
        counted = self.counts(tensors[1]).flatten()
        return ((ahead < self.spec.accuracy_param.top_k) & counted).sum() / counted.sum()
