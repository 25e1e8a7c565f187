"""python -m tools.bench [PART...]: print the figures of docs/performance.md."""

import argparse
import os
import platform
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.bench.timing import CONTENDERS

PARTS = ("lmdb", "engines", "commands")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="default: all")
    parser.add_argument("--photos", type=Path, help="full-size JPEGs to copy; default: synthetic")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, help="default: all that run here")
    parser.add_argument("--repeats", type=int, default=1, help="take the median of so many turns")
    arguments = parser.parse_args()
    # These would hold Caffe's BLAS to older kernels than the processor has.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    contenders = arguments.only or _available()
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores")

    for part in arguments.parts or PARTS:
        with TemporaryDirectory() as name:
            work = Path(name)
            if part == "engines":
                from tools.bench import engines

                engines.compare(work, contenders, arguments.repeats)
                continue
            from tools.bench import commands, databases, photos

            contents = photos.templates(arguments.photos)
            if part == "lmdb":
                databases.compare(work, contents, arguments.repeats)
            else:
                commands.compare(work, contents, contenders, arguments.repeats)


def _available() -> list[str]:
    from antnet.engines.torch.devices import has_bf16, pick_device

    return [name for name in CONTENDERS if name != "bf16" or has_bf16(pick_device("float32").place)]


main()
