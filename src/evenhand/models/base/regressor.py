"""The base of every Evenhand regressor: public methods check and decode, private ones do the work."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin, is_regressor
from sklearn.utils.validation import check_is_fitted

from evenhand.core import Floats, InputError, argument_name, counted, warn
from evenhand.data import Column, group_label
from evenhand.models.base.data import AmountData, People
from evenhand.models.base.engines import engine_of, in_workers, refuse_to_fit
from evenhand.models.base.model import BaseModel
from evenhand.models.base.safeguards import ROUNDING, check_groups
from evenhand.models.base.schema import Feature


class BaseRegressor(RegressorMixin, BaseModel):
    """Predicts an amount for people in groups. A subclass writes `_fit` and `_amount`, as for `BaseClassifier`."""

    @abstractmethod
    def _fit(self, data: AmountData) -> None:
        """Learn from the data."""

    @abstractmethod
    def _amount(self, people: People) -> Floats:
        """Each person's prediction. There is at least one person."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from X and the numbers y.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The features and the sensitive columns.
        y : array-like of shape (n_rows,)
            The outcomes, as numbers.
        sample_weight : array-like of shape (n_rows,), default=None
            How many people each row stands for. A weight of 2 counts a row twice. A split keeps the row whole, unless
            ``weight_kind`` is ``"count"``.

        Returns
        -------
        self
            The fitted model.
        """
        with self._fitting():
            refuse_to_fit(self, X)
            if y is None:
                raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
            table, column, weights = self._usable_rows(X, y, sample_weight)
            amounts = _read_amounts(column)
            rows = self._read_rows(table, np.zeros(len(amounts), dtype=bool), weights)
            data = self._as_drawn(AmountData(**vars(rows), amounts=amounts), table)
            check_groups(data, group_label(self.sensitive_columns_), {})
            self._fit(data)
            self._check_fit(data)
        return self

    def _check_fit(self, data: AmountData) -> None:
        """Warn if the fitted model is of no use. One that measures itself as it fits may override this."""
        constant = np.average(data.amounts, weights=data.weights)
        own, alike = (
            np.sqrt(np.average((each - data.amounts) ** 2, weights=data.weights))
            for each in (self._amount(data), constant)
        )
        if own > alike * (1 + ROUNDING) > 0:
            warn(
                f"The model does worse than predicting alike for everyone: its root mean squared error on the training "
                f"rows is {own:.4g}, against {alike:.4g}. A constant has no gap either, so do not call the model fair."
            )

    def predict(self, X: Any) -> Any:
        """Each row's predicted number.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the columns in ``required_columns_``. A dict of single values is one row.

        Returns
        -------
        ndarray of shape (n_rows,)
            The predictions. A Dask frame gives a lazy series with its index, and a Spark frame gives itself with the
            column ``prediction`` added.
        """
        if engine_of(X):
            check_is_fitted(self)
            return in_workers(self, "predict", X, ["prediction"], np.zeros(1))
        people = self._people(X)
        return self._amount(people) if len(people) else np.zeros(0)

    def _try_on(self, row: Any) -> None:
        if not np.isfinite(self.predict(row)).all():
            raise ValueError("it gives predictions that are no numbers")


def check_regressor(estimator: Any) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "get_params") or not is_regressor(estimator):
        raise InputError(
            f"{argument_name('estimator')} must be a scikit-learn regressor such as Ridge(); got {estimator!r}."
        )


def _read_amounts(y: Column) -> Floats:
    if y.storage not in ("number", "boolean"):
        raise InputError("y must hold numbers. For two labels, use a classifier.")
    amounts = Feature("y", "number", "number").numbers(y).astype(np.float64)
    if n_blank := int(np.isnan(amounts).sum()):
        raise InputError(f"y is missing (NaN or blank) in {counted(n_blank, 'row')}. Drop those rows first.")
    return amounts
