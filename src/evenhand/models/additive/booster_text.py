"""A sum of terms in LightGBM's text format. A slope is a tree with linear leaves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.core import Ints
from evenhand.models.additive.terms import AdditiveModel, Fork, Leaf, Slope, flattened
from evenhand.models.fair.boosting.inputs import BoosterInputs

# The bits of LightGBM's decision_type.
_CATEGORICAL, _MISSING_LEFT, _NAN_IS_MISSING = 1, 2, 8


@dataclass(frozen=True)
class Coding:
    """What a column of categories holds for LightGBM: its i stands for our ``codes[i]``, and NaN for our ``blank``."""

    codes: Ints
    blank: int


def booster_text(terms: AdditiveModel, codings: Sequence[Coding | None], objective: str) -> str:
    """``codings`` has an entry for each column, which is None for numbers."""
    infos = [":".join(map(str, range(-1, len(each.codes)))) if each else "[-1e300:1e300]" for each in codings]
    header = {
        "version": "v4",
        "num_class": 1,
        "num_tree_per_iteration": 1,
        "label_index": 0,
        "max_feature_idx": len(codings) - 1,
        "objective": objective,
        "feature_names": BoosterInputs(tuple(terms.names), {}).names,
        "feature_infos": infos,
    }
    trees = [*(_tree(tree, codings) for tree in terms.trees), *map(_line, terms.slopes)]
    if terms.constant or not trees:
        trees.append({"num_leaves": 1, "num_cat": 0, "leaf_value": [terms.constant], "leaf_count": [1]})
    blocks = (_lines({"Tree": t, "is_linear": 0, "shrinkage": 1} | tree) for t, tree in enumerate(trees))
    return "\n".join([f"tree\n{_lines(header)}", *blocks, "end of trees\n"])


def _lines(entries: dict[str, object]) -> str:
    texts = {key: " ".join(map(str, value)) if isinstance(value, list) else value for key, value in entries.items()}
    return "".join(f"{key}={text}\n" for key, text in texts.items())


def _tree(tree: Fork, codings: Sequence[Coding | None]) -> dict[str, object]:
    forks, leaves, children = flattened(tree)
    thresholds: list[float] = []
    kinds, sets = [], list[list[int]]()
    for k, fork in enumerate(forks):
        if fork.codes is None or (coding := codings[fork.column]) is None:
            thresholds.append(fork.threshold)
            kinds.append(_NAN_IS_MISSING + _MISSING_LEFT * fork.missing_left)
            continue
        is_left = np.isin(coding.codes, fork.codes)
        # LightGBM sends NaN to the right.
        if coding.blank in fork.codes:
            is_left, children[k] = ~is_left, children[k][::-1]
        thresholds.append(len(sets))
        kinds.append(_NAN_IS_MISSING + _CATEGORICAL)
        sets.append(_bitset(np.flatnonzero(is_left).tolist()))
    sizes = [0] * len(forks)
    for k in reversed(range(len(forks))):
        sizes[k] = sum(sizes[child] if child >= 0 else leaves[-1 - child].size for child in children[k])
    return {
        "num_leaves": len(leaves),
        "num_cat": len(sets),
        "split_feature": [fork.column for fork in forks],
        "split_gain": [1] * len(forks),
        "threshold": thresholds,
        "decision_type": kinds,
        "left_child": [left for left, _ in children],
        "right_child": [right for _, right in children],
        "leaf_value": [leaf.value for leaf in leaves],
        "leaf_count": [leaf.size for leaf in leaves],
        "internal_count": sizes,
        "cat_boundaries": np.cumsum([0, *map(len, sets)]).tolist(),
        "cat_threshold": [word for words in sets for word in words],
    }


def _bitset(members: Iterable[int]) -> list[int]:
    """Words of 32 bits, the lowest first."""
    bits = sum(1 << member for member in members)
    return [bits >> start & 0xFFFFFFFF for start in range(0, max(bits.bit_length(), 1), 32)]


def _line(term: Slope) -> dict[str, object]:
    """Both leaves hold the line. Where its column is NaN, LightGBM gives the leaf's plain value."""
    leaf = Leaf(term.missing)
    return _tree(Fork(term.column, leaf, leaf, threshold=term.center), []) | {
        "is_linear": 1,
        "leaf_const": [-term.slope * term.center] * 2,
        "num_features": [1, 1],
        "leaf_features": [term.column] * 2,
        "leaf_coeff": [term.slope] * 2,
    }
