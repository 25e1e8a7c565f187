"""Evaluate a run on its own validation and test sets."""

from antnet.engines.interface import Engine
from antnet.evaluate.results import HELD_OUT, Results
from antnet.evaluate.run_page import render_page
from antnet.files.atomic import write_json, write_text
from antnet.files.locks import exclusive
from antnet.files.tables import format_table
from antnet.paper.diversity import diversity_tables
from antnet.paper.ensembles import Side
from antnet.paper.hypotheses import judge_hypotheses
from antnet.paper.published import differences_from_paper
from antnet.paper.run import Run
from antnet.paper.scoring import held_out_outputs
from antnet.paper.svm.record import finished_machines
from antnet.photos.photo import specimens_by_genus


def evaluate_run(run: Run, engine: Engine) -> Results:
    """Score whichever nets are trained, and write the report."""
    manifest, trained = run.manifest, run.trained()
    machines = finished_machines(run)
    if not trained and not machines:
        raise run.untrained()
    with exclusive(run.folder, "report"):
        photos = run.photos()
        held_out = {split: [p for p in photos if p.split == split] for split in HELD_OUT}
        held_out = {split: chosen for split, chosen in held_out.items() if chosen}
        scores = {
            training: {
                split: held_out_outputs(run, trained, training, engine, chosen)["scores"]
                for split, chosen in held_out.items()
            }
            for training in trained
        }
        scores |= machines
        sides = {
            split: Side(
                chosen, {t: scores[t][split] for t in scores}, manifest.labels, manifest.views
            )
            for split, chosen in held_out.items()
        }
        sides = {split: side for split, side in sides.items() if side.classifiers}
        commonest = specimens_by_genus(p for p in photos if p.split == "train").most_common(1)
        results = Results(
            metrics={
                split: {name: found.metrics() for name, found in side.classifiers.items()}
                for split, side in sides.items()
            },
            pooled_accuracy={name: _pooled(sides, name) for name in sides["val"].classifiers},
            specimens={split: len(side.specimens) for split, side in sides.items()},
            diversity=diversity_tables(sides["val"]),
            hypotheses=judge_hypotheses(sides, manifest.labels.index(commonest[0][0])),
            differences=differences_from_paper(run, photos, [*trained]),
            synthetic=manifest.provenance["synthetic"],
            engine=f"{engine.name} ({engine.precision})",
            weights_sha256={training.name: sha256 for training, sha256 in trained.items()},
        )
        write_text(run.report / "index.html", render_page(run, [*trained], sides, results))
        write_text(run.report / "predictions.csv", _predictions(sides, manifest.labels))
        write_json(run.report / "results.json", results.as_json())
    return results


def _pooled(sides: dict[str, Side], name: str) -> float:
    found = [side.classifiers[name] for side in sides.values() if name in side.classifiers]
    return float(sum(f.is_right().sum() for f in found) / sum(f.present.sum() for f in found))


def _predictions(sides: dict[str, Side], labels: list[str]) -> str:
    """What the leading classifier makes of each held-out specimen."""
    rows = []
    for split, side in sides.items():
        found = side.classifiers[side.leading]
        answers = zip(side.specimens, found.truth, found.ranking, found.probabilities, strict=True)
        for code, truth, ranking, prob in answers:
            if prob.any():
                rows.append([code, split, labels[truth], labels[ranking[0]], f"{prob.max():.6f}"])
    return format_table(["specimen", "split", "genus", "answer", "probability"], rows)
