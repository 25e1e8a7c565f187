"""The one training loop: progress, the lock, a stop on NaN, validation, the best, resuming."""

import math
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from antnet.console import duration, meter, say
from antnet.errors import AntnetError
from antnet.files.locks import exclusive
from antnet.training.checkpoints import Checkpoints
from antnet.training.history import History, Validation

SECONDS_IN_A_STRIDE = 0.5  # of updates between two looks at the loss, the clock and Ctrl-C
SECONDS_BETWEEN_SNAPSHOTS = 300
LONG_SECONDS = 60
COPIES_ON_DISK = 5  # two snapshots of two files, while one replaces the other, and the best


class Trainee(Protocol):
    engine: str  # in words, with its precision and device
    weights_bytes: int

    def restore(self, state: Path) -> None: ...

    def step(self, count: int) -> float:
        """Make `count` updates, and give their mean loss."""

    def snapshot(self, weights: Path, state: Path) -> None: ...

    def is_finite(self, weights: Path) -> bool: ...

    def validate(self, weights: Path) -> tuple[float, float]:
        """The accuracy and the loss of a snapshot."""


@dataclass(frozen=True)
class Plan:
    """An interval of 0 means never."""

    name: str
    stop_at: int
    full_length: int
    validate_every: int
    snapshot_every: int
    record_loss_every: int
    remedy: str  # for a training that diverges
    measure: str = "accuracy"  # what `Trainee.validate` gives first; empty if nothing is held out
    origin: str = ""  # the sha256 of the weights to start from
    restart: bool = False
    iterations_to_follow: int = 0  # of like trainings, for the estimate


def train(
    plan: Plan, files: Checkpoints, start: Callable[[], AbstractContextManager[Trainee]]
) -> History:
    """Train from wherever an earlier call stopped. `start` is called only if there is work."""
    with exclusive(files.folder, plan.name):
        history = History() if plan.restart else History.read(files.record)
        is_stale = history.iteration > 0 and history.origin != plan.origin
        if is_stale:
            say(f"{plan.name}: the weights that it started from have changed, so it starts again.")
        if is_stale or plan.restart:
            history = History()
        elif files.best.exists() and not history.iteration:
            raise AntnetError(
                f"{files.best} has no history beside it, and training would replace it; move it "
                "away, or pass --restart."
            )
        files.settle(history)
        history.origin = plan.origin
        validated = history.validations[-1].iteration if history.validations else 0
        if validated < plan.stop_at:
            files.require_snapshot(history)
            with start() as trainee:
                if history.iteration:
                    trainee.restore(files.folder / history.snapshot[1])
                _require_disk(trainee, files, plan, is_new=not history.iteration)
                if not history.iteration:
                    files.discard()
                _Loop(plan, files, history, trainee).run()
        best = history.best
        outcome = (
            f"; best validation {plan.measure} {best.accuracy:.3f}, at {best.iteration:,}"
            if best and plan.measure
            else ""
        )
        say(f"{plan.name}: trained to iteration {history.iteration:,}{outcome}.")
        return history


def _require_disk(trainee: Trainee, files: Checkpoints, plan: Plan, *, is_new: bool) -> None:
    files.prefix.parent.mkdir(parents=True, exist_ok=True)
    needed = trainee.weights_bytes * (COPIES_ON_DISK if is_new else 3)
    free = shutil.disk_usage(files.prefix.parent).free
    if free < needed:
        raise AntnetError(
            f"{plan.name} needs {needed / 1e6:,.0f} MB of disk and {free / 1e6:,.0f} MB are free; "
            "make room, and run the command again."
        )


class _Loop:
    def __init__(self, plan: Plan, files: Checkpoints, history: History, trainee: Trainee) -> None:
        self.plan, self.files, self.history, self.trainee = plan, files, history, trainee
        self.iteration = history.iteration
        self.saved_at = time.monotonic()

    def run(self) -> None:
        plan, history = self.plan, self.history
        resumed = f", going on from {self.iteration:,}" if self.iteration else ""
        say(f"{plan.name}: {plan.stop_at:,} iterations on {self.trainee.engine}{resumed}.")
        if self.trainee.engine not in history.engines:
            history.engines.append(self.trainee.engine)
        if self.iteration >= plan.stop_at:  # stopped since its last validation
            self.save(validate=True)
            return

        stride, strides, losses = 1, 0, list[float]()
        with meter(plan.name, plan.stop_at, self.iteration) as progress, _held_ctrl_c() as stop:
            while self.iteration < plan.stop_at:
                count = min(stride, self.next_event() - self.iteration)
                began = time.monotonic()
                loss = self.trainee.step(count)
                pace = (time.monotonic() - began) / count
                self.iteration += count
                if not math.isfinite(loss):
                    raise self.diverged()
                stride = max(1, int(SECONDS_IN_A_STRIDE / max(pace, 1e-6)))
                if (strides := strides + 1) == 2:  # the first includes warming up
                    self.estimate(pace)

                losses += [loss] * count
                validate = self.is_due(plan.validate_every) or self.iteration == plan.stop_at
                if validate or self.is_due(plan.record_loss_every):
                    history.losses.append((self.iteration, sum(losses) / len(losses)))
                    losses.clear()
                is_overdue = time.monotonic() - self.saved_at > SECONDS_BETWEEN_SNAPSHOTS
                if validate or is_overdue or stop.is_set() or self.is_due(plan.snapshot_every):
                    self.save(validate=validate)
                if stop.is_set() and history.iteration == self.iteration:
                    say(f"{plan.name}: saved at iteration {self.iteration:,}.")
                    raise KeyboardInterrupt
                note = f"loss {loss:.3f}"
                if history.validations and plan.measure:
                    note += f", validation {plan.measure} {history.validations[-1].accuracy:.3f}"
                progress.advance(count, note)

    def is_due(self, interval: int) -> bool:
        return interval > 0 and self.iteration % interval == 0

    def next_event(self) -> int:
        plan = self.plan
        intervals = (plan.validate_every, plan.snapshot_every, plan.record_loss_every)
        due = [(self.iteration // every + 1) * every for every in intervals if every > 0]
        return min([plan.stop_at, *due])

    def estimate(self, pace: float) -> None:
        left = pace * (self.plan.stop_at - self.iteration)
        in_all = left + pace * self.plan.iterations_to_follow
        if in_all > LONG_SECONDS:
            disk = self.trainee.weights_bytes * COPIES_ON_DISK / 1e6
            rest = (
                f" With the trainings after it, about {duration(in_all)}." if in_all > left else ""
            )
            again = "without --restart " if self.plan.restart else ""
            say(
                f"{self.plan.name}: about {duration(left)} of training, and up to "
                f"{disk:,.0f} MB of disk.{rest} Ctrl-C saves; the same command {again}goes on."
            )

    def save(self, *, validate: bool) -> None:
        history = self.history
        weights, state = self.files.snapshot(self.iteration)
        if self.iteration != history.iteration:
            self.trainee.snapshot(weights, state)
        sha256 = self.files.sha256(self.iteration)
        history.best_before = history.best.sha256 if history.best else ""
        # ReLU and max pooling can hide a NaN from the loss, and the last update comes after it.
        is_sound = self.trainee.is_finite(weights)
        if validate and is_sound:
            accuracy, loss = self.trainee.validate(weights)
            is_sound = math.isfinite(loss)
            is_scheduled = self.is_due(self.plan.validate_every)
            provisional = not is_scheduled and self.iteration != self.plan.full_length
            found = Validation(self.iteration, accuracy, loss, sha256[0], provisional)
            history.validations = [*history.scheduled, found]
        if not is_sound:
            if self.iteration != history.iteration:
                weights.unlink()
                state.unlink()
            raise self.diverged()
        history.seconds += time.monotonic() - self.saved_at
        self.saved_at = time.monotonic()
        self.files.commit(history, self.iteration, sha256)

    def diverged(self) -> AntnetError:
        saved = self.history.iteration
        kept = f"the good snapshot of iteration {saved:,} is kept" if saved else "nothing was saved"
        return AntnetError(
            f"{self.plan.name} diverged to NaN by iteration {self.iteration:,}, and {kept}; "
            f"{self.plan.remedy}, and run the command again."
        )


@contextmanager
def _held_ctrl_c() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C into an event, so that the loop can save. The second one interrupts."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed
        return
    first_at = math.inf

    def note(*_: object) -> None:
        nonlocal first_at
        # One key press can arrive twice: from the terminal, and passed on by a parent.
        if time.monotonic() - first_at > 0.2:
            raise KeyboardInterrupt
        first_at = min(first_at, time.monotonic())
        pressed.set()

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)
    if pressed.is_set():
        raise KeyboardInterrupt
