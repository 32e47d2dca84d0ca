"""Which models are a sum of trees and slopes, and the sum that each is."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from evenhand.data import plain_number
from evenhand.models.additive.learners import of_ensemble, of_line, of_naive_bayes, summed
from evenhand.models.additive.lightgbm_trees import of_booster, of_own_lightgbm
from evenhand.models.additive.terms import MILLION, AdditiveModel, Fork, Leaf, lookup
from evenhand.models.amounts.regressions import LeastSquaresRegression, TreeRegression
from evenhand.models.amounts.regressor import FairRegressor
from evenhand.models.amounts.shift import MeanShift
from evenhand.models.base import BaseModel, DenseEncoder, Schema
from evenhand.models.causal.predictors import CounterfactualClassifier, CounterfactualRegressor
from evenhand.models.fair.boosting.classifier import FairBoostingClassifier
from evenhand.models.fair.fair import FairClassifier
from evenhand.models.inprocessing.adaptive_reweighting import AdaptiveReweightingClassifier
from evenhand.models.inprocessing.boosting.base import BoostingClassifier
from evenhand.models.inprocessing.boosting.trees import TreeEnsemble
from evenhand.models.inprocessing.constrained.models import ConstrainedLinearModel
from evenhand.models.learners.logistic import LogisticLearner
from evenhand.models.learners.naive_bayes import NaiveBayesLearner
from evenhand.models.learners.trees import TreeLearner
from evenhand.models.learners.wrapped import Learner
from evenhand.models.preprocessing.base import LearnerClassifier

ADDITIVE_MODELS = (
    "FairBoostingClassifier, ConstrainedLogisticRegression and ConstrainedLinearSVC; and, with a built-in estimator, "
    "LGBMClassifier, LogisticRegression or LinearSVC, "
    "AdaFair, AdaBoost, SMOTEBoost, the unaware, reweighing, resampling, massaging, adaptive reweighting and "
    "contrastive classifiers, the counterfactual models at level 1, FairClassifier with single_model, and "
    "FairRegressor for a mean gap where it infers no groups"
)
# Added to log odds of exactly 0, this gives a probability above a half.
_TIE = 1e-14


def as_additive(model: BaseModel) -> AdditiveModel | None:
    """The fitted model as a sum, or None if it is none."""
    schema = model.schema_
    match model:
        case FairBoostingClassifier():
            features = dict(zip(schema.names, schema.features, strict=True))
            ordered = replace(schema, features=tuple(features[name] for name in model.booster_columns_))
            return of_booster(ordered, model.booster_, model.booster_inputs_.matrix)
        case ConstrainedLinearModel():
            return of_line(schema, model.encoder_, model.slope_ * np.append(model.coef_, model.intercept_))
        case BoostingClassifier() if isinstance(model.ensemble_, TreeEnsemble):
            return replace(of_ensemble(schema, model.ensemble_).times(model.slope_), offset=model.offset_)
        case LearnerClassifier() | AdaptiveReweightingClassifier():
            return _of_learner(schema, model.learner_)
        case CounterfactualClassifier() if not model.inputs_.descendants:
            return _of_learner(model.input_schema_, model.learner_)
        case CounterfactualRegressor() if not model.inputs_.descendants and isinstance(model.regression_, np.ndarray):
            return of_line(model.input_schema_, model.encoder_, np.roll(model.regression_, -1))
        case FairClassifier() if model.single_ is not None:
            return _of_imitation(schema, model.single_[1], model.spares_)
        case FairRegressor() if model.membership_ is None and isinstance(model.correction_, MeanShift):
            return _of_regressor(model, model.correction_)
    return None


def _of_learner(schema: Schema, learner: object) -> AdditiveModel | None:
    match learner:
        case TreeLearner():
            return of_booster(schema, learner.booster, learner.inputs)
        case LogisticLearner():
            return of_line(schema, learner.encoder, learner.coefficients)
        case NaiveBayesLearner():
            return of_naive_bayes(schema, learner)
        case Learner(estimator=LogisticRegression() | LinearSVC() as line, encoder=DenseEncoder() as encoder) if all(
            getattr(part, "commonest", 0) is not None for part in encoder.parts
        ):
            return of_line(schema, encoder, np.append(line.coef_, line.intercept_))
        case Learner() if type(learner.estimator).__name__ == "LGBMClassifier":
            return of_own_lightgbm(schema, learner)
    return None


def _of_imitation(schema: Schema, single: Any, spares: bool) -> AdditiveModel | None:
    """Where the solver decided who is spared, its model scores the negative label, and loses a tie."""
    if single.learner is None:
        terms: AdditiveModel | None = summed(schema, [], logit(np.clip(single.base_rate, 1e-15, 1 - 1e-15)))
    else:
        terms = _of_learner(schema, single.learner)
    return terms.times(-1, plus=_TIE) if spares and terms is not None else terms


def _of_regressor(model: FairRegressor, shift: MeanShift) -> AdditiveModel | None:
    """The mean of the folds' regressions, shifted."""
    folds = []
    for regression in model.regressions_:
        if isinstance(regression, LeastSquaresRegression):
            folds.append(of_line(model.schema_, regression.encoder, regression.coefficients))
        elif isinstance(regression, TreeRegression) and (terms := _of_learner(model.schema_, regression.trees)):
            folds.append(terms.times(regression.scale, plus=regression.center))
        else:
            return None
    total = replace(
        folds[0],
        trees=tuple(tree for fold in folds for tree in fold.trees),
        slopes=tuple(slope for fold in folds for slope in fold.slopes),
        constant=sum(fold.constant for fold in folds),
    ).times(shift.slope / len(folds), plus=shift.intercept)
    if model.attribute_use_ != "uses":
        return total
    offsets = summed(model.schema_, [_group_offsets(model, shift, list(range(len(model.groups_.keys))), 0)])
    return replace(total, trees=total.trees + offsets.trees, constant=total.constant + offsets.constant)


def _group_offsets(model: FairRegressor, shift: MeanShift, groups: list[int], depth: int) -> Fork | Leaf:
    """A tree over the sensitive columns from ``depth`` on, which tells these groups apart.

    The model keeps no group's size, but the offsets average 0 over its training rows. So they do with these sizes.
    """
    if depth == len(model.sensitive_columns_):
        offsets = shift.coefficients
        own = float(offsets[groups[0]])
        alike = abs(offsets[np.sign(offsets) == np.sign(own)].sum())
        least = min(offsets.clip(min=0).sum(), -offsets.clip(max=0).sum())
        return Leaf(own, max(round(MILLION * least / alike), 1) if own else 1)
    column = model.schema_.names.index(model.sensitive_columns_[depth])
    feature, members = model.schema_.features[column], dict[float, list[int]]()
    for group in groups:
        value = model.groups_.keys[group][depth]
        key = feature.code(value) if feature.kind == "category" else group_number(value)
        members.setdefault(key, []).append(group)
    keys = sorted(members)
    return lookup(column, feature, keys, [_group_offsets(model, shift, members[key], depth + 1) for key in keys])


def group_number(name: str) -> float:
    """The number that a group's name stands for, in a column of numbers or of truth values."""
    number = plain_number(name)
    return float(name == "True") if number is None else number
