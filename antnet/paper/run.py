"""A run's folder: where its files are, and which of its nets can be used."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from antnet.arrays import Floats, Pixels
from antnet.console import say, some_of
from antnet.errors import AntnetError
from antnet.files.atomic import fingerprint_of, sha256_of, write_text
from antnet.files.locks import exclusive, in_turn
from antnet.files.manifest import MANIFEST, Manifest, read_manifest
from antnet.formats.caffe_pb2 import NetState
from antnet.formats.database import key_name
from antnet.formats.deploy import Deployment, derive_deployment
from antnet.formats.prototxt import read_solver
from antnet.formats.transform import Transform
from antnet.paper.recipes import ALL_VIEWS
from antnet.photos.decode import LARGEST_ANTWEB_SIDE, SHAPE, on_all_cores
from antnet.photos.photo import Photo
from antnet.photos.table import SPLIT_TABLE, read_own_photos
from antnet.training.checkpoints import Checkpoints
from antnet.training.history import History

KIND = "run"
TRAINING_KINDS = ("general", "specific", "transfer")


@dataclass(frozen=True)
class Training:
    kind: str
    stage: str  # a view, or ALL_VIEWS

    @property
    def name(self) -> str:
        return self.kind if self.stage == ALL_VIEWS else f"{self.kind}_{self.stage}"

    def sees(self, view: str) -> bool:
        return self.stage in {ALL_VIEWS, view}


GENERAL = Training("general", ALL_VIEWS)


def trainings_for(views: list[str]) -> list[Training]:
    return [GENERAL, *(Training(kind, view) for kind in TRAINING_KINDS[1:] for view in views)]


class WeightsReplacedError(AntnetError):
    """A training has gone on meanwhile."""


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.split_table = folder / SPLIT_TABLE
        self.mean = folder / "mean.binaryproto"
        self.train_val = folder / "prototxt" / "train_val.prototxt"
        self.deploy = folder / "prototxt" / "deploy.prototxt"
        self.report = folder / "report"
        self._hashed: dict[Training, tuple[int, int]] = {}

    def database(self, split: str, stage: str) -> Path:
        return self.folder / "lmdb" / f"{split}_{stage}"

    def solver(self, training: Training) -> Path:
        return self.folder / "solvers" / f"{training.name}.prototxt"

    def weights(self, training: Training) -> Path:
        return self.folder / "models" / f"{training.name}.caffemodel"

    def checkpoints(self, training: Training) -> Checkpoints:
        prefix = read_solver(self.solver(training)).snapshot_prefix or f"snapshots/{training.name}"
        suffixes = ".caffemodel", ".solverstate"
        return Checkpoints(self.folder, self.weights(training), self.folder / prefix, suffixes)

    def history(self, training: Training) -> History:
        return History.read(self.weights(training).with_suffix(".json"))

    @cached_property
    def manifest(self) -> Manifest:
        manifest = read_manifest(self.folder)
        if manifest.kind != KIND:
            raise AntnetError(f"{self.folder} holds a {manifest.kind}; this command needs a run.")
        return manifest

    @property
    def trainings(self) -> list[Training]:
        return trainings_for(self.manifest.views)

    def photos(self) -> list[Photo]:
        return read_own_photos(self.folder)

    def record_name(self, photo: Photo) -> bytes:
        """How the LMDBs name one of `photos()`: by its path in the split table."""
        is_relative = photo.path.is_relative_to(self.folder)
        return key_name(
            (photo.path.relative_to(self.folder) if is_relative else photo.path).as_posix()
        )

    def trained(self) -> dict[Training, str]:
        """The sha256 of each net's weights, less any transfer net from an earlier general net."""
        found = [training for training in self.trainings if self.weights(training).exists()]
        absent = [t for t in self.trainings if t not in found and self.history(t).best]
        if lost := [self.weights(training).name for training in absent]:
            say(f"{self.folder} has lost {some_of(lost)}; restore the folder from a copy.")
        hashes = dict(zip(found, on_all_cores(self.weights_sha256, found), strict=True))
        general = hashes.get(GENERAL)
        transfers = [training for training in found if training.kind == "transfer"]
        stale = [t for t in transfers if general and self.history(t).origin not in {"", general}]
        if stale:
            say(
                f"Leaving out {some_of([training.name for training in stale])}: the general net "
                f"has changed since. `antnet train {self.folder} transfer` renews them."
            )
        return {training: hashes[training] for training in found if training not in stale}

    def weights_sha256(self, training: Training) -> str:
        """Weights from elsewhere may stand in for a training's own, but never unremarked."""
        path, before = self.weights(training), self.history(training)
        self._hashed[training] = _stamp(path)
        sha256 = sha256_of(path)
        if before.best and not any(h.has_saved(sha256) for h in (before, self.history(training))):
            say(
                f"{path} is not the file that its training saved; unless you put it there, it is "
                "damaged, so restore it from a copy."
            )
        return sha256

    def require_as_hashed(self, training: Training) -> None:
        """For after loading a net, so that its scores never go under other weights' hash."""
        path = self.weights(training)
        if self._hashed.get(training) not in {None, _stamp(path)}:
            raise WeightsReplacedError(
                f"A training has just replaced {path}; run the command again when it has ended."
            )

    def has_own(self, path: Path) -> bool:
        """Whether the mean or the deploy net is there, and as it was written."""
        recorded = self.manifest.provenance.get("sha256", {}).get(path.name)
        return path.is_file() and recorded in {None, sha256_of(path)}

    def fingerprint(self, nets: dict[Training, str]) -> str:
        """Names all that those nets' scores depend on."""
        self._require_own_files()
        files = [sha256_of(path) for path in (self.deploy, self.mean, self.folder / MANIFEST)]
        return fingerprint_of([files, {training.name: sha for training, sha in nets.items()}])

    def untrained(self) -> AntnetError:
        return AntnetError(
            f"No net of {self.folder} is trained; run `antnet train {self.folder} all` first."
        )

    def preparation(self) -> Callable[[Pixels], Floats]:
        """What turns decoded photos into the deploy net's input."""
        self._require_own_files()
        transform = Transform(**self.manifest.preprocessing["transform"])
        return transform.for_scoring(self.folder, SHAPE)

    def _require_own_files(self) -> None:
        for path, command in ((self.mean, "lmdb"), (self.deploy, "train")):
            if not self.has_own(path):
                raise AntnetError(
                    f"{path} is missing or has changed; restore it from a copy, or run `antnet "
                    f"{command}` again to write it anew."
                )

    def derive_deployment(self) -> Deployment:
        return derive_deployment(self.train_val, NetState(stage=[ALL_VIEWS]), SHAPE)

    def follow_net_edits(self, restarted: list[Training]) -> None:
        """Derive the deploy net again. It must still suit the weights that are being kept."""
        with in_turn(self.folder, "net"):
            self.manifest = read_manifest(self.folder)  # another training may have just done this
            deployment = self.derive_deployment()
            for view in self.manifest.views:
                if derive_deployment(self.train_val, NetState(stage=[view]), SHAPE) != deployment:
                    raise AntnetError(
                        f"In {self.train_val}, stages {view} and {ALL_VIEWS} test with different "
                        "layers or transforms; make them the same, as a run has one deploy net."
                    )
            steps = preprocessing(deployment)
            recorded = self.manifest.provenance.get("sha256", {})
            derived = hashlib.sha256(deployment.prototxt.encode()).hexdigest()
            was = recorded.get(self.deploy.name) or sha256_of(self.deploy)
            if (was, self.manifest.preprocessing) == (derived, steps):
                if not self.has_own(self.deploy):
                    write_text(self.deploy, deployment.prototxt)
                return
            others = [training for training in self.trainings if training not in restarted]
            if kept := [training.name for training in others if self.history(training).iteration]:
                raise AntnetError(
                    f"The layers or the transform in {self.train_val} have changed since the "
                    f"training of {some_of(kept)}; undo the change, or discard those weights with "
                    f"`antnet train {self.folder} all --restart`."
                )
            self.discard(restarted)
            write_text(self.deploy, deployment.prototxt)
            provenance = self.manifest.provenance | {
                "sha256": recorded | {self.deploy.name: derived}
            }
            self.manifest = replace(self.manifest, preprocessing=steps, provenance=provenance)
            self.manifest.write(self.folder)

    def discard(self, trainings: Iterable[Training]) -> None:
        for training in trainings:
            with exclusive(self.folder, training.name):
                self.checkpoints(training).discard()


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns


def preprocessing(deployment: Deployment) -> dict[str, Any]:
    return {
        "colour": "grey",
        "shape": list(SHAPE),
        "resize": f"bilinear squash; by area first if a side is over {LARGEST_ANTWEB_SIDE} pixels",
        "transform": asdict(deployment.transform),
    }
