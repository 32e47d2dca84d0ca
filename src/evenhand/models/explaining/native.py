"""Exact values for a user's own booster, from its library's TreeSHAP. One-hot columns are added up."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np

from evenhand.core import Floats, argument_name
from evenhand.data import DataTable
from evenhand.models.base import BaseModel, DenseEncoder
from evenhand.models.learners import BOOSTERS, Learner, PrefitModel, library_of, own_errors


@dataclass(frozen=True)
class NativeValues:
    """The ``learner`` is the one booster by which the model decides."""

    model: BaseModel
    learner: Learner | PrefitModel

    @classmethod
    def of(cls, model: BaseModel) -> Self | None:
        single = getattr(model, "single_", None)
        learner = single[1].learner if single else getattr(model, "learner_", None)
        is_booster = isinstance(learner, Learner | PrefitModel) and library_of(learner.estimator) in BOOSTERS
        # A counterfactual model's learner reads other columns than the user's.
        return cls(model, learner) if learner and is_booster and not hasattr(model, "inputs_") else None

    @property
    def columns(self) -> list[list[str]]:
        learner = self.learner
        return [[name] for name in (learner.columns if isinstance(learner, PrefitModel) else self.model.schema_.names)]

    def contributions(self, rows: DataTable) -> tuple[Floats, Floats]:
        """To the log odds of the positive label, for each row and column, with standard errors of 0."""
        learner = self.learner
        inputs = learner.inputs(self.model._people(rows).features)
        with own_errors(learner.estimator, f"give reasons without {argument_name('background')}", inputs):
            values = _tree_shap(learner.estimator, inputs)
            if values.shape != (inputs.shape[0], inputs.shape[1] + 1):
                raise ValueError("it has a score for each label")
        values = values[:, :-1]
        if isinstance(learner.encoder, DenseEncoder):
            values = np.column_stack([values[:, start:stop].sum(axis=1) for start, stop in learner.encoder.spans()])
        is_reversed = (
            not learner.positive if isinstance(learner, PrefitModel) else getattr(self.model, "spares_", False)
        )
        return -values if is_reversed else values, np.zeros(values.shape)


def _tree_shap(booster: Any, inputs: Any) -> Floats:
    """The last column is the expected value."""
    library = import_module(library_of(booster))
    if library.__name__ == "lightgbm":
        values = booster.predict(inputs, pred_contrib=True)
    elif library.__name__ == "catboost":
        pool = library.Pool(
            inputs, cat_features=booster.get_cat_feature_indices(), text_features=booster.get_text_feature_indices()
        )
        values = booster.get_feature_importance(pool, type="ShapValues")
    else:
        # XGBoost's classifier predicts by the trees up to the best, and its bare booster by all.
        is_bare = isinstance(booster, library.Booster)
        n_trees = 0 if is_bare else getattr(booster, "best_iteration", -1) + 1
        table = library.DMatrix(inputs, enable_categorical=True, missing=getattr(booster, "missing", np.nan))
        bare = booster if is_bare else booster.get_booster()
        if "gblinear" in bare.save_config():
            raise ValueError("its linear booster measures from 0, and not from other people")
        values = bare.predict(table, pred_contribs=True, iteration_range=(0, n_trees))
    return np.asarray(values, dtype=np.float64)
