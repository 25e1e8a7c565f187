"""Plots of a model of places: a taxon's map, the taxonomy, and the embeddings."""

import io
import warnings
from collections import Counter
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from antnet.arrays import Flags, Floats
from antnet.report.plots import STYLE, address

SOFTWARE = "antnet geo"
MOST_COLOURS = 9
MOST_NAMED_SPECIES = 40
_NO_DATA, _OTHER = "#dfe8ee", "#9aa3ab"


@mpl.rc_context(STYLE)
def share_map(
    meaning: str,
    taxon: str,
    bounds: tuple[float, float, float, float],
    shares: Floats,
    is_far: Flags,
    records: Floats,
    reach_km: float,
) -> bytes:
    """A PNG file."""
    west, south, east, north = bounds
    stretch = 1 / max(0.3, np.cos(np.radians((south + north) / 2)))
    height = float(np.clip(8.5 * stretch * (north - south) / (east - west), 2.5, 8))
    figure = Figure(figsize=(10, height + 1.3), layout="compressed")
    axes = figure.subplots()
    extent, largest = (west, east, south, north), float(np.nanmax(shares, initial=1e-6))
    image = axes.imshow(
        shares, mpl.colormaps["YlOrRd"].with_extremes(bad=_NO_DATA), PowerNorm(0.5, 0, largest),
        extent=extent, interpolation="nearest",
    )  # fmt: skip
    far = is_far & ~np.isnan(shares)
    if min(far.shape) > 1 and far.any():
        axes.contourf(
            far,
            [0.5, 1.5],
            colors=[(1, 1, 1, 0.55)],
            hatches=["////"],
            extent=extent,
            origin="upper",
        ).set(edgecolor=_OTHER, linewidth=0)
    size = float(np.clip(3000 / max(1, len(records)), 0.4, 7))
    axes.scatter(records[:, 0], records[:, 1], size, "black", lw=0)
    axes.set(
        xlim=extent[:2], ylim=extent[2:], aspect=stretch, xlabel="longitude", ylabel="latitude"
    )
    axes.xaxis.set_major_formatter(
        lambda x, _: f"{x if abs(x) <= 180 else (x + 180) % 360 - 180:g}"
    )
    axes.set_title(f"{taxon}\n{meaning}", fontsize=11)
    figure.colorbar(image, format=PercentFormatter(1), label="share of records")
    keys = [
        Line2D([], [], color="black", marker=".", linestyle="", label="its records"),
        Patch(
            fc="white", ec=_OTHER, hatch="////", label=f"over {reach_km:,.0f} km from any record"
        ),
        Patch(fc=_NO_DATA, label="no environmental data"),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    return _png(figure)


@mpl.rc_context(STYLE)
def taxonomy_tree(ranks: Sequence[str], lineages: Sequence[Sequence[str]]) -> str:
    """The root is at the centre, and each rank is a ring."""
    paths = sorted(map(tuple, lineages))
    angles: dict[tuple[str, ...], list[float]] = {}
    for path, angle in zip(
        paths, np.linspace(0, 2 * np.pi, len(paths), endpoint=False), strict=True
    ):
        for depth in range(len(path) + 1):
            angles.setdefault(path[:depth], []).append(angle)
    at = {taxon: len(taxon) * np.exp(1j * np.mean(spread)) for taxon, spread in angles.items()}
    colours = _colours([path[0] for path in paths])
    taxa = [taxon for taxon in at if taxon]
    figure = Figure(figsize=(9, 7), layout="constrained")
    axes = figure.subplots()
    axes.add_collection(
        LineCollection(
            [[(point.real, point.imag) for point in (at[t[:-1]], at[t])] for t in taxa],
            colors=[colours.get(taxon[0], _OTHER) for taxon in taxa],
            linewidths=[min(1.5, 0.1 + 40 * len(angles[taxon]) / len(paths)) for taxon in taxa],
        )
    )
    for path in paths if len(paths) <= MOST_NAMED_SPECIES else ():
        side = "left" if at[path].real >= 0 else "right"
        axes.text(at[path].real, at[path].imag, f" {path[-1]} ", ha=side, va="center", size=8)
    sizes = Counter(map(len, taxa))
    rings = ", ".join(f"{rank} ({sizes[depth]:,})" for depth, rank in enumerate(ranks, 1))
    edge = 1.05 * len(ranks)
    axes.set(xlim=(-edge, edge), ylim=(-edge, edge), aspect=1, title=f"From the centre: {rings}")
    return _with_key(figure, colours, ranks[0])


@mpl.rc_context(STYLE)
def embeddings(points: Floats, groups: Sequence[str], rank: str) -> str:
    colours = _colours(groups)
    figure = Figure(figsize=(9, 7), layout="constrained")
    size = float(np.clip(15000 / len(points), 6, 60))
    tints = [colours.get(name, _OTHER) for name in groups]
    figure.subplots().scatter(points[:, 0], points[:, 1], size, tints, lw=0)
    return _with_key(figure, colours, rank)


def _colours(groups: Sequence[str]) -> dict[str, str]:
    """For the largest groups. The palette's grey is left to the others."""
    palette = (f"C{number}" for number in range(MOST_COLOURS + 1) if number != 7)
    return {name: next(palette) for name, _ in Counter(groups).most_common(MOST_COLOURS)}


def _with_key(figure: Figure, colours: dict[str, str], rank: str) -> str:
    figure.axes[0].axis("off")
    keys, names = [Patch(fc=each) for each in colours.values()], [n or "unplaced" for n in colours]
    figure.legend(keys, names, loc="outside right center", frameon=False, title=rank)
    return address("png", _png(figure))


def _png(figure: Figure) -> bytes:
    out = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(
            out, format="png", dpi=120, metadata={"Software": SOFTWARE}, bbox_inches="tight"
        )
    return out.getvalue()
