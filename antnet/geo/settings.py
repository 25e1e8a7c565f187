"""How a GEO is trained."""

from dataclasses import dataclass, field
from typing import Literal

from antnet.geo.data.layers import Kind
from antnet.geo.data.split import Method

type ModelName = Literal["blend", "ssn1", "ssn2", "ssn3", "ssn4"]


@dataclass(frozen=True)
class Settings:
    model: ModelName = "blend"
    size: Literal["small", "paper"] = "small"  # of a CLNN
    split: Method = "block"
    block_degrees: float | None = None  # by default, to suit the records' extent
    seed: int = 0
    min_records: int = 5
    kinds: dict[str, Kind] = field(default_factory=dict)  # of layers, by name

    @property
    def is_clnn(self) -> bool:
        return self.model != "blend"
