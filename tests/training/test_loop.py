"""The loop's bookkeeping, with a trainee whose weights are its iteration's number."""

import math
from contextlib import nullcontext
from dataclasses import replace

import pytest

from antnet.errors import AntnetError
from antnet.training import checkpoints, history
from antnet.training.checkpoints import Checkpoints
from antnet.training.loop import Plan, train

PLAN = Plan(
    "net", 40, 40, validate_every=10, snapshot_every=5, record_loss_every=2, remedy="lower base_lr"
)


class Counting:
    engine, weights_bytes = "counting", 1

    def __init__(self, accuracies, nan_from=math.inf, bad_weights_from=math.inf):
        self.iteration = self.steps = 0
        self.accuracies, self.nan_from, self.bad_weights_from = (
            accuracies,
            nan_from,
            bad_weights_from,
        )

    def restore(self, state):
        self.iteration = int(state.read_text())

    def step(self, count):
        self.iteration += count
        self.steps += count
        return math.nan if self.iteration >= self.nan_from else 1.0

    def snapshot(self, weights, state):
        for path in (weights, state):
            path.write_text(str(self.iteration))

    def is_finite(self, weights):
        return int(weights.read_text()) < self.bad_weights_from

    def validate(self, weights):
        return self.accuracies.get(int(weights.read_text()), 0.1), 1.0


def run(folder, trainee, **changes):
    files = Checkpoints(folder, folder / "best/net.w", folder / "snapshots/net", (".w", ".s"))
    return train(replace(PLAN, **changes), files, lambda: nullcontext(trainee))


def kept(folder):
    return {path.name: path.read_text() for path in folder.glob("*/*.[ws]")}


FINISHED = {"net.w": "20", "net_iter_40.w": "40", "net_iter_40.s": "40"}


def test_only_the_latest_and_the_best_are_kept(tmp_path):
    found = run(tmp_path, Counting({20: 0.9}))
    assert kept(tmp_path) == FINISHED
    assert [validation.iteration for validation in found.validations] == [10, 20, 30, 40]


def test_a_trial_then_the_full_run_ends_as_the_full_run_alone(tmp_path):
    accuracies = {3: 0.99, 20: 0.9, 23: 0.95, 27: 0.97}
    for stop in (3, 23, 27):
        run(tmp_path, Counting(accuracies), stop_at=stop)
        assert kept(tmp_path)["net.w"] == str(stop)
    run(tmp_path, rest := Counting(accuracies))
    assert (kept(tmp_path), rest.steps) == (FINISHED, 13)


@pytest.mark.parametrize("fatal_write", range(1, 11))
def test_a_death_at_any_write_loses_nothing(tmp_path, monkeypatch, fatal_write):
    writes = iter(range(1, 100))

    def mortal(write):
        def attempt(*arguments):
            if next(writes) == fatal_write:
                raise SystemExit
            write(*arguments)

        return attempt

    monkeypatch.setattr(checkpoints, "copy_file", mortal(checkpoints.copy_file))
    monkeypatch.setattr(history, "write_json", mortal(history.write_json))
    with pytest.raises(SystemExit):
        run(tmp_path, Counting({20: 0.9}))
    run(tmp_path, Counting({20: 0.9}))
    assert kept(tmp_path) == FINISHED


@pytest.mark.parametrize("fault", ["nan_from", "bad_weights_from"])
def test_nan_stops_with_advice_and_keeps_the_last_good_snapshot(tmp_path, fault):
    with pytest.raises(AntnetError, match="snapshot of iteration 15 is kept; lower base_lr"):
        run(tmp_path, Counting({}, **{fault: 17}))
    assert kept(tmp_path) == {"net.w": "10", "net_iter_15.w": "15", "net_iter_15.s": "15"}


def test_a_snapshot_past_the_stop_is_validated_so_that_there_is_a_best(tmp_path):
    with pytest.raises(AntnetError):
        run(tmp_path, Counting({}, nan_from=7))
    run(tmp_path, rest := Counting({}), stop_at=3)
    assert (kept(tmp_path)["net.w"], rest.steps) == ("5", 0)


def test_other_starting_weights_start_the_training_again(tmp_path):
    run(tmp_path, Counting({20: 0.9}), origin="a")
    run(tmp_path, same := Counting({}), origin="a")
    run(tmp_path, other := Counting({30: 0.5}), origin="b")
    assert (same.steps, other.steps, kept(tmp_path)["net.w"]) == (0, 40, "30")


def test_weights_from_elsewhere_are_not_overwritten(tmp_path):
    (tmp_path / "best").mkdir()
    (tmp_path / "best/net.w").write_text("mine")
    with pytest.raises(AntnetError, match="--restart"):
        run(tmp_path, Counting({}))
    assert kept(tmp_path) == {"net.w": "mine"}


@pytest.mark.parametrize(
    "name", ["best/net.w", "snapshots/net_iter_30.w", "snapshots/net_iter_30.s"]
)
@pytest.mark.parametrize("content", [None, "7"])
def test_a_lost_or_changed_file_stops_the_training_until_a_restart(tmp_path, name, content):
    run(tmp_path, Counting({20: 0.9}), stop_at=30)
    (tmp_path / name).unlink()
    if content:
        (tmp_path / name).write_text(content)
    before = kept(tmp_path)
    with pytest.raises(AntnetError, match=f"{name} is .* --restart"):
        run(tmp_path, Counting({20: 0.9}))
    assert kept(tmp_path) == before
    run(tmp_path, Counting({20: 0.9}), restart=True)
    assert kept(tmp_path) == FINISHED


def test_weights_put_in_place_of_the_best_are_not_overwritten(tmp_path):
    run(tmp_path, Counting({40: 0.9}))
    (tmp_path / "best/net.w").write_text("mine")
    with pytest.raises(AntnetError, match="not the file that its training saved"):
        run(tmp_path, Counting({}))
    assert kept(tmp_path)["net.w"] == "mine"


def test_a_restart_needs_no_readable_history(tmp_path):
    run(tmp_path, Counting({}))
    (tmp_path / "best/net.json").write_text("{")
    run(tmp_path, Counting({20: 0.9}), restart=True)
    assert kept(tmp_path) == FINISHED
