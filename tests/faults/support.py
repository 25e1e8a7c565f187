"""Commands in processes that meet a chosen fault. No fault depends on the clock."""

import multiprocessing
import os
import resource
import signal
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from tempfile import NamedTemporaryFile

from antnet.cli import main

# Each command forks from one process that has imported the libraries and has started no threads.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        *("antnet.evaluate.fitted", "antnet.evaluate.run", "antnet.paper.svm.train"),
        *("antnet.engines.torch.engine", "antnet.sources.fetch", "antnet.export.run"),
        "onnxscript",
    ]
)
KILLED = {-signal.SIGKILL, -signal.SIGXFSZ}


@dataclass(frozen=True)
class Ending:
    status: int
    said: str


@dataclass(frozen=True)
class KillAtChange:
    """Die just before that many files have been made, renamed or removed in the current folder."""

    number: int

    def __call__(self):
        changes = count(1)

        def watch(event, arguments):
            if _is_change(event, arguments) and next(changes) == self.number:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(watch)


@dataclass(frozen=True)
class FullDisk:
    """No file can grow past that size. If fatal, the process dies in the middle of the write."""

    size: int
    is_fatal: bool = False

    def __call__(self):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.size, self.size))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if self.is_fatal else signal.SIG_IGN)


@dataclass(frozen=True)
class _PauseAtFirstRename:
    line: object

    def __call__(self):
        renames = count()

        def watch(event, arguments):
            if event == "os.rename" and _is_change(event, arguments) and not next(renames):
                self.line.send("paused")
                self.line.recv()

        sys.addaudithook(watch)


def _is_change(event, arguments):
    is_writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if not is_writing and event not in {"os.rename", "os.remove", "os.rmdir", "os.truncate"}:
        return False
    return isinstance(arguments[0], str | os.PathLike) and not os.path.isabs(arguments[0])


def _child(folder, arguments, fault, environment, log):
    sys.dont_write_bytecode = True  # the faults are not for Python's own files
    os.chdir(folder)
    os.environ.update(environment)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    if fault:
        fault()
    main(arguments)


@contextmanager
def started(folder, arguments, fault=None):
    """Gives the process, and a function that waits for its ending."""
    with NamedTemporaryFile("r", errors="replace") as log:
        process = _CONTEXT.Process(
            target=_child, args=[folder, [*map(str, arguments)], fault, dict(os.environ), log.name]
        )

        def ending():
            process.join()
            said = log.read()
            assert "Traceback" not in said, said
            return Ending(process.exitcode, said)

        process.start()
        try:
            yield process, ending
        finally:
            process.kill()
            process.join()


def run_in(folder, arguments, fault=None):
    with started(folder, arguments, fault) as (_, ending):
        return ending()


def complete(folder, arguments):
    ending = run_in(folder, arguments)
    assert ending.status == 0, ending.said


@contextmanager
def in_mid_work(folder, arguments):
    """The command stands still, with a file ready to rename, until the block ends."""
    ours, theirs = _CONTEXT.Pipe()
    with ours, started(folder, arguments, _PauseAtFirstRename(theirs)) as (_, ending):
        theirs.close()
        ours.recv()
        yield
        ours.send("go on")
        assert (ended := ending()).status == 0, ended.said
