"""`diagnose`: look for each source of unfairness in one table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

from evenhand.analysis.asking import Answers, Respondent, check_readable, model_table
from evenhand.analysis.diagnostics.amplification import AmplificationCheck, check_amplification, untested
from evenhand.analysis.diagnostics.cases import MOST_GROUPS, Cases, Check
from evenhand.analysis.diagnostics.contraction import contract
from evenhand.analysis.diagnostics.label_error import check_labels
from evenhand.analysis.diagnostics.majority import check_majority
from evenhand.analysis.diagnostics.proxies import check_proxies
from evenhand.analysis.diagnostics.result import DiagnosisResult
from evenhand.analysis.diagnostics.sampling import check_sampling
from evenhand.analysis.diagnostics.selective import check_selective
from evenhand.analysis.draws import Draws, design_notes
from evenhand.core import (
    Bools,
    Floats,
    InputError,
    Note,
    Progress,
    argument,
    argument_name,
    as_list,
    check_flag,
    check_number,
    check_seed,
    column_key,
    listing,
    quoted,
)
from evenhand.data import (
    Bins,
    Codebook,
    DecimalMark,
    Filter,
    ReadOptions,
    TrainingSet,
    WeightKind,
    about_ids_in_splits,
    group_label,
    group_values,
    read_training_set,
)
from evenhand.metrics import checked_confidence
from evenhand.models import Features, Schema, TrainingData
from evenhand.report import Provenance, records_settings

_Check = TypeVar("_Check", bound=Check)


@records_settings("model")
def diagnose(
    data: Any,
    sensitive: str | Sequence[str],
    *,
    outcome: str,
    positive: Any = None,
    adverse: bool = False,
    decision: str | None = None,
    decision_maker: str | None = None,
    score: str | None = None,
    weight: str | None = None,
    weight_kind: WeightKind | None = None,
    cluster: str | None = None,
    survey_strata: str | None = None,
    model: Any = None,
    population: Mapping[Any, float] | None = None,
    label_error: float = 0.2,
    estimator: Literal["lightgbm", "logistic"] | BaseEstimator | None = None,
    confidence: float = 0.95,
    drop: str | Sequence[str] | None = None,
    missing: Any = None,
    merge: Mapping[Any, Any] | None = None,
    bins: Bins | None = None,
    where: Filter | None = None,
    exclude: Filter | None = None,
    keep_rows: bool = False,
    keep_spellings: bool = False,
    categorical: str | Sequence[str] | None = None,
    learn_from: str | Sequence[str] | None = None,
    random_state: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
    column_names: Sequence[str] | None = None,
    decimal: DecimalMark | None = None,
    progress: Progress | None = None,
) -> DiagnosisResult:
    """Check for proxies, sampling bias, selective and proxy labels, tyranny of the majority, and amplification.

    Every column with no other part is a feature.

    Parameters
    ----------
    data : path, list of paths or frame
        Files, or a pandas, polars or pyarrow frame.
    sensitive : str or list of str
        The column of groups. Several mean their intersection.
    outcome : str
        The column of outcomes, which may have blanks.
    positive : object or list, default=None
        The value or values that count as positive. Not needed for 0/1, true/false or yes/no.
    adverse : bool, default=False
        Whether the positive outcome is the failure, as re-arrest is.
    decision : str, default=None
        The column of past decisions.
    decision_maker : str, default=None
        The column of who made each decision, for contraction.
    score : str, default=None
        For contraction, a column that is higher where a positive outcome is likelier. By default, one is learnt.
    weight : str, default=None
        A column that says how many people each row stands for.
    weight_kind : {"count", "survey"}, default=None
        Whether a weight is how many people a row is, as by default, or how many it represents.
    cluster : str, default=None
        A column whose rows are not independent where they share a value, such as a job advert or a customer.
    survey_strata : str, default=None
        The column of a survey's strata, within which clusters are numbered. It makes the weights survey weights.
    model : estimator or callable, default=None
        A fitted model, to judge for amplification and to score for contraction. It should not have seen these rows.
    population : dict, default=None
        Each group's share of the population, or its number of people.
    label_error : float, default=0.2
        The largest share of one group's labels that could plausibly be wrong.
    estimator : classifier or {"lightgbm", "logistic"}, default=None
        The model of the learning curves. By default, ``"lightgbm"``.
    confidence : float, default=0.95
        The level of the intervals.
    drop : str or list of str, default=None
        Columns that are no features.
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
    learn_from : str or list of str, default=None
        Columns that are features, although they look like IDs, names or dates.
    random_state : int, default=0
        The seed that chooses the held-out rows.
    sheet : str, default=None
        The sheet of a workbook.
    encoding : str, default=None
        The encoding of a text file, if it is not UTF-8.
    column_names : list of str, default=None
        A name for each column of a file that has no header.
    decimal : {".", ","}, default=None
        The decimal mark of numbers that are held as text.
    progress : callable, default=None
        Called with the steps done and the steps in all.

    Returns
    -------
    DiagnosisResult
        The status, finding and figures of each check.

    Examples
    --------
    >>> import evenhand as eh
    >>> people = eh.datasets.load_adult().select("sex", "relationship", "age", "income").head(1000)
    >>> result = eh.diagnose(people, "sex", outcome="income", positive=">50K", estimator="logistic")
    >>> result.proxies[0].column
    'relationship'
    """
    checked_confidence(confidence)
    check_flag("adverse", adverse)
    check_number("label_error", label_error, 0, 1)
    check_seed(random_state)
    if decision_maker is not None and decision is None:
        raise InputError(
            f"{argument_name('decision_maker')} needs their decisions. Name those with {argument('decision')}."
        )
    if score is not None and decision_maker is None:
        raise InputError(
            f"{argument_name('score')} is for contraction, which needs {argument('decision_maker')}. To leave a column "
            f"out, use {argument('drop')}."
        )
    advance = progress or (lambda done, total: None)
    codebook = Codebook(
        sensitive,
        decision=decision,
        score=score,
        outcome=outcome,
        positive=positive,
        weight=weight,
        weight_kind=weight_kind,
        cluster=cluster,
        survey_strata=survey_strata,
        others=as_list(decision_maker),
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
    if column_key(decision_maker) in map(column_key, [*codebook.sensitive, *codebook.roles.values()]):
        raise InputError(f"{quoted(decision_maker)} is named twice. A column can play only one part.")
    options = ReadOptions(sheet, encoding, column_names)
    table = read_training_set(data, codebook, options, drop=drop, learn_from=learn_from, keep_unlabeled=True)
    table = table.with_people()
    labels, notes = table.labels()
    people = _people(table, labels["outcome"])
    draws, known = Draws.of(table.weights, table.sampling, people.hashes()), ~np.isnan(labels["outcome"])
    cases = Cases(people, draws, known, labels.get("decision"), bool(adverse), confidence, random_state)
    notes = [*table.notes, *notes, *design_notes(table), *_about_gaps(cases)]
    if cluster is None:
        notes += about_ids_in_splits(
            table.table.without([*table.codebook.columns, *table.codebook.categorical]).columns
        )

    sampling = check_sampling(cases, population)
    answers = None if model is None else _ask(model, table, drop, people)
    advance(1, 4)
    proxy_check, proxies = check_proxies(cases, _unread(table, drop))
    advance(2, 4)
    contraction = None
    if decision_maker is not None:
        scores = table.scores() if score is not None else None if answers is None else answers.scores
        makers = table.grouped[table.codebook.others[0]].distinct
        grouping = group_values(decision_maker, makers.present(), makers.sizes().tolist())
        contraction = contract(cases, grouping.codes[makers.codes], grouping.names, scores, notes)
    selective = check_selective(cases, contraction)
    if selective.status == "found":
        text = (
            "The known outcomes are a selected lot. So the last three checks describe those people only, and do not "
            "judge the past decisions."
        )
        cases, notes = replace(cases, decisions=None), [*notes, Note("selected_outcomes_only", text)]
    majority, held_out = check_majority(cases, estimator)
    amplification = _amplification(cases, answers, held_out, decision)
    if selective.status == "found":
        majority, amplification = _among_the_selected(majority), _among_the_selected(amplification)
    advance(3, 4)
    return DiagnosisResult(
        columns=list(table.codebook.sensitive),
        outcome=table.y.name,
        adverse=cases.adverse,
        proxies=proxies,
        proxy_check=proxy_check,
        sampling_bias=sampling,
        selective_labels=selective,
        proxy_labels=check_labels(cases, label_error),
        majority=majority,
        amplification=amplification,
        confidence=confidence,
        rows=table.rows,
        notes=notes,
        provenance=Provenance(table.paths),
    )


def _people(table: TrainingSet, outcomes: Floats) -> TrainingData:
    (groups, codes), sensitive = table.groups(), table.codebook.sensitive
    if not 2 <= len(groups.keys) <= MOST_GROUPS:
        raise InputError(
            f"A diagnosis compares 2 to {MOST_GROUPS} groups, and {quoted(group_label(sensitive))} has "
            f"{len(groups.keys):,}: {listing(groups.names, 4)}. Name another column, or cut a number with "
            f"{argument('bins')}."
        )
    # The held-out rows are chosen by a hash of the columns, whose order in the file must not matter.
    source = table.X.select(sorted(table.X.without(sensitive).names, key=column_key))
    features = Features(Schema.learn(source, table.weights, table.codebook.keep_spellings), source)
    return TrainingData(features, codes, source.select([]), outcomes == 1, table.weights, tuple(groups.names))


def _unread(table: TrainingSet, drop: Any) -> list[str]:
    """The columns that have no part and that the user did not drop."""
    return sorted(table.table.without([*table.X.names, *table.codebook.columns, *table.table.find(drop)]).names)


def _among_the_selected(check: _Check) -> _Check:
    """What is ruled out for a selected lot is not ruled out for everyone."""
    if check.status != "clear":
        return check
    finding = f"{check.finding} But that holds only for those whose outcome is known, who are a selected lot."
    return replace(check, status="not_tested", finding=finding)


def _ask(model: Any, table: TrainingSet, drop: Any, people: TrainingData) -> Answers:
    """The model's answers on the rows as the user gave them, turned to face the same way as the outcome."""
    check_readable(table, model)
    rows, codebook = model_table(table, model), table.codebook
    if not hasattr(model, "feature_names_in_"):
        rows = rows.without([*codebook.roles.values(), *codebook.others, *table.table.find(drop)])
    positive = table.y.native(np.flatnonzero(people.outcome)[:1]).to_list()[0]
    answers = Respondent(model, positive, is_outcome=True).ask(rows)
    if answers.decisions is None:
        raise InputError("model must give decisions with two values, and it gave other numbers.")
    return answers


def _amplification(
    cases: Cases, answers: Answers | None, held_out: tuple[Cases, Bools] | None, decision: str | None
) -> AmplificationCheck:
    rows = cases.known
    if answers is not None and answers.decisions is not None:
        decisions, source = answers.decisions, "the given model"
    elif cases.decisions is not None:
        rows, decisions, source = rows & ~np.isnan(cases.decisions), cases.decisions == 1, quoted(decision)
    elif held_out is not None:
        test, decisions = held_out
        return check_amplification(test, test.known, decisions, "a model trained on these data")
    else:
        return untested("There are no decisions, and too little to train a model on. Give --decision.")
    return check_amplification(cases, rows, decisions, source)


def _about_gaps(cases: Cases) -> Iterator[Note]:
    if n_unknown := int((~cases.known).sum()):
        text = f"{n_unknown:,} of the rows have no outcome. They count only for proxies, sampling and selective labels."
        yield Note("missing_outcomes", text)
    if cases.decisions is not None and (n_unknown := int(np.isnan(cases.decisions).sum())):
        text = f"{n_unknown:,} of the rows have no decision, and take no part in the figures that need one."
        yield Note("missing_decisions", text)
    if small := [name for name, size in zip(cases.names, cases.seen(cases.known).round(6), strict=True) if size < 100]:
        text = f"Under 100 outcomes are known for {listing(small)}, so only a gross fault would show."
        yield Note("small_groups", text)
