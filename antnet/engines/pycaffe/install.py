"""BVLC Caffe 1.0 from conda-forge, in the user's cache."""

import asyncio
import os
import platform
import shutil
import subprocess
from pathlib import Path

from platformdirs import user_cache_path

from antnet.console import say
from antnet.errors import AntnetError
from antnet.files.atomic import write_text
from antnet.files.locks import in_turn

PYTHON_VARIABLE = "ANTNET_CAFFE_PYTHON"
CHANNEL = "conda-forge"
CAFFE = "caffe ==1.0 py38h651ffd7_210"
# The package leaves OpenCV unpinned, yet links against one release. So we solve for what it links
# to, and add the package itself without a solve.
LINKED_AGAINST = (
    *("python 3.8.*", "numpy <1.24", "scipy", "scikit-image", "six", "protobuf 3.12.*"),
    *("libopencv 4.3.*", "boost 1.72.*", "hdf5 1.10.6.*", "libprotobuf 3.12.*", "openblas"),
    *("glog 0.4.*", "gflags 2.2.*", "lmdb", "leveldb", "snappy 1.1.*"),
)


def environment() -> Path:
    return user_cache_path("antnet") / "caffe-1.0"


def find_python() -> Path | None:
    """The interpreter that has pycaffe, if there is one already."""
    if named := os.environ.get(PYTHON_VARIABLE):
        if found := shutil.which(named):
            return Path(found).absolute()
        raise AntnetError(
            f"{PYTHON_VARIABLE} names {named}, which is not a program; correct it or unset it."
        )
    return environment() / "bin" / "python" if _receipt().exists() else None


def has_build() -> bool:
    return (platform.system(), platform.machine()) == ("Linux", "x86_64")


def require_build() -> None:
    if not has_build():
        system, machine = platform.system(), platform.machine()
        raise AntnetError(
            f"conda-forge has no Caffe for {system} on {machine}; use `--engine torch`, the "
            f"Docker image, or set {PYTHON_VARIABLE} to a Python that has pycaffe."
        )


def ensure_python() -> Path:
    """The interpreter that has pycaffe, installed now if need be."""
    if python := find_python():
        return python
    require_build()
    python = environment() / "bin" / "python"
    with in_turn(environment().parent, "install"):
        if not _receipt().exists():
            say(f"Installing Caffe 1.0 from {CHANNEL} into {environment()} (once, about 1.6 GB).")
            shutil.rmtree(environment(), ignore_errors=True)
            try:
                asyncio.run(_install())
                subprocess.run([python, "-I", "-c", "import caffe"], check=True)
            except Exception as error:  # rattler's errors share no narrower base
                raise AntnetError(
                    f"Installing Caffe failed ({' '.join(str(error).split())}); check the "
                    "network and the free disk space, then run the command again."
                ) from error
            write_text(_receipt(), CAFFE)
    return python


def _receipt() -> Path:
    """Written last, so that an interrupted install does not count."""
    return environment() / "installed"


async def _install() -> None:
    import rattler

    gateway = rattler.Gateway()
    records = await rattler.solve(
        [CHANNEL], LINKED_AGAINST, gateway, virtual_packages=rattler.VirtualPackage.detect()
    )
    found = await gateway.query([CHANNEL], ["linux-64"], [CAFFE], recursive=False)
    caffe = next(record for source in found for record in source)
    await rattler.install([*records, caffe], environment(), show_progress=True)
