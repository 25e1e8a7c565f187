"""Evaluate any model on labelled photos that it did not train on, alone or beside another."""

from dataclasses import replace
from pathlib import Path

from antnet.console import counted, meter
from antnet.decide.precision import DEFAULT_PRECISION
from antnet.decide.taxonomy import Taxonomy
from antnet.errors import AntnetError
from antnet.evaluate.assessment import Assessment, Case
from antnet.evaluate.model_report import Findings, require_report_folder, write_report
from antnet.files.locks import exclusive
from antnet.files.manifest import read_manifest
from antnet.identify.identifier import Identifier, Question
from antnet.photos.find import find_labelled_photos
from antnet.photos.intake import Unreadable, report_unreadable, with_hashes
from antnet.photos.photo import Photo, by_specimen
from antnet.photos.table import read_own_photos
from antnet.photos.taxa import subfamilies_of


def evaluate_models(
    models: list[Path],
    sources: list[Path],
    out: Path,
    engine: str,
    precision: float,
    taxonomy: Path | None = None,
) -> Findings:
    manifests = [read_manifest(folder) for folder in models]
    require_report_folder(out)
    photos, unreadable = with_hashes(find_labelled_photos(sources))
    # A genus is the model's however a table spells its capitals.
    spelling = {genus.casefold(): genus for manifest in manifests for genus in manifest.labels}
    photos = [replace(p, genus=spelling.get(p.genus.casefold(), p.genus)) for p in photos]
    subfamilies = subfamilies_of(photos, taxonomy)
    specimens = by_specimen(replace(p, subfamily=subfamilies.get(p.genus, "")) for p in photos)

    left_out: dict[str, int] = {}

    def leave_out(reason: str, codes: set[str]) -> None:
        if gone := [specimens.pop(code) for code in codes & specimens.keys()]:
            left_out[reason] = len(gone)
        if not specimens:
            counts = "; ".join(f"{counted(n, 'specimen')} {why}" for why, n in left_out.items())
            raise AntnetError(
                f"No specimen is left to evaluate on ({counts or 'no photo can be read'}); give "
                "other photos."
            )

    leave_out("trained on", {code for model in models for code in trained_on(model, photos)})
    disputed = set(manifests[0].labels) ^ set(manifests[-1].labels)
    leave_out(
        "of a genus that only one model knows", {p.specimen for p in photos if p.genus in disputed}
    )
    with exclusive(out, "report"):
        assessments = []
        for folder in models:
            with Identifier(folder, engine) as identifier:
                found, failed = assess(identifier, [*specimens.values()], precision)
            assessments.append(found)
            unreadable += [pair for pair in failed if pair not in unreadable]
        report_unreadable(out, unreadable)
        scored = set.intersection(
            *({shots[0].specimen for shots, _ in a.cases} for a in assessments)
        )
        leave_out("with no photo that could be scored", specimens.keys() - scored)
        findings = Findings(
            title=" against ".join(folder.resolve().name for folder in models),
            sides={
                "test": [
                    replace(
                        each, cases=[case for case in each.cases if case[0][0].specimen in scored]
                    )
                    for each in assessments
                ]
            },
            precision=precision,
            synthetic=any(manifest.provenance["synthetic"] for manifest in manifests),
            left_out=left_out,
            unreadable_photos=len(unreadable),
        )
        write_report(out, findings)
    return findings


def assess(
    identifier: Identifier, specimens: list[list[Photo]], precision: float = DEFAULT_PRECISION
) -> tuple[Assessment, Unreadable]:
    """A photo of a view that the model does not see is passed over, and is no fault."""
    cases: list[Case] = []
    unreadable: Unreadable = []
    with meter(identifier.name, len(specimens)) as progress:
        sees, judge = identifier.model.sees, identifier.judge
        for batch in identifier.batches(specimens):
            verdicts, _ = identifier.verdicts(batch, Question(precision=precision))
            for shots, verdict in zip(batch, verdicts, strict=True):
                unreadable += [(p, x) for p, x in shots if isinstance(x, str) and sees(p.view)]
                if verdict:
                    cases.append(([p for p, x in shots if not isinstance(x, str)], verdict))
            progress.advance(len(batch))
        taxonomy = judge.taxonomy if judge else Taxonomy(identifier.labels, {})
        is_fitted = identifier.model.kind == "logits"
        return Assessment(identifier.name, is_fitted, taxonomy, cases), unreadable


def trained_on(model: Path, photos: list[Photo]) -> set[str]:
    """The specimens that share a file, a group, or a code and genus with the model's own.

    A run's validation specimens count too: they chose its snapshots and its calibration.
    """

    def marks(photo: Photo) -> set[tuple[str, str]]:
        found = {"file": photo.sha256, "group": photo.group, f"of {photo.genus}": photo.specimen}
        return {(kind.casefold(), mark.casefold()) for kind, mark in found.items() if mark}

    own = read_own_photos(model)
    used = {mark for photo in own if photo.split != "test" for mark in marks(photo)}
    return {photo.specimen for photo in photos if marks(photo) & used}
