"""python -m tools.bench [PART...]: print the figures of docs/performance.md."""

import argparse
import os
import platform
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.bench.timing import CONTENDERS

PARTS = ("lmdb", "engines", "commands", "svm", "exports", "serving", "scaling")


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
        # Each part imports only what it needs, so that `engines` runs on a bare GPU machine.
        with TemporaryDirectory() as name:
            work, repeats = Path(name), arguments.repeats
            match part:
                case "lmdb":
                    from tools.bench import databases

                    databases.compare(work, arguments.photos, repeats)
                case "engines":
                    from tools.bench import engines

                    engines.compare(work, contenders, repeats)
                case "commands":
                    from tools.bench import commands

                    commands.compare(work, arguments.photos, contenders, repeats)
                case "svm":
                    from tools.bench import svms

                    svms.compare()
                case "exports":
                    from tools.bench import exports

                    exports.compare(work, arguments.photos, repeats)
                case "serving":
                    from tools.bench import serving

                    serving.compare(work, arguments.photos, repeats)
                case "scaling":
                    from tools.bench import scaling

                    scaling.compare(work)


def _available() -> list[str]:
    from antnet.engines.torch.devices import has_bf16, pick_device

    return [name for name in CONTENDERS if name != "bf16" or has_bf16(pick_device("float32").place)]


main()
