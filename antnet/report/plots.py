"""Plots and photos, as `data:` addresses that a page holds within itself."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.typing import RcKeyType

from antnet.arrays import Floats, Integers
from antnet.report.trust import Reliability

MOST_GENERA_WITH_COUNTS = 20
# Genus names are users' text, so none is read as a formula, and the browser picks their font.
STYLE: dict[RcKeyType, object] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "antnet",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}

type Curve = Sequence[tuple[int, float]]


@mpl.rc_context(STYLE)
def learning_curves(losses: Mapping[str, Curve], accuracies: Mapping[str, Curve]) -> str:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharex=True)
    titles = ("Training loss", "Validation accuracy, by photo")
    for axes, title, curves in zip(panels, titles, (losses, accuracies), strict=True):
        for name, curve in curves.items():
            points = np.reshape(curve, (-1, 2))
            axes.plot(*points.T, label=name, linewidth=1.3, marker="." if len(points) < 30 else "")
        axes.set(title=title, xlabel="iteration", xlim=(0, None), ylim=(0, None))
        axes.grid(alpha=0.25)
    panels[1].set_ylim(0, 1)
    figure.legend(handles=panels[1].lines, loc="outside right center", frameon=False)
    return as_svg(figure)


@mpl.rc_context(STYLE)
def confusion_matrix(counts: Integers, genera: Sequence[str]) -> str:
    side = float(np.clip(3 + 0.2 * len(genera), 5, 16))
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    size = min(9, 700 / len(genera))
    axes.set_xticks(range(len(genera)), genera, rotation=90, style="italic", size=size)
    axes.set_yticks(range(len(genera)), genera, style="italic", size=size)
    axes.set(xlabel="answer", ylabel="true genus")
    if len(genera) <= MOST_GENERA_WITH_COUNTS:
        for row, column in np.argwhere(counts).tolist():
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    figure.colorbar(image, shrink=0.6, label="share of the true genus")
    return as_svg(figure)


@mpl.rc_context(STYLE)
def trust(
    reliabilities: Mapping[str, Reliability],
    curves: Mapping[str, tuple[Floats, Floats]],
    answers: Mapping[str, tuple[float, float]],
) -> str:
    """For each model: its reliability, its precision against coverage, and its own place there."""
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot([0, 1], [0, 1], color="grey", linestyle=":")
    for number, (name, reliability) in enumerate(reliabilities.items()):
        colour, bins = f"C{number}", reliability.bins
        x, found = [each.probability for each in bins], [each.accuracy for each in bins]
        left.vlines(x, [e.low for e in found], [e.high for e in found], color=colour, alpha=0.4)
        most = max(each.specimens for each in bins)
        sizes = [10 + 140 * (each.specimens / most) ** 0.5 for each in bins]
        left.scatter(x, [e.value for e in found], sizes, color=colour, clip_on=False)
        right.plot(*curves[name], color=colour)
        if name in answers:
            right.scatter(*answers[name], s=70, facecolors="none", edgecolors=colour, clip_on=False)
    left.set(title="Reliability", xlim=(0, 1), ylim=(0, 1))
    left.set(xlabel="probability of the first candidate", ylabel="share right")
    right.set(title="Precision against coverage", xlim=(0, 1), ylim=(None, 1.005))
    right.set(xlabel="share of specimens named", ylabel="share of those right")
    right.legend(right.lines, list(reliabilities), loc="lower left", frameon=False)
    for axes in (left, right):
        axes.grid(alpha=0.25)
    return as_svg(figure)


def photo(jpeg: bytes) -> str:
    return address("jpeg", jpeg)


def as_svg(figure: Figure) -> str:
    out = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(
            out, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format"))
        )
    return address("svg+xml", out.getvalue())


def address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
