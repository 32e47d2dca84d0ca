"""The protocol: fit on a random half, with the attribute among the features, and measure on the other half."""

import time
import warnings
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from evenhand.core import Announce, Bools, EvenhandWarning, Floats, Ints, counted
from evenhand.metrics import GAPS, RATES, balanced_accuracy, confusion_counts
from evenhand.models import AdaFairClassifier, BaseClassifier
from evenhand.reproduction.adafair.methods import ADAFAIR, METHODS, TARGETS, PaperMethod
from evenhand.reproduction.adafair.tasks import TASKS, Task
from evenhand.reproduction.findings import Request
from evenhand.reproduction.measuring import MOST_SPLITS, N_SPLITS, random_halves, split_seeds

_QUIET_SECONDS = 15
#: The key in `Trial.runs` of the splits on which AdaFair is held to its targets.
JUDGED = "AdaFair, for its targets"
#: Each measure's name for a reader.
MEASURES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "equalized_odds_sum": "Eq.Odds",
    "tpr": "TPR",
    "tnr": "TNR",
    "tpr_protected": "TPR, protected",
    "tpr_other": "TPR, others",
    "tnr_protected": "TNR, protected",
    "tnr_other": "TNR, others",
}


@dataclass(frozen=True)
class Runs:
    """One method on one data set.

    ``counts`` has shape ``(splits, 2, 4)``, with the protected group second. ``gap_by_round`` is the Eq.Odds of
    an AdaFair ensemble on the training rows of the first split.
    """

    counts: Floats
    gap_by_round: Floats | None = None
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.counts)

    def values(self, measure: str) -> Floats:
        """One of `MEASURES`, for each split."""
        if measure in GAPS:
            return GAPS[measure].value(self.counts)
        if measure == "balanced_accuracy":
            return balanced_accuracy(self.counts.sum(axis=1))
        rate, _, group = measure.partition("_")
        counts = self.counts[:, int(group == "protected")] if group else self.counts.sum(axis=1)
        return RATES[{"tpr": "true_positive_rate", "tnr": "true_negative_rate"}.get(rate, rate)].value(counts)

    def mean(self, measure: str) -> float:
        return float(self.values(measure).mean())


@dataclass(frozen=True)
class Trial:
    """Every method that was run on one data set."""

    task: Task
    features: pl.DataFrame
    outcome: Bools
    runs: dict[str, Runs] = field(default_factory=dict)
    random_state: int = 0

    @classmethod
    def of(cls, task: Task, table: pl.DataFrame, random_state: int = 0) -> "Trial":
        features, outcome = task.prepare(table)
        # Text is coded once here, not in each of a hundred fits.
        kinds = {column.name: pl.Enum(column.drop_nulls().unique().sort()) for column in features.select(pl.col(str))}
        return cls(task, features.cast(pl.Schema(kinds)), outcome.to_numpy(), random_state=random_state)

    def among(self, *methods: PaperMethod) -> list[tuple[PaperMethod, Runs]]:
        """Those of these methods that were run, with their results."""
        return [(method, self.runs[method.name]) for method in methods if method.name in self.runs]

    def measure(self, method: PaperMethod, n_splits: int, announce: Announce = lambda text: None) -> Runs:
        """Every method gets the same splits."""
        counts, gap_by_round, last_heard = [], None, time.monotonic()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", EvenhandWarning)
            for split, seed in enumerate(split_seeds(self.random_state, n_splits)):
                model = self._model(method)
                counts.append(self._held_out_counts(model, seed))
                if split == 0 and isinstance(model, AdaFairClassifier):
                    gap_by_round = model.history_.gap("equalized_odds_sum")
                if time.monotonic() - last_heard > _QUIET_SECONDS:
                    announce(f"  {split + 1} of {n_splits} done")
                    last_heard = time.monotonic()
        return Runs(np.array(counts), gap_by_round, tuple(dict.fromkeys(str(each.message) for each in caught)))

    def settled(self, runs: Runs) -> Runs:
        """AdaFair's runs, and more until the standard error of each target's mean is a fifth of its tolerance."""
        for seed in split_seeds(self.random_state, MOST_SPLITS)[len(runs) :]:
            errors = {measure: runs.values(measure).std(ddof=1) / np.sqrt(len(runs)) for measure in TARGETS}
            if all(errors[measure] <= tolerance / 5 for measure, (tolerance, _) in TARGETS.items()):
                break
            runs = replace(
                runs, counts=np.concatenate([runs.counts, [self._held_out_counts(self._model(ADAFAIR), seed)]])
            )
        return runs

    def _model(self, method: PaperMethod) -> BaseClassifier:
        return method.make(self.task).set_params(sensitive=self.task.sensitive, use_sensitive=True)

    def constant(self) -> Runs:
        """The model that accepts nobody, on the same splits."""
        tests = (random_halves(len(self.outcome), seed)[1] for seed in split_seeds(self.random_state))
        return Runs(np.array([self._counts(test, np.zeros(len(test), bool)) for test in tests]))

    def _held_out_counts(self, model: BaseClassifier, seed: int) -> Floats:
        train, test = random_halves(len(self.outcome), seed)
        model.fit(self.features[train], self.outcome[train])
        # Halving a table always leaves a few rare categories out of one half, which a prediction warns of.
        with warnings.catch_warnings(action="ignore", category=EvenhandWarning):
            return self._counts(test, model.predict(self.features[test]))

    def _counts(self, test: Ints, decision: Bools) -> Floats:
        is_protected = (self.features[self.task.sensitive][test] == self.task.protected).to_numpy()
        return confusion_counts(self.outcome[test], decision, is_protected.astype(np.intp), 2)


def run_experiment(request: Request) -> list[Trial]:
    trials = [Trial.of(TASKS[name], request.tables[name], request.random_state) for name in request.data]
    steps = [
        (trial, method, n_splits)
        for trial in trials
        for method in METHODS
        if (n_splits := N_SPLITS if request.full else method.quick_splits.get(trial.task.name, N_SPLITS))
    ]
    for number, (trial, method, n_splits) in enumerate(steps, 1):
        request.announce(f"[{number}/{len(steps)}] {trial.task.name}: {method.name}, {counted(n_splits, 'split')}")
        trial.runs[method.name] = trial.measure(method, n_splits, request.announce)
        if method is ADAFAIR:
            trial.runs[JUDGED] = trial.settled(trial.runs[method.name])
    return trials
