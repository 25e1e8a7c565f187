"""What goes on a run's report page."""

import numpy as np

from antnet import __version__
from antnet.console import duration
from antnet.evaluate.exhibits import MISTAKES_SHOWN, genus_by_genus, mistake
from antnet.evaluate.results import Results
from antnet.formats.database import Database
from antnet.paper.ensembles import Side
from antnet.paper.hypotheses import CLAIMS
from antnet.paper.published import published
from antnet.paper.recipes import ALL_VIEWS
from antnet.paper.run import Run, Training
from antnet.paper.svm.record import Searches
from antnet.report import plots
from antnet.report.page import render


def render_page(run: Run, trained: list[Training], sides: dict[str, Side], results: Results) -> str:
    labels = run.manifest.labels
    split = "test" if "test" in sides else "val"
    ensemble = sides[split].classifiers[sides[split].leading]
    ranking, truth = ensemble.ranking[ensemble.present], ensemble.truth[ensemble.present]
    histories = {training.name: run.history(training) for training in trained}
    return render(
        "run.html",
        name=run.folder.resolve().name,
        version=__version__,
        manifest=run.manifest,
        views=sides[split].views,
        side=split,
        leading=sides[split].leading,
        searches=Searches.read(run),
        results=results,
        paper=published(),
        claims=CLAIMS,
        histories=histories,
        duration=duration,
        curves=plots.learning_curves(
            {name: history.losses for name, history in histories.items()},
            {
                name: [(found.iteration, found.accuracy) for found in history.validations]
                for name, history in histories.items()
            },
        ),
        by_genus=genus_by_genus(ranking, truth, labels),
        mistakes=_worst_mistakes(run, split, sides[split]),
    )


def _worst_mistakes(run: Run, split: str, side: Side) -> list[dict[str, object]]:
    ensemble, labels = side.classifiers[side.leading], run.manifest.labels
    database = Database(run.database(split, ALL_VIEWS))
    specimens, probabilities = list(side.specimens.values()), ensemble.probabilities
    wrong = np.flatnonzero(ensemble.present & ~ensemble.is_right())
    return [
        mistake(
            specimens[row],
            probabilities[row],
            labels,
            lambda photo: database.image_of(run.record_name(photo)),
        )
        for row in sorted(wrong, key=lambda row: -probabilities[row].max())[:MISTAKES_SHOWN]
    ]
