import ntpath

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from antnet.sources.filters import Filters, is_genus
from antnet.sources.records import Shot, Specimen, safe_name
from tests.sources.servers import Ant


@given(st.text(), st.text())
@example("..", ".")
@example("a/b", "a\\b")
@example("nul.jpg", "x" * 300)
def test_safe_names_are_single_visible_and_distinct(name, other):
    safe = safe_name(name)
    assert 0 < len(safe.encode()) < 200
    assert not {"/", "\\", ":", "\0"} & set(safe)
    assert not safe.startswith(".")
    assert not ntpath.isreserved(safe)
    assert (safe == safe_name(other)) == (name == other)


@pytest.mark.parametrize(
    "name", ["(Formicinae)", "Formicinae", "Formicidae", "Indet", "Undet", "Genus_a", "A", ""]
)
def test_names_that_are_not_genera(name):
    assert not is_genus(name)


def photos_at(*addresses, title=""):
    shots = [Shot(address, title=title) for address in addresses]
    return Specimen("a1", genus="Atta", shots=shots).photos()


def test_antwebs_photos_come_once_and_large_from_the_static_host():
    ant = Ant("a1")
    [photo] = photos_at(ant.address("p", "www", "high"), ant.address("p"), ant.address("f"))
    assert (photo.path, photo.view) == ("Atta/a1/a1_p_1_high.jpg", "profile")
    assert photo.url == ant.address("p", "static", "high")


def test_other_collections_photos_keep_their_addresses_and_do_not_collide():
    addresses = [f"https://notantweb.org/{number}/head.PNG" for number in range(2)]
    photos = photos_at(*addresses, "https://notantweb.org/label.jpg")
    assert {(photo.url, photo.view) for photo in photos} == {(url, "head") for url in addresses}
    assert not photos_at(*addresses, title="Specimen labels")


@pytest.mark.parametrize(
    "address", ["file:///a_h_1_high.jpg", "ftp://host/a.jpg", "http://[", "http://h/a\n.jpg", None]
)
def test_only_web_addresses_are_used(address):
    assert not photos_at(address)


@pytest.mark.parametrize("place", [("", ""), (91, 0), ("nan", 3), (None, 3), ([], 10**400)])
def test_a_faulty_place_is_no_place(place):
    specimen = Specimen("a1", latitude=place[0], longitude=place[1])
    assert (specimen.latitude, specimen.longitude) == (None, None)


def test_the_cap_favours_all_three_views_whatever_the_order():
    ants = [Ant(f"a{number}", shots="hpd" if number % 4 == 3 else "p") for number in range(20)]
    listed = [
        Specimen(ant.code, ant.family, "", ant.genus, shots=[[ant.address(s)] for s in ant.shots])
        for ant in ants
    ]
    chosen = Filters(max_per_genus=3).choose(listed)
    assert (len(chosen), len({photo.specimen for photo in chosen})) == (9, 3)
    assert chosen == Filters(max_per_genus=3).choose(listed[::-1] * 2)
