"""Kills, a full disk and a second command. Each test holds wherever its fault lands."""

import random
import shutil

import pytest

from tests.faults.commands import COMMANDS
from tests.faults.support import KILLED, FullDisk, KillAtChange, complete, in_mid_work, run_in


@pytest.fixture(params=COMMANDS)
def name(request):
    return request.param


@pytest.fixture
def folder(stages, name, tmp_path):
    return shutil.copytree(stages(name)[0], tmp_path / "work")


def test_after_any_faults_the_same_command_ends_as_an_unbroken_one(stages, name, folder):
    command, words = COMMANDS[name], COMMANDS[name].words.split()
    unbroken = command.results_in(stages(name)[1])

    full = run_in(folder, words, FullDisk(2500))
    assert full.status == 1
    assert "make room" in full.said.splitlines()[-1]
    assert run_in(folder, words, FullDisk(3000, is_fatal=True)).status in KILLED
    finished = set()
    for number in sorted(random.Random(name).sample(range(1, command.changes), 2)):
        assert run_in(folder, words, KillAtChange(number)).status in {0, *KILLED}
        if name != "train":  # whose best weights change on the way
            assert command.results_in(folder).items() <= unbroken.items()
        finished |= command.finished_in(folder)

    complete(folder, words)
    assert command.results_in(folder) == unbroken
    assert finished <= command.finished_in(folder)
    assert not [*folder.rglob("*.partial"), *folder.rglob("*.unfinished*")]


def test_a_second_command_is_refused_and_does_the_first_no_harm(stages, name, folder):
    command, words = COMMANDS[name], COMMANDS[name].words.split()
    with in_mid_work(folder, words):
        second = run_in(folder, words)
    assert second.status == 1
    assert "Another process" in second.said
    assert command.results_in(folder) == command.results_in(stages(name)[1])
