"""A user's settings that refer to columns, and which columns those are: the prepared matrix's, or the features."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evenhand.core import InputError, Ints, argument, counted, listing, quoted, warn
from evenhand.models.base import DenseEncoder, Schema
from evenhand.models.base.settings import MONOTONE
from evenhand.models.learners.parts import all_parts, candidates, is_search, library_of, readers, settings_of

#: A value for each column, in a list or by key; lists of columns; or the columns that hold categories.
Kind = Literal["values", "lists", "categories"]
_NAMES: dict[Kind, str] = {
    "values": "feature_weights feature_contri feature_contrib feature_penalty max_bin_by_feature feature_types "
    "cegb_penalty_feature_lazy cegb_penalty_feature_coupled first_feature_use_penalties per_object_feature_penalties "
    + " ".join(MONOTONE),
    "lists": "interaction_constraints interaction_cst ignored_features",
    "categories": "categorical_features categorical_feature categorical_column cat_features cat_feature cat_column "
    "text_features",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_MODES = ("auto", "from_dtype", "pairwise", "no_interactions")


@dataclass(frozen=True)
class ColumnSetting:
    """The setting ``name`` of a ``part`` of the estimator, as lists and dicts. The part may be a search's grid."""

    part: Any
    name: str
    value: Any

    @property
    def kind(self) -> Kind:
        return _KINDS[self.name]

    @property
    def length(self) -> int | None:
        """For a list with an entry for each column."""
        is_mask = self.kind == "categories" and all(isinstance(entry, bool) for entry in self.value)
        return len(self.value) if isinstance(self.value, list) and (self.kind == "values" or is_mask) else None

    @property
    def columns(self) -> list[Any]:
        """The names or positions that it says something of."""
        if self.length is not None:
            return [place for place, entry in enumerate(self.value) if entry]
        return [key for entry in self.value for key in (entry if isinstance(entry, list) else [entry])]

    @property
    def names(self) -> list[str]:
        return [key for key in self.columns if isinstance(key, str)]

    def fits(self, width: int, n_features: int) -> bool:
        """Whether it can be about so many columns. XGBoost alone pads a list that is too short for any."""
        if self.length is None:
            return all(isinstance(key, str) or 0 <= key < width for key in self.columns)
        return self.length == width or (self.length < n_features and library_of(self.part) == "xgboost")

    def fits_features(self, schema: Schema) -> bool:
        n_features = len(schema.features)
        if self.kind != "categories" or self.names or library_of(self.part) in ("catboost", "lightgbm"):
            return self.fits(n_features, n_features)
        # A column of categories that it leaves out could not be read.
        left_out = (each for place, each in enumerate(schema.features) if place not in self.columns)
        return self.fits(n_features, n_features) and all(feature.kind == "number" for feature in left_out)

    def fits_matrix(self, schema: Schema, matrix: DenseEncoder) -> bool:
        if self.names or not self.fits(len(matrix.names), len(schema.features)):
            return False
        if self.kind != "categories":
            return True
        # CatBoost takes no category from a matrix of floats, and to mark a 0/1 column says nothing.
        is_idle = any(schema.features[matrix.origins[place]].kind != "number" for place in self.columns)
        return library_of(self.part) != "catboost" and not (is_idle and self.fits_features(schema))

    def is_same_in_both(self, schema: Schema, matrix: DenseEncoder) -> bool:
        return all(matrix.names[place] == schema.names[place] for place in self.columns)

    def move_to(self, origins: Ints, schema: Schema) -> None:
        """Rewrite a setting about the features, by position, for columns of which the jth encodes ``origins[j]``."""
        if is_search(self.part):
            raise InputError(
                f"The search's grid has {self.name} for your features, but its estimator takes no categories and gets "
                f"them one-hot. Set {self.name} on the estimator itself, or let it take categories."
            )

        def place(key: Any) -> int:
            return schema.names.index(key) if isinstance(key, str) else key

        def spread(entry: Any) -> Any:
            if isinstance(entry, list):
                return [column for key in entry for column in spread(key)]
            return np.flatnonzero(origins == place(entry)).tolist()

        moved: Any
        if self.kind != "values":
            is_nested = isinstance(self.value[0], list)
            moved = list(map(spread, self.value)) if is_nested else spread(self.value)
            moved = str(moved) if library_of(self.part) == "xgboost" else moved
        elif self.name in MONOTONE:
            signs = np.zeros(len(origins), dtype=int)
            for key in (key for key in self.columns if self.value[key]):
                if (feature := schema.features[place(key)]).kind != "number":
                    raise InputError(
                        f"{self.name} constrains {quoted(feature.name)}, which is given as categories. To be "
                        "monotone, it must be numbers."
                    )
                # The column after it, if any, only marks a missing value.
                signs[spread(key)[0]] = self.value[key]
            moved = tuple(signs.tolist()) if library_of(self.part) == "xgboost" else signs.tolist()
        elif isinstance(self.value, dict):
            moved = {column: value for key, value in self.value.items() for column in spread(key)}
        else:
            moved = [self.value[origin] for origin in origins if origin < len(self.value)]
        self.part.set_params(**{self.name: moved})


def column_settings(estimator: Any) -> list[ColumnSetting]:
    """Those of the parts that read the features column for column."""
    given = [(part, name, value) for part in readers(estimator) for name, value in settings_of(part).items()]
    given += [(part, *each) for part in filter(is_search, all_parts(estimator)) for each in candidates(part)]
    parsed = ((part, name, _parsed(value)) for part, name, value in given if name in _KINDS)
    return [ColumnSetting(*each) for each in parsed if each[2]]


def has_positions(estimator: Any) -> bool:
    """Whether a setting would mean other columns, were one taken away."""
    return any(not setting.names for setting in column_settings(estimator))


def names_columns(estimator: Any, names: Sequence[str]) -> bool:
    """Whether some other setting, of any library, is a list or dict that holds a feature's name."""
    values = (v for part in readers(estimator) for name, v in settings_of(part).items() if name not in _KINDS)
    listed = (key for value in values if isinstance(value, list | tuple | set | Mapping) for key in value)
    return any(isinstance(key, str) and key in names for key in listed)


def are_about_features(settings: Sequence[ColumnSetting], schema: Schema, matrix: DenseEncoder | None) -> bool | None:
    """True if they fit the user's features only, False if the prepared matrix only, and None if that is all one."""
    for setting in settings:
        if absent := [name for name in setting.names if name not in schema.names]:
            raise InputError(
                f"The estimator's {setting.name} names {listing(absent)}, which is not among the features, "
                f"{listing(schema.names)}. Sensitive columns are features only with {argument('use_sensitive', True)}."
            )
    for_features = all(setting.fits_features(schema) for setting in settings)
    for_matrix = matrix is not None and all(setting.fits_matrix(schema, matrix) for setting in settings)
    if matrix is None or not for_matrix:
        if for_features:
            return True
        raise _unclear("fits neither", "nor", settings, schema, matrix)
    if for_features and not all(setting.is_same_in_both(schema, matrix) for setting in settings):
        raise _unclear("could refer to", "or to", settings, schema, matrix)
    for setting in settings:
        if not for_features and setting.length == len(schema.names) + len(schema.others):
            warn(
                f"The estimator's {setting.name} has as many entries as the prepared matrix has columns, so it applies "
                f"to {listing([matrix.names[place] for place in setting.columns])}. X has as many too. If you wrote it "
                f"for X, take out the entries for {listing(schema.others)}, or give the columns by name."
            )
    return None if for_features else False


def _unclear(
    verb: str, link: str, settings: Sequence[ColumnSetting], schema: Schema, matrix: DenseEncoder | None
) -> InputError:
    which = " and ".join(dict.fromkeys(setting.name for setting in settings))
    prepared = "a prepared matrix"
    if matrix is not None:
        prepared = f"the {counted(len(matrix.names), 'column')} of the prepared matrix ({listing(matrix.names)})"
    aside = f", without {listing(schema.others)}" if schema.others else ""
    return InputError(
        f"By position, the estimator's {which} {verb} your {counted(len(schema.names), 'feature')} "
        f"({listing(schema.names)}) {link} {prepared}. Give the columns by name, or one entry for each feature{aside}."
    )


def _parsed(value: Any) -> Any:
    """The libraries also take text: ``"(1,0,-1)"``, ``"[0,1],[2,3]"``, ``"name:a,b"`` and ``"income:1,2:-1"``."""
    if value is None or (isinstance(value, str) and value in ("", *_MODES)):
        return None
    if isinstance(value, str):
        items = [item.strip() for item in value.removeprefix("name:").split(",")]
        pairs = [item.rpartition(":") for item in items]
        value = {_literal(key): _literal(v) for key, _, v in pairs} if pairs[0][1] else _literal(value)
        value = items if isinstance(value, str) else value
    if isinstance(value, Mapping):
        return {_as_lists(key): entry for key, entry in value.items()}
    return lists if isinstance(lists := _as_lists(value), list) else [lists]


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _as_lists(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(map(_as_lists, value)) if isinstance(value, list | tuple | set | range) else value
