"""The terms of a LightGBM model, built in or the user's own."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.core import Bools, Floats
from evenhand.models.additive.learners import summed
from evenhand.models.additive.terms import BEYOND, AdditiveModel, Fork, Leaf, all_codes
from evenhand.models.base import DenseEncoder, Features, NumberEncoding, Schema, made_up
from evenhand.models.learners.wrapped import Learner


def of_booster(schema: Schema, booster: Any, inputs: Callable[[Features], Floats]) -> AdditiveModel | None:
    """``inputs`` gives the booster's matrix, which has a column for each feature. See `_of_trees` for None."""
    return _of_trees(schema, booster.dump_model(), inputs, None)


def of_own_lightgbm(schema: Schema, learner: Learner) -> AdditiveModel | None:
    """A user's LGBMClassifier, if its probability is the logistic function of the sum of its trees."""
    booster, encoder = learner.estimator.booster_, learner.encoder
    dumped = booster.dump_model()
    if dumped.get("objective") != "binary sigmoid:1" or dumped["average_output"]:
        return None
    if isinstance(encoder, DenseEncoder):
        return _of_trees(schema, dumped, encoder.transform, encoder)
    # An ordered category that training did not hold still has a place, which no code of ours stands for.
    if encoder is None or any(each.is_ordered for each in encoder.categories.values()):
        return None
    known = dict(zip(encoder.categories, booster.pandas_categorical or (), strict=False))

    def inputs(features: Features) -> Floats:
        matrix = np.array(features.columns, dtype=np.float64).T
        for j, feature in enumerate(schema.features):
            if feature.kind == "category":
                places = {value: place for place, value in enumerate(known[feature.name])}
                # The codes of an unseen and of a missing category index the last two.
                by_code = [places.get(value, np.nan) for value in [*feature.spellings, None, None]]
                matrix[:, j] = np.array(by_code)[features.columns[j].astype(np.intp)]
        return matrix

    return _of_trees(schema, dumped, inputs, None) if len(known) == len(encoder.categories) else None


def _of_trees(
    schema: Schema, dumped: dict[str, Any], inputs: Callable[[Features], Floats], encoder: DenseEncoder | None
) -> AdditiveModel | None:
    """None for trees that have linear leaves, take 0 for missing, or take a column of numbers for categories."""
    origins = range(len(schema.features)) if encoder is None else encoder.origins.tolist()
    numbers = {k for k, j in enumerate(origins) if schema.features[j].kind == "number"}
    text = json.dumps(dumped["tree_info"])
    as_categories = {k for k, name in enumerate(dumped["feature_names"]) if _has_categories(dumped, name)}
    if re.search(r'"leaf_const"|"missing_type": "Zero"', text) or numbers & as_categories:
        return None
    own = [all_codes(feature) for feature in schema.features]
    theirs = inputs(made_up(schema, [np.resize(codes, max(map(len, own))) for codes in own]))

    def read(node: dict[str, Any]) -> Fork | Leaf:
        if "leaf_value" in node:
            return Leaf(float(node["leaf_value"]), max(node.get("leaf_count", 1), 1))
        k, threshold = node["split_feature"], node["threshold"]
        j = origins[k]
        fork = Fork(j, read(node["left_child"]), read(node["right_child"]))
        if k not in numbers:
            return replace(fork, codes=tuple(own[j][_goes_left(node, theirs[: len(own[j]), k])].tolist()))
        if encoder is None or not isinstance(part := encoder.parts[j], NumberEncoding):
            return replace(fork, threshold=float(threshold), missing_left=_missing_left(node))
        # A number's second column marks a missing value.
        is_mark = k > 0 and origins[k - 1] == j
        top = BEYOND if is_mark else _largest_under(part, threshold)
        return replace(fork, threshold=top, missing_left=not is_mark and part.fill <= top)

    return summed(schema, [read(tree["tree_structure"]) for tree in dumped["tree_info"]])


def _goes_left(node: dict[str, Any], values: Floats) -> Bools:
    if node["decision_type"] == "==":
        return np.isin(values, [int(code) for code in str(node["threshold"]).split("||")])
    return np.where(np.isnan(values), _missing_left(node), values <= node["threshold"])


def _missing_left(node: dict[str, Any]) -> bool:
    """Where training had no missing value, LightGBM reads one as 0."""
    return node["default_left"] if node["missing_type"] == "NaN" else node["threshold"] >= 0


def _has_categories(dumped: dict[str, Any], name: str) -> bool:
    return bool(dumped["feature_infos"].get(name, {}).get("values"))


def _largest_under(part: NumberEncoding, threshold: float) -> float:
    """The largest x with (x − center) / scale ≤ threshold, by bisection, since the inverse is rounded."""
    near, reach = part.center + part.scale * threshold, 1e-12 * (abs(part.center) + abs(part.scale * threshold))
    low, high = near - reach, near + reach
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if (middle - part.center) / part.scale <= threshold else (low, middle)
    return low
