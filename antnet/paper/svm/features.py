"""What the SVMs see of a photo: the last hidden layer of a Caffe net."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pooch
import requests
from platformdirs import user_cache_path

from antnet.arrays import Floats, Integers, Pixels
from antnet.console import Meter, meter, say
from antnet.engines.interface import Engine, Net
from antnet.errors import AntnetError
from antnet.files.arrays import Arrays, cached
from antnet.files.atomic import sha256_of
from antnet.formats.database import Database
from antnet.formats.deploy import embedding_blob, input_shape
from antnet.formats.prototxt import read_net
from antnet.memory import release_freed_memory
from antnet.paper.recipes import shipped
from antnet.paper.run import Run
from antnet.paper.scoring import BATCH_SIZE

ALEXNET_URL = "http://dl.caffe.berkeleyvision.org/bvlc_alexnet.caffemodel"
ALEXNET_SHA1 = "9116a64c0fbe4459d18f4bb6b56d647b63920377"
URL_VARIABLE = "ANTNET_ALEXNET_URL"
IMAGENET_MEAN = np.array([104, 117, 123], np.float32).reshape(3, 1, 1)  # blue, green, red
SMALLEST_CROP = 224  # a net with a smaller input gets the whole photo, resized
PHOTOS_IN_A_FILE = 4096


def alexnet_deploy() -> Path:
    return shipped("prototxt") / "imagenet_alexnet.prototxt"


def is_alexnet(weights: Path) -> bool:
    return bool(pooch.file_hash(str(weights), "sha1") == ALEXNET_SHA1)


def alexnet_weights() -> Path:
    """Downloaded into the user's cache on first use."""
    url, folder = os.environ.get(URL_VARIABLE, ALEXNET_URL), user_cache_path("antnet")
    name = "bvlc_alexnet.caffemodel"
    if not (folder / name).exists():
        say(f"Downloading ImageNet AlexNet from {url} (once, 233 MB).")
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, f"sha1:{ALEXNET_SHA1}", name, folder))
    except (requests.RequestException, ValueError) as error:
        cause = "it is not the published file" if "hash" in str(error) else type(error).__name__
        raise AntnetError(
            f"Downloading {url} failed ({cause}); try again, or get {name} elsewhere and give it "
            "as --weights."
        ) from error


@dataclass(frozen=True)
class Features:
    values: Floats
    labels: Integers
    names: list[bytes]


class Extractor:
    def __init__(self, run: Run, engine: Engine, deploy: Path, weights: Path) -> None:
        self._run, self._engine, self._deploy, self._weights = run, engine, deploy, weights
        net = read_net(deploy)
        self._blob, self._shape = embedding_blob(net, deploy), input_shape(net, deploy)
        if self._shape[0] not in {1, 3}:
            raise AntnetError(f"{deploy} must take images of one channel or three.")
        self._prepare_grey = run.preparation()
        self.key = " ".join(sha256_of(path) for path in (weights, deploy, run.split_table))
        self._net: Net | None = None

    def _opened(self) -> Net:
        if not self._net:
            self._net = self._engine.net(self._deploy)
            self._net.load_weights(self._weights)
        return self._net

    def release(self) -> None:
        """Give back the memory of the net, and the freed heap that torch's engine holds on to."""
        if self._net:
            self._net.close()
            self._net = None
        release_freed_memory()

    def prepare(self, pixels: Pixels) -> Floats:
        """A colour net gets the grey photo less ImageNet's mean, and a grey net the run's input."""
        channels, *size = self._shape
        data = pixels - IMAGENET_MEAN if channels == 3 else self._prepare_grey(pixels)
        top, left = ((have - want) // 2 for have, want in zip(data.shape[2:], size, strict=True))
        if list(data.shape[2:]) == size or (min(top, left) >= 0 and min(size) >= SMALLEST_CROP):
            return data[..., top : top + size[0], left : left + size[1]]
        resize = partial(cv2.resize, dsize=size[::-1], interpolation=cv2.INTER_AREA)
        return np.array([[resize(plane) for plane in image] for image in data])

    def features(self, split: str, stage: str) -> Features:
        database = Database(self._run.database(split, stage))
        parts = []
        with meter(f"features of {split}_{stage}", len(database)) as progress:
            for start in range(0, len(database), PHOTOS_IN_A_FILE):
                path = (
                    self._run.folder / "svm" / "features" / f"{split}_{stage}_{start}.safetensors"
                )
                parts.append(
                    cached(path, self.key, partial(self._extract, database, start, progress))
                )
        values, labels = (
            np.concatenate([part[name] for part in parts]) for name in ("values", "labels")
        )
        if not np.isfinite(values).all():
            raise AntnetError(f"{self._weights} gives NaN; use other weights.")
        return Features(values, labels, database.names)

    def _extract(self, database: Database, start: int, progress: Meter) -> Arrays:
        end = min(start + PHOTOS_IN_A_FILE, len(database))
        values, labels = [], []
        for first in range(start, end, BATCH_SIZE):
            batch = database.images(first, min(BATCH_SIZE, end - first))
            [found] = self._opened().forward(self.prepare(batch.images), [self._blob])
            values.append(found.reshape(len(found), -1))
            labels.append(batch.labels)
            progress.advance(len(found))
        return {"values": np.concatenate(values), "labels": np.concatenate(labels)}
