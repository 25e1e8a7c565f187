"""install_python.py VERSION FOLDER: conda-forge's Python, as Debian's own is too old."""

import asyncio
import os
import sys

import rattler


async def install(version: str, folder: str) -> None:
    wanted = [f"python {version}.*", "python-gil"]
    here = rattler.VirtualPackage.detect()
    await rattler.install(
        await rattler.solve(["conda-forge"], wanted, virtual_packages=here), folder
    )


asyncio.run(install(*sys.argv[1:]))
os._exit(0)  # rattler's threads can abort this old Python as it shuts down
