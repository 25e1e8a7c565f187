"""What this machine can run. Looking installs nothing."""

from dataclasses import dataclass

from antnet.engines import open_engine
from antnet.engines.choice import nvidia_cards, torch_has_gpu
from antnet.engines.pycaffe.install import find_python, require_build
from antnet.errors import AntnetError


@dataclass(frozen=True)
class Check:
    subject: str
    finding: str
    is_fault: bool = False


def diagnose() -> list[Check]:
    torch = _torch()
    return [torch, _caffe(), *([] if torch.is_fault else [_gpu()])]


def _caffe() -> Check:
    try:
        if python := find_python():
            with open_engine("caffe") as engine:
                return Check("caffe", f"{engine.version}, on the {engine.device}, under {python}")
    except AntnetError as error:
        return Check("caffe", str(error), is_fault=True)
    try:
        require_build()
    except AntnetError as error:
        return Check("caffe", f"not installed: {error}")
    return Check(
        "caffe", "not installed: its first use installs it, or `antnet doctor --install-caffe`"
    )


def _torch() -> Check:
    try:
        from antnet.engines.torch.devices import has_bf16, pick_device

        with open_engine("torch") as engine:
            units = "has" if has_bf16(pick_device("float32").place) else "has no"
            return Check(
                "torch", f"{engine.version}, on the {engine.device}, which {units} bfloat16 units"
            )
    except (ImportError, OSError) as error:
        return Check("torch", f"does not load ({error}): install antnet again", is_fault=True)


def _gpu() -> Check:
    cards = "; ".join(nvidia_cards())
    if torch_has_gpu():
        return Check("GPU", cards or "Apple's, through torch")
    if cards:
        remedy = "update the driver, or for an old card use Caffe in the image of `make docker-gpu`"
        return Check("GPU", f"{cards}, which torch cannot drive: {remedy}")
    return Check("GPU", "none found: install a card's driver, or use `--recipe quick` on the CPU")
