"""What every model shares: reading X into features and groups, and remembering its columns."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from evenhand.core import (
    Bools,
    Floats,
    InputError,
    Ints,
    argument,
    check_flag,
    counted,
    find_column,
    listing,
    quoted,
    recorded_warnings,
    warn,
)
from evenhand.data import (
    Codebook,
    Column,
    DataTable,
    Groups,
    Sampling,
    about_ids_in_splits,
    as_table,
    ask_if_counts,
    check_same_images,
    column_beside,
    decoded,
    group_label,
    has_group,
    merged_copies,
    read_sampling,
    read_weights,
    require_counts,
    with_inferred_type,
)
from evenhand.models.base.data import People, TrainingData
from evenhand.models.base.features import Features, Schema, feature_hashes
from evenhand.models.base.summary import TrainingSummary

AttributeUse = Literal["uses", "infers", "ignores"]
#: A column's name or position, or several of them.
Columns = str | int | Sequence[str | int] | None
_Data = TypeVar("_Data", bound=TrainingData)


class BaseModel(BaseEstimator, ABC):
    """Anything that is fitted to people in groups, and that `evenhand.save` can write."""

    sensitive: Columns
    use_sensitive: bool
    codebook: Codebook | None = None

    attribute_use_: AttributeUse
    n_features_in_: int
    input_columns_: list[str]
    sensitive_columns_: list[str]
    carried_columns_: list[str]
    required_columns_: list[str]
    numeric_columns_: list[str]
    n_unknown_group_: int
    schema_: Schema
    groups_: Groups
    #: What the model learnt from, and what its fit warned of. None in a file of format 1 or 2.
    training_: TrainingSummary | None
    caveats_: list[str] | None

    #: False for a baseline that can be fitted without knowing anyone's group.
    _needs_groups: ClassVar[bool] = True

    @abstractmethod
    def _try_on(self, row: Any) -> None:
        """Use a loaded model on one made-up row, and raise ValueError if the answer is impossible."""

    def _check_settings(self) -> None:
        """Raise `InputError` for a bad setting, before any data is read."""
        check_flag("use_sensitive", self.use_sensitive)
        if not isinstance(self.codebook, Codebook | None):
            raise InputError(f"codebook must be an evenhand.Codebook; got a {type(self.codebook).__name__}.")
        if self.codebook is not None and (roles := [*self.codebook.roles, *self.codebook.others]):
            raise InputError(
                f"A model's codebook names no column but the sensitive ones, and this one has {listing(roles)}. "
                "Give the labels and the weights to fit()."
            )
        if self.codebook is not None and self.codebook.person is not None:
            raise InputError(f"A model learns from rows. To keep a person's rows together, use {argument('cluster')}.")
        if self.codebook is not None and self.codebook.filtered:
            raise InputError(
                "A model decides about every row that it is given, so its codebook takes no where or exclude. "
                "Filter the rows before fit()."
            )

    def _attribute_use(self) -> AttributeUse:
        return "uses" if self.use_sensitive else "ignores"

    def _carried_columns(self) -> Columns:
        """Columns that the model needs at prediction but must not learn from, such as a row ID."""
        return None

    @property
    def _splits_rows(self) -> bool:
        """Whether the fit divides the rows, into folds or to hold some out, and so must know how they were drawn."""
        return False

    def _drawing(self, table: DataTable) -> Codebook:
        """The codebook with the model's own ``cluster`` and ``weight_kind``, where it has such settings."""
        codebook = self.codebook or Codebook()
        own = {name: value for name in ("cluster", "weight_kind") if (value := getattr(self, name, None)) is not None}
        codebook = replace(codebook, **own)
        found: dict[str, Any] = {role: table.find(name)[0] for role, name in codebook.drawn_by.items()}
        return replace(codebook, **found)

    def _without_design(self, table: DataTable) -> DataTable:
        """The training table without the columns that only say how its rows were drawn."""
        others = {*self.sensitive_columns_, *self.carried_columns_}
        return table.without(set(self._drawing(table).drawn_by.values()) - others)

    def _check_state(self) -> None:
        """Raise ValueError if the attributes of a loaded model contradict one another."""
        needed = {*self.schema_.names, *self.numeric_columns_}
        if not needed <= set(self.required_columns_) <= set(self.input_columns_):
            raise ValueError("its lists of columns do not agree")

    def _saved_state(self) -> dict[str, Any]:
        """The fitted attributes as a file is to hold them."""
        return fitted_attributes(self)

    def _split(self, table: DataTable) -> tuple[DataTable, DataTable]:
        """The feature columns and the sensitive columns. At prediction, the table has only the required ones."""
        hidden = {*self.carried_columns_, *([] if self.use_sensitive else self.sensitive_columns_)}
        names = table.names
        features = table.select([name for name in names if name not in hidden])
        return features, table.select([name for name in self.sensitive_columns_ if name in names])

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        self._forget()
        try:
            with recorded_warnings() as caveats:
                self._check_settings()
                self.training_ = None
                yield
            self.caveats_ = caveats
        except BaseException:
            # Half a fit must not pass for a model.
            self._forget()
            raise

    def _people(self, X: Any, with_groups: bool = False) -> People:
        """``with_groups`` is for reports about a model that decides without them."""
        check_is_fitted(self)
        wanted = {*self.required_columns_, *(self.sensitive_columns_ if with_groups else ())}
        required = [name for name in self.input_columns_ if name in wanted]
        table = as_table(X)
        check_same_images(table.names, self.input_columns_)
        table = self._decode(table.aligned(self.input_columns_, required, type(self).__name__))
        features, sensitive = self._split(table)
        if features.names != self.schema_.names:
            raise InputError("The model's settings have changed since it was fitted. Fit it again.")
        groups = self.groups_.read(sensitive) if with_groups or self.attribute_use_ == "uses" else None
        return People(Features(self.schema_, features), groups, table.select(self.carried_columns_))

    def _resolved_codebook(self) -> Codebook:
        own, columns = self.codebook or Codebook(), self.input_columns_
        categorical = tuple(find_column(name, columns, "X") for name in own.categorical)
        return replace(own, sensitive=tuple(self.sensitive_columns_), categorical=categorical).resolved(columns)

    def _decode(self, table: DataTable) -> DataTable:
        """The rows as the codebook reads them, alike in training and ever after."""
        if self.codebook is None:
            return table
        codebook = self._resolved_codebook()
        # Without a declared mark, `Feature.numbers` takes only text that can be read in one way.
        marked = [column for column in self._split(table)[0].columns if codebook.decimal_in(column.name)]
        if hasattr(self, "numeric_columns_"):
            numeric = [column.name for column in marked if column.name in self.numeric_columns_]
        else:
            numeric = [column.name for column in marked if _holds_numbers_as_text(column, codebook)]
        return decoded(table, codebook, numeric)

    @property
    def cleaning_(self) -> dict[str, Any]:
        """The ``missing``, ``merge`` and ``bins`` of a fitted model's codebook, as plain data."""
        own = self._resolved_codebook()
        return {
            "missing": [str(v) if name is None else f"{name}={v}" for name in own.missing for v in own.missing[name]],
            "merge": {name: merged for name in own.sensitive if (merged := own.merges_in(name))},
            "bins": {name: list(edges) for name, edges in own.bins.items()},
        }

    def _usable_rows(
        self, X: Any, y: Any, sample_weight: Any, needs_labels: bool = True
    ) -> tuple[DataTable, Column, Floats]:
        table = as_table(X)
        self._note_columns(table)
        if self.codebook is not None:
            groups = {column.name: column.distinct.present() for column in self._split(table)[1].columns}
            notes = self._resolved_codebook().about_merges(groups)
            # Evenhand's own table was merged as it was read, and that reading has given this note.
            for note in [] if isinstance(X, DataTable) else notes:
                warn(note.text)
            table = self._decode(table)
        if self._splits_rows and self._drawing(table).cluster is None and not isinstance(X, DataTable):
            explained = [*self.sensitive_columns_, *self._resolved_codebook().categorical]
            for note in about_ids_in_splits(table.without(explained).columns):
                warn(note.text if hasattr(self, "cluster") else f"{note.text[:-1]} in a codebook.")
        weights = read_weights(X, table.n_rows, sample_weight)
        labels = column_beside(X, table.n_rows, y if needs_labels else np.zeros(table.n_rows), "y")
        if labels.library == "numpy" and np.asarray(y).ndim == 2:
            # scikit-learn's estimators warn of a column vector.
            column_or_1d(y, warn=True)
        if len(rows := self._rows_to_use(table, weights)) < table.n_rows:
            return table.take(rows), labels.take(rows), weights[rows]
        return table, labels, weights

    def _training_rows(self, table: DataTable, outcome: Bools, weights: Floats) -> TrainingData:
        return self._as_drawn(self._read_rows(table, outcome, weights), table)

    def _read_rows(self, table: DataTable, outcome: Bools, weights: Floats) -> TrainingData:
        features, _ = self._split(self._without_design(table))
        codebook, others = self._resolved_codebook(), tuple(table.without(features.names).names)
        self.schema_ = replace(Schema.learn(features, weights, codebook.keep_spellings), others=others)
        self.numeric_columns_ = [feature.name for feature in self.schema_.features if feature.storage == "number"]
        self.groups_, groups = Groups.learn(self._group_columns(table), weights, codebook.key)
        data = TrainingData(
            features=Features(self.schema_, features),
            groups=groups,
            carried=table.select(self.carried_columns_),
            outcome=outcome,
            weights=weights,
            group_names=tuple(self.groups_.names),
        )
        self.training_ = TrainingSummary.of(data)
        return data

    def _as_drawn(self, data: _Data, table: DataTable) -> _Data:
        """The rows with their `Sampling`. Where each is one draw, copies are merged and the weights have a mean of 1.

        A part of a survey is drawn without regard to its strata, so those serve only to tell the clusters apart.
        """
        codebook = self._drawing(table)
        clusters = read_sampling(codebook, table).clusters
        if codebook.weight_kind == "count":
            require_counts(data.weights)
            return replace(data, sampling=Sampling(clusters))
        if self._splits_rows and clusters is None:
            features = data.features.select([n for n in self.schema_.names if n not in self.sensitive_columns_])
            profiles = feature_hashes(features)
            if not codebook.is_survey:
                ask_if_counts(profiles, data.details, data.weights)
            if copies := merged_copies(features.source, profiles, data.details, data.weights):
                data = replace(data.take(copies.rows), weights=copies.weights)
        if not (self._splits_rows or codebook.is_survey):
            return data
        sampling = Sampling(clusters, is_survey=data.is_weighted)
        return replace(data, weights=data.weights / data.weights.mean(), sampling=sampling)

    def _note_columns(self, table: DataTable) -> None:
        if not table.n_rows:
            raise InputError("X has no rows to learn from.")
        self.n_features_in_, self.input_columns_ = len(table.columns), table.names
        if table.has_names:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        declared = () if self.codebook is None else self.codebook.sensitive
        self.sensitive_columns_ = table.find(declared if self.sensitive is None else self.sensitive)
        self.carried_columns_ = table.find(self._carried_columns())
        features, sensitive = self._split(self._without_design(table))
        if not features.columns:
            raise InputError(
                f"X has 0 feature(s) (shape=({table.n_rows}, 0)) while a minimum of 1 is required. "
                f"Sensitive columns are features only with {argument('use_sensitive', True)}."
            )
        if self._needs_groups and not sensitive.columns:
            raise InputError(f"Name the column of X that holds the groups, as in {argument('sensitive', 'sex')}.")
        self.attribute_use_ = self._attribute_use() if sensitive.columns else "ignores"
        required = {*features.names, *self.carried_columns_}
        if self.attribute_use_ == "uses":
            required.update(sensitive.names)
        self.required_columns_ = [name for name in table.names if name in required]

    def _group_columns(self, table: DataTable) -> DataTable:
        """The sensitive columns, or none if the model neither learns from groups nor decides by them."""
        return self._split(table)[1] if self._needs_groups or self.attribute_use_ == "uses" else table.select([])

    def _rows_to_use(self, table: DataTable, weights: Floats) -> Ints:
        """The rows with some weight and, if the model reads groups, with a group."""
        sensitive = self._group_columns(table)
        rows = np.flatnonzero((weights > 0) & has_group(sensitive))
        self.n_unknown_group_ = int(np.count_nonzero(weights)) - len(rows)
        attribute = quoted(group_label(sensitive.names))
        if not len(rows):
            raise InputError(f"{attribute} is missing in every row, so there are no groups to compare.")
        if self.n_unknown_group_:
            warn(
                f"Left out {counted(self.n_unknown_group_, 'row')} where {attribute} is missing. To learn from them "
                'too, fill in a value such as "Unknown", which makes them a group.'
            )
        return rows

    def _forget(self) -> None:
        for name in fitted_attributes(self):
            delattr(self, name)

    def __sklearn_clone__(self) -> Self:
        try:
            return super().__sklearn_clone__()
        except RuntimeError:
            # CatBoost copies its lists of columns, so scikit-learn refuses to clone it, and whatever holds it.
            twin = copy(self)
            twin._forget()
            return deepcopy(twin)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _holds_numbers_as_text(column: Column, codebook: Codebook) -> bool:
    if column.storage != "text" or column.name in (*codebook.categorical, *codebook.bins):
        return False
    text = decoded(DataTable((column,), len(column), column.library), codebook)[column.name].to_polars()
    return with_inferred_type(text, codebook.decimal_in(column.name), False).dtype.is_numeric()


def fitted_attributes(model: BaseModel) -> dict[str, Any]:
    """All that a model has learnt, by name."""
    return {name: value for name, value in vars(model).items() if name.endswith("_") and not name.startswith("__")}
