"""Building LMDBs: `antnet lmdb` beside Caffe's programs, and beside decoding alone."""

import os
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import cv2

from antnet.engines.pycaffe.install import ensure_python
from tools.bench.photos import templates, write_photos
from tools.bench.timing import ANTNET, Cost, print_table, run

PHOTOS = 6000


def compare(work: Path, photos: Path | None, repeats: int) -> None:
    paths = write_photos(work / "photos", PHOTOS, templates(photos))
    listing, out = work / "list.txt", work / "out"
    listing.write_text("".join(f"{path} 0\n" for path in paths))
    programs = ensure_python().parent

    def caffe() -> Cost:
        options = "--gray", "--shuffle", "--resize_height=256", "--resize_width=256"
        first = run(programs / "convert_imageset", *options, "", listing, out)
        second = run(programs / "compute_image_mean", out, out / "mean")
        return Cost(first.seconds + second.seconds, max(first.megabytes, second.megabytes))

    def decode(path: Path) -> None:
        if (image := cv2.imread(path, cv2.IMREAD_GRAYSCALE)) is not None:
            cv2.resize(image, (256, 256))

    def decoding_alone() -> Cost:
        cv2.setNumThreads(0)
        began = time.perf_counter()
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            list(pool.map(decode, paths))
        return Cost(time.perf_counter() - began, 0)

    contenders: dict[str, Callable[[], Cost]] = {
        "`convert_imageset` and `compute_image_mean`": caffe,
        "decoding alone, on all cores": decoding_alone,
        "`antnet lmdb`": lambda: run(*ANTNET, "lmdb", work / "photos", "--out", out),
    }
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for _ in range(repeats):
        for name, contender in contenders.items():
            os.sync()
            costs[name].append(contender())
            shutil.rmtree(out, ignore_errors=True)
    rates = {name: PHOTOS / median(cost.seconds for cost in found) for name, found in costs.items()}
    theirs, decoding, _ = rates.values()
    peaks = {name: max(cost.megabytes for cost in found) for name, found in costs.items()}
    print_table(
        f"LMDBs of {PHOTOS:,} photos",
        ["", "photos/s", "against Caffe", "against decoding", "peak MB"],
        (
            [
                name,
                f"{rate:,.0f}",
                f"{rate / theirs:.1f}x",
                f"{rate / decoding:.0%}",
                f"{peaks[name]:,.0f}" if peaks[name] else "",
            ]
            for name, rate in rates.items()
        ),
    )
