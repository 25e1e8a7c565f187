"""Training in several processes under `torchrun`.

The first process leads: it alone runs the training loop, reads snapshots and writes files. It tells
the others which solver to open and when to step, and gives them its weights.
"""

import signal
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from torch import distributed

from antnet.engines.torch.solver import TorchSolver
from antnet.memory import keep_freed_memory

# The others wait while the leader validates, which on a CPU can take hours.
_PATIENCE = timedelta(days=7)


class Team:
    def __init__(self) -> None:
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        distributed.init_process_group(backend, timeout=_PATIENCE)
        self._orders: Any = distributed.new_group(backend="gloo", timeout=_PATIENCE)
        self.is_listening = True  # rather than in the middle of an order

    def order(self, *words: object) -> list[Any]:
        """The leader's words, in every process."""
        message = [words]
        distributed.broadcast_object_list(message, src=0, group=self._orders)
        return list(message[0])

    def follow(self, folder: Path) -> None:
        """Do as the leader says. `folder` is this machine's copy of the run."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the leader saves first, and then ends this
        keep_freed_memory()
        while (order := self.order())[0] != "end":
            match order:
                case ["open", prototxt, precision]:
                    solver = TorchSolver(folder / prototxt, folder, precision)
                case ["catch up", seed, iteration, current_step]:
                    solver.seed, solver.iteration = seed, iteration
                    solver.sgd.current_step = current_step
                    _share_blobs(solver)
                case ["step", count]:
                    solver.step(count)
                case ["close"]:
                    solver.close()
                    del solver
        distributed.destroy_process_group()

    def dismiss(self) -> None:
        """After a failure in mid-order no one is listening, and `torchrun` ends the others."""
        if self.is_listening:
            self.order("end")
            distributed.destroy_process_group()


class LeadingSolver(TorchSolver):
    def __init__(self, prototxt: Path, folder: Path, precision: str, team: Team) -> None:
        self._team, self._is_ahead = team, True
        team.order("open", prototxt.absolute().relative_to(folder.absolute()), precision)
        team.is_listening = False
        super().__init__(prototxt, folder, precision)
        team.is_listening = True
        self.device = f"{distributed.get_world_size()} processes, {self.device}"

    def load_weights(self, path: Path) -> None:
        super().load_weights(path)
        self._is_ahead = True

    def step(self, count: int) -> float:
        self._team.is_listening = False
        if self._is_ahead:
            self._team.order("catch up", self.seed, self.iteration, self.sgd.current_step)
            _share_blobs(self)
            self._is_ahead = False
        self._team.order("step", count)
        loss = super().step(count)
        self._team.is_listening = True
        return loss

    def close(self) -> None:
        super().close()
        if self._team.is_listening:
            self._team.order("close")


def _share_blobs(solver: TorchSolver) -> None:
    for tensor in (*(each.tensor for each in solver.parameters.learnable), *solver.sgd.history):
        distributed.broadcast(tensor.detach(), src=0)
