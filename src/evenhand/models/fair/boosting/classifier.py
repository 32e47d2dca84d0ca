"""One ordinary LightGBM model inside every limit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evenhand.core import Floats, InputError, argument, argument_name, check_number, check_whole, divide, quoted
from evenhand.models.base import People, TrainingData, engine_of, one_blas_thread
from evenhand.models.fair.base import SeveralLimitsClassifier
from evenhand.models.fair.boosting.cluster import ManyMachines, PartitionReader, dealt, partitions_of
from evenhand.models.fair.boosting.inputs import BoosterInputs
from evenhand.models.fair.boosting.machines import Machines, OneMachine
from evenhand.models.fair.boosting.rounds import Boosting
from evenhand.models.fair.boosting.share import Share
from evenhand.models.fair.boosting.text import check_earlier, ordinary_model, users_booster
from evenhand.models.fair.task import Aim
from evenhand.models.fitting import HeldOutTest, tightened
from evenhand.models.learners import tree_probability, tree_settings

_N_FOLDS, _ROUNDS = 4, 300
# Every round counts the people of each intersection.
_MAX_INTERSECTIONS = 5_000


@dataclass(eq=False, repr=False, kw_only=True)
class FairBoostingClassifier(SeveralLimitsClassifier):
    """Gradient boosting that steers each round by the ensemble's gaps so far. The result is a plain LightGBM model.

    It holds no estimate of anyone's group. A row whose group is missing still teaches it the outcome.
    Given a Dask frame, ``fit`` learns on the cluster, through LightGBM's distributed engine.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The columns of X that hold the groups, by name or position.
    use_sensitive : bool, default=False
        Whether those columns are features too. If so, the model needs them to predict.
    positive : label, default=None
        The positive label. By default, the greater of the two. Where the choice changes the model, text labels other
        than yes and no give a warning without it.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in training and ever after.
    constraint : str, default="demographic_parity"
        The gap to limit, as an audit names it: ``"demographic_parity"``, ``"impact_ratio"``, ``"equal_opportunity"``,
        ``"equalized_odds"``, ``"equalized_odds_sum"`` or ``"false_positive_rate_parity"``.
    tolerance : float, default=None
        The limit on that gap: by default 0.01, or a floor of 0.8 for the impact ratio.
    objective : {"accuracy", "balanced_accuracy"}, default="accuracy"
        ``"balanced_accuracy"`` divides the cost of each error by the number who could suffer it.
    adverse : bool, default=False
        Whether a positive decision harms. The impact ratio then compares the rates of being spared.
    false_positive_cost : float, default=1.0
        The cost of accepting someone whose outcome is negative.
    false_negative_cost : float, default=1.0
        The cost of rejecting someone whose outcome is positive.
    random_state : int, RandomState or None, default=0
        Seeds the folds, the rows set aside, and the columns that each tree is offered.
    limits : dict, default=None
        Several limits, in place of ``constraint`` and ``tolerance``: ``{"demographic_parity": 0.05, ...}`` for every
        attribute, or ``{"sex": {...}, "race": {...}}`` for each on its own.
    intersections : bool, default=None
        Whether limits hold on the intersection of several sensitive columns. By default, on each column on its own.
    selection_rate : float, default=None
        Give this share of people the positive decision, by a threshold that is folded into the trees.
    confidence : float, default=None
        Set rows aside, and certify at this level that every limit holds for new rows from the same population.
    cluster : str or int, default=None
        A column of X whose rows are not independent where they share a value, such as a customer's ID. The folds and
        the certificate keep each cluster whole. It is no feature, and is not needed to predict.
    weight_kind : {"count", "survey"}, default=None
        With ``"count"``, a weight is so many independent people, and equal rows are different people. Otherwise a
        weighted row is one draw, and so is a row with its copies.
    monotone : dict, default=None
        For numeric columns: 1 if more must never lower the score of the positive label, and −1 if never raise it.
    n_estimators : int, default=300
        The rounds of boosting. The model keeps those up to the best one. Under about 50, they do not settle.
    learning_rate : float, default=None
        The size of each step. By default, from 0.04 to 0.1 as the people grow in number. With fewer than 300
        rounds it is larger in proportion, up to 0.3.
    num_leaves : int, default=None
        The leaves of each tree. By default, from 4 to 63 as the people grow in number.
    init_model : lightgbm.Booster or fitted LGBMClassifier, default=None
        A binary model to add trees to. It must score the positive label, and have learnt from other rows than these.

    Attributes
    ----------
    booster_ : lightgbm.Booster
        The model. On a pandas frame of the ``booster_columns_``, with text as categories, its ``predict`` gives the
        score of the positive label, and the decision is positive above a half.
    booster_columns_ : list of str
        The columns that it reads, in order.
    gaps_ : dict
        ``{attribute: {gap: Estimate}}``: each limited gap as this model is expected to have it among new people, with a
        95% interval that allows for the tuning.
    certified_ : bool
        Whether the limits are guaranteed.
    certificate_ : Certificate
        The ``reason`` for that, and the ``rows_needed``.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().drop("fnlwgt", "split").head(4000)
    >>> X, y = adult.drop("income"), adult["income"]
    >>> limits = {"demographic_parity": 0.1}
    >>> model = eh.FairBoostingClassifier("sex", positive=">50K", limits=limits, monotone={"capital-gain": 1}).fit(X, y)
    >>> model.gaps_["sex"]["demographic_parity"].value <= 0.1
    True
    >>> model.attribute_use_
    'ignores'
    """

    monotone: Mapping[Any, int] | None = None
    n_estimators: int = _ROUNDS
    learning_rate: float | None = None
    num_leaves: int | None = None
    init_model: Any = None

    booster_: Any = field(init=False)
    booster_inputs_: BoosterInputs = field(init=False)
    accepted_: float = field(init=False)

    _intersects = False

    @property
    def booster_columns_(self) -> list[str]:
        """The columns that ``booster_`` reads, in order."""
        return list(self.booster_inputs_.columns)

    def booster_input(self, X: Any) -> Floats:
        """The rows as ``booster_`` takes them, whatever their types and spellings.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the columns in ``required_columns_``. A dict of single values is one row.

        Returns
        -------
        ndarray of shape (n_rows, n_columns)
            The ``booster_columns_``. A category is its place in ``booster_.pandas_categorical``, or NaN.
        """
        people = self._people(X)
        return self.booster_inputs_.matrix(people.features)

    @property
    def _depends_on_positive(self) -> bool:
        return bool(self.monotone) or self.init_model is not None or super()._depends_on_positive

    def _check_settings(self) -> None:
        super()._check_settings()
        check_whole("n_estimators", self.n_estimators, 1, 100_000)
        if self.learning_rate is not None:
            check_number("learning_rate", self.learning_rate, 0, 1, strict=True)
        if self.num_leaves is not None:
            check_whole("num_leaves", self.num_leaves, 2, 4096)
        signs = self.monotone.values() if isinstance(self.monotone, Mapping) else [self.monotone]
        if self.monotone is not None and not (
            isinstance(self.monotone, Mapping) and all(s in (-1, 0, 1) for s in signs)
        ):
            raise InputError(f"Map each monotone column to 1 or -1, as in {argument('monotone', {'income': 1})}.")

    @property
    def _keeps_unknown(self) -> bool:
        return not self.use_sensitive

    def _fit(self, data: TrainingData) -> None:
        earlier = self._plan_inputs(len(data))
        task = self._task(data, _N_FOLDS)
        share = Share(task.validation, task.tested, self.booster_inputs_.matrix, self._sign)
        self._boost(OneMachine(share), task, earlier)

    def _learn(self, X: Any, y: Any, sample_weight: Any) -> TrainingData:
        if engine_of(X) != "Dask":
            return super()._learn(X, y, sample_weight)
        with partitions_of(X, y, sample_weight) as partitions:
            reader = PartitionReader(self, X, partitions)
            earlier, inputs = self._plan_inputs(reader.learn()), self.booster_inputs_
            encoded = reader.encode(inputs)
        with dealt(encoded, inputs.columns, tuple(self.groups_.names), reader.codebook) as rows:
            rows.warn_of_ids([*self.sensitive_columns_, *self._resolved_codebook().categorical])
            outline = rows.as_drawn()
            self._check_groups(outline)
            aim = self._aim(outline.cell_sizes().sum(axis=0))
            n_rows = rows.split(aim, self.confidence, _N_FOLDS, self._sign)
            self._boost(ManyMachines(rows.workers, n_rows), aim, earlier)
        return outline

    @property
    def _sign(self) -> int:
        return -1 if self.spares_ else 1

    def _plan_inputs(self, n_rows: int) -> Any:
        """Settle the booster's columns, and give the booster of ``init_model``, if any."""
        if (n_groups := len(self.groups_.keys)) > _MAX_INTERSECTIONS:
            raise InputError(
                f"The sensitive columns have {n_groups:,} intersections, and the limit is {_MAX_INTERSECTIONS:,}. "
                "Merge small groups."
            )
        earlier = None if self.init_model is None else users_booster(self.init_model)
        inputs = BoosterInputs.of(self.schema_)
        self.booster_inputs_ = inputs = inputs if earlier is None else inputs.following(earlier, self.schema_)
        if earlier is not None:
            check_earlier(earlier, inputs, self._directions(), n_rows)
        return earlier

    def _boost(self, machines: Machines, aim: Aim, earlier: Any) -> None:
        sizes, limits, level = machines.total(Share.cell_sizes).sum(axis=0), aim.limits, self.confidence
        settings = self._tree_settings(int(machines.total(Share.n_rows)), round(sizes.sum()), aim.seed)
        negatives, positives = divide(machines.load(self.booster_inputs_, settings, earlier), sizes)
        if self._sign * (positives - negatives) < -1e-9:
            raise InputError(
                f"{argument_name('init_model')} must score {quoted(self.positive_)}, but those with that outcome "
                f"score lower. Set {argument('positive')} to the label that it learnt as 1."
            )
        if level is not None:
            inner = tuple(
                tightened(limit, machines.tally_tested(Share.outcomes_tested, limit), level) for limit in limits
            )
            aim = replace(aim, limits=inner)
        with one_blas_thread():
            boosting = Boosting(aim, machines, self._sign, earlier is not None)
            curve, kept, plain = boosting.best_round(settings, self.n_estimators)
        self.booster_ = ordinary_model(machines.kept_trees(), kept.offset, earlier, self.booster_inputs_)
        tests = []
        if level is not None:
            machines.take_test(self.booster_)
            tests = [
                HeldOutTest.of_tallies([machines.tally_tested(Share.decisions_tested, one)], one, level)
                for one in limits
            ]
        self._settle(replace(curve, limits=limits), tests, [0], plain)
        self.accepted_ = float(1 - curve.accepted[0] if self.spares_ else curve.accepted[0])

    def _directions(self) -> list[int]:
        return self.booster_inputs_.directions({self._column(key): sign for key, sign in (self.monotone or {}).items()})

    def _tree_settings(self, n_rows: int, people: int, seed: int) -> dict[str, Any]:
        """Trees would memorise the pushes on a small group, so leaves and categories need more people than usual."""
        n_columns = len(self.booster_inputs_.columns)
        settings = tree_settings(n_rows, people, n_columns)
        del settings["num_iterations"]
        smoothing = float(np.clip(np.sqrt(people) / 3, min(10, people / 50), 100))
        rate = float(np.interp(np.log10(people), [3, 5], [0.04, 0.1]))
        return settings | {
            "objective": "none",
            "metric": "none",
            "learning_rate": self.learning_rate or min(rate * max(_ROUNDS / self.n_estimators, 1), 0.3),
            "num_leaves": self.num_leaves or settings["num_leaves"],
            "min_sum_hessian_in_leaf": float(np.interp(people, [0, 200, 30_000, 100_000], [0, 2, 2, 50])),
            "cat_smooth": smoothing * n_rows / people,
            "cat_l2": smoothing,
            "feature_fraction": float(np.clip(5 / n_columns, 0.5, 1)),
            "monotone_constraints": self._directions(),
            "seed": seed,
        }

    def _acceptance_rate(self, data: TrainingData) -> float:
        return self.accepted_

    def _probability(self, people: People) -> Floats:
        return tree_probability(self.booster_, self.booster_inputs_.matrix(people.features))
