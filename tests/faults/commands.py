"""The long commands, each on tiny inputs in a folder of its own."""

from dataclasses import dataclass

from antnet.files.atomic import sha256_of


@dataclass(frozen=True)
class Command:
    words: str
    results: str  # patterns of the files that must end the same, whatever happens on the way
    changes: int  # about how many it makes to files
    made_once: str = ""  # a pattern of finished work, which is never done again
    follows: str = ""  # the command whose results it needs

    def results_in(self, folder):
        paths = [path for pattern in self.results.split() for path in folder.glob(pattern)]
        return {path.relative_to(folder): sha256_of(path) for path in paths if path.is_file()}

    def finished_in(self, folder):
        paths = folder.glob(self.made_once) if self.made_once else ()
        return {(path, path.stat().st_mtime_ns) for path in paths}


COMMANDS = {
    "fetch": Command(
        "fetch paper --lists lists --out fetched",
        "fetched/photos.csv fetched/*/*/*.jpg",
        changes=100,
        made_once="fetched/*/*/*.jpg",
    ),
    "lmdb": Command(
        "lmdb photos --out run --recipe quick",
        "run/[!.]*.* run/*/*.prototxt run/lmdb/*/data.mdb",
        changes=45,
    ),
    "train": Command(
        "train run all", "run/models/*.caffemodel run/calibration.json", changes=120, follows="lmdb"
    ),
    "svm": Command(
        "train run svm --deploy run/prototxt/deploy.prototxt "
        "--weights run/models/general.caffemodel",
        "run/svm/*.safetensors",
        changes=150,
        made_once="run/svm/**/*.safetensors",
        follows="train",
    ),
    "evaluate": Command(
        "evaluate run",
        "run/report/results.json run/report/predictions.csv",
        changes=20,
        made_once="run/scores/*.safetensors",
        follows="train",
    ),
    "identify": Command(
        "identify run photos --out genera.csv", "genera*.csv", changes=5, follows="train"
    ),
    "export": Command("export run --out exported", "exported/[!.]*", changes=25, follows="train"),
    "fit": Command(
        "fit photos --out model --backbone test_vit --weights tiny.safetensors --cache features",
        "model/[!.]*.* model/report/*.csv",
        changes=40,
    ),
}
