"""A pretrained timm network, by name, from the model hub or from local files."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import timm
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from torch import nn

from antnet.errors import AntnetError

LARGEST_SIDE = 336
OPEN_CLIP_CONFIG = "open_clip_config.json"
OPEN_CLIP_WEIGHTS = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")
OPEN_CLIP_SIZES = {(768, 12): "base", (1024, 24): "large", (1280, 32): "huge"}  # width, layers

logging.getLogger("huggingface_hub").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Architecture:
    """All that rebuilds a network without its weights' source."""

    name: str  # in timm's registry
    side: int  # of its square input
    mean: list[float]
    std: list[float]

    def build(self, weights: dict[str, str] | None = None) -> nn.Module:
        """`weights` says where timm finds them. Without it, they are random."""
        if not timm.is_model(self.name) or ":" in self.name:
            raise AntnetError(f"This release of timm has no network {self.name}; upgrade it.")
        defaults = timm.get_pretrained_cfg(self.name)
        return timm.create_model(
            self.name,
            pretrained=weights is not None,
            pretrained_cfg_overlay=weights,
            num_classes=0,
            img_size=self.side if defaults and defaults.fixed_input_size else None,
        ).eval()


def load_pretrained(name: str, weights: Path | None = None) -> tuple[Architecture, nn.Module]:
    """`name` is timm's, or a hub repository or a folder in timm's or OpenCLIP's layout."""
    try:
        if "/" in name or Path(name).is_dir():
            architecture, source = _describe_repository(name.removeprefix("hf-hub:"))
        elif timm.is_model(name) and (known := timm.get_pretrained_cfg(name)):
            architecture, source = _architecture(name, vars(known)), {}
        else:
            raise AntnetError(
                f"{name} is not a network of timm's, a hub repository or a folder; correct "
                "--backbone."
            )
        return architecture, architecture.build({"file": str(weights)} if weights else source)
    except AntnetError:
        raise
    except Exception as error:  # the hub, timm and torch each have their own kinds
        cause = str(error).strip().partition("\n")[0][:200]
        raise AntnetError(
            f"The backbone {name} cannot be loaded ({cause}); check its name and the network, or "
            "give a file of its weights as --weights."
        ) from error


def _describe_repository(repository: str) -> tuple[Architecture, dict[str, str]]:
    if path := _first_file(repository, OPEN_CLIP_CONFIG):
        architecture = _from_open_clip(json.loads(path.read_bytes()))
        weights = _first_file(repository, *OPEN_CLIP_WEIGHTS)
    elif path := _first_file(repository, "config.json"):
        config = json.loads(path.read_bytes())
        if "pretrained_cfg" not in config:
            raise ValueError("it is in neither timm's layout nor OpenCLIP's")
        architecture = _architecture(config["architecture"], config["pretrained_cfg"])
        weights = _first_file(repository, "model.safetensors", "pytorch_model.bin")
    if not path or not weights:
        raise FileNotFoundError("its configuration or its weights were not found")
    return architecture, {"file": str(weights)}


def _first_file(repository: str, *names: str) -> Path | None:
    for name in names:
        if Path(repository).is_dir():
            if (path := Path(repository, name)).exists():
                return path
        else:
            with suppress(EntryNotFoundError):
                return Path(hf_hub_download(repository, name))
    return None


def _architecture(name: str, config: dict[str, Any]) -> Architecture:
    side = min(config["input_size"][-1], LARGEST_SIDE)
    return Architecture(name, side, list(config["mean"]), list(config["std"]))


def _from_open_clip(config: dict[str, Any]) -> Architecture:
    """timm has OpenCLIP's image towers under its own names, and converts their weights."""
    model, pixels = config["model_cfg"], config["preprocess_cfg"]
    tower = model["vision_cfg"]
    if not (name := tower.get("timm_model_name")):
        size = OPEN_CLIP_SIZES.get((tower["width"], tower["layers"]), "unknown")
        activation = "_quickgelu" if model.get("quick_gelu") else ""
        name = f"vit_{size}_patch{tower['patch_size']}_clip{activation}_224"
    return _architecture(name, pixels | {"input_size": [tower["image_size"]]})
