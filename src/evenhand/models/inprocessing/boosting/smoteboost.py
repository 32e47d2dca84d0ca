"""The baseline that attends to a rare outcome but not to groups."""

import math
from dataclasses import dataclass

import numpy as np
from sklearn.utils import check_random_state

from evenhand.core import check_flag, check_whole
from evenhand.models.base import Threads, TrainingData, one_blas_thread
from evenhand.models.inprocessing.boosting.base import BoostingClassifier
from evenhand.models.inprocessing.boosting.loop import Rounds
from evenhand.models.inprocessing.boosting.synthetic import Smote
from evenhand.models.inprocessing.boosting.synthetic_rounds import (
    Oversampling,
    SyntheticLearnerRounds,
    SyntheticTreeRounds,
)

_MOST_MADE_UP = 100_000


@dataclass(eq=False, repr=False, kw_only=True)
class SMOTEBoostClassifier(BoostingClassifier):
    """AdaBoost in which each round adds made-up rows of the rarer outcome. It has no regard to fairness.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        Columns to keep out of the features, if any.
    use_sensitive : bool, default=False
        Whether those columns are features too. If so, the model needs them to predict.
    positive : label, default=None
        The positive label. By default, the greater of the two.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in training and ever after.
    n_estimators : int, default=200
        The rounds of boosting.
    max_depth : int, default=1
        The depth of the built-in trees, from 1 to 8.
    estimator : classifier, default=None
        A scikit-learn classifier or Pipeline that takes weights, to boost instead of the built-in trees.
    n_jobs : int, default=None
        The most threads to use; by default, all cores. The result is the same for any number.
    random_state : int, RandomState or None, default=0
        Seeds the made-up rows and ``estimator``.
    n_synthetic : int, default=None
        The rows made up in each round, each with the weight of an average row. By default, as many as would even out
        the two outcomes over all the rounds. Where weights would make that over 100,000 in all, and more than the real
        rows, fewer and heavier ones take their place.
    n_neighbors : int, default=5
        A made-up row lies between a real row and one of this many nearest rows with the same outcome.
    keep_synthetic : bool, default=True
        Whether made-up rows stay for the later rounds and are boosted like real ones, as in the AdaFair paper's runs.
        If not, as in the SMOTEBoost paper, they shape one learner, which is judged on the real rows alone.

    Attributes
    ----------
    n_estimators_ : int
        How many learners the model keeps.
    history_ : History
        The errors, gaps and weights of every round: see its ``to_frame()`` and ``plot()``.

    References
    ----------
    N. Chawla, A. Lazarevic, L. Hall and K. Bowyer, "SMOTEBoost: Improving Prediction of the Minority Class in
    Boosting", PKDD 2003.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().drop("fnlwgt", "split").head(4000)
    >>> X, y = adult.drop("income"), adult["income"]
    >>> model = eh.SMOTEBoostClassifier("sex", positive=">50K", n_estimators=50)
    >>> model = model.fit(X, y)
    >>> model.n_estimators_
    50
    """

    n_synthetic: int | None = None
    n_neighbors: int = 5
    keep_synthetic: bool = True

    _needs_groups = False

    @property
    def _judged_by(self) -> str:
        return "balanced_accuracy"

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.n_synthetic is not None:
            check_whole("n_synthetic", self.n_synthetic, 1)
        check_whole("n_neighbors", self.n_neighbors, 1)
        check_flag("keep_synthetic", self.keep_synthetic)

    def _boost(self, data: TrainingData, threads: Threads) -> None:
        with one_blas_thread():
            super()._boost(data, threads)

    def _rounds(self, data: TrainingData, threads: Threads) -> Rounds:
        random = check_random_state(self.random_state)
        # Weights that were scaled to a small sum say nothing of how many people there are.
        n_people = max(float(data.weights.sum()), len(data))
        shortfall = abs(1 - 2 * data.base_rate) * n_people
        n_rows = self.n_synthetic or max(1, math.floor(shortfall / self.n_estimators + 0.5))
        # Heavy weights call for more rows than time allows, and so get fewer that each stand for several people.
        n_drawn = self.n_synthetic or min(n_rows, math.ceil(max(len(data), _MOST_MADE_UP) / self.n_estimators))
        smote = Smote(data, data.base_rate <= 0.5, self.n_neighbors, random)
        plan = Oversampling(smote, n_drawn, n_people * n_drawn / n_rows, self.keep_synthetic)
        if self.estimator is None:
            return SyntheticTreeRounds(data, np.ones(2), self.max_depth, threads, plan)
        return SyntheticLearnerRounds(data, np.ones(2), self.estimator, random, plan)
