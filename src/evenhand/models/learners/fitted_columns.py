"""The columns that a fitted model learnt from, as far as it tells."""

from typing import Any

from sklearn.frozen import FrozenEstimator

from evenhand.core import InputError, argument, counted, listing
from evenhand.models.base import Features, Schema
from evenhand.models.learners.own_columns import OwnColumns, Reading, library_for
from evenhand.models.learners.parts import all_parts, library_of, only_columns_picked, readers


def fitted_columns(estimator: Any, features: Features, named_by: Any = None) -> OwnColumns:
    """The columns of the fitted part ``named_by``, or else all, with every value as the user wrote it."""
    names, parts = _names_read(named_by, features.schema), list(readers(estimator))
    some = features.select(names or features.schema.names).schema
    library = library_for(set(map(library_of, parts)), some)
    if named_by is not None and not names and all(feature.kind == "number" for feature in some.features):
        library = "numpy"
    reading = Reading(verbatim=True, is_coded=all(map(_recodes, parts)), learnt=_categories_learnt(estimator))
    return OwnColumns.learn(features, some.names, library, reading)


def names_learnt(model: Any) -> list[str]:
    """The names of the columns that it needs. A library makes some up for an array."""
    model = model.estimator if isinstance(model, FrozenEstimator) else model
    if library_of(model) == "statsmodels":
        return list(model.model.exog_names)
    # Evenhand's own models, and a ColumnTransformer, need only some of the columns that they were fitted on.
    own = ("required_columns_", "feature_names_in_", "feature_names_", "feature_names", "feature_name")
    names = next((names for key in own if (names := getattr(model, key, None)) is not None), ())
    picked = only_columns_picked(model)
    return [str(name) for name in (names() if callable(names) else names) if picked is None or name in picked]


def _names_read(model: Any, schema: Schema) -> list[str]:
    """The features that a fitted model reads by name, in its order. Empty if it learnt from an array."""
    if library_of(model) == "statsmodels" and hasattr(model.model, "formula"):
        return schema.names
    names = [name for name in names_learnt(model) if name != "const" or name in schema.names]
    # LightGBM writes a space as an underscore.
    known = {name.replace(" ", "_"): name for name in schema.names} | {name: name for name in schema.names}
    if not (absent := [name for name in names if name not in known]):
        return [known[name] for name in names]
    if not all(name in (f"Column_{i}", f"f{i}", f"x{i + 1}", str(i)) for i, name in enumerate(names)):
        raise InputError(
            f"The fitted estimator reads {listing(absent)}, which is not among the features. Add it to X, or if "
            f"it is a sensitive column, set {argument('use_sensitive', True)}."
        )
    if len(names) != len(schema.names):
        raise InputError(
            f"The fitted estimator learnt from an array of {counted(len(names), 'column')}, but the features are "
            f"{listing(schema.names)}. Give it the same columns, in the same order."
        )
    return []


def _recodes(part: Any) -> bool:
    """Whether it finds its categories by their values, so that text can stand for them."""
    if library_of(part) == "xgboost":
        booster = part.get_booster() if hasattr(part, "get_booster") else part
        has_any = "c" in (booster.feature_types or ())
        return has_any and hasattr(booster, "get_categories") and not booster.get_categories().empty()
    return library_of(part) == "lightgbm"


def _categories_learnt(estimator: Any) -> frozenset[Any]:
    """Those of every encoder and LightGBM model within it."""
    found: list[Any] = []
    for part in all_parts(estimator):
        inner = [step for _, step, _ in getattr(part, "transformers_", ())]
        # HistGradientBoostingClassifier keeps its encoder to itself.
        inner += [part._preprocessor] if getattr(part, "_preprocessor", None) is not None else []
        found += map(_categories_learnt, inner)
        found += getattr(part, "categories_", ())
        found += getattr(getattr(part, "booster_", part), "pandas_categorical", None) or ()
    return frozenset(value for values in found for value in values)
