"""The models that are compared, and what was published for each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from evenhand.models import (
    AdaBoostClassifier,
    AdaFairClassifier,
    AdaptiveReweightingClassifier,
    BaseClassifier,
    ConstrainedLogisticRegression,
    SMOTEBoostClassifier,
)
from evenhand.reproduction.adafair.tasks import Task

#: The measures that were published, in the order of `PaperMethod.published`.
PUBLISHED_MEASURES = ("accuracy", "balanced_accuracy", "equalized_odds_sum")
#: How much worse than published AdaFair may be.
TARGETS: dict[str, tuple[float, Literal["higher", "lower"]]] = {
    "balanced_accuracy": (0.015, "higher"),
    "equalized_odds_sum": (0.03, "lower"),
}


@dataclass(frozen=True)
class PaperMethod:
    """``published`` is by data set. So is ``quick_splits``, for where all ten would take too long by default."""

    name: str
    make: Callable[[Task], BaseClassifier]
    published: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    quick_splits: Mapping[str, int] = field(default_factory=dict)
    #: What the authors' chart has, where that is not what their logs have.
    charted: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def published_value(self, task: Task, measure: str) -> float | None:
        return dict(zip(PUBLISHED_MEASURES, self.published.get(task.name, ()), strict=False)).get(measure)


def _as_published(c: float = 1.0, cumulative: bool = True) -> Callable[[Task], BaseClassifier]:
    return lambda task: AdaFairClassifier(rule="published", protected=task.protected, c=c, cumulative=cumulative)


# The figures of AdaFair and AdaBoost are from the authors' run logs, and the rest from the data behind their charts.
ADAFAIR = PaperMethod(
    "AdaFair",
    _as_published(),
    {
        "Adult": (0.834, 0.783, 0.084),
        "Bank": (0.874, 0.786, 0.046),
        "COMPAS": (0.647, 0.649, 0.096),
        "KDD": (0.865, 0.845, 0.025),
    },
    charted={
        "Bank": {"equalized_odds_sum": 0.031},
        "COMPAS": {"balanced_accuracy": 0.655, "equalized_odds_sum": 0.051},
        "KDD": {"equalized_odds_sum": 0.022},
    },
)
NO_CUMUL = PaperMethod(
    "NoCumul",
    _as_published(cumulative=False),
    {
        "Adult": (0.778, 0.799, 0.617),
        "Bank": (0.809, 0.817, 0.206),
        "COMPAS": (0.669, 0.666, 0.227),
        "KDD": (0.867, 0.846, 0.468),
    },
)
ADABOOST = PaperMethod(
    "AdaBoost",
    lambda task: AdaBoostClassifier(),
    {
        "Adult": (0.852, 0.764, 0.269),
        "Bank": (0.900, 0.663, 0.083),
        "COMPAS": (0.663, 0.662, 0.437),
        "KDD": (0.951, 0.667, 0.282),
    },
)
SMOTEBOOST = PaperMethod(
    "SMOTEBoost",
    lambda task: SMOTEBoostClassifier(n_synthetic=task.n_synthetic),
    {
        "Adult": (0.811, 0.805, 0.478),
        "Bank": (0.896, 0.742, 0.118),
        "COMPAS": (0.655, 0.659, 0.385),
        "KDD": (0.943, 0.772, 0.368),
    },
    quick_splits={"KDD": 3},
)
KRASANAKIS = PaperMethod(
    "Krasanakis",
    lambda task: AdaptiveReweightingClassifier(),
    {
        "Adult": (0.827, 0.703, 0.051),
        "Bank": (0.899, 0.650, 0.029),
        "COMPAS": (0.671, 0.660, 0.043),
        "KDD": (0.946, 0.595, 0.018),
    },
    quick_splits={"Adult": 3, "Bank": 3, "KDD": 0},
)
ZAFAR = PaperMethod(
    "Zafar",
    lambda task: ConstrainedLogisticRegression(constraint="equalized_odds", bound=0.0),
    {"Adult": (0.835, 0.710, 0.134), "Bank": (0.902, 0.657, 0.026), "COMPAS": (0.644, 0.636, 0.094)},
    quick_splits={"KDD": 3},
)
BASELINES = (ADABOOST, SMOTEBOOST, KRASANAKIS, ZAFAR)

BEYOND_THE_PAPER = (
    PaperMethod("Symmetric rule", lambda task: AdaFairClassifier()),
    PaperMethod("Symmetric, balanced", lambda task: AdaFairClassifier(class_weight="balanced")),
)
BY_C = {c: PaperMethod(f"AdaFair with c = {c:g}", _as_published(c)) for c in (0.0, 0.2, 0.4, 0.6, 0.8)} | {1.0: ADAFAIR}

METHODS = (*reversed(BY_C.values()), NO_CUMUL, *BEYOND_THE_PAPER, *BASELINES)
