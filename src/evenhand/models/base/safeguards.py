"""Refusing training data on which fairness has no meaning, and flagging a model that is fair only trivially."""

from collections.abc import Sequence

import numpy as np

from evenhand.core import Bools, Floats, InputError, listing, quoted, warn
from evenhand.metrics import GAPS
from evenhand.models.base.data import TrainingData

_SMALL_GROUP = 10
# A model has collapsed when it gives one decision to under this share of the number who have that outcome.
_COLLAPSE = 0.1
#: Two accuracies that are closer than this print alike.
ROUNDING = 0.001


def outcomes_compared(constraint: str) -> tuple[bool, ...]:
    """The outcomes that every group must have for this gap to be defined."""
    only_among = {(0, 1, 0, 1): False, (1, 0, 1, 0): True}
    return tuple(only_among[rate.denominator] for rate in GAPS[constraint].rates() if rate.denominator in only_among)


def check_cells(sizes: Floats, names: Sequence[str], attribute: str, needed: dict[bool, object]) -> None:
    """Require two groups, each with the ``needed`` outcomes, which map to the user's labels."""
    if len(names) < 2:
        raise InputError(
            f"{quoted(attribute)} holds one group only, {quoted(names[0])}. Fairness compares groups, "
            "so the training data needs at least two."
        )
    for outcome, label in needed.items():
        if len(empty := np.array(names)[sizes[:, int(outcome)] == 0]):
            raise InputError(
                f"In {quoted(attribute)}, no row of {listing(empty)} has the outcome {quoted(label)}, and this model "
                "needs some in every group. Add such rows, or merge small groups."
            )


def check_groups(data: TrainingData, attribute: str, needed: dict[bool, object]) -> None:
    """`check_cells`, and a warning for very small groups."""
    names, sizes = np.array(data.group_names), data.cell_sizes()
    check_cells(sizes, data.group_names, attribute, needed)
    if len(small := names[np.maximum(sizes.sum(axis=1), np.bincount(data.groups)) < _SMALL_GROUP]):
        warn(
            f"In {quoted(attribute)}, there are under {_SMALL_GROUP} rows of {listing(small)}. Their rates are "
            "mostly chance, and the model will chase them. Merge small groups, or cut a number into bands."
        )


def is_collapsed(acceptance_rate: Floats | float, base_rate: float) -> Bools:
    """Whether a model accepts or rejects nearly everyone, judged against how common each outcome is."""
    return np.logical_or(acceptance_rate < _COLLAPSE * base_rate, 1 - acceptance_rate < _COLLAPSE * (1 - base_rate))


def warn_if_collapsed(acceptance_rate: float, data: TrainingData, has_volume: bool, adverse: bool | None) -> None:
    """A model that ``has_volume`` was told how many to accept. ``adverse`` is None for one that has no such setting."""
    base_rate = data.base_rate
    if has_volume or not is_collapsed(acceptance_rate, base_rate):
        return
    verbs = ("approves", "rejects") if adverse else ("rejects", "accepts")
    what = f"{verbs[int(acceptance_rate >= base_rate)]} nearly everyone"
    warn(
        f"The model {'treats nearly everyone alike' if adverse is None else what}: it gives a positive decision to "
        f"{acceptance_rate:.1%} of the training rows, where {base_rate:.1%} have a positive outcome. "
        "Its gaps are small for that reason alone, so do not call it fair."
    )


def accuracies(counts: Floats, objective: str, costs: Floats) -> tuple[str, Floats, float]:
    """The name of the measure, its value for each row of confusion counts, and that of deciding everyone alike.

    ``costs`` are of a false positive and a false negative. Accepting everyone errs on each negative, and rejecting
    everyone on each positive.
    """
    tp, fp, fn, tn = counts[0]
    sizes = np.array([fp + tn, tp + fn])
    measure = ("cost-weighted " if np.ptp(costs) else "") + objective.replace("_", " ")
    costs = costs / sizes if objective == "balanced_accuracy" else costs
    return measure, 1 - counts[:, 1:3] @ costs / (costs @ sizes), (costs * sizes).max() / (costs @ sizes)


def about_doing_worse(counts: Floats, objective: str, costs: Floats, rows: str) -> str | None:
    """If a model with these ``counts`` on those ``rows`` does worse than deciding everyone alike."""
    tp, fp, fn, tn = counts
    if not (fp + tn and tp + fn):
        return None
    measure, (own,), alike = accuracies(np.array([counts]), objective, costs)
    if own >= alike - ROUNDING:
        return None
    return (
        f"The model does worse than deciding everyone alike: its {measure} on the {rows} is {own:.1%}, against "
        f"{alike:.1%}. Deciding alike has no gap either, so do not call the model fair."
    )
