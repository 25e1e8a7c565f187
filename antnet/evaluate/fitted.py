"""The report that a fit leaves in its model's folder."""

from pathlib import Path

from antnet.backbone.fit import Fit
from antnet.decide.precision import DEFAULT_PRECISION
from antnet.engines import DEFAULT_ENGINE
from antnet.evaluate.assessment import Assessment
from antnet.evaluate.model import assess
from antnet.evaluate.model_report import Findings, write_report
from antnet.files.locks import exclusive
from antnet.files.manifest import read_manifest
from antnet.photos.photo import by_specimen


def report_fit(folder: Path, fit: Fit) -> Findings:
    """`val` is each training specimen, as scored by a fit without it."""
    trial, name = fit.trial, folder.resolve().name
    rows = trial.sightings.rows
    cases = [
        ([trial.photos[row] for row in own], verdict)
        for own, verdict in zip(rows, trial.verdicts(), strict=True)
        if trial.is_fair[own[0]]
    ]
    sides = {"val": [Assessment(name, True, trial.taxonomy, cases)]}
    if held_out := [*by_specimen(fit.test_photos).values()]:
        sides["test"] = [assess(folder, held_out, DEFAULT_ENGINE, DEFAULT_PRECISION)[0]]
    alone = len(rows) - len(cases)
    findings = Findings(
        title=name,
        sides=sides,
        precision=DEFAULT_PRECISION,
        synthetic=read_manifest(folder).provenance["synthetic"],
        left_out={"with no other of their genus to learn from": alone} if alone else {},
        unreadable_photos=fit.unreadable,
    )
    with exclusive(folder, "report"):
        write_report(folder / "report", findings)
    return findings
