"""A user's own scikit-learn estimator inside a saved model, by way of skops."""

import io
import json
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator
from copy import deepcopy
from functools import partial
from importlib import import_module
from typing import Any
from zipfile import ZipFile

import numpy as np

from evenhand.core import InputError, listing
from evenhand.models.persistence.fields import RECORDS, renamed, stored_name
from evenhand.models.persistence.trees import checked_trees
from evenhand.models.persistence.upgrades import upgraded

_TREE = "sklearn.tree._tree.Tree"
# Beyond skops' own list: plain data, and trees, whose indices `_check_tree` checks.
_TRUSTED = {
    "numpy.dtype",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    _TREE,
}
# Where nearest-neighbour, kernel and Gaussian process models keep training rows.
_ROW_STORES = ("_fit_X", "support_vectors_", "X_train_", "X_fit_")


def dump_foreign(estimator: object) -> bytes:
    skops = _skops()
    try:
        estimator = deepcopy(estimator)
        for part in list(_objects_within(estimator, set())):
            # It only routes the weights of a fit, and it refers back to its owner, which skops cannot follow.
            vars(part).pop("_metadata_request", None)
        return skops.dumps(_with_own_parts(estimator, partial(renamed, for_file=True)))
    except Exception as error:
        raise InputError(f"skops cannot save the wrapped {type(estimator).__name__}: {error}") from error


def caveats(estimator: object) -> Iterator[str]:
    """What the user should know about the file that holds this estimator."""
    for part in _objects_within(estimator, set()):
        if any(name in vars(part) for name in _ROW_STORES):
            yield f"{type(part).__name__} needs training rows to predict, so the file holds some. Guard it as data."


def types_to_trust(parts: Iterable[bytes]) -> list[str]:
    """The types in these wrapped estimators that load only when the user names them."""
    return sorted({name for data in parts for name in _skops().get_untrusted_types(data=data)} - _TRUSTED)


def check_trusted(parts: Iterable[bytes], trusted: Collection[str]) -> None:
    needed = types_to_trust(parts)
    if untrusted := sorted(set(needed) - set(trusted)):
        flags = " ".join(f"--trust {shlex.quote(name)}" for name in needed)
        raise InputError(
            f"It wraps an estimator with {listing(untrusted)}, which could run code or crash when loaded. If you "
            f"trust the file's source, add {flags} to a command, or load it in Python with "
            f"evenhand.load(path, trusted={needed})."
        )


def load_foreign(data: bytes, version: int, trusted: Collection[str]) -> Any:
    check_trusted([data], trusted)
    with ZipFile(io.BytesIO(data)) as archive:
        json.loads(archive.read("schema.json"), object_hook=_check_lightgbm)
    estimator = _skops().loads(data, trusted=[*_TRUSTED, *trusted])
    for part in _objects_within(estimator, set()):
        if "tree_" in vars(part):
            _check_tree(part.tree_, part.n_features_in_)

    def restored(name: str, state: dict[str, Any]) -> dict[str, Any]:
        return renamed(name, state if name in RECORDS else upgraded(state, version), for_file=False)

    return _with_own_parts(estimator, restored)


def _with_own_parts(estimator: Any, change: Callable[[str, dict[str, Any]], dict[str, Any]]) -> Any:
    """One of our models may sit inside the user's, as a Pipeline's step does. skops stores its attributes by name."""
    for part in list(_objects_within(estimator, set())):
        if name := stored_name(type(part)):
            state = change(name, vars(part))
            vars(part).clear()
            vars(part).update(state)
    return estimator


def _skops() -> Any:
    try:
        return import_module("skops.io")
    except ImportError as error:
        raise InputError(
            'A model that wraps your own estimator needs skops: in Evenhand\'s folder, run pip install ".[skops]".'
        ) from error


def _objects_within(value: Any, seen: set[int]) -> Iterator[Any]:
    if id(value) in seen or isinstance(value, type):
        return
    seen.add(id(value))
    children: Any = ()
    if isinstance(value, dict):
        children = value.values()
    elif isinstance(value, list | tuple):
        children = value
    elif isinstance(value, np.ndarray):
        children = value.flat if value.dtype == object else ()
    elif hasattr(value, "__dict__"):
        yield value
        children = vars(value).values()
    for child in children:
        yield from _objects_within(child, seen)


def _check_lightgbm(node: dict[str, Any]) -> None:
    """skops keeps a LightGBM model as its text, in JSON of its own, and hands that over as it loads."""
    if isinstance(content := node.get("content"), str) and content.startswith('"tree\\nversion='):
        checked_trees(json.loads(content))


def _check_tree(tree: Any, n_features: int) -> None:
    """scikit-learn follows a tree's indices without checking them."""
    if not 0 < tree.node_count <= tree.capacity:
        raise ValueError("a wrapped tree has the wrong number of nodes")
    forks = np.flatnonzero(tree.children_left != -1)
    children, features = np.array([tree.children_left[forks], tree.children_right[forks]]), tree.feature[forks]
    if ((children <= forks) | (children >= tree.node_count) | (features < 0) | (features >= n_features)).any():
        raise ValueError("a wrapped tree refers to a node or feature that does not exist")
