"""What an export needs of each kind of model."""

from pathlib import Path
from typing import Protocol

import onnx_ir as ir

from antnet.models import Model
from antnet.paper.model import RunModel
from antnet.paper.run import Run


class Source(Protocol):
    photos_at_once: int  # on one core, for the best speed
    int8_examples: int  # the most photos that a net is watched on

    def nets_for(self, view: str) -> list[str]:
        """The nets whose scores add up for a view that the model sees. The first one embeds."""

    def graph(self, net: str) -> ir.Model: ...

    def int8_layers(self, graph: ir.Model) -> list[ir.Node]:
        """Those that can do with 8 bits."""


def source_of(folder: Path, model: Model) -> Source:
    """Each kind imports its own libraries, as they take seconds to load."""
    if isinstance(model, RunModel):
        from antnet.export.run import RunSource

        return RunSource(Run(folder), model.fingerprint)
    from antnet.backbone.model import FittedModel
    from antnet.export.fitted import FittedSource

    assert isinstance(model, FittedModel)
    return FittedSource(model)
