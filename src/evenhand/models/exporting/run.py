"""`export`: write a model, and check the file against it."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from evenhand.core import (
    InputError,
    PathLike,
    RowsWarning,
    check_destinations,
    counted,
    joined,
    listing,
    quoted,
    warn,
    whole_file,
)
from evenhand.data import DataTable, as_table
from evenhand.models.additive import ADDITIVE_MODELS, AdditiveModel, as_additive
from evenhand.models.base import BaseClassifier, BaseModel, BaseRegressor
from evenhand.models.base.abstention import can_abstain
from evenhand.models.exporting.columns import ServedColumn
from evenhand.models.exporting.lightgbm_file import LightGBMFile
from evenhand.models.exporting.onnx_file import OnnxFile
from evenhand.models.exporting.trial_rows import trial_rows

_FORMATS: dict[str, type[OnnxFile | LightGBMFile]] = {".onnx": OnnxFile, ".txt": LightGBMFile}
# Amounts that agree to this share of their size differ by rounding, as in LightGBM's lines, which are not centred.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class ExportCheck:
    """The file beside the model on ``n_rows`` rows.

    ``differing`` has the positions of those with another decision or amount. ``largest_difference`` is in the
    probability of the positive label, or in the amount.
    """

    n_rows: int
    n_differing: int
    largest_difference: float
    differing: list[int] = field(repr=False)


def export(model: Any, path: PathLike, rows: Any = None) -> ExportCheck:
    """Write a booster or a linear model in a form that runs without Evenhand, and check the file against the model.

    A warning names any rows that the file decides otherwise, and anything that the format has no room for.

    Parameters
    ----------
    model : fitted Evenhand classifier or regressor
        A booster or a linear model. The error for any other lists those that can be exported.
    path : str or path
        The file to write. ``.txt`` is LightGBM's text. ``.onnx`` needs the ``onnx`` extra, and has an input of shape
        [N, 1] for each column, by name. Its outputs are the decision and then the probabilities.
    rows : DataFrame, array, dict or list of dicts, default=None
        The rows to check it on. By default they are made up, with values at each split point, missing and unseen.

    Returns
    -------
    ExportCheck
        The ``n_rows`` checked, the ``n_differing`` with another decision, their positions as ``differing``, and the
        ``largest_difference`` in a probability or an amount.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().select("sex", "age", "education", "hours-per-week", "income").head(4000)
    >>> X, y = adult.drop("income"), adult["income"]
    >>> model = eh.ReweighingClassifier("sex", positive=">50K").fit(X, y)
    >>> eh.export(model, "model.txt", rows=X).n_differing
    0
    """
    if (kind := _FORMATS.get(Path(path).suffix.lower())) is None:
        raise InputError(
            f"Cannot tell which format {quoted(path)} should have. The endings are .onnx, and .txt for LightGBM."
        )
    check_destinations([path])
    terms = _exportable(model)
    file = kind(model, terms, [ServedColumn.of(model, feature) for feature in terms.features])
    content = file.content()
    if rows is None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RowsWarning)
            check = _checked(file, content, trial_rows(model, terms, file.columns))
    else:
        table = as_table(rows).aligned(model.input_columns_, model.required_columns_, type(model).__name__)
        check = _checked(file, content, table)
    with whole_file(path) as scratch:
        scratch.write_bytes(content)

    for text in file.caveats():
        warn(text)
    if model.attribute_use_ == "uses":
        warn(
            f"This model refuses a row whose {listing(model.sensitive_columns_)} is missing or new. The exported file "
            "cannot refuse, and answers all the same. Check for such rows before you call it."
        )
    if check.differing:
        warn(_about_differences(check, rows is not None))
    return check


def _exportable(model: Any) -> AdditiveModel:
    name = type(model).__name__
    if isinstance(model, BaseClassifier | BaseRegressor):
        check_is_fitted(model)
        if can_abstain(model):
            raise InputError(f"This {name} may abstain, which an exported file cannot. Fit it without consistency.")
        if (terms := as_additive(model)) is not None:
            return terms
    raise InputError(
        f"This {name} cannot be exported, since it is not one of Evenhand's plain boosters or linear models. Those are "
        f"{ADDITIVE_MODELS}."
    )


def _checked(file: OnnxFile | LightGBMFile, content: bytes, rows: DataTable) -> ExportCheck:
    if not rows.n_rows:
        raise InputError("There are no rows to check the export on.")
    model: BaseModel = file.model
    if isinstance(model, BaseClassifier):
        labels, own = model._predict_with_probabilities(rows)
        decisions, scores = file.run(content, rows)
        differs = decisions != (labels == model.positive_)
    else:
        own, scores = model.predict(rows), file.run(content, rows)[1]
        differs = ~np.isclose(scores, own, rtol=_ROUNDING, atol=_ROUNDING * np.abs(own).mean())
    return ExportCheck(
        rows.n_rows, int(differs.sum()), float(np.abs(scores - own).max()), np.flatnonzero(differs).tolist()
    )


def _about_differences(check: ExportCheck, are_given: bool) -> str:
    text = f"The exported file differs from the model on {check.n_differing:,} of "
    if not are_given:
        return f"{text}{counted(check.n_rows, 'made-up row')}. Check it on real rows before you use it."
    return (
        f"{text}{counted(check.n_rows, 'row')}: counted from 0, {joined(map(str, check.differing), 5)}. It knows each "
        "category only as it was most often spelt in training, so look for other spellings there."
    )
