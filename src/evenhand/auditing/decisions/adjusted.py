"""The gap in decisions that remains among people who are alike in some controls, by a logit."""

from dataclasses import replace

import numpy as np

from evenhand.auditing.controls.comparing import (
    MAX_GROUPS,
    MAX_PARTS,
    Adjustment,
    describe_controls,
    in_parts,
    names_in,
)
from evenhand.auditing.decisions.records import AdjustedRate, Attribute, Audit, Settings
from evenhand.core import Note
from evenhand.data import ControlledRows, ControlReader, tidy_count
from evenhand.metrics import Bounds, Logit, finite, holm_over_groups

# With fewer of the rarer decision for each coefficient, a plain logit is biased away from no gap.
_EVENTS_EACH = 10


def with_controls(audit: Audit, reader: ControlReader) -> Audit:
    """The audit with each group's ``adjusted`` figures, in the whole and in each part."""
    by = audit.by
    names: dict[str, list[str]] = {}
    for each in reversed(audit.attributes):
        names |= names_in(each.columns, (group.key for group in each.groups))
    names |= names_in(by.columns, (part.key for part in by.parts)) if by else {}
    rows = _decisions(audit, reader, names)
    adjusted = [_adjusted(rows, each, audit.settings) for each in audit.attributes]
    notes = [note for _, own in adjusted for note in own]
    if by and len(by.parts) > MAX_PARTS:
        notes.append(Note("parts_not_adjusted", f"With over {MAX_PARTS} parts, only the whole has adjusted gaps."))
    elif by:
        settings = replace(audit.settings, n_parts=audit.settings.n_parts * by.compared)
        pieces = zip(by.parts, in_parts(rows, by.columns, [part.key for part in by.parts]), strict=True)
        parts = [
            replace(p, attributes=[_adjusted(own, each, settings)[0] for each in p.attributes]) for p, own in pieces
        ]
        by = replace(by, parts=parts)
    attributes = [attribute for attribute, _ in adjusted]
    return replace(audit, attributes=attributes, by=by, controls=describe_controls(rows), notes=[*audit.notes, *notes])


def _decisions(audit: Audit, reader: ControlReader, names: dict[str, list[str]]) -> ControlledRows:
    """The rows that the audit used, with 1 for a positive decision. A row of counts becomes two."""
    spec, labels = audit.spec, reader.dataset.labels()[0]
    if spec.selected is not None:
        rows = reader.rows(reader.counts(spec.selected), names)
        counts = np.concatenate([rows.y, rows.weights - rows.y])
        both = rows.take(np.tile(np.arange(len(rows.y)), 2))
        return replace(both, y=np.repeat([1.0, 0.0], len(rows.y)), weights=counts).take(np.flatnonzero(counts))
    if spec.score is None:
        y = labels["decision"]
    else:
        # The threshold is compared in the column's own type, as the audit compared it.
        scores = reader.dataset.table[reader.dataset.codebook.roles["score"]].numbers()
        y = np.where(np.isnan(scores), np.nan, scores >= spec.threshold)
    return reader.rows(np.where(np.isnan(labels.get("outcome", y)), np.nan, y), names)


def _adjusted(rows: ControlledRows, attribute: Attribute, settings: Settings) -> tuple[Attribute, list[Note]]:
    if len(attribute.groups) > MAX_GROUPS:
        text = f"By {attribute.label} there are over {MAX_GROUPS} groups, so nothing is adjusted."
        return attribute, [Note("no_adjusted_gap", text)]
    firm = attribute.comparisons[-1]
    own = Adjustment(rows, attribute.columns, [group.key for group in attribute.groups], firm.reference)
    if not own.is_possible or np.ptp(own.y) == 0:
        return attribute, list(own.notes(None))
    linear = own.least_squares(own.y)
    notes, is_identified = list(own.notes(linear)), linear.projection.is_identified
    sizes = np.ones(len(own.y)) if settings.is_survey else own.weights
    penalized = bool(min(sizes @ own.y, sizes @ (1 - own.y)) < _EVENTS_EACH * linear.projection.rank)
    logit = Logit(own.regressors, own.y, own.errors, penalized)
    if not penalized and (is_identified & ~logit.is_settled).any():
        penalized, logit = True, Logit(own.regressors, own.y, own.errors, penalized=True)
    rates = np.bincount(own.group, own.weights * own.y) / own.sizes
    is_separated = np.isin(rates, (0, 1)).any() or (is_identified & ~logit.is_settled).any()
    if is_separated or (penalized and not Logit(own.regressors, own.y, own.errors).is_settled[is_identified].all()):
        text = (
            f"By {attribute.label}, the group and the controls settle some people's decisions exactly (separation), so "
            "a plain odds ratio would be 0 or infinite. Firth's penalty keeps it finite: go by its interval."
        )
        notes.append(Note("separation", text))

    log_odds, effects = logit.log_odds.where(logit.is_settled), logit.marginal_effects().where(logit.is_settled)
    with np.errstate(over="ignore"):
        odds = Bounds(*np.exp(list(vars(log_odds.bounds(settings.tail)).values()))).estimates()
    differences = Bounds(*np.clip(list(vars(effects.bounds(settings.tail)).values()), -1, 1)).estimates()
    straight = linear.coefficients.where(is_identified).bounds(settings.tail).estimates()
    p_values = log_odds.p_value
    corrected = holm_over_groups(np.nan_to_num(p_values, nan=1).tolist(), firm.chosen, settings.n_parts)
    raw, explained, overlap = own.difference(own.y), own.explained(linear), own.overlap()
    found = {
        key: AdjustedRate(
            n=tidy_count(own.sizes[n + 1]),
            odds_ratio=odds[n],
            difference=differences[n],
            p_value=finite(p_values[n]),
            p_value_adjusted=None if np.isnan(p_values[n]) else corrected[n],
            raw_difference=float(raw[n]),
            linear_difference=straight[n],
            explained=explained[n] if is_identified[n] else {},
            overlap=float(overlap[n]),
            penalized=penalized,
        )
        for n, key in enumerate(own.others)
    }
    return replace(attribute, groups=[replace(g, adjusted=found.get(g.key)) for g in attribute.groups]), notes
