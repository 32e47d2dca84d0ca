"""Fitting and asking a user's estimator: its seed, its weights, the rows that stop it early, and its errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from evenhand.core import Floats, InputError, visible
from evenhand.models.learners.parts import BOOSTERS, all_parts, is_search, library_of, settings_of

#: The share of a fit's rows that a booster watches to stop early, as in scikit-learn's own.
VALIDATION_SHARE = 0.1
_STOPPING = (
    "early_stopping_rounds",
    "early_stopping_round",
    "early_stopping",
    "n_iter_no_change",
    "od_wait",
    "od_pval",
    "use_best_model",
)


def is_fitted_model(estimator: Any) -> bool:
    """Whether it can only be asked: a frozen model, or one with no ``fit``, such as a bare booster."""
    return isinstance(estimator, FrozenEstimator) or (hasattr(estimator, "predict") and not hasattr(estimator, "fit"))


def refuse_fitted(estimator: Any) -> None:
    if is_fitted_model(estimator):
        raise InputError(
            f"This {type(estimator).__name__} is fitted already, and the method works by fitting its estimator. Give "
            "an unfitted one, or correct this one with FairClassifier or ThresholdClassifier."
        )


def unfitted_copy(estimator: Any) -> Any:
    if isinstance(estimator, list | tuple):
        return type(estimator)(map(unfitted_copy, estimator))
    try:
        return clone(estimator, safe=False)
    except RuntimeError:
        # CatBoost copies its lists of columns, so scikit-learn refuses to clone it, and whatever holds it.
        return type(estimator)(**{name: unfitted_copy(value) for name, value in settings_of(estimator).items()})


def fitted_copy(estimator: Any, inputs: Any, target: Any, weights: Floats | None, seed: int | None = 0) -> Any:
    """A fitted copy. ``seed`` fills every ``random_state`` that the user left open."""
    refuse_fitted(estimator)
    estimator = unfitted_copy(estimator)
    settings = estimator.get_params()
    if unseeded := [key for key, value in settings.items() if key.endswith("random_state") and value is None]:
        estimator.set_params(**dict.fromkeys(unseeded, seed))
    weights = np.array(weights) if weights is not None and (weights != 1).any() else None
    prefix, final = _final(estimator)
    _check_stopping(estimator, final)
    if weights is not None:
        _check_takes_weights(estimator, final)
    # Only scikit-learn's metadata routing can take weights through a meta-estimator into a Pipeline.
    is_routed = weights is not None and any(isinstance(part, Pipeline) for part in all_parts(final))
    with config_context(enable_metadata_routing=is_routed), own_errors(estimator, "be fitted", inputs):
        if is_routed:
            prefix = ""
            _request_weights(estimator)
        keywords = {}
        if _stops_early(final):
            rows, watched = _split(target, is_classifier(final), seed)
            seen, held = _safe_indexing(inputs, rows), _safe_indexing(inputs, watched)
            held = _as_final_sees(estimator, seen, target[rows], held)
            keywords = _validation_set(final, held, target[watched], None if weights is None else weights[watched])
            inputs, target, weights = seen, target[rows], None if weights is None else weights[rows]
        keywords |= {} if weights is None else {"sample_weight": weights}
        estimator.fit(inputs, target, **{prefix + name: value for name, value in keywords.items()})
    return estimator


def asked(estimator: Any, method: str, inputs: Any) -> NDArray[Any]:
    """A wrapped estimator's output. Compared with a label, an abstention would pass for a rejection."""
    with own_errors(estimator, "predict", inputs):
        said = np.asarray(getattr(estimator, method)(inputs))
    if said.dtype == object and any(value is None for value in said.flat):
        raise InputError("The wrapped estimator gave some rows no decision. Wrap one that does not abstain.")
    return said


@contextmanager
def own_errors(estimator: Any, doing: str, inputs: Any) -> Iterator[None]:
    """Each library has errors of its own for what it cannot do. They become one, which keeps the cause."""
    try:
        yield
    except (InputError, MemoryError, Warning):
        raise
    except Exception as error:
        cause = visible(" ".join(str(error).partition("Stack trace:")[0].split()))[:600]
        given = "an array" if isinstance(inputs, np.ndarray) else "a frame"
        raise InputError(
            f"The {type(estimator).__name__} could not {doing}, given the features as {given} of shape "
            f"{inputs.shape}. {type(error).__name__}: {cause}"
        ) from error


def _final(estimator: Any) -> tuple[str, Any]:
    """The part that the keywords of ``fit`` are for, and the prefix that sends them there."""
    if isinstance(estimator, Pipeline):
        name, step = estimator.steps[-1]
        prefix, final = _final(step)
        return f"{name}__{prefix}", final
    return _final(estimator.estimator) if is_search(estimator) else ("", estimator)


def _check_takes_weights(estimator: Any, final: Any) -> None:
    if sampler := next((part for part in all_parts(estimator) if hasattr(part, "fit_resample")), None):
        raise InputError(
            f"{type(sampler).__name__} changes the rows, so their weights cannot follow them, and this fit needs "
            "weights. Take it out of the Pipeline. In place of reweighing, ResamplingClassifier needs no weights."
        )
    # These hand any keyword on to their members.
    if has_fit_parameter(final, "sample_weight") or hasattr(final, "named_estimators"):
        return
    others = (
        "Ridge or RandomForestRegressor."
        if is_regressor(final)
        else "LogisticRegression or DecisionTreeClassifier. In place of reweighing, ResamplingClassifier needs no "
        "weights."
    )
    raise InputError(
        f"{type(final).__name__} takes no sample_weight, which this fit needs. Choose an estimator that does, such as "
        f"{others}"
    )


def _request_weights(estimator: Any) -> None:
    """The predictors take the weights, and the transformers do not, as in a Pipeline on its own."""
    for part in estimator.get_params().values():
        for method in ("set_fit_request", "set_score_request"):
            if hasattr(part, method) and "sample_weight" in signature(getattr(part, method)).parameters:
                getattr(part, method)(sample_weight=hasattr(part, "predict"))


def _stops_early(booster: Any) -> bool:
    settings = settings_of(booster) if library_of(booster) in BOOSTERS else {}
    callbacks = [type(callback).__name__ for callback in settings.get("callbacks") or ()]
    return "EarlyStopping" in callbacks or any((settings.get(name) or 0) > 0 for name in _STOPPING)


def _check_stopping(estimator: Any, final: Any) -> None:
    """CatBoost alone goes on without a validation set."""
    for part in all_parts(estimator):
        if part is not final and library_of(part) != "catboost" and _stops_early(part):
            raise InputError(
                f"The {type(part).__name__} is set to stop early, and no validation set can reach it inside this "
                f"{type(final).__name__}. Give it a fixed number of trees, or fit the whole first and give it frozen."
            )


def _split(target: Any, by_label: bool, seed: int | None) -> list[Any]:
    strata = target if by_label else None
    return train_test_split(np.arange(len(target)), test_size=VALIDATION_SHARE, stratify=strata, random_state=seed)


def _as_final_sees(estimator: Any, inputs: Any, target: Any, held: Any) -> Any:
    """The ``held`` rows after the steps before the booster, which learn from the others alone."""
    if is_search(estimator) and isinstance(estimator.estimator, Pipeline):
        raise InputError(
            "A search changes its Pipeline's steps, so no one validation set can stop the booster early. Put the "
            "search inside the Pipeline, as its last step."
        )
    if not isinstance(estimator, Pipeline):
        return held
    if len(estimator) > 1:
        for _, step in unfitted_copy(estimator[:-1]).fit(inputs, target).steps:
            if hasattr(step, "transform"):
                inputs, held = step.transform(inputs), step.transform(held)
    return _as_final_sees(estimator[-1], inputs, target, held)


def _validation_set(booster: Any, inputs: Any, target: Any, weights: Floats | None) -> dict[str, Any]:
    library = library_of(booster)
    if library == "catboost":
        from catboost import Pool  # type: ignore[import-untyped]

        kinds = {name: settings_of(booster).get(name) for name in ("cat_features", "text_features")}
        return {"eval_set": Pool(inputs, target, weight=weights, **kinds)}
    listed = None if weights is None else [weights]
    if library == "xgboost":
        return {"eval_set": [(inputs, target)], "sample_weight_eval_set": listed, "verbose": False}
    if has_fit_parameter(booster, "eval_X"):
        return {"eval_X": inputs, "eval_y": target, "eval_sample_weight": listed}
    return {"eval_set": [(inputs, target)], "eval_sample_weight": listed}
