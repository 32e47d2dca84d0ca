"""Scorers for ``GridSearchCV`` and ``cross_validate`` that need no metadata routing."""

import math
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from evenhand.core import Floats, InputError, argument, as_list, listing, quoted
from evenhand.data import (
    Codebook,
    as_column,
    as_table,
    decoded,
    default_positive,
    find_value,
    label_positions,
    warn_of_assumed_positive,
)
from evenhand.metrics.functions import gap_estimate
from evenhand.metrics.gaps import GAPS, GapName, gap_name


@dataclass(frozen=True)
class FairnessScorer:
    """See `fairness_scorer`."""

    gap: GapName
    sensitive: Any = None
    positive: Any = None
    adverse: bool | None = None

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        last_step = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        own = getattr(last_step, "codebook", None) or Codebook()
        sensitive = as_list(getattr(last_step, "sensitive", None) if self.sensitive is None else self.sensitive)
        table = as_table(X)
        if not (sensitive := table.find(sensitive or own.sensitive)):
            raise InputError(f"Name the column of X that holds the groups, as in {argument('sensitive', 'sex')}.")
        # The groups are those that the model knows: merged and cut as its codebook says.
        known = table.find(getattr(last_step, "sensitive_columns_", None)) if own != Codebook() else []
        groups = decoded(table.select(sensitive), replace(own, sensitive=tuple(known)).resolved(table.names))
        # Both labels are known here, so a fold in which nobody is accepted must not look like a mistyped label.
        classes = np.asarray(estimator.classes_).tolist()
        positive = (
            getattr(last_step, "positive_", default_positive(classes)) if self.positive is None else self.positive
        )
        is_assumed = self.positive is None and getattr(last_step, "positive", None) is None and not own.positive
        if is_assumed and self.gap in ("impact_ratio", "equal_opportunity"):
            warn_of_assumed_positive(classes)
        value = gap_estimate(
            self.gap,
            _as_truth(y, positive, classes),
            _as_truth(estimator.predict(X), positive, classes),
            sensitive_features={column.name: column for column in groups.columns},
            sample_weight=sample_weight,
            adverse=getattr(last_step, "adverse", False) if self.adverse is None else self.adverse,
        ).value
        if value is None:
            return math.nan
        return value if GAPS[self.gap].is_floor else -value

    def _accept_sample_weight(self) -> bool:
        """A search with several scorers asks each of them this, and fails on one that cannot answer."""
        return True

    def get_metadata_routing(self) -> Any:
        """Where scikit-learn's metadata routing is on, the scorer asks for the weights."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request


def fairness_scorer(
    gap: GapName, sensitive: Any = None, *, positive: Any = None, adverse: bool | None = None
) -> FairnessScorer:
    """A scorer for which higher is fairer: the impact ratio itself, or the negative of any other gap.

    An undefined gap scores NaN, with a warning. A model that rejects everyone has no gap at all, so search on this
    together with an accuracy score.

    Parameters
    ----------
    gap : str
        The name of a gap: ``"demographic_parity"``, ``"impact_ratio"``, ``"equal_opportunity"``, ``"equalized_odds"``,
        ``"equalized_odds_sum"``, ``"false_positive_rate_parity"``, ``"predictive_parity"`` or ``"accuracy_parity"``.
    sensitive : str, int or list, default=None
        The columns of X that hold the groups, by name or position. By default, the estimator's own.
    positive : object, default=None
        The positive label. By default, the estimator's own.
    adverse : bool, default=None
        Whether a positive decision harms. The impact ratio then compares the rates of being spared. By default, as the
        estimator has it, or else False.

    Returns
    -------
    callable
        A scorer ``(estimator, X, y)``, to give as ``scoring``.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().head(1000)
    >>> X, y = adult.select("sex", "age", "education-num"), adult["income"] == ">50K"
    >>> model = eh.UnawareClassifier("sex", estimator="logistic").fit(X, y)
    >>> -0.2 < eh.metrics.fairness_scorer("demographic_parity")(model, X, y) < 0
    True
    """
    return FairnessScorer(cast(GapName, gap_name(gap)), sensitive, positive, adverse)


def _as_truth(labels: Any, positive: Any, classes: list[Any]) -> Floats:
    """1 for the positive label, 0 for the other, and NaN for one that the estimator does not know."""
    if len(classes) != 2 or (chosen := find_value(positive, classes)) is None:
        raise InputError(f"The scorer needs two labels, {quoted(positive)} among them; found {listing(classes)}.")
    places = label_positions(as_column(labels, "y"), classes)
    return np.where(places < 0, np.nan, places == chosen)
