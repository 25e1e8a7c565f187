import shutil
from importlib.util import find_spec

import pytest

from antnet.engines import open_engine
from antnet.models.exported import require_extra
from antnet.paper.run import GENERAL, Run
from antnet.paper.train import train_nets
from tests.support import edit

if find_spec("onnxruntime"):
    require_extra()
else:
    collect_ignore = ["test_fitted.py", "test_folder.py", "test_int8.py", "test_run.py"]


@pytest.fixture(scope="session")
def exported(trained_run, sample, tmp_path_factory):
    """All seven nets, from a copy of the run that has no LMDBs. Tests change only copies of it."""
    from antnet.export.write import export_model

    folder = tmp_path_factory.mktemp("exported")
    bulk = shutil.ignore_patterns("lmdb", "snapshots", "scores")
    moved = shutil.copytree(trained_run.folder, folder / "run", ignore=bulk)
    export_model(moved, folder / "export", check_photos=sample / "SyntheticA")
    shutil.rmtree(moved)
    return folder / "export"


@pytest.fixture(scope="session")
def general_only(built_run, tmp_path_factory):
    """A run whose one net has learnt enough to have opinions."""
    run = Run(shutil.copytree(built_run.folder, tmp_path_factory.mktemp("general") / "run"))
    edit(run.solver(GENERAL), r"(test_interval|snapshot|max_iter): \d+", r"\1: 800")
    with open_engine("torch") as engine:
        train_nets(run, "general", engine)
    return run
