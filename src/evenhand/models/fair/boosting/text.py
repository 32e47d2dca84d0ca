"""One ordinary LightGBM model from the trees of a fit, by way of LightGBM's text format."""

import math
import re
from typing import Any

from evenhand.core import InputError, argument_name, listing, warn
from evenhand.models.fair.boosting.inputs import BoosterInputs
from evenhand.models.learners import import_lightgbm

_OBJECTIVE, _END = "objective=binary sigmoid:1\n", "end of trees"
# LightGBM reads these back, and would look for a cluster to train further on.
_ORDINARY = {"objective": "binary", "tree_learner": "serial", "num_machines": "1"}


def ordinary_model(text: str, offset: float, earlier: Any, inputs: BoosterInputs) -> Any:
    """A binary model of the ``earlier`` booster's trees, if any, and then those in the text. It adds ``offset``."""
    header, trees, footer = _parts(text)
    if earlier is not None:
        trees = _parts(earlier.model_to_string())[1] + trees
    # The sizes of the trees in bytes only let them be read side by side, and LightGBM writes them anew.
    header = re.sub(r"(?m)^(tree_sizes|objective)=.*\n", "", header).replace(
        "feature_names=", f"{_OBJECTIVE}feature_names=", 1
    )
    for name, value in _ORDINARY.items():
        footer = re.sub(rf"(?m)^\[{name}: .*\]$", f"[{name}: {value}]", footer)
    model = import_lightgbm().Booster(model_str=header + trees + footer)
    last = model.num_trees() - 1
    for leaf in range(int(re.findall(r"(?m)^num_leaves=(\d+)$", trees)[last])):
        model.set_leaf_output(last, leaf, model.get_leaf_output(last, leaf) + offset)
    model.pandas_categorical = [inputs.categories[inputs.columns[j]] for j in inputs.categorical]
    return import_lightgbm().Booster(model_str=model.model_to_string())


def users_booster(model: Any) -> Any:
    """The Booster of ``init_model``, if more trees can be added to it."""
    booster = getattr(model, "booster_", model)
    if not isinstance(booster, import_lightgbm().Booster):
        raise InputError(
            f"{argument_name('init_model')} must be a LightGBM Booster or a fitted LGBMClassifier. clone() undoes the "
            "fit of a classifier, so give its booster_."
        )
    header = _parts(booster.model_to_string(num_iteration=1))[0]
    if _OBJECTIVE not in header or "\naverage_output\n" in header:
        raise InputError(
            f"{argument_name('init_model')} must be boosted with LightGBM's binary objective, at sigmoid 1."
        )
    return booster


def check_earlier(booster: Any, inputs: BoosterInputs, directions: list[int], n_rows: int) -> None:
    """Later trees cannot make a sum monotone, and folds cannot measure what earlier trees remember."""
    header, trees, footer = _parts(booster.model_to_string(num_iteration=1))
    theirs = _numbers("monotone_constraints", header) or [0] * booster.num_feature()
    if broken := [
        name for name, own, was in zip(inputs.columns, directions, theirs, strict=False) if own not in (0, was)
    ]:
        raise InputError(
            f"{argument_name('init_model')} was not fitted to be monotone in {listing(broken)} in that direction, and "
            "more trees cannot make it so. Fit it with monotone_constraints, or start afresh."
        )
    # The first tree saw all the rows, or the share of them that bagging drew.
    seen, share = sum(_numbers("leaf_count", trees)), re.search(r"(?m)^\[bagging_fraction: (.*)\]$", footer)
    if any(math.isclose(seen, n_rows * drawn, rel_tol=0.05) for drawn in (1, float(share[1]) if share else 1)):
        warn(
            f"{argument_name('init_model')} learnt from about {n_rows:,} rows, as many as X has. If they are the same "
            "rows, gaps_ and any certificate are too hopeful. Give rows that it has not seen."
        )


def _parts(text: str) -> tuple[str, str, str]:
    start, end = text.index("\nTree=0\n") + 1, text.index(f"\n{_END}\n") + 1
    return text[:start], text[start:end], text[end:]


def _numbers(key: str, text: str) -> list[int]:
    found = re.search(rf"(?m)^{key}=(.*)$", text)
    return [int(number) for number in found[1].split()] if found else []
