"""Whether a correction undoes the monotone constraints of the user's estimator.

A constraint may sit behind any Pipeline, so its columns are found by trial: raise one number at a time, and see along
which of them the estimator's own score moves one way only.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evenhand.core import EvenhandWarning, Floats, quoted, recorded_warnings
from evenhand.data import Column
from evenhand.models.base import Features, People, TrainingData

# Each person is tried at so many quantiles of a column, and all the columns share the rows that may be scored.
_STEPS, _ROWS_SCORED, _FEWEST, _MOST = 12, 120_000, 30, 1000


def broken_monotony(
    data: TrainingData, own_score: Callable[[People], Floats], corrected: Callable[[People], Floats]
) -> list[str]:
    """For each column along which ``corrected`` goes against the score: its name, and the share of people affected."""
    features = data.features
    numeric = [place for place, feature in enumerate(features.schema.features) if feature.kind == "number"]
    n_people = int(np.clip(_ROWS_SCORED // (_STEPS * max(len(numeric), 1)), _FEWEST, _MOST))
    rows, found = np.argsort(data.hashes(), kind="stable")[:n_people], []
    with recorded_warnings(), warnings.catch_warnings():
        warnings.simplefilter("ignore", EvenhandWarning)
        for place in numeric:
            values = features.schema.features[place].numbers(features.source.columns[place])
            values = values[~np.isnan(values)]
            if not len(values) or np.ptp(values.astype(np.float64)) == 0:
                continue
            grid = np.unique(np.quantile(values * 1, np.linspace(0, 1, _STEPS), method="nearest"))
            tried = _with_values(data.take(np.repeat(rows, len(grid))), place, np.tile(grid, len(rows)))
            steps = _steps(own_score(tried), len(rows))
            if len(signs := np.unique(steps[steps != 0])) != 1:
                continue
            if share := (_steps(corrected(tried), len(rows)) == -signs[0]).any(axis=1).mean():
                found.append(f"{quoted(features.schema.names[place])} (for {share:.1%} of the people tried)")
    return found


def _with_values(data: TrainingData, place: int, values: Floats) -> TrainingData:
    source = data.features.source
    column = Column(source.names[place], values)
    columns = tuple(column if each is source.columns[place] else each for each in source.columns)
    return replace(data, features=Features(data.features.schema, replace(source, columns=columns)))


def _steps(scores: Floats, n_people: int) -> Floats:
    """The sign of each person's change from one value to the next. A change in the last digits is rounding."""
    changes = np.diff(scores.astype(np.float64).reshape(n_people, -1), axis=1)
    return np.sign(changes) * (np.abs(changes) > 1e-6 * np.abs(scores).max())
