"""The subfamily of each genus, where that is known."""

import numpy as np

from antnet.arrays import Floats, Integers


class Taxonomy:
    def __init__(self, genera: list[str], subfamily_of: dict[str, str]) -> None:
        self.genera = genera
        self.subfamily_of = {
            genus: subfamily_of[genus] for genus in genera if genus in subfamily_of
        }
        self.subfamilies = sorted(set(self.subfamily_of.values()))
        numbers = {name: number for number, name in enumerate(self.subfamilies)}
        self.numbers = np.array([numbers.get(subfamily_of.get(genus, ""), -1) for genus in genera])

    def likeliest(self, probabilities: Floats) -> tuple[Integers, Floats]:
        """Each row's subfamily and its probability.

        That is 0 where all genera are of one subfamily, as the model has never seen another.
        """
        members = self.numbers[:, None] == np.arange(max(1, len(self.subfamilies)))
        shares = probabilities @ (members & ~members.all(axis=0))
        return shares.argmax(axis=-1), shares.max(axis=-1)
