"""The Data layer: an LMDB in key order, transformed on the device."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from antnet.engines.torch.devices import Device
from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import DataParameter, LayerParameter
from antnet.formats.database import Batch, Database
from antnet.formats.transform import Transform

SHARE_OF_GPU_MEMORY = 0.5  # that the images may take
_RECORDS_IN_AN_UPLOAD = 1024


class DataSource:
    def __init__(
        self, spec: LayerParameter, folder: Path, device: Device, *, training: bool
    ) -> None:
        given, self._options = spec.data_param, spec.transform_param
        if given.backend != DataParameter.LMDB:
            raise AntnetError(f"Layer {spec.name} reads LEVELDB; give it `backend: LMDB`.")
        if not given.batch_size or len(spec.top) not in {1, 2}:
            raise AntnetError(f"Layer {spec.name} needs a `batch_size`, and one or two tops.")
        self.batch_size = given.batch_size
        self._tops, self._device, self._training = list(spec.top), device.place, training
        channels = 3 if self._options.force_color else 1 if self._options.force_gray else None
        self._database = Database(folder / given.source, decode_to_channels=channels)
        self._transform = Transform.of(spec)
        first = self._database.images(0, 1).images
        self._mean = torch.tensor(
            self._transform.mean(folder, first.shape[1:]), device=self._device
        )
        self._fused_transform = device.fused(DataSource._transformed)
        shapes = (
            (self.batch_size, *self._transform.output_shape(first.shape[1:])),
            (self.batch_size,),
        )
        self.shapes = dict(zip(self._tops, shapes, strict=False))

        self._reader = ThreadPoolExecutor(1)
        self._ahead: dict[tuple[int, int], Future[Batch]] = {}
        self._resident: tuple[Tensor, Tensor] | None = None
        if device.is_cuda:
            free, _ = torch.cuda.mem_get_info(self._device)
            if first.nbytes * len(self._database) < SHARE_OF_GPU_MEMORY * free:
                self.keep_on_device()

    def keep_on_device(self) -> None:
        count, first = len(self._database), torch.from_numpy(self._database.images(0, 1).images)
        images = first.new_empty((count, *first.shape[1:]), device=self._device)
        labels = []
        batches = self._database.batches(_RECORDS_IN_AN_UPLOAD)
        for place, batch in zip(images.split(_RECORDS_IN_AN_UPLOAD), batches, strict=True):
            place.copy_(torch.from_numpy(batch.images))
            labels.append(batch.labels)
        self._resident = images, torch.from_numpy(np.concatenate(labels))

    def read(self, start: int, count: int, random: torch.Generator) -> dict[str, Tensor]:
        """The tops for `count` records from `start` on. Labels stay on the CPU, to be checked."""
        images, labels = self._stored(start, count)
        sizes = images.shape[2:] if self._transform.crop_size else ()
        window = [self._kept(size, count, random) for size in sizes]
        is_mirrored = None
        if self._options.mirror:
            is_mirrored = torch.rand(count, 1, 1, 1, generator=random, device=self._device) < 0.5
        data = self._fused_transform(self, images, window, is_mirrored)
        return dict(zip(self._tops, (data, labels.float()), strict=False))

    def _transformed(
        self, images: Tensor, window: list[Tensor], is_mirrored: Tensor | None
    ) -> Tensor:
        data = (images - self._mean).mul_(self._transform.scale)
        if window:
            rows, columns = window
            strips = data.take_along_dim(rows[:, None, :, None], dim=2)
            data = strips.take_along_dim(columns[:, None, None, :], dim=3)
        return data if is_mirrored is None else torch.where(is_mirrored, data.flip(3), data)

    def _stored(self, start: int, count: int) -> tuple[Tensor, Tensor]:
        if self._resident:
            images, labels = (
                stored[torch.arange(start, start + count, device=stored.device) % len(stored)]
                for stored in self._resident
            )
            return images, labels
        begun = self._ahead.get((start, count))
        batch = begun.result() if begun else self._database.images(start, count)
        following = start + count, count
        self._ahead = {following: self._reader.submit(self._database.images, *following)}
        return torch.from_numpy(batch.images).to(self._device), torch.from_numpy(batch.labels)

    def _kept(self, size: int, count: int, random: torch.Generator) -> Tensor:
        """The rows or columns that each image's crop keeps."""
        side = self._transform.crop_size
        return torch.arange(side, device=self._device) + (
            torch.randint(size - side + 1, (count, 1), generator=random, device=self._device)
            if self._training
            else torch.full((count, 1), (size - side) // 2, device=self._device)
        )

    def close(self) -> None:
        self._reader.shutdown(cancel_futures=True)
        self._resident = None
