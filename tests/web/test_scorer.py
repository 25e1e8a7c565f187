import asyncio
from contextlib import closing
from pathlib import Path
from threading import Event

import numpy as np
import pytest

from antnet import AntnetError, Identifier
from antnet.identify.heat import heat_map
from antnet.identify.identifier import Question
from antnet.photos.decode import decode
from antnet.photos.photo import Photo
from antnet.web.heat import PHOTOS_IN_A_TURN, HeatMaps, InTurns
from antnet.web.pictures import Pictures
from antnet.web.scorer import ModelError, Scorer
from antnet.web.specimens import KeptPhoto
from tests.web.support import photos_of


@pytest.fixture
def scorer(model):
    with Identifier(model) as identifier, closing(Scorer(identifier)) as scorer:
        yield scorer


@pytest.fixture
def passes(scorer, monkeypatch):
    """How many photos the model scored, each time."""
    sizes, score = [], scorer.identifier.model.score

    def counting(pixels, view):
        sizes.append(len(pixels))
        return score(pixels, view)

    monkeypatch.setattr(scorer.identifier.model, "score", counting)
    return sizes


@pytest.fixture
def head(sample):
    return photos_of(sample, 0)[0][1]


def ask(scorer, content, code="A"):
    return scorer.identify([[(Photo(Path("a.jpg"), code, "head"), lambda: content)]], Question())


def run(scorer, requests):
    async def main():
        scoring = asyncio.create_task(scorer.run())
        try:
            return await requests()
        finally:
            scoring.cancel()

    return asyncio.run(main())


def test_requests_share_batches(scorer, passes, head, monkeypatch):
    monkeypatch.setattr("antnet.web.scorer.LONGEST_WAIT", None)
    codes = [f"S{number}" for number in range(40)]
    replies = run(scorer, lambda: asyncio.gather(*(ask(scorer, head, code) for code in codes)))
    assert [record.specimen for [record] in replies] == codes
    assert passes == [32, 8]


def test_a_failed_batch_and_an_abandoned_request_do_not_stop_the_rest(scorer, head, monkeypatch):
    def fail(*_):
        raise AntnetError("The weights are gone.")

    async def requests():
        with monkeypatch.context() as patch:
            patch.setattr(scorer.identifier.model, "score", fail)
            with pytest.raises(ModelError, match="weights are gone"):
                await ask(scorer, head)
        abandoned = asyncio.create_task(ask(scorer, head))
        loop, answer = asyncio.get_running_loop(), scorer.identifier.answer

        def abandon_meanwhile(*arguments):
            loop.call_soon_threadsafe(abandoned.cancel)
            return answer(*arguments)

        monkeypatch.setattr(scorer.identifier, "answer", abandon_meanwhile)
        await asyncio.wait([abandoned])
        assert abandoned.cancelled()
        return await ask(scorer, head)

    [record] = run(scorer, requests)
    assert record.candidates


def test_a_heat_map_takes_short_turns_and_is_the_same(scorer, passes, head):
    model = scorer.identifier.model
    job = decode(head, model.shape), "head", model.labels[0]
    in_turns = heat_map(InTurns(model, scorer.scoring), *job)
    assert (sum(passes), max(passes)) == (37, PHOTOS_IN_A_TURN)
    np.testing.assert_allclose(in_turns, heat_map(model, *job), atol=0.02)


def test_a_heat_map_stops_when_its_client_leaves_and_is_drawn_once(scorer, passes, head, tmp_path):
    pictures, genus = Pictures(tmp_path), scorer.identifier.labels[0]
    photo = KeptPhoto(name="a.jpg", view="head", file=pictures.keep(head))

    async def ask_twice(is_abandoned):
        maps = HeatMaps(scorer, pictures)
        return [await maps.of(photo, genus, lambda: asyncio.sleep(0, is_abandoned)) for _ in "12"]

    async def abandon():
        scorer.scoring.submit((gate := Event()).wait)
        try:
            return await ask_twice(True)
        finally:
            gate.set()

    assert asyncio.run(abandon()) == [b"", b""]
    assert len(passes) <= 2
    passes.clear()
    first, second = asyncio.run(ask_twice(False))
    assert (first[:2], second, sum(passes)) == (b"\xff\xd8", first, 37)
