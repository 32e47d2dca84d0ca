"""Checking LightGBM's text before LightGBM reads it, since a cut or misnumbered tree ends the process."""

import re

import numpy as np

_OF_FORKS = ("split_feature", "threshold", "decision_type", "left_child", "right_child")


def checked_trees(text: str) -> str:
    """The text, if it is a whole model. Otherwise raise ValueError."""
    body, end, footer = text.partition("\nend of trees\n")
    header, *trees = re.split(r"(?m)^(?=Tree=\d+$)", body + "\n")
    if not (header.startswith("tree\n") and end and re.search(r"\npandas_categorical:.*\n?\Z", footer)):
        raise ValueError("a file of trees is cut short or padded")
    fields = _fields(header)
    n_features = int(fields["max_feature_idx"]) + 1
    if fields.get("tree_sizes", "").split() != [str(len(tree.encode())) for tree in trees]:
        raise ValueError("its trees do not have the sizes that their file states")
    if any(len(fields[name].split(" ")) != n_features for name in ("feature_names", "feature_infos")):
        raise ValueError("its trees do not have the features that their file states")
    for tree in trees:
        _check_tree(_fields(tree), n_features)
    return text


def _fields(block: str) -> dict[str, str]:
    return {name: value for name, _, value in (line.partition("=") for line in block.split("\n"))}


def _check_tree(fields: dict[str, str], n_features: int) -> None:
    """A fork's child is a later fork, or ~k for leaf k. A fork on categories points at one of the ``num_cat`` sets."""
    n_leaves, n_sets = int(fields["num_leaves"]), int(fields["num_cat"])
    leaves, *forks = (np.array(fields[name].split(), dtype=np.float64) for name in ("leaf_value", *_OF_FORKS))
    if len(leaves) != n_leaves or any(len(each) != n_leaves - 1 for each in forks) or not np.isfinite(leaves).all():
        raise ValueError("a tree has the wrong number of nodes")
    if n_leaves == 1:
        return
    features, thresholds, kinds, *children = forks
    nodes = np.array(children)
    is_tree = np.array_equal(np.sort(nodes, axis=None), [*range(-n_leaves, 0), *range(1, n_leaves - 1)])
    is_tree &= bool(((nodes < 0) | (nodes > np.arange(n_leaves - 1))).all())
    bounds = np.array(fields.get("cat_boundaries", "0").split(), dtype=np.int64)
    are_sets = len(bounds) == n_sets + 1 and bounds[0] == 0 and (np.diff(bounds) >= 0).all()
    are_sets = are_sets and bounds[-1] == len(fields.get("cat_threshold", "").split())
    is_known = np.isin(features, range(n_features)).all() and np.isin(thresholds[kinds % 2 == 1], range(n_sets)).all()
    if not (is_tree and are_sets and is_known):
        raise ValueError("a tree refers to a node, feature or category that does not exist")
