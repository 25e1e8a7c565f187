"""python -m tools.bench.rehearsal LISTS FOLDER: `make paper` at its real size, on stand-ins.

Small photos come from a local server. Each stage is killed once, and then run again. FOLDER needs
30 GB. The SVMs use the run's own general net, and are stopped after SVM_SECONDS.
"""

import os
import shutil
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tools.bench.photos import templates
from tools.bench.timing import print_table, run

ITERATIONS = 2
SVM_SECONDS = 480
KILLED_AFTER = {  # seconds
    "fetch": 30,
    "lmdb": 20,
    "train-general": 8,
    "train-specific": 50,
    "train-transfer": 50,
    "evaluate": 140,
    "svm": 20,
}


class StandIns(BaseHTTPRequestHandler):
    """A different file for each address, of which one in a thousand has vanished."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    contents = templates(None, size=(160, 100))

    def do_GET(self) -> None:
        lot = zlib.crc32(self.path.encode())
        is_gone = lot % 1000 == 0
        body = b"" if is_gone else self.contents[lot % len(self.contents)] + self.path.encode()
        self.send_response(404 if is_gone else 200)
        self.send_header("Content-Type", "image/jpeg")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):  # the client is killed on purpose
            super().handle()

    def log_message(self, *_: object) -> None:
        pass


def rehearse(lists: Path, folder: Path, stages: list[str]) -> Iterator[list[str]]:
    out = folder / "run"
    settings = [f"LISTS={lists}", "YES=1", f"DATA={folder}/photos", f"RUN={out}", "ENGINE=torch"]
    settings += [f"ITERATIONS={ITERATIONS}", f"DEPLOY={out}/prototxt/deploy.prototxt"]
    settings += [f"WEIGHTS={out}/models/general.caffemodel"]
    for stage in stages:
        used = shutil.disk_usage(folder).used
        first = run("make", stage, *settings, kill_after=KILLED_AFTER[stage])
        rest = run("make", stage, *settings, kill_after=SVM_SECONDS if stage == "svm" else None)
        (folder / f"{stage}.log").write_text(f"{first.output}\n(killed)\n{rest.output}")
        yield [
            stage,
            f"{first.seconds:.0f} + {rest.seconds:.0f}",
            f"{max(first.megabytes, rest.megabytes) / 1000:.1f}",
            f"{(shutil.disk_usage(folder).used - used) / 1e9:.1f}",
        ]


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIns) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ["ANTNET_PHOTO_HOST"] = f"http://127.0.0.1:{server.server_port}"
        lists, folder = (Path(argument).resolve() for argument in sys.argv[1:3])
        folder.mkdir(exist_ok=True)
        header = ["stage", "seconds before and after the kill", "peak memory, GB", "disk, GB"]
        print_table("Full scale", header, rehearse(lists, folder, sys.argv[3:] or [*KILLED_AFTER]))
