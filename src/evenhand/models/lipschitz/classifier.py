"""A classifier that treats similar people alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from evenhand.core import Bools, Floats, InputError, argument, check_choice, check_flag, check_number, sums_by
from evenhand.models.base import (
    OBJECTIVES,
    BaseClassifier,
    ClassifierSettings,
    Columns,
    Objective,
    People,
    TrainingData,
    check_row_ids,
    drawn_seed,
    randomized_decisions,
)
from evenhand.models.learners import PrefitModel, is_fitted_model, prepare_learner
from evenhand.models.lipschitz.program import best_probabilities
from evenhand.models.lipschitz.search import distinct_points, search_among
from evenhand.models.lipschitz.similarity import Metric, Similarity, checked_similarity

#: The most different rows in one linear program.
MOST_ROWS = 10_000


@dataclass(kw_only=True, eq=False, repr=False)
class LipschitzClassifier(ClassifierSettings, BaseClassifier):
    """The most accurate acceptance probabilities that differ by at most ``lipschitz`` times two people's distance.

    This is the linear program of Dwork, Hardt, Pitassi, Reingold and Zemel, "Fairness through awareness" (2012). A new
    person gets the middle of the probabilities that the training rows allow, so the bound holds between any two people,
    seen or not. It holds for ``predict_proba``; ``predict`` is randomised, by a draw that is fixed for each person. The
    model keeps its training rows, and takes at most 10,000 different ones.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The columns of X that take no part in the distance, by name or position.
    use_sensitive : bool, default=False
        Whether they take part after all.
    positive : label, default=None
        The positive label. By default, the one that means yes, and otherwise the one that sorts last.
    similarity : Similarity or dict, default=None
        A `Similarity`, or a dict of its ``weights`` and ``scales``. By default, every column counts alike.
    lipschitz : float, default=None
        The constant; 1 is the paper's. By default, one over the mean distance, so that two typical people may be
        treated wholly differently. ``lipschitz_`` holds it.
    estimator : classifier or {"lightgbm", "logistic", "naive_bayes"}, default=None
        Says how likely each training row is to be positive. By default, LightGBM.
    from_labels : bool, default=False
        Whether to take each row's loss from its own label, with no estimator.
    objective : {"accuracy", "balanced_accuracy"}, default="accuracy"
        What the linear program maximises.
    row_id : str, int or list of them, default=None
        A column of unique IDs that seeds each person's random draw. Without it, equal rows share one.
    random_state : int, RandomState or None, default=0
        Seeds those draws and ``estimator``.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in `fit` and ever after.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F", "M"] * 20, "years": list(range(40))}
    >>> y = ["no"] * 20 + ["yes"] * 20
    >>> model = eh.LipschitzClassifier("sex", from_labels=True, lipschitz=2).fit(X, y)
    >>> low, high = model.predict_proba({"years": [18, 21]})[:, 1]
    >>> bool(high - low <= 2 * 3 / 39 + 1e-9)  # 3 years apart, in a range of 39
    True
    """

    similarity: Similarity | Mapping[str, Any] | None = None
    lipschitz: float | None = None
    estimator: Any = None
    from_labels: bool = False
    objective: Objective = "accuracy"
    row_id: Columns = None

    metric_: Metric = field(init=False)
    lipschitz_: float = field(init=False)
    points_: Floats = field(init=False)
    chances_: Floats = field(init=False)
    coin_seed_: int = field(init=False)

    _needs_groups: ClassVar[bool] = False
    saving_caveats: ClassVar[tuple[str, ...]] = (
        "The saved model holds the training rows, since it decides by the distance to them. Keep it private.",
    )

    def _check_settings(self) -> None:
        super()._check_settings()
        checked_similarity(self.similarity)
        if self.lipschitz is not None:
            check_number("lipschitz", self.lipschitz, 0, strict=True)
        check_flag("from_labels", self.from_labels)
        check_choice("objective", self.objective, OBJECTIVES)
        if self.from_labels and self.estimator is not None:
            raise InputError(f"{argument('from_labels', True)} uses no estimator. Give one or the other.")

    def _check_state(self) -> None:
        super()._check_state()
        if self.points_.shape != (len(self.chances_), len(self.metric_.names)) or not self.lipschitz_ > 0:
            raise ValueError("its rows do not match its metric")

    def _carried_columns(self) -> Columns:
        return self.row_id

    def _fit(self, data: TrainingData) -> None:
        self.coin_seed_ = drawn_seed(self.random_state)
        self.metric_ = Metric.learn(self.similarity, data.features)
        self.points_, places = distinct_points(self.metric_.points(data.features))
        if len(self.points_) > MOST_ROWS:
            raise InputError(
                f"LipschitzClassifier takes at most {MOST_ROWS:,} different rows; got {len(self.points_):,}. Fit it "
                "on a random sample: the bound still holds for everyone."
            )
        self.lipschitz_ = float(self.lipschitz or 1 / (self._mean_distance() or 1))
        expected = data.outcome.astype(np.float64)
        if is_fitted_model(self.estimator):
            fitted = PrefitModel.of(self.estimator, "auto", data.features, self._outcome_labels)
            expected = fitted.chance(fitted.inputs(data.features))
        elif not self.from_labels:
            learner = prepare_learner(self.estimator, data.features, data.weights)
            inputs = learner.inputs(data.features)
            expected = learner.fit(inputs, data.outcome, data.weights, self.coin_seed_).chance(inputs)
        # Accepting someone gains P(y = 1 | x) minus the threshold at which the objective is indifferent.
        threshold = data.base_rate if self.objective == "balanced_accuracy" else 0.5
        gains = sums_by(places, data.weights * (expected - threshold))
        self.chances_ = best_probabilities(self.metric_, self.points_, gains, self.lipschitz_)

    def _mean_distance(self) -> float:
        search = search_among(self.metric_, self.points_)
        return float(np.mean([search.distances(p).mean() for p in self.points_[:: 1 + len(self.points_) // 200]]))

    def _training_counts(self, data: TrainingData) -> Floats:
        _, places = distinct_points(self.metric_.points(data.features))
        return data.counts(self.chances_[places])

    def _probability(self, people: People) -> Floats:
        search = search_among(self.metric_, self.points_, check=False)
        queries, levels = self.metric_.points(people.features), self.chances_ / self.lipschitz_
        # The McShane-Whitney extensions, min(p[i] + L d(x, i)) and max(p[i] - L d(x, i)), both keep the bound.
        upper, lower = search.lowest(queries, levels)[0], -search.lowest(queries, -levels)[0]
        return np.clip(self.lipschitz_ * (upper + lower) / 2, 0, 1)

    def _decide_by(self, people: People, probabilities: Floats) -> Bools:
        check_row_ids(people)
        return randomized_decisions(people, probabilities, self.coin_seed_)
