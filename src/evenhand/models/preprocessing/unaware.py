"""The baseline that does nothing about fairness but leave the attribute out."""

from typing import ClassVar

import numpy as np

from evenhand.models.base import TrainingData
from evenhand.models.learners import PrefitModel, is_fitted_model
from evenhand.models.preprocessing.base import RevisingClassifier, Revision


class UnawareClassifier(RevisingClassifier):
    """An ordinary learner that does not see the sensitive columns. Other columns can stand in for them, so gaps remain.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The columns of X to leave out, by name or position.
    use_sensitive : bool, default=False
        Whether to keep them after all, which gives the baseline with no mitigation of any kind.
    positive : label, default=None
        The positive label. By default, the one that means yes, and otherwise the one that sorts last.
    estimator : classifier or {"lightgbm", "logistic", "naive_bayes"}, default=None
        A scikit-learn classifier or Pipeline, or the name of a built-in learner. By default, LightGBM.
    objective : {"accuracy", "balanced_accuracy"}, default="accuracy"
        ``"balanced_accuracy"`` gives each outcome half of the weight, so the estimator must take weights.
    random_state : int, RandomState or None, default=0
        Seeds ``estimator``.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in `fit` and ever after.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F", "M"] * 20, "years": list(range(40))}
    >>> y = ["no"] * 20 + ["yes"] * 20
    >>> model = eh.UnawareClassifier("sex", estimator="logistic").fit(X, y)
    >>> model.predict({"years": 35}).tolist()
    ['yes']
    """

    _needs_groups: ClassVar[bool] = False

    def _fit(self, data: TrainingData) -> None:
        if is_fitted_model(self.estimator) and self.objective == "accuracy":
            self.learner_ = PrefitModel.of(self.estimator, "auto", data.features, self._outcome_labels)
        else:
            super()._fit(data)

    def _revise(self, data: TrainingData, seed: int) -> Revision:
        return Revision(np.arange(len(data)), data.outcome, data.weights)
