"""The parts of a model card. Their fields are its JSON keys."""

from dataclasses import dataclass
from typing import Any, Literal

from evenhand.metrics import Estimate, Verdict


@dataclass(frozen=True)
class Prediction:
    """What the model gives. ``labels`` and ``positive`` are None unless it is a classifier."""

    kind: Literal["decisions", "amounts", "columns"]
    outcome: str | None
    labels: list[Any] | None
    positive: Any
    adverse: bool | None


@dataclass(frozen=True)
class GroupSize:
    key: list[str]
    n: float
    positive_rate: float | None


@dataclass(frozen=True)
class TrainingRows:
    """``n`` is the rows' total weight. ``unknown_group`` counts the rows that had no group."""

    rows: int
    n: float
    unknown_group: int
    files: list[dict[str, Any]]
    groups: list[GroupSize]
    notes: list[str]


@dataclass(frozen=True)
class ColumnUse:
    """``needed`` is whether a new row must have the column. The last three describe a feature, and are else None."""

    name: str
    role: Literal["feature", "sensitive", "sensitive feature", "other"]
    needed: bool
    kind: str | None
    categories: list[str] | None
    has_missing: bool | None


@dataclass(frozen=True)
class LimitRecord:
    """``expected`` is the fit's own estimate for new people. The ``verdict`` is on the ``held_out`` gap."""

    attribute: str
    gap: str
    limit: float
    expected: Estimate | None
    held_out: Estimate | None
    verdict: Verdict | None


@dataclass(frozen=True)
class Guarantee:
    certified: bool
    confidence: float | None
    reason: str
