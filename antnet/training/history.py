"""The record of one training, which is also what makes a snapshot count."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from antnet.errors import AntnetError
from antnet.files.atomic import read_json, write_json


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

    @classmethod
    def read(cls, path: Path) -> History:
        if not path.exists():
            return cls()
        fields = read_json(path)
        try:
            validations = [Validation(**found) for found in fields.pop("validations")]
            return cls(**fields, validations=validations)
        except (AttributeError, KeyError, TypeError) as error:
            raise AntnetError(f"{path} is damaged ({error}); restore it from a copy.") from error

    def write(self, path: Path) -> None:
        write_json(path, asdict(self))
