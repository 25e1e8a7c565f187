"""What goes on a run's report page."""

import numpy as np

from antnet import __version__
from antnet.console import duration
from antnet.evaluate.results import Results
from antnet.formats.database import Database
from antnet.paper.ensembles import Side
from antnet.paper.hypotheses import CLAIMS
from antnet.paper.published import published
from antnet.paper.recipes import ALL_VIEWS
from antnet.paper.run import Run, Training
from antnet.paper.svm.record import Searches
from antnet.photos.decode import thumbnail
from antnet.report import plots
from antnet.report.metrics import confusion, precision_by_genus
from antnet.report.page import render

MISTAKES_SHOWN = 12
PHOTOS_OF_A_MISTAKE = 4


def render_page(run: Run, trained: list[Training], sides: dict[str, Side], results: Results) -> str:
    labels = run.manifest.labels
    split = "test" if "test" in sides else "val"
    ensemble = sides[split].classifiers[sides[split].leading]
    ranking, truth = ensemble.ranking[ensemble.present], ensemble.truth[ensemble.present]
    counts = confusion(ranking[:, 0], truth, len(labels))
    precisions = precision_by_genus(ranking, truth, 1, len(labels))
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
        confusion=plots.confusion_matrix(counts, labels),
        genera=[
            {
                "name": genus,
                "specimens": counts[label].sum(),
                "named": counts[:, label].sum(),
                "right": counts[label, label],
                "precision": precisions[label],
            }
            for label, genus in enumerate(labels)
        ],
        mistakes=_worst_mistakes(run, split, sides[split]),
    )


def _worst_mistakes(run: Run, split: str, side: Side) -> list[dict[str, object]]:
    ensemble, labels = side.classifiers[side.leading], run.manifest.labels
    database = Database(run.database(split, ALL_VIEWS))
    specimens = list(side.specimens.items())
    wrong = np.flatnonzero(ensemble.present & ~ensemble.is_right())
    mistakes: list[dict[str, object]] = []
    for row in sorted(wrong, key=lambda row: -ensemble.probabilities[row].max())[:MISTAKES_SHOWN]:
        (code, photos), prob = specimens[row], ensemble.probabilities[row]
        shown = [
            (
                photo.view,
                plots.photo(thumbnail(database.image_of(run.record_name(photo)))),
            )
            for photo in photos[:PHOTOS_OF_A_MISTAKE]
        ]
        mistakes.append(
            {
                "specimen": code,
                "photos": shown,
                "genus": labels[side.truth[row]],
                "genus_probability": prob[side.truth[row]],
                "answer": labels[prob.argmax()],
                "answer_probability": prob.max(),
            }
        )
    return mistakes
