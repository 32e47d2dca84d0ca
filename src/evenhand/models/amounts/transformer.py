"""What the transformers share that change columns of numbers by the group, and hand on the others."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from evenhand.core import Floats, InputError, Ints, argument, listing, quoted, sums_by, warn
from evenhand.data import Codebook, Column, DataTable, Sampling, group_label, is_pandas
from evenhand.models.amounts.distances import GroupedAmounts
from evenhand.models.base import (
    AttributeUse,
    BaseModel,
    Columns,
    Features,
    People,
    TrainingData,
    check_groups,
    refuse_to_fit,
)

# A learner can pick out a value that this share of the people hold, if they are at least so many.
_COMMON_SHARE, _COMMON_ROWS = 0.005, 5
# The rise, in the share of people whose value gives their group away, that is worth a warning.
_MORE_REVEALED = 0.2


@dataclass(kw_only=True, eq=False, repr=False)
class BaseRepair(TransformerMixin, BaseModel):
    """A subclass writes `_fit`, and `_repair` for one column. Each column is repaired on its own."""

    sensitive: Columns = field(default=None, kw_only=False)
    columns: Columns = None
    use_sensitive: bool = False
    codebook: Codebook | None = None

    repaired_columns_: list[str] = field(init=False)

    @abstractmethod
    def _fit(self, samples: list[GroupedAmounts]) -> None:
        """Learn from the known values of each of the ``repaired_columns_``."""

    @abstractmethod
    def _repair(self, column: int, values: Floats, groups: Ints) -> Floats:
        """The new values of one of those columns."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn how each column differs between the groups.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The features and the sensitive columns.
        y : array-like, default=None
            Not used. It is there for scikit-learn's Pipelines.
        sample_weight : array-like of shape (n_rows,), default=None
            How many people each row stands for. A weight of 2 counts a row twice.

        Returns
        -------
        self
            The fitted transformer.
        """
        with self._fitting():
            refuse_to_fit(self, X)
            table, _, weights = self._usable_rows(X, None, sample_weight, needs_labels=False)
            data = self._training_rows(table, np.zeros(len(weights), dtype=bool), weights)
            check_groups(data, group_label(self.sensitive_columns_), {})
            self.repaired_columns_ = self._chosen_columns(table)
            samples = [_known_values(data, name) for name in self.repaired_columns_]
            self._fit(samples)
            self._warn_if_revealing(samples)
        return self

    def transform(self, X: Any) -> Any:
        """The rows with their columns repaired.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the columns in ``required_columns_``. A dict of single values is one row.

        Returns
        -------
        DataFrame or ndarray
            The columns of `get_feature_names_out`. An array gives an array, a pandas frame one with the same index,
            and anything else a polars frame.
        """
        people = self._people(X)
        table = people.features.source.with_columns(self._repaired(people).columns)
        if table.library == "numpy":
            # Among text, numpy would write the numbers as text too.
            is_numeric = all(column.storage in ("number", "boolean") for column in table.columns)
            return np.array([column.native() for column in table.columns], np.float64 if is_numeric else object).T
        return table.native().set_axis(X.index) if is_pandas(X, "DataFrame") else table.native()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The names of the columns that `transform` gives.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Names for the columns of X, where that was an array.

        Returns
        -------
        ndarray of str
            The features in their order, with the sensitive columns only if ``use_sensitive`` is set.
        """
        check_is_fitted(self)
        given = self.input_columns_ if input_features is None else list(input_features)
        if len(given) != self.n_features_in_ or (hasattr(self, "feature_names_in_") and given != self.input_columns_):
            raise InputError(f"input_features must name the columns of X, which are {listing(self.input_columns_)}.")
        name_of = dict(zip(self.input_columns_, given, strict=True))
        return np.array([name_of[name] for name in self.schema_.names], dtype=object)

    def _repaired(self, people: People) -> DataTable:
        """The repaired columns alone."""
        groups, source = np.asarray(people.groups), people.features.source
        columns = [
            Column(name, self._repair(place, _numbers(people.features, name), groups))
            for place, name in enumerate(self.repaired_columns_)
        ]
        return replace(source, columns=tuple(columns))

    def _chosen_columns(self, table: DataTable) -> list[str]:
        features = [feature for feature in self.schema_.features if feature.name not in self.sensitive_columns_]
        numbers = [feature.name for feature in features if feature.kind == "number"]
        chosen = numbers if self.columns is None else table.find(self.columns)
        if unfit := [name for name in chosen if name not in numbers]:
            raise InputError(f"Only features that hold numbers can be repaired, and not {listing(unfit)}.")
        if not chosen:
            raise InputError("There is no column of numbers to repair. Encode categories as columns of 0 and 1 first.")
        if self.columns is None and (others := [feature.name for feature in features if feature.name not in numbers]):
            warn(
                f"Only numbers are repaired. Handing on {listing(others)} unchanged, which may still reveal the group. "
                f"If you mean that, name the columns to repair with {argument('columns')}."
            )
        return chosen

    def _warn_if_revealing(self, samples: list[GroupedAmounts]) -> None:
        repaired = (replace(each, values=self._repair(j, each.values, each.groups)) for j, each in enumerate(samples))
        rises = [_revealed(after) - _revealed(before) for before, after in zip(samples, repaired, strict=True)]
        if worse := [name for name, rise in zip(self.repaired_columns_, rises, strict=True) if rise > _MORE_REVEALED]:
            warn(
                f"Many people share each value of {listing(worse)}, and the repair moves it to another number in each "
                "group. A linear model gains nothing from that, but trees can now read the group from the exact "
                "value. Audit what you train on it."
            )

    def _attribute_use(self) -> AttributeUse:
        return "uses"

    def _try_on(self, row: Any) -> None:
        if not all(np.isfinite(column.numbers()).all() for column in self._repaired(self._people(row)).columns):
            raise ValueError("it gives values that are no numbers")


def _numbers(features: Features, name: str) -> Floats:
    feature = features.schema.features[features.schema.names.index(name)]
    return feature.numbers(features.source[name]).astype(np.float64)


def _known_values(data: TrainingData, name: str) -> GroupedAmounts:
    values = _numbers(data.features, name)
    known = ~np.isnan(values)
    if len(empty := np.array(data.group_names)[np.bincount(data.groups[known], minlength=data.n_groups) == 0]):
        raise InputError(
            f"{quoted(name)} is missing in every row of the group {listing(empty)}, so it cannot be repaired. Drop the "
            "column, or merge small groups."
        )
    return GroupedAmounts(values[known], data.groups[known], data.weights[known], Sampling())


def _revealed(sample: GroupedAmounts) -> float:
    """The share of people whose value is a common one that only their own group holds."""
    # Rounding apart, two groups' values that are moved to one target are the same value.
    scaled = (sample.values - sample.values.min()) / (np.ptp(sample.values) or 1)
    value = np.unique(scaled.round(9), return_inverse=True)[1]
    shares = sums_by(value, sample.weights) / sample.weights.sum()
    n_groups = np.bincount(np.unique(value * len(sample.shares) + sample.groups) // len(sample.shares))
    return float(shares @ ((n_groups == 1) & (shares >= _COMMON_SHARE) & (np.bincount(value) >= _COMMON_ROWS)))
