"""Candidates that do without the columns that drive the baseline's gap: the usual search for an alternative."""

import warnings
from dataclasses import replace

import numpy as np

from evenhand.analysis.asking import Respondent
from evenhand.analysis.comparison.entrants import Entrant
from evenhand.analysis.comparison.people import Cohort
from evenhand.analysis.drivers.explainer import MAX_GROUPS, Explainer
from evenhand.core import EvenhandWarning, Ints, joined
from evenhand.models import MAX_SHAPLEY_COLUMNS, has_positions, is_fitted_model

_MOST_DROPPED, _DRAWS = 3, 2000


def why_not_dropped(baseline: Entrant) -> str | None:
    estimator = getattr(baseline.model, "estimator", None)
    if is_fitted_model(estimator):
        return "The baseline is fitted already, so it cannot do without a column."
    if has_positions(estimator):
        return "The baseline refers to columns by position, and would mean others with one gone. Give them by name."
    return None


def without_drivers(baseline: Entrant, people: Cohort, rows: Ints, seed: int) -> list[Entrant]:
    """The baseline without its leading driver, then two, then three. They are found on these rows alone."""
    people = people.shown(baseline.reads_uncut)
    with warnings.catch_warnings():
        # The baseline's own trial gives its warnings.
        warnings.simplefilter("ignore", EvenhandWarning)
        model = people.fit(baseline.model, rows)
        table = people.X.take(rows).select(model.required_columns_)
        if len(table.columns) > MAX_SHAPLEY_COLUMNS or not 2 <= len(np.unique(people.groups[rows])) <= MAX_GROUPS:
            return []
        own = people.weights[rows], people.sampling.take(rows)
        explainer = Explainer.of(Respondent(model), table, *own, _DRAWS, len(people.group_keys), seed)
        found = explainer.attribute(people.table.codebook.sensitive, people.group_keys, people.groups[rows], None, 0.95)
    widest = min(found.groups, key=lambda group: group.difference.high or 0)
    leading = [d.column for d in widest.leading if d.column not in people.table.codebook.sensitive]
    dropped = (tuple(leading[:n]) for n in range(1, min(len(leading), _MOST_DROPPED, len(table.columns) - 1) + 1))
    return [replace(baseline, name=f"{baseline.name} without {joined(each)}", dropped=each) for each in dropped]
