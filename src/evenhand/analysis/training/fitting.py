"""What to tell someone who has just fitted a model."""

import warnings
from dataclasses import replace
from typing import Any

from sklearn.base import clone

from evenhand.analysis.training.held_out import audit_classifier
from evenhand.analysis.training.held_out_amounts import audit_regressor
from evenhand.auditing import AmountResult, AuditResult
from evenhand.core import EvenhandWarning, InputError, Note, counted, listing, quoted, visible, warn
from evenhand.data import TrainingSet, group_label
from evenhand.metrics import Estimate
from evenhand.models import (
    AMOUNT_GAPS,
    BaseClassifier,
    BaseModel,
    FairBoostingClassifier,
    FairClassifier,
    FairRegressor,
    about_seen_rows,
    can_abstain,
)
from evenhand.report import Number, Provenance, with_interval

ATTRIBUTE_USES = {
    "uses": "It uses {} to decide, which is barred in some settings.",
    "infers": "It does not read {} to decide, but infers it from the other columns.",
    "ignores": "It ignores {} when it decides.",
}


def learns_without_group(model: Any) -> bool:
    """Whether a row of unknown group can still teach this model the outcome."""
    return isinstance(model, FairBoostingClassifier | FairClassifier) and model._keeps_unknown


def note_source(model: BaseModel, table: TrainingSet, adverse: bool) -> None:
    """Tell a fitted model what only the reader of its table knows, for its card and its reasons."""
    if model.training_ is not None:
        notes = [note.text for note in table.notes]
        model.training_ = replace(
            model.training_, files=Provenance(table.paths).files, outcome=table.y.name, adverse=adverse, notes=notes
        )


def describe(model: BaseClassifier | FairRegressor, table: TrainingSet) -> str:
    """What was learnt from what, how the model treats the attribute, and the gaps to expect of it."""
    certificate = getattr(model, "certificate_", None)
    guarantee = f" {certificate.reason}" if certificate and certificate.certified else ""
    unused = getattr(getattr(model, "inputs_", None), "unused", ())
    names = [name for name in model.schema_.names if name not in unused]
    left_out = f" It leaves out {listing(unused, 60)}, which the attribute causes." if unused else ""
    label = "" if isinstance(model, FairRegressor) else f"{quoted(model.positive_)} in "
    fitted = visible(
        f"Fitted {type(model).__name__} on {counted(table.rows.used, 'row')}, to predict {label}"
        f"{quoted(table.y.name)} from {listing(names, 60)}. "
        + ATTRIBUTE_USES[model.attribute_use_].format(quoted(group_label(table.codebook.sensitive)))
        + left_out
        + guarantee
        + (_about_correction(model) if isinstance(model, FairRegressor) else "")
        + (" It abstains where a row and its contrastives disagree." if can_abstain(model) else "")
    )
    gaps = _about_gaps(model) if isinstance(model, FairClassifier | FairBoostingClassifier) else []
    return "\n".join([fitted, *map(visible, gaps)])


def _about_gaps(model: FairClassifier | FairBoostingClassifier) -> list[str]:
    """A line for each limit: the model's own ``gaps_``, and the trial's if there was one."""
    lines, trial = [], getattr(model, "held_out_", None)
    for limit in model._attribute_limits():
        expected = with_interval(model.gaps_[limit.attribute][limit.name], 0.95, mark=limit.tolerance)
        lines.append(f"Limit: {limit}. For new people, expect {expected}.")
        if trial is not None:
            gap = Estimate(**trial["attributes"][limit.attribute][limit.name])
            lines[-1] += f" The trial fit had {with_interval(gap, trial['confidence'], mark=limit.tolerance)}."
    return lines if trial is None else [*lines, "The audit of the trial fit is given no limit, and so has no verdict."]


def _about_correction(model: FairRegressor) -> str:
    gap = model.gaps_[group_label(model.sensitive_columns_)][model.constraint]
    # What is left of a gap that is closed is rounding.
    left = model.gap_ if model.gap_ > 1e-6 * model.uncorrected_gap_ else 0.0
    before, after, high, was, now = (
        Number(each, "money") for each in (model.uncorrected_gap_, left, gap.high, model.uncorrected_rmse_, model.rmse_)
    )
    return (
        f" The correction takes the widest {AMOUNT_GAPS[model.constraint]} from {before} to {after}, and the root mean "
        f"squared error from {was} to {now}. For new people, with 95% confidence, that gap is at most {high}."
    )


def trial_audit(
    model: Any, table: TrainingSet, fraction: float, seed: int, adverse: bool
) -> AuditResult | AmountResult | None:
    """Fit a copy on some rows and audit it on the others, which are the latest if the table has times.

    The model keeps the main figures as ``held_out_``.

    None, with a warning, if the rows are too few for that. A split by time was asked for, so its failure is an error.
    """
    which = "other" if table.times is None else "earlier"
    try:
        divided, (earlier, later) = table.as_draws().split([1 - fraction, fraction], seed)
        tested = divided.unseen(earlier, later)
        train, test = divided.take(earlier), divided.take(tested)
        share = 1 - fraction if table.times is None else len(earlier) / len(divided)
        origin = f"held-out data, decided by a trial fit on the {which} {share:.0%}"
        with warnings.catch_warnings():
            # The fit on all rows has given its own warnings.
            warnings.simplefilter("ignore", EvenhandWarning)
            trial = clone(model).fit(train.X_to_fit, train.y, train.sample_weight)
            result: AuditResult | AmountResult
            if isinstance(trial, FairRegressor):
                result, model.held_out_ = audit_regressor(trial, test, origin, adverse)
            else:
                result, model.held_out_ = audit_classifier(trial, test, origin, adverse=adverse)
    except InputError as error:
        if table.times is not None:
            raise
        warn(f"There are no held-out figures, because a trial on part of the rows failed. {error}")
        return None
    notes = [note for note in divided.notes if note not in table.notes] + divided.about_time(len(later) - len(tested))
    if premise := about_seen_rows(model):
        notes.append(Note("fitted_elsewhere", premise))
    return replace(result, notes=[*notes, *result.notes])
