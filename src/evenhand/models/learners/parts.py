"""Looking inside a user's estimator, for the parts that read the features and for how they read them."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from evenhand.models.base.settings import grid_entries

BOOSTERS = ("lightgbm", "xgboost", "catboost")
_HAND_ON = (
    CalibratedClassifierCV,
    FixedThresholdClassifier,
    FrozenEstimator,
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)


def library_of(part: Any) -> str:
    """The booster's library that a class comes or inherits from, or else its own package."""
    packages = [cls.__module__.partition(".")[0] for cls in type(part).__mro__]
    return next((package for package in packages if package in BOOSTERS), packages[0])


def settings_of(part: Any) -> dict[str, Any]:
    return part.get_params(deep=False) if hasattr(part, "get_params") else {}


def is_search(part: Any) -> bool:
    """Whether it is a search, such as GridSearchCV, which hands the keywords of ``fit`` on to its estimator."""
    return hasattr(part, "refit") and hasattr(part, "estimator")


def candidates(search: Any) -> list[tuple[str, Any]]:
    """Each setting that it tries, with each value."""
    return [entry for name, value in settings_of(search).items() for entry in grid_entries(name, value)]


def last_step(estimator: Any) -> Any:
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def all_parts(estimator: Any) -> Iterator[Any]:
    """The estimator and all that it holds, frozen or not."""
    yield estimator
    for member in _steps(estimator) or _members(estimator):
        yield from all_parts(member)


def readers(estimator: Any) -> Iterator[Any]:
    """The parts that get the features column for column: as they are, or scaled, imputed or resampled."""
    if not isinstance(estimator, Pipeline):
        members = _members(estimator)
        yield from (part for member in members for part in readers(member)) if members else [estimator]
        return
    for step in _steps(estimator):
        yield from (parts := list(readers(step)))
        if not all(map(_keeps_columns, parts)):
            return


def has_frozen_part(estimator: Any) -> bool:
    return any(isinstance(part, FrozenEstimator) for part in all_parts(estimator))


def only_frozen_reader(estimator: Any) -> Any:
    """The fitted model inside, if nothing else reads the features."""
    frozen = next(part for part in all_parts(estimator) if isinstance(part, FrozenEstimator))
    return frozen.estimator if list(readers(estimator)) == list(readers(frozen)) else None


def hands_on_frames(estimator: Any) -> bool:
    """Whether a frame gets through its meta-estimators. Bagging and the selectors of features make it an array."""
    return all(_hands_on(part) for part in all_parts(estimator) if _members(part))


def prepares_own_features(estimator: Any, is_numeric: bool) -> bool:
    """Whether a Pipeline expects the raw frame. One that only scales numbers could not read it."""
    for step in (step for steps in _transformers(estimator) for step in steps):
        module = type(step).__module__
        if isinstance(step, ColumnTransformer | FeatureUnion | FunctionTransformer) or library_of(step) != "sklearn":
            return True
        if get_tags(step).input_tags.categorical or (is_numeric and module.startswith("sklearn.impute")):
            return True
    return False


def columns_named(estimator: Any) -> set[str]:
    """The columns that a Pipeline's opening ColumnTransformer reads by name."""
    return {name for step, name in _picks(estimator) if isinstance(name, str) and step != "drop"}


def only_columns_picked(estimator: Any) -> set[str] | None:
    """Those, where that ColumnTransformer reads no other."""
    opening = _flattened(estimator)[0]
    if getattr(opening, "remainder", None) != "drop" or not all(isinstance(pick, str) for _, pick in _picks(estimator)):
        return None
    return columns_named(estimator)


def picks_by_position(estimator: Any) -> bool:
    ends = (
        end
        for _, pick in _picks(estimator)
        for end in ((pick.start, pick.stop) if isinstance(pick, slice) else (pick,))
    )
    return any(isinstance(end, Integral) and not isinstance(end, bool) for end in ends)


def _picks(estimator: Any) -> Iterator[tuple[Any, Any]]:
    """Each step of an opening ColumnTransformer, with each name, position or slice that it is given."""
    for opening in (steps[0] for steps in _transformers(estimator) if steps):
        for _, step, columns in getattr(opening, "transformers", ()):
            for pick in np.atleast_1d(np.asarray(columns, dtype=object)):
                yield step, pick


def _transformers(estimator: Any) -> Iterator[list[Any]]:
    """For each Pipeline that is handed the features, the steps that run before its classifier."""
    if isinstance(estimator, Pipeline):
        *before, last = _flattened(estimator)
        own = [step for step in before if hasattr(step, "transform")]
        yield from [[*own, *steps] for steps in _transformers(last)] or [own]
    elif _hands_on(estimator):
        for member in _members(estimator):
            yield from _transformers(member)


def _flattened(estimator: Any) -> list[Any]:
    steps = _steps(estimator)
    return [step for each in steps for step in _flattened(each)] if steps else [estimator]


def _steps(estimator: Any) -> list[Any]:
    steps = estimator.steps if isinstance(estimator, Pipeline) else []
    return [step for _, step in steps if step not in (None, "passthrough")]


def _members(estimator: Any) -> list[Any]:
    """The estimators to which a meta-estimator hands its own X. One of Evenhand's chooses their columns itself."""
    settings = {} if library_of(estimator) == "evenhand" else settings_of(estimator)
    named = settings.get("estimators")
    members = [member for _, member in named] if isinstance(named, list) else [settings.get("estimator")]
    return [member for member in members if hasattr(member, "fit")]


def _hands_on(part: Any) -> bool:
    return isinstance(part, _HAND_ON) or is_search(part)


def _keeps_columns(step: Any) -> bool:
    return isinstance(step, OneToOneFeatureMixin | SimpleImputer | KNNImputer) or hasattr(step, "fit_resample")
