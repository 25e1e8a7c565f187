import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[1]
ANTNET = [sys.executable, "-m", "antnet"]


@dataclass
class Caffe:
    """Stock Caffe, with nothing of antnet's in between."""

    python: Path

    def program(self, name, *arguments, cwd=None):
        command = [self.python.parent / name, *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        return done

    def script(self, code, *arguments, cwd=None):
        """Run pycaffe code that prints JSON."""
        prelude = "import caffe, json, sys\nimport numpy as np\n"
        return json.loads(
            self.program(self.python.name, "-c", prelude + code, *arguments, cwd=cwd).stdout
        )


def antnet(*arguments, status=0, env=None, cwd=None):
    command = [*ANTNET, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | (env or {}), cwd=cwd
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def edit(path, pattern, replacement, count=0):
    text, changes = re.subn(pattern, replacement, path.read_text(), count=count)
    assert changes, f"{pattern} is not in {path}"
    path.write_text(text)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


def noise(path, seed=0, size=(24, 32)):
    """Save a picture that no other seed gives."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, size, np.uint8)).save(path)
    return path


def nearly(value, tolerance=1e-4):
    """Records to compare with. A photo's scores vary in their last digits with its batch."""
    match value:
        case dict():
            return {key: nearly(each, tolerance) for key, each in value.items()}
        case list():
            return [nearly(each, tolerance) for each in value]
    return pytest.approx(value, abs=tolerance) if isinstance(value, float) else value
