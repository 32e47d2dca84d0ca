"""`model_card`."""

import math
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from evenhand.analysis.cards.records import ColumnUse, GroupSize, Guarantee, LimitRecord, Prediction, TrainingRows
from evenhand.analysis.cards.result import ModelCard
from evenhand.core import InputError, InputFile
from evenhand.data import group_label
from evenhand.metrics import GAPS, Estimate
from evenhand.models import BaseClassifier, BaseModel, BaseRegressor, about_seen_rows, can_abstain, load
from evenhand.report import Provenance


def model_card(model: Any, *, trusted: Collection[str] = ()) -> ModelCard:
    """What a model learnt from, what it reads, its limits, the evidence on them, and its caveats.

    It needs no data: all of it is in the fitted model, and so in the saved file.

    Parameters
    ----------
    model : estimator, str or path
        One of Evenhand's fitted models, or a file that `save` wrote.
    trusted : list of str, default=()
        For a file that wraps your own estimator, as in `load`.

    Returns
    -------
    ModelCard
        The card, which prints and is written as any report is.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F", "M"] * 20, "years": list(range(40))}
    >>> y = ["no"] * 20 + ["yes"] * 20
    >>> card = eh.model_card(eh.UnawareClassifier("sex", estimator="logistic").fit(X, y))
    >>> card.attribute_use, card.data.rows
    ('ignores', 40)
    """
    provenance = Provenance([], origin="a fitted model")
    if isinstance(model, str | os.PathLike):
        model, provenance = load(model, trusted=trusted), Provenance([InputFile.at(Path(model))])
    if not isinstance(model, BaseModel) or not hasattr(model, "schema_"):
        raise InputError(f"A card is of one of Evenhand's fitted models, or of its file; got {model!r}.")
    held_out = _held_out(model)
    certificate = getattr(model, "certificate_", None)
    return ModelCard(
        model=type(model).__name__,
        predicts=_prediction(model),
        attribute_use=model.attribute_use_,
        data=_training_rows(model),
        columns=[_column_use(model, name) for name in model.input_columns_],
        limits=_limits(model, held_out),
        held_out=held_out,
        certificate=certificate
        and Guarantee(certificate.certified, model.get_params()["confidence"], certificate.reason),
        caveats=_caveats(model, held_out),
        settings=Provenance([], model.get_params(deep=False) | _cleaning(model)).settings,
        provenance=provenance,
    )


def _prediction(model: BaseModel) -> Prediction:
    outcome = model.training_.outcome if model.training_ else None
    if isinstance(model, BaseClassifier):
        labels = model.classes_.tolist()
        adverse = True if model.training_ and model.training_.adverse else getattr(model, "adverse", None)
        return Prediction("decisions", outcome, labels, model.positive_, adverse)
    return Prediction("amounts" if isinstance(model, BaseRegressor) else "columns", outcome, None, None, None)


def _training_rows(model: BaseModel) -> TrainingRows | None:
    if (summary := model.training_) is None:
        return None
    figures = zip(model.groups_.keys, summary.sizes.tolist(), summary.positive_rates.tolist(), strict=True)
    # A model that learns from no groups has everyone in one, without a name.
    groups = [GroupSize(list(key), n, None if math.isnan(rate) else rate) for key, n, rate in figures if key]
    n = float(summary.sizes.sum())
    return TrainingRows(summary.rows, n, model.n_unknown_group_, summary.files, groups, summary.notes)


def _column_use(model: BaseModel, name: str) -> ColumnUse:
    feature = next((feature for feature in model.schema_.features if feature.name == name), None)
    is_needed, is_sensitive = name in model.required_columns_, name in model.sensitive_columns_
    if feature is None:
        return ColumnUse(name, "sensitive" if is_sensitive else "other", is_needed, None, None, None)
    kind = "text or other" if feature.kind == "unusable" else feature.kind
    levels = list(feature.levels) if kind == "category" else None
    return ColumnUse(
        name, "sensitive feature" if is_sensitive else "feature", is_needed, kind, levels, feature.has_missing
    )


def _held_out(model: BaseModel) -> dict[str, Any] | None:
    """The stored figures, with the gaps under their attribute whatever the format that held them."""
    if (stored := getattr(model, "held_out_", None)) is None:
        return None
    attributes = stored.get("attributes") or {group_label(model.sensitive_columns_): stored["gaps"]}
    return {name: value for name, value in stored.items() if name != "gaps"} | {"attributes": attributes}


def _limits(model: Any, held_out: dict[str, Any] | None) -> list[LimitRecord]:
    records = []
    for attribute, gap, limit in _stated_limits(model):
        stored = held_out["attributes"].get(attribute, {}).get(gap) if held_out else None
        measured = None if stored is None else Estimate(stored["value"], stored["low"], stored["high"])
        # A limit on amounts is judged as any difference is.
        judge = GAPS.get(gap, GAPS["demographic_parity"]).judge
        verdict = None if measured is None else "inconclusive" if measured.value is None else judge(measured, limit)
        expected = getattr(model, "gaps_", {}).get(attribute, {}).get(gap)
        is_known = expected is not None and expected.value is not None
        records.append(LimitRecord(attribute, gap, limit, expected if is_known else None, measured, verdict))
    return records


def _stated_limits(model: Any) -> list[tuple[str, str, float]]:
    attribute = group_label(model.sensitive_columns_)
    if hasattr(model, "_attribute_limits"):
        return [(limit.attribute, limit.name, limit.tolerance) for limit in model._attribute_limits()]
    if any(getattr(model, name, None) is not None for name in ("bound", "gamma")):
        # These bound a covariance, and no gap.
        return []
    if hasattr(model, "_limits"):
        return [(attribute, limit.constraint, limit.tolerance) for limit in model._limits()]
    return [(attribute, model.constraint, model.tolerance)] if hasattr(model, "gaps_") else []


def _caveats(model: BaseModel, held_out: dict[str, Any] | None) -> list[str]:
    caveats = ["The file is of an earlier format, which kept neither the training data's sizes nor the fit's warnings."]
    caveats = list(caveats if model.caveats_ is None else model.caveats_)
    if (premise := about_seen_rows(model)) and not any(premise in text for text in caveats):
        caveats.append(premise)
    if can_abstain(model):
        caveats.append("It gives no decision where a row and its contrastives disagree.")
    caveats += [text for name, text in (held_out or {}).items() if name in ("abstentions", "worse_than_alike")]
    return [*caveats, *getattr(model, "saving_caveats", ())]


def _cleaning(model: BaseModel) -> dict[str, Any]:
    """The codebook by its own settings, in place of the record."""
    codebook = model.codebook
    own = {} if codebook is None else {name: value for name, value in vars(codebook).items() if value}
    return {"codebook": own or None}
