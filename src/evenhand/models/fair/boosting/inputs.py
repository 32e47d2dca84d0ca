"""The columns of the booster, named and coded as LightGBM itself would from a pandas frame."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evenhand.core import Floats, InputError, argument, argument_name, find_column, free_name, listing, quoted, warn
from evenhand.models.base import Feature, Features, Schema
from evenhand.models.learners import import_lightgbm


@dataclass(frozen=True)
class BoosterInputs:
    """The features in the booster's order. A category's code is its place among its feature's ``categories``.

    A missing value, or a category that is not there, is NaN.
    """

    columns: tuple[str, ...]
    categories: dict[str, list[Any]]

    @classmethod
    def of(cls, schema: Schema) -> Self:
        return cls(tuple(schema.names), {f.name: list(f.spellings) for f in schema.features if f.kind == "category"})

    def following(self, booster: Any, schema: Schema) -> Self:
        """With the columns and the categories of a user's booster first, in its order."""
        theirs, own = booster.feature_name(), {name.replace(" ", "_"): name for name in self.columns}
        if theirs == [f"Column_{j}" for j in range(len(self.columns))]:
            own = dict(zip(theirs, self.columns, strict=True))
        if absent := [name for name in theirs if name not in own]:
            raise InputError(
                f"{argument_name('init_model')} reads {listing(absent)}, but the features are "
                f"{listing(self.columns, 30)}. Give X the columns that it learnt from. A sensitive column is a feature "
                f"only with {argument('use_sensitive', True)}."
            )
        first = [own[name] for name in theirs]
        coded, codes = [name for name in first if name in self.categories], booster.pandas_categorical or []
        if len(coded) != len(codes):
            raise InputError(
                f"{argument_name('init_model')} knows the categories of {len(codes)} of its columns, and in X "
                f"{len(coded)} hold categories. Give each column in the type that the booster learnt it in."
            )
        columns = (*first, *(name for name in self.columns if name not in first))
        features = dict(zip(schema.names, schema.features, strict=True))
        merged = {name: _extended(features[name], list(known)) for name, known in zip(coded, codes, strict=True)}
        return type(self)(columns, self.categories | merged)

    @property
    def names(self) -> list[str]:
        """The columns, without the characters that LightGBM's text cannot hold."""
        names: list[str] = []
        for column in self.columns:
            names.append(free_name(re.sub(r'[\s",:\[\]{}=\x00]', "_", column) or "_", names, "x"))
        return names

    @property
    def categorical(self) -> list[int]:
        return [j for j, name in enumerate(self.columns) if name in self.categories]

    def directions(self, monotone: Mapping[str, int]) -> list[int]:
        """LightGBM's ``monotone_constraints``."""
        found = {find_column(name, self.columns, "the features"): int(sign) for name, sign in monotone.items()}
        if unordered := [name for name, sign in found.items() if sign and name in self.categories]:
            raise InputError(f"{quoted(unordered[0])} holds categories, so it cannot be monotone. Give it as numbers.")
        return [found.get(name, 0) for name in self.columns]

    def matrix(self, features: Features) -> Floats:
        place = {name: j for j, name in enumerate(self.columns)}
        matrix = np.empty((len(features), len(self.columns)), order="F")
        for feature, values in zip(features.schema.features, features.columns, strict=True):
            is_coded = feature.name in self.categories
            matrix[:, place[feature.name]] = (
                _codes(feature, self.categories[feature.name])[values] if is_coded else values
            )
        return matrix

    def table(self, matrix: Floats, labels: Any, settings: Mapping[str, Any], binned_as: Any = None) -> Any:
        """LightGBM's Dataset of a `matrix`, with its own bins or those of another."""
        named = {"feature_name": self.names, "categorical_feature": self.categorical}
        return import_lightgbm().Dataset(matrix, labels, reference=binned_as, params=dict(settings), **named)


def _extended(feature: Feature, known: list[Any]) -> list[Any]:
    """The categories that a user's booster knows, and then the feature's others."""
    found = set(map(feature.code, known))
    new = [spelling for code, spelling in enumerate(feature.spellings) if code not in found]
    if new and len(new) == len(feature.spellings):
        raise InputError(
            f"{argument_name('init_model')} knows {listing(known, 5)} in {quoted(feature.name)}, and X holds "
            f"{listing(new, 5)}. Give the categories that it learnt from."
        )
    if new:
        warn(
            f"{argument_name('init_model')} never saw {listing(new, 5)} in {quoted(feature.name)}. "
            "Only new trees read them."
        )
    return [*known, *new]


def _codes(feature: Feature, categories: Sequence[Any]) -> Floats:
    """The booster's code for each of the feature's own. The last two entries serve the unseen and the missing."""
    own = np.array([feature.code(category) for category in categories], dtype=np.intp)
    if len(np.unique(own[own >= 0])) < np.count_nonzero(own >= 0):
        raise InputError(
            f"{argument_name('init_model')} tells apart spellings of one category of {quoted(feature.name)}. Keep them "
            "apart here too, with keep_spellings in a codebook."
        )
    table = np.full(len(feature.levels) + 2, np.nan)
    table[own[own >= 0]] = np.flatnonzero(own >= 0)
    return table
