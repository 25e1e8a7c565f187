"""`antnet doctor`."""

import platform
from typing import Annotated

import typer

from antnet import __version__


def doctor(
    install_caffe: Annotated[
        bool, typer.Option("--install-caffe", help="Install Caffe now, if it is missing.")
    ] = False,
) -> None:
    """Report the engines and the GPU, with the remedy for whatever is missing.

    Example: antnet doctor
    """
    from antnet.engines.diagnosis import diagnose
    from antnet.engines.pycaffe.install import ensure_python

    if install_caffe:
        ensure_python()
    system = f"{platform.system()} {platform.machine()}"
    print(f"antnet  {__version__}, on Python {platform.python_version()}, {system}")
    checks = diagnose()
    for check in checks:
        print(f"{check.subject:<7} {check.finding}")
    if any(check.is_fault for check in checks):
        raise typer.Exit(1)
