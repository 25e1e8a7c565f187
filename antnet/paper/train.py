"""The paper's trainings: one general net, and a specific and a transfer net for each view."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from antnet.console import say
from antnet.engines.interface import Engine, Net, Solver
from antnet.errors import AntnetError
from antnet.formats.database import Database
from antnet.formats.prototxt import read_solver
from antnet.formats.weights import read_weights
from antnet.paper.calibrate import calibrate_run
from antnet.paper.run import GENERAL, Run, Training, WeightsReplacedError
from antnet.paper.scoring import score_database
from antnet.training.loop import Plan, train


def train_nets(
    run: Run, kind: str, engine: Engine, *, iterations: int | None = None, restart: bool = False
) -> None:
    """Train the nets of one kind, or `all`, up to `iterations` or their solver's `max_iter`."""
    chosen = [training for training in run.trainings if kind in {"all", training.kind}]
    if not chosen:
        say(f"The photos of {run.folder} name no views, so it has no {kind} nets.")
    run.follow_net_edits(restarted=chosen if restart else [])
    solvers = {training: read_solver(run.solver(training)) for training in chosen}
    stops = {training: iterations or solver.max_iter for training, solver in solvers.items()}
    left = {t: max(0, stops[t] - (0 if restart else run.history(t).iteration)) for t in chosen}
    for training, solver in solvers.items():
        path = run.solver(training)
        if solver.snapshot_format != solver.BINARYPROTO:
            raise AntnetError(f"{path}: antnet does not read HDF5; remove `snapshot_format`.")
        if stops[training] < 1:
            raise AntnetError(f"{path} needs a `max_iter` of 1 or more.")
        if solver.lr_policy == "poly" and stops[training] > solver.max_iter:
            say(f"{training.name}: its rate falls to zero at max_iter, so it stops there.")
            stops[training] = solver.max_iter
        del left[training]
        plan = Plan(
            name=training.name,
            stop_at=stops[training],
            full_length=solver.max_iter,
            validate_every=solver.test_interval,
            snapshot_every=solver.snapshot,
            record_loss_every=solver.display,
            remedy=f"lower base_lr or set clip_gradients in {path}",
            origin=_origin(run, training, restart) if training.kind == "transfer" else "",
            restart=restart,
            iterations_to_follow=sum(left.values()),
        )
        # They all go at once, or an interrupted restart would leave old nets beside new ones.
        discarded = chosen[1:] if restart and training == chosen[0] else []
        train(plan, run.checkpoints(training), partial(_start, run, training, engine, discarded))
    if chosen:
        with suppress(WeightsReplacedError):  # that training ends with a calibration of its own
            calibrate_run(run, engine)


def _origin(run: Run, transfer: Training, restart: bool) -> str:
    """The sha256 of the general net. Damage to that must not cost the transfer nets too."""
    if not run.weights(GENERAL).exists():
        raise AntnetError(
            "The transfer nets start from the general net; first run `make train-general`, or "
            f"`antnet train {run.folder} general`."
        )
    sha256, general = run.weights_sha256(GENERAL), run.history(GENERAL)
    is_foreign = general.best and not general.has_saved(sha256)
    if is_foreign and not restart and run.history(transfer).origin not in {"", sha256}:
        raise AntnetError(
            f"{transfer.name} started from other weights than {run.weights(GENERAL)} now holds; "
            "restore that from a copy, or pass --restart to train anew from it."
        )
    return sha256


@contextmanager
def _start(
    run: Run, training: Training, engine: Engine, discarded: list[Training]
) -> Iterator[_PaperNet]:
    """Old weights are discarded only once the engine has accepted the net and the solver."""
    photos = Database(run.database("val", training.stage))
    with (
        closing(engine.solver(run.solver(training), run.folder)) as solver,
        closing(engine.net(run.deploy)) as deployed,
    ):
        if training.kind == "transfer":
            solver.load_weights(run.weights(GENERAL))
        run.discard(discarded)
        description = f"{engine.name} ({engine.precision}, {solver.device})"
        yield _PaperNet(run, solver, deployed, photos, description)


class _PaperNet:
    """A solver, validated as it will be used: through the deploy net, from its snapshot."""

    def __init__(
        self, run: Run, solver: Solver, deployed: Net, photos: Database, engine: str
    ) -> None:
        self._deployed, self._photos = deployed, photos
        self._prepare = run.preparation()
        self._genera = len(run.manifest.labels)
        self._solver = solver
        self.engine = engine
        self.weights_bytes = 4 * solver.parameter_count

    def restore(self, state: Path) -> None:
        self._solver.restore(state)

    def step(self, count: int) -> float:
        return self._solver.step(count)

    def snapshot(self, weights: Path, state: Path) -> None:
        self._solver.snapshot(weights, state)

    def is_finite(self, weights: Path) -> bool:
        layers = read_weights(weights).values()
        return all(np.isfinite(blob).all() for blobs in layers for blob in blobs)

    def validate(self, weights: Path) -> tuple[float, float]:
        self._deployed.load_weights(weights)
        right = loss = 0.0
        for batch, [prob] in score_database(self._deployed, self._prepare, self._photos, ["prob"]):
            if prob.shape[1:] != (self._genera,):
                raise AntnetError(f"The net's last layer needs `num_output: {self._genera}`.")
            right += float((prob.argmax(axis=1) == batch.labels).sum())
            of_truth = prob[np.arange(len(prob)), batch.labels]
            loss -= float(np.log(np.maximum(of_truth, np.finfo(np.float32).tiny)).sum())
        return right / len(self._photos), loss / len(self._photos)
