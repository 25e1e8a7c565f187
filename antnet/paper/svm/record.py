"""What a run keeps of its SVMs: their searches, and their scores for the held-out photos."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from antnet.console import say
from antnet.files.arrays import Arrays, stored
from antnet.files.atomic import DamagedFileError, read_json, sha256_of, write_json
from antnet.paper.recipes import ALL_VIEWS
from antnet.paper.run import Run, Training

KERNELS = ("linear", "rbf")
ALEXNET = "ImageNet AlexNet"


def machines(run: Run) -> list[Training]:
    stages = run.manifest.views or [ALL_VIEWS]
    return [Training(f"svm-{kernel}", stage) for stage in stages for kernel in KERNELS]


def scores_file(run: Run, machine: Training) -> Path:
    return run.folder / "svm" / f"{machine.name}.safetensors"


@dataclass
class Searches:
    source: str  # ALEXNET, a path within the run, or the name of a file outside it
    key: str  # the sha256 of the weights, of the deploy net, and of the split
    accuracies: dict[str, dict[str, float]] = field(default_factory=dict)  # by machine and strength
    chosen_c: dict[str, float] = field(default_factory=dict)

    @classmethod
    def read(cls, run: Run) -> Searches | None:
        path = run.folder / "svm" / "searches.json"
        try:
            return cls(**read_json(path)) if path.exists() else None
        except TypeError as error:
            raise DamagedFileError(path, "its fields are not a search's") from error

    def write(self, run: Run) -> None:
        write_json(run.folder / "svm" / "searches.json", asdict(self))


def finished_machines(run: Run) -> dict[Training, Arrays]:
    """Each SVM's scores, for each side, as `held_out_outputs` gives a net's."""
    if not (searches := Searches.read(run)):
        return {}
    weights = run.folder / searches.source
    if weights.is_file() and not searches.key.startswith(sha256_of(weights)):
        say(f"Leaving out the SVMs: {searches.source} has changed since. Training renews them.")
        return {}
    found = {machine: stored(scores_file(run, machine), searches.key) for machine in machines(run)}
    return {machine: scores for machine, scores in found.items() if scores}
