"""A torch module as an ONNX graph."""

import logging
import warnings
from collections.abc import Sequence

import onnx_ir as ir
import torch
from torch import Tensor, nn

from antnet.errors import AntnetError
from antnet.models.exported import INPUT, OUTPUTS

OPSET = 20  # the first with Gelu

logging.getLogger("torch.onnx").setLevel(logging.ERROR)


def trace(
    module: nn.Module, shape: Sequence[int], weights: Sequence[list[Tensor]] = ()
) -> ir.Model:
    """`module` takes a batch of pixels, then any `weights`, which stay inputs of the graph."""
    arguments = torch.zeros(2, *shape, dtype=torch.uint8), *weights
    sizes = torch.export.ShapesCollection()
    sizes[arguments[0]] = {0: torch.export.Dim.DYNAMIC}
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                module.eval(),
                arguments,
                input_names=[INPUT],
                output_names=OUTPUTS,
                dynamic_shapes=sizes.dynamic_shapes(module, arguments),
                opset_version=OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__).strip().partition("\n")[0][:200]
        raise AntnetError(
            f"Torch cannot put this network into ONNX ({cause}); use the model as it is."
        ) from error
    assert program
    model: ir.Model = program.model
    sides = model.graph.inputs[0].shape
    assert sides
    program.rename_axes({str(sides[0]): "batch"})
    return model
