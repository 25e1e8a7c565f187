"""A fitted model's folder."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from antnet.arrays import Floats, Pixels
from antnet.backbone.network import Features, Network
from antnet.backbone.pretrained import Architecture
from antnet.decide.sightings import ScoreKind
from antnet.engines.torch.devices import Device, pick_device
from antnet.errors import AntnetError
from antnet.files.atomic import DamagedFileError, sha256_of
from antnet.files.manifest import MANIFEST, read_manifest
from antnet.photos.photo import knows_view

KIND = "backbone"
WEIGHTS = "weights.safetensors"


class FittedModel:
    kind: ScoreKind = "logits"

    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder)
        self.labels, self.views = manifest.labels, manifest.views
        try:
            architecture = Architecture(**manifest.provenance["architecture"])
            self.fingerprint: str = manifest.provenance["weights_sha256"]
        except (KeyError, TypeError) as error:
            raise DamagedFileError(folder / MANIFEST, "its fields are not a model's") from error
        if sha256_of(folder / WEIGHTS) != self.fingerprint:
            raise AntnetError(
                f"{folder / WEIGHTS} is damaged or is not this model's; restore it from a copy, or "
                "run `antnet fit` again."
            )
        self._device = pick_device("float32")
        self.shape: Sequence[int] = (3, architecture.side, architecture.side)
        self.batch_size = batch_size_on(self._device)
        self.network = Network(Features(architecture, architecture.build()), len(self.labels))
        try:
            self.network.load_state_dict(load_file(folder / WEIGHTS))
        except RuntimeError as error:
            raise AntnetError(
                f"The weights of {folder} do not suit this release's {architecture.name}; run "
                "`antnet fit` again."
            ) from error
        self.network.to(self._device.place).eval()

    def sees(self, view: str) -> bool:
        return knows_view(self.views, view)

    def score(self, pixels: Pixels, view: str) -> tuple[Floats, Floats]:
        scores, embeddings = infer(self.network, self._device, pixels)
        return scores.cpu().numpy(), embeddings.cpu().numpy()


def batch_size_on(device: Device) -> int:
    return 4 if device.is_cpu else 32


def infer(module: nn.Module, device: Device, pixels: Pixels) -> Tensor:
    with torch.inference_mode(), device.arithmetic():
        found: Tensor = module(torch.from_numpy(pixels).to(device.place))
        return found


def weights_file(module: nn.Module) -> bytes:
    return save({name: each.cpu().contiguous() for name, each in module.state_dict().items()})
