"""The record of one training, which is also what makes a snapshot count."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from antnet.files.atomic import DamagedFileError, read_json, write_json


@dataclass(frozen=True)
class Validation:
    iteration: int
    accuracy: float
    loss: float
    sha256: str  # of the weights
    provisional: bool  # made only because the training was told to stop here


def best_of(validations: list[Validation]) -> Validation | None:
    return max(validations, key=lambda found: (found.accuracy, -found.loss), default=None)


@dataclass
class History:
    origin: str = ""  # the sha256 of the weights that it started from
    iteration: int = 0  # of the latest snapshot
    snapshot: list[str] = field(default_factory=list)  # its weights and its state
    snapshot_sha256: list[str] = field(default_factory=list)
    best_before: str = ""  # the sha256 of the best weights before that snapshot
    superseded: list[str] = field(default_factory=list)  # the snapshot before, to be deleted
    seconds: float = 0
    engines: list[str] = field(default_factory=list)
    losses: list[tuple[int, float]] = field(default_factory=list)
    validations: list[Validation] = field(default_factory=list)

    @property
    def best(self) -> Validation | None:
        return best_of(self.validations)

    @property
    def scheduled(self) -> list[Validation]:
        return [found for found in self.validations if not found.provisional]

    def has_saved(self, sha256: str) -> bool:
        """Whether those are the best weights, or the ones that the best are about to replace."""
        return self.best is not None and sha256 in {self.best.sha256, self.best_before}

    @classmethod
    def read(cls, path: Path) -> History:
        if not path.exists():
            return cls()
        fields = read_json(path)
        try:
            validations = [Validation(**found) for found in fields.pop("validations")]
            return cls(**fields, validations=validations)
        except (AttributeError, KeyError, TypeError) as error:
            raise DamagedFileError(path, "its fields are not a training's") from error

    def write(self, path: Path) -> None:
        write_json(path, asdict(self))
