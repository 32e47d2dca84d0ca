"""What a user's estimator is fed: the columns that it would have got without Evenhand, or a prepared matrix."""

import re
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from evenhand.core import Floats, InputError, argument, listing
from evenhand.models.base import DenseEncoder, Features, Schema
from evenhand.models.learners.column_settings import are_about_features, column_settings, names_columns
from evenhand.models.learners.fitted_columns import fitted_columns
from evenhand.models.learners.own_columns import OwnColumns, Reading, library_for
from evenhand.models.learners.parts import (
    columns_named,
    hands_on_frames,
    has_frozen_part,
    library_of,
    only_frozen_reader,
    picks_by_position,
    prepares_own_features,
    readers,
    settings_of,
)
from evenhand.models.learners.training import unfitted_copy

# LightGBM or XGBoost refuses a column's name that holds one of these.
_NOT_IN_NAMES = re.compile(r'[",:<\[\]{}]')


def feeding(estimator: Any, features: Features, weights: Floats) -> tuple[Any, DenseEncoder | OwnColumns]:
    """The estimator to fit, and its encoder. It is a copy if a setting had to follow its columns into the matrix."""
    schema = features.schema
    _check_picks(estimator, schema)
    is_numeric = all(feature.kind == "number" for feature in schema.features)
    if has_frozen_part(estimator):
        return estimator, fitted_columns(estimator, features, only_frozen_reader(estimator))
    if prepares_own_features(estimator, is_numeric) or names_columns(estimator, schema.names):
        return estimator, OwnColumns.learn(features, schema.names, schema.library, Reading())

    settings, parts = column_settings(estimator), list(readers(estimator))
    has_text = any(feature.kind == "unusable" for feature in schema.features)
    # Only CatBoost reads free text, for which there is no matrix.
    matrix = None
    if not (has_text and all(library_of(part) == "catboost" and _declares_categories(part) for part in parts)):
        # A Pipeline is left to do its own scaling, and a number that means "missing" must stay that number.
        keeps_scale = isinstance(estimator, Pipeline) or any(map(_marks_missing, parts))
        matrix = DenseEncoder.learn(features, weights, standardize=not keeps_scale)
    about_features = are_about_features(settings, schema, matrix)
    if matrix is None:
        return estimator, _with_categories(parts, features)
    takes_categories = all(_declares_categories(part) or _finds_categories(part) for part in parts)
    takes_categories = takes_categories and hands_on_frames(estimator) and _is_plain(features, parts)
    if about_features is None:
        is_own = takes_categories and all(_declares_categories(part) or _would_find(part, schema) for part in parts)
        return estimator, _with_categories(parts, features) if is_own else matrix
    if not about_features:
        return estimator, matrix
    is_own = is_numeric or takes_categories or any(setting.kind == "categories" for setting in settings)
    moved = unfitted_copy(estimator)
    for setting in column_settings(moved):
        # LightGBM itself takes no setting by name.
        is_foreign = setting.names and library_of(setting.part) == "lightgbm"
        if is_foreign or not is_own:
            setting.move_to(np.arange(len(schema.names)) if is_own else matrix.origins, schema)
    return moved, _with_categories(parts, features) if is_own else matrix


def _with_categories(parts: list[Any], features: Features) -> OwnColumns:
    libraries, schema = set(map(library_of, parts)), features.schema
    # CatBoost reads text itself, but refuses a missing category.
    reading = Reading(blank="") if libraries == {"catboost"} else Reading(is_coded=True, is_closed=True)
    return OwnColumns.learn(features, schema.names, library_for(libraries, schema), reading)


def _declares_categories(part: Any) -> bool:
    return bool(settings_of(part).get("enable_categorical")) or any(
        setting.kind == "categories" for setting in column_settings(part)
    )


def _finds_categories(part: Any) -> bool:
    """Whether it takes any column of a categorical type, unasked."""
    mode = settings_of(part).get("categorical_features")
    return library_of(part) == "lightgbm" or (isinstance(mode, str) and mode == "from_dtype")


def _would_find(part: Any, schema: Schema) -> bool:
    """Whether there is such a column, and the part could have read the frame that holds it."""
    if not any(feature.storage == "category" for feature in schema.features):
        return False
    if library_of(part) == "lightgbm":
        return schema.library == "pandas"
    return all(len(feature.levels) <= getattr(part, "max_bins", 255) for feature in schema.features)


def _is_plain(features: Features, parts: list[Any]) -> bool:
    """Whether these parts can read the frame: its names, its numbers, and categories of text or of integers."""
    names, kinds = features.schema.names, (set(map(type, each.spellings)) for each in features.schema.features)
    if any(library_of(part) in ("lightgbm", "xgboost") for part in parts) and (
        any(map(_NOT_IN_NAMES.search, names)) or len({name.replace(" ", "_") for name in names}) < len(names)
    ):
        return False
    numbers = (column for column in features.source.columns if column.storage in ("number", "boolean"))
    has_objects = any(column.library == "pandas" and column.native(np.arange(0)).dtype == object for column in numbers)
    return not has_objects and all(kind in (set(), {str}, {int}) for kind in kinds)


def _marks_missing(part: Any) -> bool:
    settings = settings_of(part)
    marker = settings.get("missing")
    return bool(settings.get("zero_as_missing")) or (isinstance(marker, int | float) and not np.isnan(marker))


def _check_picks(estimator: Any, schema: Schema) -> None:
    absent = sorted(columns_named(estimator) - set(schema.names))
    if unknown := [name for name in absent if name not in schema.others]:
        raise InputError(
            f"The Pipeline reads {listing(unknown)} by name, and this fit has no such column. A ColumnTransformer "
            "that picks by type, with make_column_selector, can do without one."
        )
    if absent:
        raise InputError(
            f"The Pipeline reads {listing(absent)}, which the model does not give it. Sensitive columns are no "
            f"features: take them out of its ColumnTransformer, or allow them with {argument('use_sensitive', True)}."
        )
    if picks_by_position(estimator) and schema.names != list(map(str, range(len(schema.names)))):
        raise InputError(
            "The Pipeline picks columns by position, but gets only the features, so it could read other columns "
            "than you meant. Name them in its ColumnTransformer or, in an array, put the sensitive columns last."
        )
