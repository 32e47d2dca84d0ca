"""What a user's estimator is fed: the columns that it would have got without Evenhand, or a prepared matrix."""

import re
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from evenhand.core import Floats, InputError, argument, listing
from evenhand.data import Library
from evenhand.models.base import DenseEncoder, Features, Schema
from evenhand.models.learners.column_settings import are_about_features, column_settings, names_columns
from evenhand.models.learners.own_columns import OwnColumns, Reading
from evenhand.models.learners.parts import (
    BOOSTERS,
    columns_named,
    has_frozen_part,
    library_of,
    picks_by_position,
    prepares_own_features,
    readers,
    settings_of,
)
from evenhand.models.learners.training import unfitted_copy

# LightGBM refuses a column's name that holds one of these.
_NOT_IN_NAMES = re.compile(r'[",:\[\]{}]')


def feeding(estimator: Any, features: Features, weights: Floats) -> tuple[Any, DenseEncoder | OwnColumns]:
    """The estimator to fit, and its encoder. It is a copy if a setting had to follow its columns into the matrix."""
    schema = features.schema
    _check_picks(estimator, schema)
    is_numeric = all(feature.kind == "number" for feature in schema.features)
    if has_frozen_part(estimator):
        read = estimator.estimator if isinstance(estimator, FrozenEstimator) else None
        return estimator, fitted_columns(estimator, features, read)
    if prepares_own_features(estimator, is_numeric) or names_columns(estimator, schema.names):
        return estimator, OwnColumns.learn(features, schema.names, schema.library, Reading())

    settings, parts = column_settings(estimator), list(readers(estimator))
    has_text = any(feature.kind == "unusable" for feature in schema.features)
    # A Pipeline is left to do its own scaling. Only CatBoost reads free text, for which there is no matrix.
    matrix = None
    if not (has_text and all(library_of(part) == "catboost" and _declares_categories(part) for part in parts)):
        matrix = DenseEncoder.learn(features, weights, standardize=not isinstance(estimator, Pipeline))
    about_features = are_about_features(settings, schema, matrix)
    if matrix is None:
        return estimator, _with_categories(parts, features)
    takes_categories = all(_declares_categories(part) or _finds_categories(part) for part in parts)
    if about_features is None:
        is_own = takes_categories and all(_declares_categories(part) or _would_find(part, schema) for part in parts)
        return estimator, _with_categories(parts, features) if is_own else matrix
    if not about_features:
        return estimator, matrix
    is_own = is_numeric or takes_categories or any(setting.kind == "categories" for setting in settings)
    moved = unfitted_copy(estimator)
    for setting in column_settings(moved):
        # LightGBM itself takes no constraint by name.
        is_foreign = setting.names and setting.kind != "categories" and library_of(setting.part) == "lightgbm"
        if is_foreign or not is_own:
            setting.move_to(np.arange(len(schema.names)) if is_own else matrix.origins, schema)
    return moved, _with_categories(parts, features) if is_own else matrix


def fitted_columns(estimator: Any, features: Features, named_by: Any = None) -> OwnColumns:
    """For what was fitted beforehand: the columns that it learnt from, with every value as the user wrote it."""
    names, libraries = _names_read(named_by, features.schema), set(map(library_of, readers(estimator)))
    some = features.select(names or features.schema.names).schema
    library = _library(libraries, some)
    if named_by is not None and not names and all(feature.kind == "number" for feature in some.features):
        library = "numpy"
    # LightGBM finds its categories by their values, so text can stand for them.
    return OwnColumns.learn(features, some.names, library, Reading(verbatim=True, is_coded=libraries == {"lightgbm"}))


def _names_read(model: Any, schema: Schema) -> list[str]:
    """The features that a fitted model reads by name, in its order. Empty if it learnt from an array."""
    if library_of(model) == "statsmodels" and hasattr(model.model, "formula"):
        return schema.names
    names = [str(name) for name in _names_learnt(model) if name != "const" or name in schema.names]
    # LightGBM writes a space as an underscore.
    known = {name.replace(" ", "_"): name for name in schema.names} | {name: name for name in schema.names}
    if absent := [name for name in names if name not in known]:
        if all(name in (f"Column_{i}", f"f{i}", f"x{i + 1}", str(i)) for i, name in enumerate(names)):
            return []
        raise InputError(
            f"The fitted estimator reads {listing(absent)}, which is not among the features. Add it to X, or if "
            f"it is a sensitive column, set {argument('use_sensitive', True)}."
        )
    return [known[name] for name in names]


def _names_learnt(model: Any) -> Any:
    if library_of(model) == "statsmodels":
        return model.model.exog_names
    # Evenhand's own models need only some of the columns that they were fitted on.
    own = ("required_columns_", "feature_names_in_", "feature_names_", "feature_names", "feature_name")
    names = next((names for key in own if (names := getattr(model, key, None)) is not None), ())
    return names() if callable(names) else names


def _with_categories(parts: list[Any], features: Features) -> OwnColumns:
    libraries, schema = set(map(library_of, parts)), features.schema
    # CatBoost reads text itself, but refuses a missing category.
    reading = Reading(blank="") if libraries == {"catboost"} else Reading(is_coded=True, is_closed=True)
    return OwnColumns.learn(features, schema.names, _library(libraries, schema), reading)


def _library(libraries: set[str], schema: Schema) -> Library:
    """The boosters take categories from pandas only. Given those of polars, LightGBM and CatBoost end the process."""
    is_numeric = all(feature.kind == "number" for feature in schema.features)
    if "statsmodels" not in libraries and (is_numeric or libraries.isdisjoint(BOOSTERS)):
        return schema.library
    if not find_spec("pandas"):
        raise InputError("This estimator takes categories only in a pandas frame. Run: pip install pandas")
    return "pandas"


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
        return schema.library == "pandas" and not any(map(_NOT_IN_NAMES.search, schema.names))
    return all(len(feature.levels) <= getattr(part, "max_bins", 255) for feature in schema.features)


def _check_picks(estimator: Any, schema: Schema) -> None:
    if absent := sorted(columns_named(estimator) - set(schema.names)):
        raise InputError(
            f"The Pipeline reads {listing(absent)}, which the model does not give it. Sensitive columns are no "
            f"features: take them out of its ColumnTransformer, or allow them with {argument('use_sensitive', True)}."
        )
    if picks_by_position(estimator) and schema.names != list(map(str, range(len(schema.names)))):
        raise InputError(
            "The Pipeline picks columns by position, but gets only the features, so it could read other columns "
            "than you meant. Name them in its ColumnTransformer or, in an array, put the sensitive columns last."
        )
