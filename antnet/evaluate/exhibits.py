"""The parts that a run's page and a model's have in common."""

from collections.abc import Callable

from antnet.arrays import Floats, Integers, Pixels
from antnet.photos.decode import thumbnail
from antnet.photos.photo import Photo
from antnet.report import plots
from antnet.report.metrics import confusion, precision_by_genus

MISTAKES_SHOWN = 12
PHOTOS_OF_A_MISTAKE = 4


def genus_by_genus(ranking: Integers, truth: Integers, genera: list[str]) -> dict[str, object]:
    counts = confusion(ranking[:, 0], truth, len(genera))
    precisions = precision_by_genus(ranking, truth, 1, len(genera))
    rows = [
        {
            "name": genus,
            "specimens": counts[label].sum(),
            "named": counts[:, label].sum(),
            "right": counts[label, label],
            "precision": precisions[label],
        }
        for label, genus in enumerate(genera)
    ]
    return {"genera": rows, "confusion": plots.confusion_matrix(counts, genera)}


def mistake(
    photos: list[Photo], probabilities: Floats, genera: list[str], pixels: Callable[[Photo], Pixels]
) -> dict[str, object]:
    shown = photos[:PHOTOS_OF_A_MISTAKE]
    return {
        "specimen": photos[0].specimen,
        "photos": [(photo.view, plots.photo(thumbnail(pixels(photo)))) for photo in shown],
        "genus": photos[0].genus,
        "genus_probability": probabilities[genera.index(photos[0].genus)],
        "answer": genera[probabilities.argmax()],
        "answer_probability": probabilities.max(),
    }
