"""Judging a model on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from evenhand.analysis.training.scoring import decisions_of
from evenhand.auditing import AuditResult, audit
from evenhand.core import Floats, InputError, Note, free_name
from evenhand.data import TrainingSet, group_label
from evenhand.metrics import RATES, balanced_accuracy, confusion_counts
from evenhand.report import Provenance


def audit_classifier(model: Any, table: TrainingSet, origin: str, **options: Any) -> tuple[AuditResult, dict[str, Any]]:
    """An audit of a fitted model on a table's rows, which ``origin`` names, and its main figures for ``held_out_``.

    It is about the attributes that the model limits: by default, the intersection. ``options`` are those of `audit`.
    """
    labels, coverage = decisions_of(model, table.X, table.sample_weight)
    if coverage is not None and not coverage.overall:
        raise InputError(f"{coverage} There is nothing to audit.")
    frame, decision, reading = audit_frame(table, "decision", labels)
    sensitive = table.codebook.sensitive
    limited = list(getattr(model, "gaps_", [group_label(sensitive)]))
    is_joint = limited == [group_label(sensitive)]
    columns = [name for name in sensitive if is_joint or group_label([name]) in limited]
    options |= reading | {"positive": model.positive_, "intersections": is_joint}
    result = audit(frame, columns, decision, **options)
    result = replace(result, provenance=Provenance([], result.provenance.settings, origin))
    counts = _counts(labels, model.positive_, table)
    held_out = _main_figures(result, limited, counts)
    if worse := model._about_doing_worse(counts, "held-out rows"):
        result, held_out["worse_than_alike"] = (
            replace(result, notes=[Note("worse_than_alike", worse), *result.notes]),
            worse,
        )
    if coverage is not None:
        text = f"{coverage} Every figure is about the people who got a decision, and says nothing of the others."
        result, held_out["abstentions"] = replace(result, notes=[Note("abstentions", text), *result.notes]), text
    return result, held_out


def audit_frame(table: TrainingSet, name: str, said: Any) -> tuple[pl.DataFrame, str, dict[str, Any]]:
    """The rows with what a model ``said`` of each, the name that this column got, and how an audit is to read them."""
    y, sensitive = table.y.to_polars(), table.codebook.sensitive
    taken, codebook = [*sensitive, y.name], table.codebook
    weight = free_name(codebook.weight or "weight", taken, "model")
    cluster = free_name(codebook.cluster or "cluster", [*taken, weight], "model")
    name = free_name(name, [*taken, weight, cluster], "model")
    columns = [*(table.grouped[each].to_polars() for each in sensitive), y, pl.Series(name, said)]
    options: dict[str, Any] = {
        "outcome": y.name,
        "weight": None if table.sample_weight is None else weight,
        # These rows were screened when the table was read.
        "keep_rows": True,
        "keep_spellings": codebook.keep_spellings,
    }
    if table.sample_weight is not None:
        columns.append(pl.Series(weight, table.weights))
        options |= {"weight_kind": "survey" if codebook.is_survey else codebook.weight_kind}
    # These rows were picked without regard to a survey's strata, so those only tell the clusters apart.
    if (clusters := table.sampling.clusters) is not None:
        columns.append(pl.Series(cluster, clusters))
        options |= {"cluster": cluster}
    return pl.DataFrame(columns), name, options


def _counts(labels: pl.Series, positive: Any, table: TrainingSet) -> Floats:
    """The confusion counts of all who got a decision, whether or not their group is known."""
    decision, weights = (
        (labels == positive).fill_null(False).to_numpy(),
        table.weights * labels.is_not_null().to_numpy(),
    )
    return confusion_counts(table.outcomes() == 1, decision, np.zeros(len(table), dtype=np.intp), 1, weights)[0]


def _main_figures(result: AuditResult, attributes: Sequence[str], counts: Floats) -> dict[str, Any]:
    audited = {group_label(attribute.columns): attribute.gaps for attribute in result.attributes}
    gaps = {
        label: {name: {"value": gap.value, "low": gap.low, "high": gap.high} for name, gap in audited[label].items()}
        for label in attributes
    }
    return {
        "origin": result.provenance.origin,
        "rows": result.rows.used,
        "accuracy": float(RATES["accuracy"].value(counts)),
        "balanced_accuracy": float(balanced_accuracy(counts)),
        "confidence": result.settings.confidence,
        # Of several attributes, none can speak for the others.
        **({"gaps": gaps[attributes[0]]} if len(attributes) == 1 else {}),
        "attributes": gaps,
    }
