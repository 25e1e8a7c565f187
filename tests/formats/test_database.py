import os

import numpy as np
import pytest

from antnet.errors import AntnetError
from antnet.formats.database import Database, DatabaseWriter, serialise


@pytest.fixture
def path(tmp_path):
    with DatabaseWriter(tmp_path / "db", 300, 4096) as writer:
        for label in range(300):
            writer.append(
                "é" * 400 + str(label),
                serialise(np.full((1, 64, 64), label % 256, np.uint8), label),
            )
    return tmp_path / "db"


def test_reading_goes_round_the_end(path):
    batch = Database(path).images(598, 4)
    assert batch.labels.tolist() == [298, 299, 0, 1]
    assert batch.images[:, 0, 5, 5].tolist() == [42, 43, 0, 1]


def test_batches_hold_each_record_once(path):
    assert [label for batch in Database(path).batches(32) for label in batch.labels] == [
        *range(300)
    ]


def test_a_half_copied_database_is_an_error_and_not_a_crash(path):
    os.truncate(path / "data.mdb", 100_000)
    with pytest.raises(AntnetError, match="cut short"):
        Database(path)


def test_keys_are_listed_only_as_far_as_they_are_needed(path):
    database = Database(path)
    assert (len(database), database._keys) == (300, [])
    assert database.images(3, 1).names[0].endswith(b"3")
    assert len(database._keys) < 300
    assert len(set(database.names)) == 300
