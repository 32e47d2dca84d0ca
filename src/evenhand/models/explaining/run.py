"""`reasons`: the columns that counted most against each person."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.utils.validation import check_is_fitted

from evenhand.core import InputError, Ints, RowsWarning, argument, argument_name, as_text, check_flag, check_whole
from evenhand.data import Column, DataTable, as_table, group_label, warn_of_assumed_positive
from evenhand.metrics import critical_value
from evenhand.models.additive import as_additive
from evenhand.models.base import BaseClassifier, BaseRegressor
from evenhand.models.explaining.exact import ExactValues
from evenhand.models.explaining.native import NativeValues
from evenhand.models.explaining.sampled import SampledValues

_SCHEMA = pl.Schema({"row": pl.Int64(), "column": pl.String(), "value": pl.String(), "contribution": pl.Float64()})
# A contribution under this share of a person's largest is rounding.
_ROUNDING = 1e-10


def reasons(
    model: Any, rows: Any, n: int = 4, background: Any = None, *, adverse: bool | None = None, n_draws: int = 200
) -> pl.DataFrame:
    """The columns that most lowered each person's score, as a notice of refusal needs.

    A column's contribution is its Shapley value. That is exact for boosters and linear models, in log odds. For other
    models it is sampled, in points of probability from 0 to 1. A regressor's is in the outcome's units.

    Parameters
    ----------
    model : fitted Evenhand classifier or regressor
        The model that decides.
    rows : DataFrame, array, dict or list of dicts
        The people, as for ``predict``. A dict of single values is one row.
    n : int, default=4
        The most reasons for one person. There are fewer where fewer columns lowered the score.
    background : DataFrame, array, dict or list of dicts, default=None
        The people to compare with, such as the training rows. Boosters and linear models can do without.
    adverse : bool, default=None
        Whether the positive label, or a higher amount, harms. The reasons are then what raised it. By default, the
        model's own ``adverse``, or the ``--adverse`` that it was fitted with.
    n_draws : int, default=200
        For sampled values, the orders of the columns, each from one person of the background.

    Returns
    -------
    polars.DataFrame
        For each ``row``, by position and with its strongest reason first: the ``column``, the person's own ``value`` as
        text, and the ``contribution``, which is below 0 since it counts against the person.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().select("sex", "age", "education-num", "hours-per-week", "income").head(4000)
    >>> X, y = adult.drop("income"), adult["income"]
    >>> model = eh.ConstrainedLogisticRegression("sex", positive=">50K", tolerance=0.1).fit(X, y)
    >>> applicant = {"age": 22, "education-num": 9, "hours-per-week": 50}
    >>> eh.reasons(model, applicant).select("column", "value").rows()
    [('age', '22'), ('education-num', '9')]
    """
    check_whole("n", n, 1)
    is_adverse = harms(model, adverse)
    table = model_rows(model, rows)
    return Reasoner.of(model, background, is_adverse, n_draws).strongest(table, table, n)


def harms(model: Any, adverse: bool | None) -> bool:
    """Whether a higher score is worse for the person."""
    if not isinstance(model, BaseClassifier | BaseRegressor):
        raise InputError(f"Reasons need one of Evenhand's classifiers or regressors; got a {type(model).__name__}.")
    check_is_fitted(model)
    if isinstance(model, BaseClassifier) and model._declared_positive is None and adverse is None:
        warn_of_assumed_positive(model.classes_.tolist())
    if adverse is None:
        return bool(getattr(model, "adverse", False) or (model.training_ and model.training_.adverse))
    check_flag("adverse", adverse)
    return bool(adverse)


def model_rows(model: BaseClassifier | BaseRegressor, rows: Any) -> DataTable:
    """The columns that the model needs, under its names for them, as the user wrote them."""
    return as_table(rows).aligned(model.input_columns_, model.required_columns_, type(model).__name__)


@dataclass(frozen=True)
class Reasoner:
    """A model beside its background, ready for any number of batches."""

    shapley: ExactValues | NativeValues | SampledValues
    adverse: bool

    @classmethod
    def of(cls, model: BaseClassifier | BaseRegressor, background: Any, adverse: bool, n_draws: int) -> Self:
        check_whole("n_draws", n_draws, 10, 100_000)
        native = NativeValues.of(model)
        terms = None if native else as_additive(model)
        if background is None:
            if native:
                return cls(native, adverse)
            if terms is None:
                raise InputError(
                    f"This {type(model).__name__} is neither one booster nor one line, so its reasons are sampled, by "
                    f"comparing each person with others. Give those with {argument('background')}: the training rows "
                    "serve."
                )
            return cls(ExactValues.of(model, terms, None), adverse)
        try:
            if not (others := model_rows(model, background)).n_rows:
                raise InputError("There are no rows.")
            with warnings.catch_warnings():
                # These would pass for warnings about the people who are decided on.
                warnings.simplefilter("ignore", RowsWarning)
                if terms is None:
                    return cls(SampledValues.of(model, others, n_draws), adverse)
                return cls(ExactValues.of(model, terms, others), adverse)
        except InputError as error:
            raise InputError(f"Cannot use {argument_name('background')}. {error}") from None

    def strongest(self, rows: DataTable, typed: DataTable, n: int) -> pl.DataFrame:
        """Up to n reasons for each of the rows. Their values come from ``typed``: the same rows, undecoded."""
        if not rows.n_rows:
            return pl.DataFrame(schema=_SCHEMA)
        values, errors = self.shapley.contributions(rows)
        values = -values if self.adverse else values
        # A sampled value is a reason only if it is below 0 with 95% confidence.
        doubt = critical_value(0.05) * errors + _ROUNDING * np.abs(values).max(axis=1, keepdims=True).clip(min=1e-3)
        values = np.where(values < -doubt, values, 0.0)
        order = np.argsort(values, axis=1, kind="stable")[:, :n]
        people, ranks = np.nonzero(np.take_along_axis(values, order, axis=1))
        chosen, texts = order[people, ranks], np.empty(len(people), dtype=object)
        for j, names in enumerate(self.shapley.columns):
            places = np.flatnonzero(chosen == j)
            parts = [_texts(typed[name], people[places]) for name in names]
            texts[places] = parts[0] if len(parts) == 1 else list(map(group_label, zip(*parts, strict=True)))
        labels = pl.Series(list(map(group_label, self.shapley.columns)), dtype=pl.String).gather(chosen)
        return pl.DataFrame([people, labels, texts.tolist(), values[people, chosen]], schema=_SCHEMA, orient="col")


def _texts(column: Column, rows: Ints) -> list[str | None]:
    """Text stays as it was typed, and a number gets no digits that it did not have."""
    if column.storage == "number":
        values, codes = np.unique(column.numbers()[rows], return_inverse=True)
    else:
        used, codes = np.unique(column.distinct.codes[rows], return_inverse=True)
        values = np.array([*column.distinct.values, None], dtype=object)[used]
    texts = [value if isinstance(value, str) else as_text(value) for value in values]
    return [texts[code] for code in codes.tolist()]
