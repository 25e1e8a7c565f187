"""The limits that docs/photos.md states, under a cap on memory."""

import os
import struct
import subprocess
import sys
import zlib

import pytest
from PIL import Image

from antnet.files.tables import MOST_TABLE_BYTES
from antnet.photos.decode import MOST_BYTES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")

# The cap starts from what the libraries and the threads have mapped, which varies with the machine.
READ_TWO_AT_ONCE = """
import resource, sys, threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import psutil
from antnet.errors import AntnetError
from antnet.photos.decode import decode, read_file
from antnet.photos.find import find_photos

def read(name):
    try:
        [photo] = find_photos([Path(name)])
        return round(decode(read_file(photo.path), (3, 8, 8)).mean())
    except AntnetError as error:
        return error

with ThreadPoolExecutor(2) as pool:
    both = threading.Barrier(2)
    list(pool.map(lambda _: both.wait(), range(2)))
    cap = psutil.Process().memory_info().data + int(sys.argv[1]) * 10**6
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    print(*pool.map(read, sys.argv[2:]), sep="\\n")
"""


def read_within(megabytes, *paths):
    command = [sys.executable, "-c", READ_TWO_AT_ONCE, str(megabytes), *paths]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def sparse(path, start, size):
    path.write_bytes(start)
    os.truncate(path, size)
    return path


def png_start(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r%s%s\0\0\0\0IDAT" % (header, zlib.crc32(header).to_bytes(4))


def test_what_is_past_a_limit_is_refused_unread(tmp_path):
    expected = {
        sparse(tmp_path / "long.jpg", b"\xff\xd8", MOST_BYTES + 1): "larger than 1,000 MB",
        sparse(tmp_path / "film.jpg", b"RIFF", MOST_BYTES): "not a JPEG",
        sparse(tmp_path / "wide.png", png_start(12_300), MOST_BYTES): "more than 150 megapixels",
        sparse(tmp_path / "bomb.png", png_start(10**6), 100): "more than 150 megapixels",
        sparse(tmp_path / "long.csv", b"path", MOST_TABLE_BYTES + 1): "larger than 200 MB",
    }
    for said, reason in zip(read_within(50, *expected), expected.values(), strict=True):
        assert reason in said


def test_photos_of_100_megapixels_take_the_memory_of_one(tmp_path):
    Image.new("L", (10_000, 10_000), 90).save(path := tmp_path / "large.jpg")
    assert read_within(750, path, path) == ["90", "90"]
