"""`audit_counterfactual` and `flip_test`: whose decisions would change, and by how much."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evenhand.analysis.asking import about_positions
from evenhand.analysis.counterfactual.caveats import caveats, doubts
from evenhand.analysis.counterfactual.effects import Interventions
from evenhand.analysis.counterfactual.measuring import TrialFigures, most_affected
from evenhand.analysis.counterfactual.result import CounterfactualResult
from evenhand.analysis.counterfactual.subjects import Subjects
from evenhand.analysis.draws import design_notes
from evenhand.core import InputError, argument, as_list, check_seed, check_whole, joined
from evenhand.data import Bins, Codebook, DecimalMark, Filter, ReadOptions, WeightKind, read_dataset, tidy_count
from evenhand.metrics import checked_confidence
from evenhand.models import CausalModel, Edges
from evenhand.report import Provenance, records_settings


def flip_test(
    data: Any,
    model: Any,
    *,
    sensitive: str | Sequence[str],
    positive: Any = None,
    drop: str | Sequence[str] | None = None,
    confidence: float = 0.95,
    weight: str | None = None,
    weight_kind: WeightKind | None = None,
    cluster: str | None = None,
    survey_strata: str | None = None,
    missing: Any = None,
    merge: Mapping[Any, Any] | None = None,
    bins: Bins | None = None,
    where: Filter | None = None,
    exclude: Filter | None = None,
    keep_rows: bool = False,
    keep_spellings: bool = False,
    categorical: str | Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    column_names: Sequence[str] | None = None,
    decimal: DecimalMark | None = None,
) -> CounterfactualResult:
    """Change the sensitive columns and nothing else. This tests direct use only: a model that uses proxies passes.

    Each person is put in each other group in turn, and the model is asked again. The result's ``changed`` is the share
    whose decision differs, and its ``effects`` are by group.

    Parameters
    ----------
    data : path, list of paths or frame
        Files or a frame, with the sensitive columns and the model's.
    model : estimator or callable
        Anything with ``predict``, or a function of the rows. Its ``predict_proba``, if any, gives the scores.
    sensitive : str or list of str
        The column of groups. Several mean their intersection.
    positive : object, default=None
        The positive decision. Not needed for 0/1, true/false or yes/no.
    drop : str or list of str, default=None
        Columns to keep from the model.
    confidence : float, default=0.95
        The level of the intervals.
    weight : str, default=None
        A column that says how many people each row stands for.
    weight_kind : {"count", "survey"}, default=None
        Whether a weight is how many people a row is, as by default, or how many it represents.
    cluster : str, default=None
        A column whose rows are not independent where they share a value, such as a job advert or a customer.
    survey_strata : str, default=None
        The column of a survey's strata, within which clusters are numbered. It makes the weights survey weights.
    missing : object, list or dict, default=None
        Values that mean unknown, such as "Decline to state": a value, a list, or ``{column: values}``.
    merge : dict, default=None
        Values to count as another group, such as ``{"F": "Female"}`` or ``{"race": {"Alaskan": "Other"}}``.
    bins : dict, default=None
        Where to cut numeric columns into groups, such as ``{"age": 40}`` or ``{"age": [25, 40]}``.
    where : dict, default=None
        Keep only the rows with these values, such as ``{"site": ["Leeds", "York"]}``.
    exclude : dict, default=None
        Leave out the rows with any of these values, such as ``{"status": "Withdrew"}``.
    keep_rows : bool, default=False
        Whether every row is a person and every value a group, even one that looks like a total or a blank.
    keep_spellings : bool, default=False
        Whether values that differ only in case or typography stay apart.
    categorical : str or list of str, default=None
        Columns whose numbers are codes and not amounts.
    sheet : str, default=None
        The sheet of a workbook.
    encoding : str, default=None
        The encoding of a text file, if it is not UTF-8.
    column_names : list of str, default=None
        A name for each column of a file that has no header.
    decimal : {".", ","}, default=None
        The decimal mark of numbers that are held as text.

    Returns
    -------
    CounterfactualResult
        The share of people whose decision would change, and the effect on each group.

    Examples
    --------
    >>> import evenhand as eh
    >>> import polars as pl
    >>> people = pl.DataFrame({"sex": list("FFMM"), "test": [4, 8, 5, 9]})
    >>> def hire(rows):
    ...     return (rows["test"] > 6) | (rows["sex"] == "M")
    >>> eh.flip_test(people, hire, sensitive="sex").changed.value
    0.5
    """
    judged: dict[str, Any] = {"sensitive": sensitive, "positive": positive, "drop": drop, "confidence": confidence}
    read: dict[str, Any] = {"weight": weight, "missing": missing, "merge": merge, "bins": bins, "decimal": decimal}
    read |= {"weight_kind": weight_kind, "cluster": cluster, "survey_strata": survey_strata}
    read |= {"where": where, "exclude": exclude, "keep_rows": keep_rows, "keep_spellings": keep_spellings}
    read |= {"categorical": categorical, "sheet": sheet, "encoding": encoding, "column_names": column_names}
    return audit_counterfactual(data, model, graph=as_list(sensitive), n_resamples=200, **judged, **read)


@records_settings("model", "graph")
def audit_counterfactual(
    data: Any,
    model: Any = None,
    *,
    graph: Edges | CausalModel,
    sensitive: str | Sequence[str] | None = None,
    intervention: Mapping[str, Any] | None = None,
    outcome: str | None = None,
    hidden: str | None = None,
    positive: Any = None,
    drop: str | Sequence[str] | None = None,
    n_draws: int = 20,
    n_resamples: int = 30,
    confidence: float = 0.95,
    random_state: int = 0,
    weight: str | None = None,
    weight_kind: WeightKind | None = None,
    cluster: str | None = None,
    survey_strata: str | None = None,
    missing: Any = None,
    merge: Mapping[Any, Any] | None = None,
    bins: Bins | None = None,
    where: Filter | None = None,
    exclude: Filter | None = None,
    keep_rows: bool = False,
    keep_spellings: bool = False,
    categorical: str | Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    column_names: Sequence[str] | None = None,
    decimal: DecimalMark | None = None,
) -> CounterfactualResult:
    """Fit the graph to the data, and find how each person would have fared in each other group.

    Each node's form is chosen by held-out fit, and its residuals are tested. If they fail, the result's ``fits`` is
    false, and its figures clear nothing.

    Parameters
    ----------
    data : path, list of paths or frame
        Files or a frame, with the graph's columns and the model's. Those outside the graph stay fixed.
    model : estimator or callable, default=None
        Anything with ``predict``, or a function of the rows. Its ``predict_proba``, if any, gives the scores.
    graph : list of edges or CausalModel
        The edges, such as ``["sex -> job", "job -> pay"]``, or a `CausalModel` whose settings are used.
    sensitive : str or list of str, default=None
        The column of groups. Several mean their intersection.
    intervention : dict, default=None
        Values to set, such as ``{"job": "no"}``, in place of each other group.
    outcome : str, default=None
        A node of the graph to judge, in place of a model.
    hidden : str, default=None
        A node of the graph that is no column: a normal trait, such as ability, that causes two columns or more.
    positive : object, default=None
        The positive decision. Not needed for 0/1, true/false or yes/no.
    drop : str or list of str, default=None
        Columns to keep from the model.
    n_draws : int, default=20
        How often each person's noise is drawn, if a category or a number with few values is recomputed.
    n_resamples : int, default=30
        How often the graph is fitted again, for the intervals.
    confidence : float, default=0.95
        The level of the intervals.
    random_state : int, default=0
        The seed of the noise and of the resamples.
    weight : str, default=None
        A column that says how many people each row stands for.
    weight_kind : {"count", "survey"}, default=None
        Whether a weight is how many people a row is, as by default, or how many it represents.
    cluster : str, default=None
        A column whose rows are not independent where they share a value, such as a job advert or a customer.
    survey_strata : str, default=None
        The column of a survey's strata, within which clusters are numbered. It makes the weights survey weights.
    missing : object, list or dict, default=None
        Values that mean unknown, such as "Decline to state": a value, a list, or ``{column: values}``.
    merge : dict, default=None
        Values to count as another group, such as ``{"F": "Female"}`` or ``{"race": {"Alaskan": "Other"}}``.
    bins : dict, default=None
        Where to cut numeric columns into groups, such as ``{"age": 40}`` or ``{"age": [25, 40]}``.
    where : dict, default=None
        Keep only the rows with these values, such as ``{"site": ["Leeds", "York"]}``.
    exclude : dict, default=None
        Leave out the rows with any of these values, such as ``{"status": "Withdrew"}``.
    keep_rows : bool, default=False
        Whether every row is a person and every value a group, even one that looks like a total or a blank.
    keep_spellings : bool, default=False
        Whether values that differ only in case or typography stay apart.
    categorical : str or list of str, default=None
        Columns whose numbers are codes and not amounts.
    sheet : str, default=None
        The sheet of a workbook.
    encoding : str, default=None
        The encoding of a text file, if it is not UTF-8.
    column_names : list of str, default=None
        A name for each column of a file that has no header.
    decimal : {".", ","}, default=None
        The decimal mark of numbers that are held as text.

    Returns
    -------
    CounterfactualResult
        The share of people whose decision would change, and the effect on each group.

    Examples
    --------
    >>> import evenhand as eh
    >>> import polars as pl
    >>> people = pl.DataFrame({"sex": list("FFFFMMMM"), "test": [1, 2, 3, 4, 3, 4, 5, 6]})
    >>> def hire(rows):
    ...     return rows["test"] > 3.5
    >>> result = eh.audit_counterfactual(people, hire, graph=["sex -> test"], sensitive="sex")
    >>> result.changed.value
    0.5
    """
    tail = (1 - checked_confidence(confidence)) / 2
    check_whole("n_draws", n_draws, 1, 10_000)
    check_whole("n_resamples", n_resamples, 10, 10_000)
    check_seed(random_state)
    if (model is None) == (outcome is None):
        raise InputError(f"Give either the model to judge, or a node of the graph with {argument('outcome')}.")
    named = [*as_list(outcome), *(intervention if isinstance(intervention, Mapping) else ())]
    codebook = Codebook(
        sensitive,
        weight=weight,
        weight_kind=weight_kind,
        cluster=cluster,
        survey_strata=survey_strata,
        missing=missing,
        merge=merge,
        bins=bins,
        decimal=decimal,
        where=where,
        exclude=exclude,
        keep_rows=keep_rows,
        keep_spellings=keep_spellings,
        categorical=categorical,
    )
    dataset = read_dataset(data, codebook, ReadOptions(sheet, encoding, column_names), named=named).with_people()
    if not dataset.codebook.sensitive and intervention is None:
        example = argument("intervention", {"job": "no"})
        raise InputError(f"Name the column of groups with {argument('sensitive')}, or set a value, as in {example}.")
    subjects = Subjects.read(dataset, _causal_model(graph, hidden), model, drop, random_state)
    dataset, structure, outcome = subjects.dataset, subjects.structure, subjects.node(outcome)
    settings, targets = subjects.keys, list(subjects.group.levels)
    if intervention is not None:
        settings = [structure.coded(intervention)]
        targets = [joined(f"{name} = {value}" for name, value in intervention.items())]
    observe = subjects.observer(model, outcome, positive)
    trial = Interventions(structure, subjects.world, settings, observe, observe(np.arange(len(subjects.copies)), {}))
    trial.check_steady()

    measured = TrialFigures.of(subjects, trial, n_draws, n_resamples, random_state, tail)
    people = measured.by_person(targets)
    return CounterfactualResult(
        kind="counterfactual" if trial.following else "flip",
        columns=list(dataset.codebook.sensitive),
        n=tidy_count(dataset.weights.sum()),
        outcome=outcome,
        intervened=list(settings[0]),
        recomputed=trial.following,
        edges=[[cause, name] for name, causes in structure.graph.parents.items() for cause in causes],
        changed=measured.share_changed(),
        effects=measured.by_group(targets),
        most_affected=most_affected(people),
        people=people,
        hidden=structure.hidden,
        fits=measured.fits,
        forms=measured.mechanisms.forms,
        checks=measured.checks,
        _positive=getattr(model, "positive_", None) if positive is None else positive,
        confidence=confidence,
        rows=dataset.rows,
        notes=[
            *doubts(measured.checks, model),
            *dataset.notes,
            *subjects.notes,
            *caveats(trial, measured.mechanisms, subjects.table, model, outcome),
            *dataset.rows.notes,
            *design_notes(dataset),
            *about_positions(dataset),
        ],
        provenance=Provenance(dataset.paths),
    )


def _causal_model(graph: Edges | CausalModel, hidden: str | None) -> CausalModel:
    if not isinstance(graph, CausalModel):
        return CausalModel(graph, hidden=hidden)
    if hidden not in (None, graph.hidden):
        raise InputError(f"The graph is a CausalModel, so give {argument('hidden', hidden)} to that.")
    return graph
