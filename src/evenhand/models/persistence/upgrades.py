"""The steps from each earlier format to the next. A step works on a model's settings and state, by stored name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.core import Floats
from evenhand.data import Codebook, group_label
from evenhand.metrics import Estimate
from evenhand.models.fair.curve import Curve
from evenhand.models.fair.penalty import GapPenalty
from evenhand.models.fitting import AttributeLimit, HeldOutTest, Limit

#: Raise this when an older Evenhand would misread the file, and add a step from the format before.
FORMAT_VERSION = 3


def _cleaning_as_codebook(state: dict[str, Any]) -> dict[str, Any]:
    """Format 1 held ``missing``, ``merge`` and ``bins`` as fitted state. They are the setting ``codebook``."""
    cleaning = state.pop("cleaning_", {})
    return state | {"codebook": Codebook(**cleaning) if any(cleaning.values()) else None}


@dataclass(frozen=True)
class OneLimitCurve:
    """`Curve` as format 1 held it."""

    rules: Floats
    counts: Floats
    gains: Floats
    penalty: GapPenalty
    adverse: bool = False


def _several_limits(state: dict[str, Any]) -> dict[str, Any]:
    """A `FairClassifier` of format 1 had one limit, and tested it on independent people, by the counts alone.

    Its counts were those of the folds' models, which say nothing certain of the shipped one, so ``gaps_`` is undefined.
    """
    if not isinstance(old := state.get("curve_"), OneLimitCurve):
        return state
    columns, tested = state["sensitive_columns_"], state.pop("tested_counts_")
    stated = Limit.of(old.penalty.constraint, state["tolerance"])
    limit = AttributeLimit.on(stated, group_label(columns), state["groups_"].keys)
    effects = np.ones((len(limit.groups), 1))
    return state | {
        "curve_": Curve(old.rules, old.counts, old.gains, (limit,), (old.penalty,), (effects,), old.adverse),
        "tests_": () if tested is None else (HeldOutTest(tested),),
        "gaps_": {limit.attribute: {limit.name: Estimate()}},
        "score_columns_": [],
    }


def _no_record_of_training(state: dict[str, Any]) -> dict[str, Any]:
    """Format 2 kept neither a summary of the training rows nor the fit's warnings."""
    return state | {"training_": None, "caveats_": None} if "schema_" in state else state


_STEPS: dict[int, list[Callable[[dict[str, Any]], dict[str, Any]]]] = {
    1: [_cleaning_as_codebook, _several_limits],
    2: [_no_record_of_training],
}


def upgraded(state: dict[str, Any], version: int) -> dict[str, Any]:
    """A model of that format, as the current format holds it."""
    for earlier in range(version, FORMAT_VERSION):
        for step in _STEPS[earlier]:
            state = step(dict(state))
    return state
