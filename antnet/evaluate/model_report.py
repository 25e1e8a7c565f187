"""Assessments as a page, as JSON, as tables and as text."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from antnet import __version__
from antnet.arrays import Pixels
from antnet.console import counted, some_of
from antnet.errors import AntnetError
from antnet.evaluate.assessment import Assessment, Case
from antnet.evaluate.exhibits import MISTAKES_SHOWN, genus_by_genus, mistake
from antnet.evaluate.results import values_by_side
from antnet.files.atomic import read_json, write_json, write_text
from antnet.files.tables import format_table
from antnet.paper.ensembles import ENSEMBLE_OF_ALL, Predictions
from antnet.photos.decode import THUMBNAIL_SIDE, BadPhotoError, decode, read_file
from antnet.photos.photo import Photo
from antnet.photos.table import relative_paths
from antnet.report import plots
from antnet.report.bootstrap import Estimate, mean_of
from antnet.report.page import render
from antnet.report.trust import precision_against_coverage

SUSPECT_ODDS = 20  # for another genus, against the label
SUSPECTS_TABLE = "suspects.csv"


@dataclass(frozen=True)
class Findings:
    title: str
    sides: dict[str, list[Assessment]]  # the model, then any that it is compared with
    precision: float
    synthetic: bool
    left_out: dict[str, int]  # specimens, by the reason
    unreadable_photos: int

    @property
    def suspects(self) -> list[Case]:
        """Training specimens that look mislabelled."""
        if "val" not in self.sides:
            return []
        [found] = self.sides["val"]
        return [
            (photos, verdict)
            for photos, verdict in found.mistakes()
            if verdict.probabilities.max()
            > max(
                0.5,
                SUSPECT_ODDS * verdict.probabilities[found.taxonomy.genera.index(photos[0].genus)],
            )
        ]

    @property
    def lead(self) -> Estimate | None:
        """The first model's top-1 accuracy less the second's, by a paired bootstrap."""
        match self.sides.get("test"):
            case [first, second] if first.known:
                return mean_of(first.is_right.astype(float) - second.is_right)
        return None

    def as_json(self) -> dict[str, Any]:
        def of_model(at: int) -> dict[str, Any]:
            found = {side: each[at] for side, each in self.sides.items()}
            return values_by_side({side: each.metrics for side, each in found.items()}) | {
                "model": [*found.values()][-1].model,
                "specimens": {side: len(each.cases) for side, each in found.items()},
                "trust": {side: asdict(each.trust) for side, each in found.items()},
            }

        is_comparison = len(self.sides.get("test", [])) > 1
        lead = self.lead and asdict(self.lead)
        return of_model(0) | {
            "compared": of_model(1) | {"lead_over_it": lead} if is_comparison else None,
            "precision_asked": self.precision,
            "left_out": self.left_out,
            "unreadable_photos": self.unreadable_photos,
            "synthetic": self.synthetic,
        }

    def summary(self) -> str:
        lines = [f"Left out: {counted(n, 'specimen')} {why}." for why, n in self.left_out.items()]
        for side, assessments in self.sides.items():
            for found in assessments:
                how = ", each scored by a fit without it" if side == "val" else ""
                data = " (synthetic data)" if self.synthetic else ""
                lines.append(
                    f"{found.model}, on {counted(len(found.cases), 'specimen')}{how}{data}:"
                )
                lines += [f"  {name:<22}{figure}" for name, figure in _figures(found)]
        if lead := self.lead:
            lines.append(
                f"The first leads in top-1 accuracy by {lead.value:+.3f} "
                f"({lead.low:+.3f} to {lead.high:+.3f})."
            )
        if suspects := self.suspects:
            genera = self.sides["val"][0].taxonomy.genera
            listed = [
                f"{photo.specimen} ({photo.genus}, like {genera[verdict.probabilities.argmax()]})"
                for [photo, *_], verdict in suspects
            ]
            lines.append(f"Perhaps mislabelled: {some_of(listed, 10)}.")
        return "\n".join(lines)


def _figures(found: Assessment) -> list[tuple[str, str]]:
    trust, rows = found.trust, []
    known, unknown = trust.known, trust.unknown
    if trust.reliability:
        accuracy = found.metrics[ENSEMBLE_OF_ALL]["accuracy"]
        error, if_perfect = trust.reliability.error, trust.reliability.error_if_perfect
        rows += [
            ("accuracy", ", ".join(f"top-{k} {each.value:.3f}" for k, each in accuracy.items())),
            ("calibration error", f"{error:.3f} ({if_perfect:.3f} if perfectly calibrated)"),
            ("given a genus", f"{known.genus:,} of {known.specimens:,}"),
        ]
    if right := trust.precision:
        rows.append(("of those, right", f"{right.value:.3f} ({right.low:.3f} to {right.high:.3f})"))
    if known.subfamily:
        rows.append(("given a subfamily", f"{known.subfamily:,}, {known.subfamily_right:,} right"))
    if unknown.specimens:
        rows.append(
            ("of unknown genera", f"{unknown.genus:,} of {unknown.specimens:,} got a genus")
        )
    if trust.novelty_auroc is not None:
        rows.append(("novelty AUROC", f"{trust.novelty_auroc:.3f}"))
    return rows


def require_report_folder(folder: Path) -> None:
    """Only an earlier report of this kind may be replaced."""
    results = folder / "results.json"
    is_ours = results.is_file() and "val" not in read_json(results).get("trust", ["val"])
    if not is_ours and any(path.name != "unreadable.csv" for path in folder.glob("[!.]*")):
        raise AntnetError(f"{folder} holds other files; choose a new or empty folder.")


def write_report(folder: Path, findings: Findings) -> None:
    page = render(
        "model.html",
        version=__version__,
        findings=findings,
        sections=[_section(side, assessments) for side, assessments in findings.sides.items()],
        suspects=_exhibits(findings.suspects, findings.sides.get("val", [None])[0]),
    )
    write_json(folder / "results.json", findings.as_json())
    write_text(folder / "index.html", page)
    predictions = [
        (side, found, case)
        for side, assessments in findings.sides.items()
        for found in assessments
        for case in found.cases
    ]
    write_text(folder / "predictions.csv", _table(predictions, folder))
    if "val" in findings.sides:
        suspects = [("val", findings.sides["val"][0], case) for case in findings.suspects]
        write_text(folder / SUSPECTS_TABLE, _table(suspects, folder))


def _section(side: str, assessments: list[Assessment]) -> dict[str, Any]:
    first, section = assessments[0], {"side": side, "assessments": assessments}
    if not first.known:
        return section
    curves = {
        each.model: precision_against_coverage(each.probabilities.max(axis=1), each.is_right)
        for each in assessments
    }
    ranking = Predictions(first.probabilities, first.truth).ranking
    return section | {
        "plot": plots.trust(
            {each.model: found for each in assessments if (found := each.trust.reliability)},
            curves,
            {
                each.model: (each.trust.coverage.value, each.trust.precision.value)
                for each in assessments
                if each.trust.coverage and each.trust.precision
            },
        ),
        "by_genus": genus_by_genus(ranking, first.truth, first.taxonomy.genera),
        "mistakes": _exhibits(first.mistakes(), first) if side == "test" else [],
    }


def _exhibits(cases: list[Case], found: Assessment | None) -> list[dict[str, object]]:
    return [
        mistake(photos, verdict.probabilities, found.taxonomy.genera, _pixels)
        for photos, verdict in cases[:MISTAKES_SHOWN]
        if found
    ]


def _pixels(photo: Photo) -> Pixels:
    shape = 3, THUMBNAIL_SIDE, THUMBNAIL_SIDE
    try:
        return decode(read_file(photo.path), shape)
    except BadPhotoError:  # it has been moved since it was scored
        return np.zeros(shape, np.uint8)


def _table(rows: list[tuple[str, Assessment, Case]], folder: Path) -> str:
    header = ["specimen", "split", "genus", "answer", "probability"]
    header += ["answer_rank", "answer_name", "novelty", "flags", "photos", "model"]
    return format_table(
        header,
        (
            [
                *(photos[0].specimen, side, photos[0].genus),
                found.taxonomy.genera[verdict.probabilities.argmax()],
                f"{verdict.probabilities.max():.6f}",
                *(verdict.rank, verdict.name),
                "" if verdict.novelty is None else f"{verdict.novelty:.6f}",
                "; ".join(verdict.flags),
                "; ".join(relative_paths(photos, folder)),
                found.model,
            ]
            for side, found, (photos, verdict) in rows
        ),
    )
