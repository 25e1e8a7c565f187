"""What an evaluation found, as JSON and as text."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from antnet.paper.diversity import Diversity
from antnet.paper.hypotheses import Finding
from antnet.report.bootstrap import Estimate
from antnet.report.metrics import TOP_K, Metrics

HELD_OUT = ("test", "val")


@dataclass(frozen=True)
class Results:
    metrics: dict[str, dict[str, Metrics]]  # by side, then classifier
    pooled_accuracy: dict[str, float]  # top-1, on validation and test together
    specimens: dict[str, int]
    diversity: dict[str, dict[str, Diversity]]
    hypotheses: dict[str, dict[str, Finding]]
    differences: list[str]  # from the paper
    synthetic: bool
    engine: str
    weights_sha256: dict[str, str]

    def as_json(self) -> dict[str, Any]:
        fields = asdict(self)
        del fields["metrics"]
        return values_by_side(self.metrics) | fields

    def summary(self) -> str:
        width = max(map(len, self.pooled_accuracy))
        headings = ["val top-1", *(f"test top-{k}" for k in TOP_K), "val+test top-1"]
        title = "Accuracy (synthetic data)" if self.synthetic else "Accuracy"
        width = max(width, len(title))
        lines = ["  ".join([title.ljust(width), *headings])]
        for name, pooled in self.pooled_accuracy.items():
            places = [("val", 1), *(("test", k) for k in TOP_K)]
            cells = [
                f"{found['accuracy'][str(k)].value:.3f}"
                if (found := self.metrics.get(side, {}).get(name))
                else "-"
                for side, k in places
            ] + [f"{pooled:.3f}"]
            aligned = (cell.rjust(len(top)) for cell, top in zip(cells, headings, strict=True))
            lines.append("  ".join([name.ljust(width), *aligned]))
        return "\n".join(lines)


def values_by_side(metrics: dict[str, dict[str, Metrics]]) -> dict[str, Any]:
    """`test` and `val` with plain numbers, and `intervals` with the same as estimates."""

    def each_as(form: Callable[[Estimate], object]) -> dict[str, object]:
        return {
            side: {
                name: {
                    metric: {k: form(e) for k, e in by_k.items()} for metric, by_k in found.items()
                }
                for name, found in metrics.get(side, {}).items()
            }
            for side in HELD_OUT
        }

    return each_as(lambda estimate: estimate.value) | {"intervals": each_as(asdict)}
