"""Each photo's features, computed once and kept under the hash of its file."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from itertools import batched
from pathlib import Path
from typing import Literal

import numpy as np

from antnet.arrays import Floats, Pixels
from antnet.backbone.model import batch_size_on, infer, weights_file
from antnet.backbone.network import FEATURES_VERSION, Features
from antnet.backbone.pretrained import Architecture
from antnet.console import counted, meter, say
from antnet.engines.torch.devices import Device, pick_device
from antnet.errors import AntnetError
from antnet.files.arrays import Arrays, store, stored
from antnet.files.atomic import fingerprint_of
from antnet.files.locks import in_turn
from antnet.photos.decode import BadPhotoError, decode, on_all_cores, read_file, thumbnail
from antnet.photos.photo import Photo


class FeatureCache:
    def __init__(self, root: Path, architecture: Architecture, features: Features) -> None:
        weights = hashlib.sha256(weights_file(features)).hexdigest()
        self._key = fingerprint_of([FEATURES_VERSION, architecture.side, weights])
        self._folder = root / self._key[:16]
        self._features, self._shape = features, (3, architecture.side, architecture.side)

    def fill(self, photos: list[Photo]) -> dict[str, str]:
        """Compute what is missing. Give the error of each unreadable file, by its hash."""
        errors: dict[str, str] = {}
        with in_turn(self._folder, "features"):
            missing = {p.sha256: p for p in photos if not self._stored(p)}.values()
            if not missing:
                return {}
            device = pick_device("float32")
            size = batch_size_on(device)
            self._features.to(device.place)
            say(f"Looking at {counted(len(missing), 'new photo')}, on the {device.name}.")
            with (
                closing(on_all_cores(self._load, missing, ahead=size)) as loaded,
                meter("features", len(missing)) as progress,
            ):
                for batch in batched(zip(missing, loaded, strict=True), size, strict=False):
                    errors |= {photo.sha256: x for photo, x in batch if isinstance(x, str)}
                    if usable := [(photo, x) for photo, x in batch if not isinstance(x, str)]:
                        self._compute(usable, device)
                    progress.advance(len(batch))
        return errors

    def features(self, photos: list[Photo], kind: Literal["plain", "symmetric"]) -> Floats:
        """The symmetric ones are the mean of a photo's and its mirror image's."""
        row_type = np.dtype((np.float16, self._features.length))
        return np.fromiter(self._read(photos, kind), row_type, len(photos))

    def thumbnail(self, photo: Photo) -> bytes:
        return next(self._read([photo], "thumbnail")).tobytes()

    def _read(self, photos: list[Photo], name: str) -> Iterator[Floats]:
        for photo in photos:
            if not (arrays := self._stored(photo)):
                raise AntnetError(f"{self._folder} was emptied while in use; run this again.")
            yield arrays[name]

    def _load(self, photo: Photo) -> Pixels | str:
        try:
            content = read_file(photo.path)
            if hashlib.sha256(content).hexdigest() != photo.sha256:
                return "changed while it was being read"
            return decode(content, self._shape)
        except BadPhotoError as error:
            return str(error)

    def _compute(self, loaded: list[tuple[Photo, Pixels]], device: Device) -> None:
        images = np.stack([pixels for _, pixels in loaded])
        plain, mirrored = (
            infer(self._features, device, each).cpu().numpy()
            for each in (images, images[..., ::-1].copy())
        )
        for (photo, pixels), own, mean in zip(loaded, plain, (plain + mirrored) / 2, strict=True):
            if not np.isfinite(mean).all():
                raise AntnetError(f"The backbone gives NaN for {photo.path}; use other weights.")
            arrays: Arrays = {
                "plain": own.astype(np.float16),
                "symmetric": mean.astype(np.float16),
                "thumbnail": np.frombuffer(thumbnail(pixels), np.uint8),
            }
            store(self._path(photo), self._key, arrays)

    def _stored(self, photo: Photo) -> Arrays | None:
        return stored(self._path(photo), self._key)

    def _path(self, photo: Photo) -> Path:
        return self._folder / photo.sha256[:2] / f"{photo.sha256}.safetensors"
