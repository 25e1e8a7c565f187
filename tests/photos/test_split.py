from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from antnet.photos.photo import Photo
from antnet.photos.split import find_leaks, split_photos, unit_numbers

VIEWS = ["head", "profile"]


def specimen(code, genus="Atta", views=VIEWS, **fields):
    return [Photo(Path(f"{code}_{view}.jpg"), code, view, genus, **fields) for view in views]


def genus(name, count, **fields):
    return [photo for n in range(count) for photo in specimen(f"{name}{n}", name, **fields)]


def sizes(photos):
    return Counter(
        (genus, split) for genus, split, _ in {(p.genus, p.split, p.specimen) for p in photos}
    )


def test_each_genus_is_split_70_20_10_rounding_down():
    assert sizes(split_photos(genus("A", 143) + genus("B", 19), VIEWS, 0)) == {
        ("A", "train"): 101,
        ("A", "val"): 28,
        ("A", "test"): 14,
        ("B", "train"): 15,
        ("B", "val"): 3,
        ("B", "test"): 1,
    }


def test_only_specimens_with_one_photo_of_each_view_are_held_out():
    odd = [
        photo
        for n in range(14)
        for photo in specimen(f"odd{n}", "A", ["head"] if n % 2 else [*VIEWS, "head"])
    ]
    held_out = {
        p.specimen for p in split_photos(odd + genus("A", 6), VIEWS, 0) if p.split != "train"
    }
    assert held_out == {f"A{n}" for n in range(6)}


def test_the_seed_decides_and_the_order_does_not():
    photos = genus("A", 50)
    assert set(split_photos(photos, VIEWS, 1)) == set(split_photos(photos[::-1], VIEWS, 1))
    assert set(split_photos(photos, VIEWS, 1)) != set(split_photos(photos, VIEWS, 2))


def test_groups_larger_than_the_quota_still_fill_every_side():
    photos = [replace(p, group=str(int(p.specimen[1:]) % 3)) for p in genus("A", 30)]
    assert sizes(split_photos(photos, VIEWS, 0)) == {("A", s): 10 for s in ("train", "val", "test")}


@given(
    st.lists(st.tuples(*[st.integers(0, top) for top in (2, 60, 150)]), min_size=20, max_size=60)
)
def test_nothing_linked_lands_on_two_sides(draws):
    photos = [
        photo
        for n, (name, group, content) in enumerate(draws)
        for photo in specimen(
            str(n), str(name), group=str(group) * (group < 20), sha256=str(content)
        )
    ]
    sides = defaultdict(set)
    result = split_photos(photos, VIEWS, 0)
    for photo in result:
        for link in ("specimen " + photo.specimen, "file " + photo.sha256, photo.group):
            sides[link].add(photo.split)
    assert all(len(found) == 1 for link, found in sides.items() if link)
    assert {p.genus for p in result if p.split == "train"} == {p.genus for p in photos}


def test_a_given_split_is_obeyed_and_its_leaks_are_found():
    given = [
        *specimen("a", views=["head"], split="train", group="nest", sha256="same"),
        *specimen("a", views=["profile"], split="test"),
        *specimen("b", views=["head"], split="val", group="nest", sha256="same"),
    ]
    assert split_photos(given, VIEWS, 0) == given
    assert find_leaks(given) == {
        "specimen": ["a"],
        "group": ["nest"],
        "identical file": ["a_head.jpg"],
    }


def test_a_group_is_one_however_its_capitals_are_typed():
    photos = [
        Photo(Path(code), code, group=group) for code, group in zip("abc", "NnX", strict=True)
    ]
    assert unit_numbers(photos) == [0, 0, 1]
