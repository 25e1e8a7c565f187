"""Every indented command of the manual, on synthetic data, and with less work than by default."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, chdir, contextmanager

import pytest

from antnet.cli import main
from antnet.files.tables import format_table
from tests.geo.world import random_places, write_world
from tests.support import ANTNET, ROOT
from tests.web.support import Client, photos_of, serving, write_files

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "prototxt/README.md"]
COMMAND = re.compile(
    r"^    ((?:\.venv/bin/)?(?:antnet|make|curl|python|pip|uv|docker|torchrun) .*)", re.M
)
EXCUSED = re.compile(r"# needs a (network|GPU)")
LESS_WORK = {
    "antnet fit": "--backbone resnet18.a1_in1k",
    "antnet geo train": "--iterations 10",
    "antnet serve": "--port 0",
    "make demo": "ITERATIONS=2",
    "make bench": "BENCH=svm",
    "make lint": "--dry-run",  # these two are what is running
    "make test": "--dry-run",
    "python -m tools.bench.accuracy": "--backbone resnet18.a1_in1k --seeds 0",
}
GENERA = {"A": "Atta", "D": "Pheidole", "G": "Lasius"}


def commands_of(page):
    return [line for line in COMMAND.findall(page.read_text()) if not EXCUSED.search(line)]


def words_of(line):
    line = line.removeprefix(".venv/bin/")
    extra = [options for start, options in LESS_WORK.items() if line.startswith(start)]
    return shlex.split(line, comments=True) + shlex.split(" ".join(extra))


def run(line):
    match words_of(line):
        case ["antnet", *arguments]:
            with pytest.raises(SystemExit) as ending:
                main(arguments)
            assert not ending.value.code, line
            return ""
        case ["make", *arguments]:
            command = ["make", "-o", ".venv/.ready", *arguments]
        case ["python", *arguments]:
            command = [sys.executable, *arguments]
        case command:
            pass
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"no_proxy": "*"}
    )
    assert done.returncode == 0, f"{line}\n{done.stderr}"
    return done.stdout


@contextmanager
def server(line):
    with subprocess.Popen([*ANTNET, *words_of(line)[1:]], stderr=subprocess.PIPE, text=True) as it:
        try:
            link = next(filter(None, (re.search(r"http://\S+", said) for said in it.stderr)))[0]
            with Client(link) as client:
                assert "Pheidole" in client.get("api/model").text
            yield link
        finally:
            it.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def desk(sample, caffe, tmp_path_factory):
    """A folder with every input and model that the manual names."""
    folder = tmp_path_factory.mktemp("desk")
    for name in ("Makefile", "antnet", "tools", "pyproject.toml", "uv.lock", ".python-version"):
        (folder / name).symlink_to(ROOT / name)
    (folder / ".venv").symlink_to(sys.prefix)
    for letter, genus in GENERA.items():
        shutil.copytree(sample / f"Synthetic{letter}", folder / "photos" / genus)
    (folder / "subfamilies.csv").write_text("genus,subfamily\nAtta,One\nPheidole,One\nLasius,Two\n")
    (folder / "checklist.txt").write_text("Atta\nPheidole\n")
    for place in ("", "drawer/"):
        write_files(folder / place, photos_of(sample, 1, "A12", ["head", "profile"]))

    names = [f"{genus} species" for genus in GENERA.values()]
    write_world(folder)
    for name, seed in {"records.csv": 1, "new-records.csv": 2, "places.csv": 3}.items():
        rows = [[*place, names[int(place[0] // 6)]] for place in random_places(90, seed).tolist()]
        (folder / name).write_text(format_table(["latitude", "longitude", "species"], rows))
    place = rows[0][:2]

    # The drawings of three other genera stand in for new specimens.
    others = [n for n in range(56) if n % 8 in {1, 2, 7}]
    new = {
        n: ([*GENERA.values()][n % 8 % 3], *photos_of(sample, n, views=["profile"])) for n in others
    }
    write_files(folder / "new-photos", [(f"{g}/{name}", data) for g, (name, data) in new.values()])
    rows = [[f"new-photos/{genus}/{name}", genus, *place] for genus, (name, _) in new.values()]
    (folder / "checked.csv").write_text(
        format_table(["path", "genus", "latitude", "longitude"], rows)
    )
    with chdir(folder):
        run("antnet fit photos --out models/mine")
        run("antnet lmdb photos --out runs/mine --recipe quick")
        run("antnet train runs/mine general --iterations 2")
        run("antnet geo train records.csv --rasters rasters --out geo/mine")
    with serving(folder / "models/mine", folder / "reviews") as client:
        client.drop([file for _, file in new.values()])
        client.place(client.specimens().values(), {"latitude": place[0], "longitude": place[1]})
        for code, specimen in client.specimens().items():
            client.decide(specimen, new[int(code[1:])][0])
    return folder


@pytest.mark.parametrize("page", [p for p in sorted(PAGES) if commands_of(p)], ids=lambda p: p.name)
def test_the_commands_of_a_page_work_in_their_order(page, desk, tmp_path):
    if "antnet export" in page.read_text():
        pytest.importorskip("onnxruntime")
    shutil.copytree(desk, tmp_path, symlinks=True, dirs_exist_ok=True)
    last_server = None
    with chdir(tmp_path):
        for line in commands_of(page):
            with ExitStack() as running:
                if "antnet serve" in line:
                    running.enter_context(server(last_server := line))
                elif line.startswith("curl"):
                    link = running.enter_context(server(last_server))
                    reply = run(line.replace("http://127.0.0.1:8000/", link) + " --fail")
                    assert '"specimen":"A12"' in reply.replace(" ", "")
                else:
                    run(line)
        for code in re.findall(r"```python\n(from antnet .*?)```", page.read_text(), re.S):
            assert "A12" in run(shlex.join(["python", "-c", code]))


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for target in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text()):
        name, _, anchor = target.partition("#")
        linked = page.parent / name if name else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], target
