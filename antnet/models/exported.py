"""An export's folder as a model. It runs on ONNX Runtime, without torch or Caffe."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from antnet.arrays import Floats, Pixels
from antnet.decide.sightings import UNKNOWN_VIEW, ScoreKind
from antnet.errors import AntnetError
from antnet.files.atomic import fingerprint_of, read_json, sha256_of, write_json
from antnet.files.manifest import Manifest, read_manifest
from antnet.photos.decode import on_all_cores

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

KIND = "export"
CONTENTS = "export.json"
INPUT = "pixels"
OUTPUTS = ("scores", "embedding")
LEAST_BATCH, LARGEST_BATCH = 8, 64

_REMEDY = "copy the whole folder again, or export the model again"


@dataclass(frozen=True)
class Contents:
    """What an export's files are, and how they score a photo."""

    scores: ScoreKind
    photos_at_once: int  # on one core
    nets: dict[str, list[str]]  # the files whose scores add up, for each view
    sha256: dict[str, str]  # of each file

    def fingerprint(self, manifest: Manifest) -> str:
        nets = {view: [self.sha256[name] for name in names] for view, names in self.nets.items()}
        return fingerprint_of(
            [manifest.labels, manifest.views, manifest.preprocessing, self.scores, nets]
        )

    def write(self, folder: Path) -> None:
        write_json(folder / CONTENTS, asdict(self))


class ExportedModel:
    def __init__(self, folder: Path) -> None:
        require_extra("onnxruntime")
        manifest = read_manifest(folder)
        self.labels, self.views = manifest.labels, manifest.views
        try:
            contents = Contents(**read_json(folder / CONTENTS))
            self.fingerprint = contents.fingerprint(manifest)
            self._at_once = max(1, contents.photos_at_once)
            self.shape: Sequence[int] = tuple(manifest.preprocessing["shape"])
            _require_intact(folder, contents.sha256)
        except FileNotFoundError as error:
            raise AntnetError(f"{error.filename} is missing; {_REMEDY}.") from error
        except (AttributeError, KeyError, TypeError) as error:
            raise AntnetError(f"{folder} is damaged ({error}); {_REMEDY}.") from error
        self.kind, self._cores = contents.scores, os.process_cpu_count() or 1
        self.batch_size = min(LARGEST_BATCH, max(LEAST_BATCH, self._cores * self._at_once))
        self._folder, self._nets = folder, contents.nets
        self._sessions: dict[str, InferenceSession] = {}

    def sees(self, view: str) -> bool:
        return bool(self._nets_for(view))

    def score(self, pixels: Pixels, view: str) -> tuple[Floats, Floats]:
        """The sum of the scores of the view's nets, and the first one's embedding.

        Each core takes its own photos through a whole net, so that none waits for another.
        """
        sessions = [self._session(net) for net in self._nets_for(view)]
        count = max(min(self._cores, len(pixels)), -(-len(pixels) // self._at_once))
        jobs = product(sessions, np.array_split(pixels, count))
        outputs = on_all_cores(lambda job: job[0].run(OUTPUTS, {INPUT: job[1]}), jobs)
        scores, embeddings = zip(*outputs, strict=True)
        by_net = np.concatenate(scores).reshape(len(sessions), len(pixels), -1)
        return by_net.sum(axis=0, dtype=np.float64), np.concatenate(embeddings[:count])

    def _nets_for(self, view: str) -> list[str]:
        return self._nets.get(view if view and self.views else UNKNOWN_VIEW, [])

    def _session(self, net: str) -> InferenceSession:
        if net not in self._sessions:
            self._sessions[net] = open_session(self._folder / Path(net).name)
        return self._sessions[net]


def require_extra(*modules: str) -> None:
    """Call this before anything imports ONNX Runtime, which would then report to its makers."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    if not all(map(find_spec, modules)):
        raise AntnetError(
            "Exports need ONNX Runtime; on Python 3.14, run `uv sync --extra onnx` or "
            "`pip install '.[onnx]'` in antnet's folder."
        )


def open_session(graph: Path | bytes) -> InferenceSession:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _require_intact(folder: Path, sha256: dict[str, str]) -> None:
    paths = [folder / Path(name).name for name in sha256]
    found = on_all_cores(sha256_of, paths)
    for path, actual, expected in zip(paths, found, sha256.values(), strict=True):
        if actual != expected:
            raise AntnetError(f"{path} is damaged or is not this export's; {_REMEDY}.")
