"""Which genera, views and photos a run is made of, and on which side each photo is."""

from collections import Counter
from dataclasses import dataclass

from antnet.console import counted, say, some_of
from antnet.errors import AntnetError
from antnet.photos.names import VIEW_NAMES
from antnet.photos.photo import Photo, by_specimen, in_usual_order, specimens_by_genus
from antnet.photos.split import find_leaks, split_photos

# Held-out specimens have every view, so one stray ventral photo must not make that a view.
LEAST_SHARE_FOR_A_VIEW = 0.1


@dataclass(frozen=True)
class Selection:
    photos: list[Photo]
    views: list[str]
    labels: list[str]
    genera_left_out: dict[str, int]
    views_left_out: dict[str, int]


def select(photos: list[Photo], min_specimens: int, asked_views: list[str]) -> Selection:
    """Leave out rare views and genera."""
    specimens = by_specimen(photos)
    having = Counter(view for shots in specimens.values() for view in {p.view for p in shots})
    asked = {VIEW_NAMES.get(view.casefold(), view.casefold()) for view in asked_views}
    if absent := asked.difference(having):
        raise AntnetError(f"No photo has the view {some_of(sorted(absent))}; correct --views.")
    common = {v for v, n in having.items() if v and n >= LEAST_SHARE_FOR_A_VIEW * len(specimens)}
    views = in_usual_order(asked or common)
    dropped = Counter(photo.view for photo in photos if photo.view and photo.view not in views)
    photos = [photo for photo in photos if photo.view not in dropped]

    sizes = specimens_by_genus(photos)
    labels = sorted(genus for genus, size in sizes.items() if size >= min_specimens)
    if len(labels) < 2:
        largest = some_of([f"{genus} {size}" for genus, size in sizes.most_common()], 3)
        raise AntnetError(
            f"A run needs two genera with {min_specimens} specimens or more, and the largest are "
            f"{largest}; add photos, lower --min-specimens, or use `--recipe quick`."
        )
    rare = {genus: size for genus, size in sorted(sizes.items()) if size < min_specimens}
    kept = [photo for photo in photos if photo.genus not in rare]
    return Selection(kept, views, labels, rare, dict(dropped))


def split_for_training(photos: list[Photo], views: list[str], seed: int) -> list[Photo]:
    """Split, and refuse a split on which some net could not be trained or validated."""
    is_given = any(photo.split for photo in photos)
    photos = split_photos(photos, views, seed)
    for split, purpose in (("train", "training"), ("val", "validation")):
        present = {photo.view for photo in photos if photo.split == split}
        if lacking := [view for view in views if view not in present] or (
            [] if present else ["any"]
        ):
            remedy = (
                "correct the `split` column"
                if is_given
                else "held-out specimens need exactly one photo of each view, and a genus needs "
                "five specimens in separate groups, so add photos or name fewer --views"
            )
            raise AntnetError(f"There are no {purpose} photos of {lacking[0]} view; {remedy}.")
    return photos


def announce(selection: Selection, photos: list[Photo], min_specimens: int) -> None:
    if rare := selection.genera_left_out:
        listed = some_of([f"{genus} ({size})" for genus, size in rare.items()], most=400)
        say(f"Left out, with fewer than {min_specimens} specimens: {listed}.")
    for view, count in selection.views_left_out.items():
        say(f"Left out: {counted(count, f'{view} photo')}. --views chooses the views.")
    for kind, names in find_leaks(photos).items():
        say(
            f"Warning: the given split has {counted(len(names), kind)} on two sides "
            f"({some_of(names)}), which flatters the scores."
        )
    sizes = []
    for split in ("train", "val", "test"):
        genera = specimens_by_genus([photo for photo in photos if photo.split == split])
        sizes.append(f"{genera.total():,} {split}")
        if lacking := [genus for genus in selection.labels if genus not in genera]:
            say(f"No {split} specimens of {some_of(lacking)}.")
    say(
        f"{counted(len(photos), 'photo')} of {len(selection.labels)} genera; views: "
        f"{', '.join(selection.views) or 'none named'}; specimens: {', '.join(sizes)}."
    )
