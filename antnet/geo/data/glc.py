"""The layout of GeoLifeCLEF 2018, in which each record comes with a patch of 33 channels."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from antnet.arrays import Flags, Floats, Pixels
from antnet.errors import AntnetError
from antnet.files.tables import Row
from antnet.geo.data.layers import Kind, Layer
from antnet.geo.data.places import Places
from antnet.geo.data.rasters import opened

COLUMNS = ("patch_id", "species_glc_id", "espece_retenue_bdtfx")
PATCHES_IN_A_FOLDER = 256
SIDE = 64
VALID_BYTES = 25, 230  # of a continuous channel, which is a linear scale between them

_CONTINUOUS = ["etp", *(f"chbio_{number}" for number in range(1, 20)), "alti"]
_ORDINAL = {
    "awc_top": [0, 120, 165, 210],
    "bs_top": [35, 62, 85],
    "cec_top": [7, 22, 50],
    "crusting": [*range(6)],
    "dgh": [20, 60, 140],
    "dimp": [60, 100],
    "erodi": [*range(6)],
    "oc_top": [1, 2, 4, 8],
    "pd_top": [1, 2],
    "text": [*range(6)],
    "proxi_eau_fast": [0, 1],
}
LAYERS = [
    *(Layer(name, "continuous") for name in _CONTINUOUS),
    *(Layer(name, "ordinal", [*map(float, classes)]) for name, classes in _ORDINAL.items()),
    Layer("clc", "categorical", [*map(float, range(1, 49))]),
]


def is_glc(row: Row) -> bool:
    return "patch_id" in row.cells


def patch_file(row: Row) -> str:
    """Both tables count their patches from 1, and only the training table has species."""
    number = row.number("patch_id")
    if not number or number % 1 or number < 1:
        raise row.error(f"the patch_id {row['patch_id']!r} is not a whole number from 1 up")
    folder = -int(-number // PATCHES_IN_A_FOLDER) * PATCHES_IN_A_FOLDER
    part = "patchTrain" if "species_glc_id" in row.cells else "patchTest"
    return f"{part}/{folder}/patch_{int(number)}.tif"


def species_name(row: Row) -> str:
    label = row["species_glc_id"]
    return label and (row.value("espece_retenue_bdtfx") or row.value("species") or label)


class Patches:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def cut(self, places: Places, side: int) -> Floats:
        if places.patch_files is None:
            raise AntnetError(
                "This model reads GeoLifeCLEF's patches, which exist only for the rows of its "
                "tables; for other places, train one on GeoTIFFs."
            )
        kept = slice(SIDE // 2 - side // 2, SIDE // 2 - side // 2 + side)
        patches = np.empty((len(places), len(LAYERS), side, side), np.float32)
        for patch, name in zip(patches, places.patch_files, strict=True):
            patch[:] = _read_patch(self.folder / name)[:, kept, kept]
        scaled = patches[:, : len(_CONTINUOUS)]
        scaled[(scaled < VALID_BYTES[0]) | (scaled > VALID_BYTES[1])] = np.nan
        return patches

    def covers(self, places: Places) -> Flags:
        return np.ones(len(places), bool)

    def describe(self, kinds: Mapping[str, Kind]) -> list[Layer]:
        if kinds:
            raise AntnetError(
                "The kinds of GeoLifeCLEF's layers are fixed; leave those options out."
            )
        return LAYERS


def _read_patch(path: Path) -> Pixels:
    """The channels may be the planes of one page, or a page each."""
    with opened(path) as file:
        channels: Pixels = file.read()
    if len(channels) == 1:
        content = np.frombuffer(path.read_bytes(), np.uint8)
        channels = np.array(cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED)[1])
    if channels.shape != (len(LAYERS), SIDE, SIDE):
        raise AntnetError(f"{path} is not {len(LAYERS)} channels of {SIDE} x {SIDE}; get it again.")
    return channels
