"""The paper's four hypotheses, as paired differences in top-1 accuracy.

As in the paper, the first three are judged on the validation set and the last on the test set.
"""

from dataclasses import dataclass

import numpy as np

from antnet.arrays import Flags
from antnet.paper.ensembles import ENSEMBLE_OF_ALL, Predictions, Side
from antnet.paper.run import TRAINING_KINDS
from antnet.report.bootstrap import Estimate, mean_of

CLAIMS = {
    "1": "There are enough photos to train a general net that beats the baseline.",
    "2": "A transfer net beats both the general and the specific net.",
    "3": "Views mostly agree, yet the others help where one view is wrong.",
    "4": "The ensemble of all nets beats each single net.",
}

type Differences = dict[str, Estimate]


@dataclass(frozen=True)
class Finding:
    verdict: str
    differences: Differences  # the hypothesis says that each is above zero
    needs: str = ""  # what is missing, if there are none


def judge(differences: Differences, needs: str) -> Finding:
    if not differences:
        return Finding("inconclusive", {}, needs)
    if any(difference.high < 0 for difference in differences.values()):
        return Finding("contradicted", differences)
    is_supported = all(difference.low > 0 for difference in differences.values())
    return Finding("supported" if is_supported else "inconclusive", differences)


def judge_hypotheses(sides: dict[str, Side], commonest_label: int) -> dict[str, dict[str, Finding]]:
    val, test = sides["val"], sides.get("test")
    guessed = val.truth == commonest_label
    findings: dict[str, dict[str, Finding]] = {number: {} for number in CLAIMS}
    for view in val.views:
        findings["1"][view] = judge(_general(val, view, guessed), "the general net")
        findings["2"][view] = judge(_transfer(val, view), "all three nets of this view")
        findings["3"][view] = judge(_views(val, view, guessed), "two views, and some mistakes")
        findings["4"][view] = judge(
            _ensemble(test, view) if test else {}, "a net, and test specimens"
        )
    return findings


def _gain(first: Flags, second: Flags, among: Flags) -> Estimate:
    return mean_of(first[among].astype(float) - second[among])


def _beats(first: Predictions, second: Predictions) -> Estimate:
    return _gain(first.is_right(), second.is_right(), first.present & second.present)


def _general(side: Side, view: str, guessed: Flags) -> Differences:
    if not (general := side.classifiers.get(f"general/{view}")):
        return {}
    baselines = [
        name for name in side.classifiers if name.startswith("svm") and name.endswith(f"/{view}")
    ]
    return {"over the commonest genus": _gain(general.is_right(), guessed, general.present)} | {
        f"over {name}": _beats(general, side.classifiers[name]) for name in baselines
    }


def _transfer(side: Side, view: str) -> Differences:
    nets = side.nets(view=view)
    if len(nets) < len(TRAINING_KINDS):
        return {}
    transfer = nets.pop(f"transfer/{view}")
    return {f"over {name}": _beats(transfer, net) for name, net in nets.items()}


def _views(side: Side, view: str, guessed: Flags) -> Differences:
    kinds = list(TRAINING_KINDS)
    this = side.combine(kinds, [view])
    others = side.combine(kinds, [other for other in side.views if other != view])
    shared = this.present & others.present
    if not (mistaken := shared & ~this.is_right()).any():
        return {}
    agree = np.asarray(this.ranking[:, 0] == others.ranking[:, 0])
    return {
        "agreeing less disagreeing with the other views": _gain(agree, ~agree, shared),
        "on its mistakes, the other views over the commonest genus": _gain(
            others.is_right(), guessed, mistaken
        ),
    }


def _ensemble(side: Side, view: str) -> Differences:
    nets = side.nets(view=view)
    return {
        f"over {name}": _beats(side.classifiers[ENSEMBLE_OF_ALL], net) for name, net in nets.items()
    }
