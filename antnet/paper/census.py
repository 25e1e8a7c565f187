"""Table 1: how many specimens have which views."""

from collections import Counter

from antnet.photos.photo import Photo, by_specimen


def count_views(photos: list[Photo], views: list[str]) -> dict[str, int]:
    """Specimens with `any` photo, `one of each` view, `some of each`, and with each view."""
    specimens = [Counter(photo.view for photo in shots) for shots in by_specimen(photos).values()]
    return {
        "any photo": len(specimens),
        "one of each": sum(all(shots[view] == 1 for view in views) for shots in specimens),
        "some of each": sum(all(shots[view] >= 1 for view in views) for shots in specimens),
        **{view: sum(shots[view] >= 1 for shots in specimens) for view in views},
    }
