"""How the studies measure a model: on the papers' random halves, and by the rates that an audit gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from evenhand.auditing import Attribute, audit
from evenhand.core import Ints
from evenhand.metrics import Estimate
from evenhand.models import ThresholdClassifier

N_SPLITS, MOST_SPLITS = 10, 100


def split_seeds(random_state: int, n_splits: int = N_SPLITS) -> range:
    """A seed for each split. No two values of ``random_state`` share one."""
    return range(MOST_SPLITS * random_state, MOST_SPLITS * random_state + n_splits)


def random_halves(n_rows: int, seed: int) -> list[Ints]:
    """The rows to fit on and the rows to measure on, each in order. As in the papers, they are not stratified."""
    return [np.sort(half) for half in np.array_split(np.random.default_rng(seed).permutation(n_rows), 2)]


def defined(estimate: Estimate) -> float:
    """The value of a rate or a gap that a study's data always has."""
    if estimate.value is None:
        raise ValueError("a figure of the study is undefined")
    return estimate.value


def audited(groups: Any, outcome: Any, decision: Any) -> Attribute:
    rows = pl.DataFrame({"group": groups, "outcome": outcome, "decision": decision})
    return audit(rows, "group", "decision", outcome="outcome").attributes[0]


def counts_table(rows: Sequence[tuple[str, float, bool, float]]) -> pl.DataFrame:
    """How many ``people`` there are of each ``group``, ``score`` and ``outcome``."""
    return pl.DataFrame(rows, {"group": str, "score": float, "outcome": bool, "people": float}, orient="row")


def best_rule(table: pl.DataFrame, **settings: Any) -> tuple[ThresholdClassifier, Attribute]:
    """The optimal rule for a `counts_table`, and an audit of the decisions that it is expected to give."""
    X = table.select("group", "score").with_row_index("id")
    model = ThresholdClassifier("group", score_column="score", row_id="id", randomize=True, **settings)
    accepted = model.fit(X, table["outcome"], table["people"]).predict_proba(X)[:, 1]
    expected = pl.concat(
        table.with_columns(people=pl.col("people") * share, decision=decision)
        for decision, share in ((True, accepted), (False, 1 - accepted))
    )
    return model, audit(expected, "group", "decision", outcome="outcome", weight="people").attributes[0]
