"""A learner that sees every person in every group."""

import warnings
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from evenhand.core import (
    Bools,
    EvenhandWarning,
    InputError,
    Ints,
    argument,
    argument_name,
    check_choice,
    check_flag,
    check_whole,
    counted,
    listing,
    spelling_key,
)
from evenhand.data import Column, Numbers, as_table, group_label, is_pandas
from evenhand.models.base import (
    AbstainingClassifier,
    AttributeUse,
    Features,
    People,
    TrainingData,
    as_frame,
    drawn_seed,
    fitted_attributes,
    made_up,
)
from evenhand.models.contrastive.explanation import Explanation, Source, versions_in
from evenhand.models.contrastive.neighbors import Neighbors
from evenhand.models.fitting import NarrowingClassifier
from evenhand.models.learners import objective_shares, prepare_learner
from evenhand.models.lipschitz.similarity import Similarity, checked_similarity
from evenhand.models.neural.gan import ContrastiveGAN
from evenhand.models.neural.turning import check_few_groups, turned
from evenhand.models.preprocessing.base import LearnerClassifier
from evenhand.report import Provenance


@dataclass(kw_only=True, eq=False, repr=False)
class ContrastiveClassifier(LearnerClassifier, AbstainingClassifier, NarrowingClassifier):
    """A learner fitted to the rows and their contrastives: each row's likeness in every other group, with its label.

    It guarantees no limit. It helps most where the features show the group plainly, as images do.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The columns of X that hold the groups, by name or position. Several mean their intersection.
    use_sensitive : bool, default=False
        Whether the sensitive columns are features too.
    positive : label, default=None
        The positive label. By default, the one that means yes, and otherwise the one that sorts last.
    estimator : classifier or {"lightgbm", "logistic", "naive_bayes"}, default=None
        A scikit-learn classifier or Pipeline, or the name of a built-in learner. By default, LightGBM.
    objective : {"accuracy", "balanced_accuracy"}, default="accuracy"
        ``"balanced_accuracy"`` gives each outcome half of the weight, so the estimator must take weights.
    contrastives : {"nearest", "gan"} or ContrastiveGAN, default="nearest"
        ``"nearest"`` takes the nearest training row of the other group, and needs no torch. ``"gan"``, or a
        `ContrastiveGAN` with settings of your own, generates one.
    prefit : bool, default=False
        Whether ``contrastives`` is a `ContrastiveGAN` that is already fitted, to be used as it is.
    similarity : Similarity, default=None
        What nearest means. By default, `Similarity`'s own, and for images the Euclidean distance.
    consistency : bool, default=False
        Whether to abstain unless a row and all its contrastives get one decision. The model then uses the attribute,
        `predict` gives None for such a row, and `decide` gives the coverage of each group.
    random_state : int, RandomState or None, default=0
        Seeds ``estimator``, and a generator that has no seed of its own.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in `fit` and ever after.

    References
    ----------
    V. Sharmanska, L. A. Hendricks, T. Darrell and N. Quadrianto, "Contrastive examples for addressing the tyranny of
    the majority", 2020.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F", "M"] * 20, "years": list(range(40))}
    >>> y = ["no"] * 20 + ["yes"] * 20
    >>> model = eh.ContrastiveClassifier("sex", estimator="logistic").fit(X, y)
    >>> model.explain({"sex": "F", "years": 34}).consistent
    True
    """

    contrastives: Source | ContrastiveGAN = "nearest"
    prefit: bool = False
    similarity: Similarity | None = None
    consistency: bool = False

    #: None in a model that was saved without its training rows.
    source_: Neighbors | ContrastiveGAN | None = field(init=False)

    @property
    def abstains(self) -> bool:
        return bool(self.consistency)

    @property
    def saving_caveats(self) -> tuple[str, ...]:
        if self.abstains and isinstance(getattr(self, "source_", None), Neighbors):
            return ("The saved model holds the training rows, since it checks each decision on them. Keep it private.",)
        return ()

    def contrast(self, X: Any, to: Any = None) -> pl.DataFrame:
        """Each row's contrastive in the group ``to``, as `ContrastiveGAN.transform` gives it.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the features and the sensitive columns. A dict of single values is one row.
        to : group or list, default=None
            The target group: for several sensitive columns, a list of values. With two groups, the default is the
            other.

        Returns
        -------
        polars.DataFrame
            One contrastive for each row, in the original columns.
        """
        return turned(self, self._people(X, with_groups=True), to, self._in_groups)

    def explain(self, X: Any, row: int | None = None) -> Explanation:
        """One person beside their contrastives, with the decision on each.

        Parameters
        ----------
        X : DataFrame, array, dict or pandas Series
            The person alone, or a table that holds them.
        row : int, default=None
            The person's position in X, if it has several rows.

        Returns
        -------
        Explanation
            The person and each contrastive, with their decisions and scores.
        """
        table = as_table([dict(X)] if is_pandas(X, "Series") else X)
        if not table.n_rows or (row is None and table.n_rows > 1):
            raise InputError(f"X has {counted(table.n_rows, 'row')}. Give one person, or their position as row=.")
        check_whole("row", 0 if row is None else row, 0, table.n_rows - 1)
        person = self._people(table.take(np.array([row or 0])), with_groups=True)
        assert person.groups is not None
        groups, versions = zip((person.groups, person.features), *self._contrastives(person), strict=True)
        everyone = People(self._stacked(list(versions)), None, person.carried)
        keys = [self.groups_.keys[code] for code in np.concatenate(groups)]
        features = as_frame(person.features.take(np.zeros(len(keys), dtype=np.intp)), everyone.features.columns)
        frame = pl.DataFrame(keys, self.sensitive_columns_, orient="row")
        frame = frame.hstack([column for column in features if column.name not in frame])
        labels = self._labels(self._decide(everyone)).tolist()
        own, *others = versions_in(frame, keys, labels, self._probability(everyone).tolist())
        source: Source = "nearest" if isinstance(self.source_, Neighbors) else "gan"
        is_consistent = len(set(labels)) == 1
        return Explanation(
            source=source,
            positive=self.positive_,
            decision=own.decision if is_consistent or not self.abstains else None,
            consistent=is_consistent,
            person=own,
            contrastives=others,
            attribute=group_label(self.sensitive_columns_),
            frame=frame,
            provenance=Provenance([], {"contrastives": source, "consistency": self.abstains}, "one row"),
        )

    def _check_settings(self) -> None:
        super()._check_settings()
        check_flag("consistency", self.consistency)
        check_flag("prefit", self.prefit)
        checked_similarity(self.similarity)
        if not isinstance(self.contrastives, ContrastiveGAN):
            check_choice("contrastives, unless it is a ContrastiveGAN,", self.contrastives, ("nearest", "gan"))
        if (gan := self._generator()) is not None:
            gan._check_settings()
            if self.similarity is not None:
                raise InputError(
                    f"{argument_name('similarity')} applies to {argument('contrastives', 'nearest')} only."
                )
        if self.prefit and (gan is None or not fitted_attributes(gan)):
            raise InputError(
                f"{argument('prefit', True)} needs a fitted ContrastiveGAN as contrastives. clone() undoes its fit."
            )

    def _check_state(self) -> None:
        super()._check_state()
        if self.attribute_use_ != self._attribute_use() or (self.abstains and self.source_ is None):
            raise ValueError("its settings do not match what it learnt")
        if isinstance(self.source_, Neighbors):
            self.source_.check(len(self.groups_.keys))

    def _saved_state(self) -> dict[str, Any]:
        state = super()._saved_state()
        if state:
            self._check_unchanged()
        is_spare = isinstance(state.get("source_"), Neighbors) and not self.abstains
        return state | {"source_": None} if is_spare else state

    def _check_unchanged(self) -> None:
        """Consistency that was switched on after the fit would leave ``attribute_use_`` untrue."""
        if self.attribute_use_ != self._attribute_use():
            raise InputError("The model's settings have changed since it was fitted. Fit it again.")

    def _attribute_use(self) -> AttributeUse:
        return "uses" if self.abstains else super()._attribute_use()

    def _needed_outcomes(self) -> tuple[bool, ...]:
        return ()

    def _generator(self) -> ContrastiveGAN | None:
        if isinstance(self.contrastives, ContrastiveGAN):
            return self.contrastives
        return ContrastiveGAN(random_state=None) if self.contrastives == "gan" else None

    @property
    def _own_gap(self) -> str | None:
        return "equalized_odds"

    def _fit(self, data: TrainingData) -> None:
        check_few_groups(data)
        seed, plain = drawn_seed(self.random_state), self._without_groups(data.features)
        if (gan := self._generator()) is None:
            self.source_ = Neighbors.learn(plain, data.groups, self.similarity)
        elif self.prefit:
            self.source_ = self._checked_copy(gan, plain)
        else:
            gan = clone(gan).set_params(random_state=seed if gan.random_state is None else gan.random_state)
            self.source_ = gan._fit_beside(self, data, plain)

        everyone = self._stacked([data.features, *(features for _, features in self._contrastives(data))])
        outcome, weights = np.tile(data.outcome, data.n_groups), np.tile(data.weights, data.n_groups)
        learner = prepare_learner(self.estimator, everyone, weights)
        weights = weights * objective_shares(self.objective, outcome, weights)
        self.learner_ = learner.fit(learner.inputs(everyone), outcome, weights, seed)

    def _checked_copy(self, gan: ContrastiveGAN, plain: Features) -> ContrastiveGAN:
        for what, theirs, ours in (
            ("sensitive columns", gan.sensitive_columns_, self.sensitive_columns_),
            ("features", gan.schema_.names, plain.schema.names),
            ("groups", gan.groups_.names, self.groups_.names),
        ):
            if list(map(spelling_key, theirs)) != list(map(spelling_key, ours)):
                raise InputError(
                    f"The fitted ContrastiveGAN has the {what} {listing(theirs, 6)}, but this model has "
                    f"{listing(ours, 6)}. Fit both on the same columns, in the same order."
                )
        # A copy, so that refitting the original cannot change this model's decisions.
        return deepcopy(gan)

    def _without_groups(self, features: Features) -> Features:
        names = [name for name in features.schema.names if name not in self.sensitive_columns_]
        if not names:
            raise InputError("Contrastives need a feature besides the sensitive columns.")
        return features.select(names)

    def _contrastives(self, people: People) -> Iterator[tuple[Ints, Features]]:
        """Everyone in another group, and so on until each person has been in all."""
        assert people.groups is not None
        n_groups = len(self.groups_.keys)
        for shift in range(1, n_groups):
            targets = (people.groups + shift) % n_groups
            yield targets, made_up(self.schema_, self._in_groups(people.features, targets))

    def _in_groups(self, features: Features, targets: Ints) -> list[Numbers]:
        columns = dict(zip(self.schema_.names, features.columns, strict=True))
        plain = self._without_groups(features)
        with warnings.catch_warnings():
            # Any unseen or missing value was reported when the people's own columns were read, above.
            warnings.simplefilter("ignore", EvenhandWarning)
            columns.update(zip(plain.schema.names, self._moved(plain, targets), strict=True))
        for feature in self.schema_.features:
            if feature.name in self.sensitive_columns_:
                values = [key[self.sensitive_columns_.index(feature.name)] for key in self.groups_.keys]
                columns[feature.name] = feature.read(Column(feature.name, np.array(values)))[targets]
        return list(columns.values())

    def _moved(self, plain: Features, targets: Ints) -> list[Numbers]:
        if self.source_ is None:
            raise InputError(
                "The model was saved without its training rows, so it has no neighbours to show. Fit it again, or "
                f"use {argument('contrastives', 'gan')}, which needs none."
            )
        if isinstance(self.source_, Neighbors):
            return self.source_.nearest(plain, targets)
        if self.source_.schema_.features == plain.schema.features:
            return self.source_._moved(plain, targets)
        # A generator that was fitted on other rows numbers the categories in its own way.
        theirs = Features(self.source_.schema_, plain.source)
        return Features(plain.schema, as_table(as_frame(theirs, self.source_._moved(theirs, targets)))).columns

    def _stacked(self, parts: list[Features]) -> Features:
        columns = zip(*(part.columns for part in parts), strict=True)
        return made_up(self.schema_, list(map(np.concatenate, columns)))

    def _answers(self, people: People, own: Bools) -> Bools:
        self._check_unchanged()
        others = (replace(people, features=features) for _, features in self._contrastives(people))
        return np.all([self._decide(other) == own for other in others], axis=0)
