"""The report that a fit leaves in its model's folder."""

from pathlib import Path

from antnet.backbone.fit import Fit
from antnet.decide.precision import DEFAULT_PRECISION
from antnet.evaluate.assessment import Assessment
from antnet.evaluate.model import assess
from antnet.evaluate.model_report import Findings, write_report
from antnet.files.locks import exclusive
from antnet.files.manifest import read_manifest
from antnet.identify.identifier import Identifier
from antnet.photos.photo import by_specimen


def report_fit(folder: Path, fit: Fit) -> Findings:
    with exclusive(folder, "fit"):  # or the report could end up beside another fit's model
        findings = _findings(folder, fit)
        write_report(folder / "report", findings)
    return findings


def _findings(folder: Path, fit: Fit) -> Findings:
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
        with Identifier(folder) as identifier:
            sides["test"] = [assess(identifier, held_out)[0]]
    alone = len(rows) - len(cases)
    return Findings(
        title=name,
        sides=sides,
        precision=DEFAULT_PRECISION,
        synthetic=read_manifest(folder).provenance["synthetic"],
        left_out={"with no other of their genus to learn from": alone} if alone else {},
        unreadable_photos=fit.unreadable,
    )
