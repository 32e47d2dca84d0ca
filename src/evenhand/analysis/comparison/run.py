"""`compare`: try every method, choose one, and measure it on rows that played no part in the choice."""

from collections.abc import Mapping, Sequence
from typing import Any

from evenhand.analysis.comparison.choosing import Chooser
from evenhand.analysis.comparison.dropping import why_not_dropped, without_drivers
from evenhand.analysis.comparison.entrants import BASELINE, DROP_DRIVERS, entrants
from evenhand.analysis.comparison.judging import Judge
from evenhand.analysis.comparison.people import Cohort, Fold, folds_and_test, without_small_groups
from evenhand.analysis.comparison.records import Absence, Recommendation
from evenhand.analysis.comparison.result import ComparisonResult
from evenhand.analysis.comparison.trials import Trials, as_baseline, held_warnings, run_trials
from evenhand.analysis.training.fitting import note_source
from evenhand.analysis.training.held_out import audit_classifier
from evenhand.core import (
    Announce,
    InputError,
    Note,
    argument,
    as_list,
    check_flag,
    check_number,
    check_seed,
    check_whole,
    free_name,
    quoted,
)
from evenhand.data import (
    Bins,
    Codebook,
    DataTable,
    DecimalMark,
    Filter,
    ReadOptions,
    WeightKind,
    as_table,
    column_beside,
    paths_in,
    read_training_set,
)
from evenhand.metrics import checked_confidence, checked_limits
from evenhand.models import Objective, Problem, about_seen_rows
from evenhand.report import Provenance, records_settings


@records_settings("estimators")
def compare(
    data: Any,
    outcome: Any,
    *,
    sensitive: str | Sequence[str],
    limits: Mapping[str, float],
    positive: Any = None,
    adverse: bool = False,
    objective: Objective = "accuracy",
    use_sensitive: bool = False,
    infer_sensitive: bool = True,
    methods: Sequence[str] | None = None,
    baseline: Any = None,
    estimators: Any = None,
    n_splits: int = 3,
    time_budget: float | None = 120,
    confidence: float = 0.95,
    min_group_size: float = 30,
    drop: str | Sequence[str] | None = None,
    weight: str | None = None,
    weight_kind: WeightKind | None = None,
    cluster: str | None = None,
    survey_strata: str | None = None,
    time: str | None = None,
    date_format: str | None = None,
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
    announce: Announce | None = None,
) -> ComparisonResult:
    """Search for a less discriminatory model, and recommend the most accurate one inside the limits.

    A quarter of the rows is set aside. Every model is cross-validated on the rest, and the chosen one is then
    measured on that quarter.

    Parameters
    ----------
    data : path, list of paths or frame
        Files, or a pandas, polars or pyarrow frame.
    outcome : str or array-like
        The column to predict or, for a frame, the labels themselves. A series of labels takes the place of the column
        that has its name.
    sensitive : str or list of str
        The column of groups. Several mean their intersection.
    limits : dict of str to float
        The limit on each gap, such as ``{"demographic_parity": 0.05}``.
    positive : label, default=None
        The positive label. Not needed for 0/1, true/false or yes/no.
    adverse : bool, default=False
        Whether a positive decision harms. The impact ratio then compares the rates of being spared.
    objective : {"accuracy", "balanced_accuracy"}, default="accuracy"
        The measure by which the models are fitted and ranked.
    use_sensitive : bool, default=False
        Whether a model that needs the attribute at prediction may be recommended. It is measured either way.
    infer_sensitive : bool, default=True
        Whether a model that infers the attribute from the other columns may be recommended. It is measured either way.
    methods : list of str, default=None
        The names of the methods to try, as in ``evenhand fit --method``, and ``"drop-drivers"`` for the baseline
        without the columns that drive its gap. By default, that and all that aim at groups.
    baseline : classifier, default=None
        The model in use, against which gains, losses and costs are counted. It is fitted anew on each split. By
        default, LightGBM without the attribute.
    estimators : list or dict of classifiers, default=None
        More models to try, as a list or by name: Evenhand's own, or any scikit-learn classifier or Pipeline.
    n_splits : int, default=3
        The folds of the cross-validation.
    time_budget : float or None, default=120
        Seconds after which no more trials begin, or None for no limit. The search for drivers and the final
        fit come on top.
    confidence : float, default=0.95
        The level of every interval and verdict.
    min_group_size : float, default=30
        A group with fewer people behind a limited rate is left out, with a note, if two larger ones remain.
    drop : str or list of str, default=None
        Columns not to learn from.
    weight : str, default=None
        A column that says how many people each row stands for.
    weight_kind : {"count", "survey"}, default=None
        With ``"count"``, a weight is so many independent people, and equal rows are different people. Otherwise a
        weighted row is one draw, and so is a row with its copies.
    cluster : str, default=None
        A column whose rows are not independent where they share a value. No cluster is on both sides of a split, and
        every interval allows for them.
    survey_strata : str, default=None
        The column of a survey's strata, within which clusters are numbered. It makes the weights survey weights.
    time : str, default=None
        A column of dates, or of numbers such as years. The latest rows are then set aside, and each fold is tested on
        rows later than those it learnt from. It is no feature.
    date_format : str, default=None
        The pattern of those dates, such as ``"%d/%m/%Y"``, where it is not plain.
    missing : value, list or dict, default=None
        Values that mean unknown, such as "Decline to state", in every column or as ``{column: values}``.
    merge : dict, default=None
        Values to count as another group, such as ``{"F": "Female"}`` or ``{"race": {"Alaskan": "Other"}}``.
    bins : dict, default=None
        Where to cut numeric sensitive columns, such as ``{"age": 40}`` or ``{"age": [25, 40]}``.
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
        Seeds the splits and the methods.
    sheet : str, default=None
        The sheet of a workbook.
    encoding : str, default=None
        The encoding of text files. By default, UTF-8.
    column_names : list of str, default=None
        A name for each column of a file that has no header.
    decimal : {".", ","}, default=None
        The decimal mark of numbers held as text.
    announce : callable, default=None
        Called with a sentence before each fit, as ``print`` could be.

    Returns
    -------
    ComparisonResult
        Every model's figures, the recommendation, and the fitted ``model``.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().drop("fnlwgt", "split").head(4000)
    >>> limits = {"demographic_parity": 0.05}
    >>> result = eh.compare(adult, "income", sensitive="sex", positive=">50K", limits=limits, methods=["fair"])
    >>> result.recommended.attribute_use != "uses"
    True
    """
    check_flag("use_sensitive", use_sensitive)
    check_flag("infer_sensitive", infer_sensitive)
    problem = Problem.of(checked_limits(limits or {}), objective, adverse)
    judge = Judge(problem, checked_confidence(confidence))
    if not problem.limits:
        raise InputError(f"Give the limit to meet, as in {argument('limits', {'demographic_parity': 0.05})}.")
    check_whole("n_splits", n_splits, 2, 100)
    check_seed(random_state)
    check_number("min_group_size", min_group_size, 0)
    if time_budget is not None:
        check_number("time_budget", time_budget, 0)

    notes: list[Note] = []
    if not isinstance(outcome, str | int):
        data, outcome, notes = _with_labels(data, outcome)
    roles: dict[str, Any] = {"outcome": outcome, "positive": positive, "weight": weight}
    codebook = Codebook(
        sensitive,
        **roles,
        missing=missing,
        merge=merge,
        bins=bins,
        decimal=decimal,
        where=where,
        exclude=exclude,
        keep_rows=keep_rows,
        keep_spellings=keep_spellings,
        categorical=categorical,
        cluster=cluster,
        weight_kind=weight_kind,
        survey_strata=survey_strata,
    )
    table = read_training_set(
        data,
        codebook,
        ReadOptions(sheet, encoding, column_names),
        drop=drop,
        learn_from=learn_from,
        to_split=True,
        time=time,
        date_format=date_format,
    )
    table = without_small_groups(table.as_draws(), problem.tolerances, min_group_size)
    people, folds, final, about_splits = folds_and_test(table, n_splits, random_state)

    common = {"sensitive": list(table.codebook.sensitive), "positive": table.positive, "objective": objective}
    common |= {"adverse": adverse, "random_state": random_state}
    named, cut = None if methods is None else as_list(methods), table.codebook.bins
    others = named and [name for name in named if name != DROP_DRIVERS]
    field, left_out = entrants(others, baseline, estimators, problem.limits, common, use_sensitive, cut)
    announce = announce or (lambda text: None)
    if (named is None or DROP_DRIVERS in named) and (why := why_not_dropped(field[0])):
        left_out[DROP_DRIVERS] = why
    elif named is None or DROP_DRIVERS in named:
        announce("Finding what drives the baseline's gap")
        with as_baseline():
            field[3:3] = lighter = without_drivers(field[0], people, folds[0].train, random_state)
        left_out |= {} if lighter else {DROP_DRIVERS: "No column was found to drive the baseline's gap."}
    results = run_trials(field, people, folds, time_budget, announce)
    entries = judge.entries(people, results)
    chooser = Chooser(
        judge, lambda a, b: judge.lead(people, results[a.name], results[b.name]), use_sensitive, infer_sensitive
    )
    chosen, reason = chooser.choose([e for e in entries if not results[e.name].entrant.reads_uncut], entries[0])
    recommended = model = None
    about_fits: list[Note] = []
    if chosen is not None:
        announce(f"Measuring {chosen.name} on the rows set aside")
        recommended, model, about_fits = _final_test(chosen.name, reason, results, people, final, judge)

    absent = [Absence(name, "not_applicable", why) for name, why in left_out.items()]
    for name, own in results.items():
        if own.failure or not own.rows:
            absent.append(
                Absence(name, "failed" if own.failure else "out_of_time", own.failure or "The time budget ran out.")
            )
    premises = [
        Note("fitted_elsewhere", f"About {quoted(entry.name)}: {text}")
        for entry in entries
        if (text := about_seen_rows(results[entry.name].entrant.model))
    ]
    described = None if baseline is None else " ".join(repr(baseline).split())
    return ComparisonResult(
        limits=problem.tolerances,
        objective=objective,
        confidence=judge.confidence,
        adverse=bool(adverse),
        columns=list(table.codebook.sensitive),
        n_splits=len(folds),
        rows=table.rows,
        recommended=recommended,
        models=entries,
        absent=absent,
        notes=[*notes, *table.notes, *about_splits, *premises, *about_fits],
        model=model,
        provenance=Provenance(table.paths, {"outcome": outcome, "limits": problem.tolerances, "baseline": described}),
        _table=table,
        _reason=reason,
    )


def _with_labels(data: Any, outcome: Any) -> tuple[DataTable, str, list[Note]]:
    """The table with the labels as a column, and its name. The column that they came from must not be learnt from."""
    if paths_in(data):
        raise InputError("With files, the outcome is the name of a column.")
    table = as_table(data)
    labels = column_beside(data, table.n_rows, outcome, free_name("outcome", table.names, "true"))
    values = labels.to_polars()
    alike = [c.name for c in table.columns if c.storage != "other" and c.to_polars().equals(values)]
    # A series keeps its column's name through a comparison or a recoding, as in data["income"] > 50_000.
    name, notes = getattr(outcome, "name", None), []
    if not isinstance(name, str) or name not in table.names:
        name = alike[0] if alike else labels.name
    elif name not in alike:
        text = f"Not learning from {quoted(name)}: the labels have that name, so they are taken to be made from it."
        notes.append(Note("columns_left_out", text))
    return table.with_columns([labels.renamed(name)]), name, notes


def _final_test(
    name: str, reason: str, results: Mapping[str, Trials], people: Cohort, fold: Fold, judge: Judge
) -> tuple[Recommendation, Any, list[Note]]:
    """The figures on the rows set aside, the model, and what its fit and the baseline's warned of."""
    rest, final = fold
    entrant, table = results[name].entrant, people.table
    seen = people.shown(results[BASELINE].entrant.reads_uncut)
    origin = "rows that played no part in fitting or choosing the model"
    with held_warnings() as warned:
        entries = entrant.entries(people.fit(entrant.model, rest, entrant.dropped))
        model, texts = {entry: (each, warned()) for entry, each in entries}[name]
        with as_baseline():
            baseline = model if name == BASELINE else seen.fit(results[BASELINE].entrant.model, rest)
        notes = [
            Note("final_fit", f"The final fit of {quoted(whose)} warned: {text}")
            for whose, own in ((name, texts), (BASELINE, warned()))
            for text in own
        ]
        # A rare category that fell among the rows set aside is this split's doing, and nothing for the user to fix.
        with as_baseline():
            before = seen.decide(baseline, final)
        after = people.decide(model, final)
        _, model.held_out_ = audit_classifier(
            model, table.take(final), origin, adverse=judge.problem.adverse, confidence=judge.confidence
        )
    note_source(model, table, judge.problem.adverse)
    figures = [judge.figures(people.sums(decision, final)) for decision in (after, before)]
    costs, changes = judge.costs(people, final, before, after), judge.changes(people, final, before, after)
    return Recommendation(name, model.attribute_use_, reason, figures[0], figures[1], *costs, changes), model, notes
