"""From the trials to the figures, the paper's claims put to the test, and the report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from evenhand.core import joined
from evenhand.report import Block, Bullets, Cell, Document, Number, Paragraph, Section, Table
from evenhand.reproduction.adafair import exhibits
from evenhand.reproduction.adafair.experiment import JUDGED, Runs, Trial
from evenhand.reproduction.adafair.methods import (
    ADABOOST,
    ADAFAIR,
    BASELINES,
    BEYOND_THE_PAPER,
    BY_C,
    KRASANAKIS,
    METHODS,
    NO_CUMUL,
    PUBLISHED_MEASURES,
    SMOTEBOOST,
    TARGETS,
    ZAFAR,
    PaperMethod,
)
from evenhand.reproduction.exhibits import KEY, figure_table
from evenhand.reproduction.findings import Figure, Findings
from evenhand.reproduction.measuring import N_SPLITS

# Each claim is that the first method has more of something than the second.
_Amount = Callable[[Runs], float]
_GAP: _Amount = partial(Runs.mean, measure="equalized_odds_sum")
_CLAIMS: list[tuple[str, PaperMethod, PaperMethod, _Amount]] = [
    ("AdaBoost is less fair than AdaFair", ADABOOST, ADAFAIR, _GAP),
    ("SMOTEBoost is less fair than AdaFair", SMOTEBOOST, ADAFAIR, _GAP),
    ("Krasanakis is fairer than AdaBoost", ADABOOST, KRASANAKIS, _GAP),
    ("Krasanakis has a lower TPR than AdaFair", ADAFAIR, KRASANAKIS, lambda runs: runs.mean("tpr")),
    ("Zafar is fairer than AdaBoost", ADABOOST, ZAFAR, _GAP),
    ("Zafar has a lower TPR than AdaFair", ADAFAIR, ZAFAR, lambda runs: runs.mean("tpr")),
    ("NoCumul is less fair than AdaFair", NO_CUMUL, ADAFAIR, _GAP),
    ("NoCumul's gap varies more by split", NO_CUMUL, ADAFAIR, lambda runs: runs.values("equalized_odds_sum").std()),
    ("c = 1 has the higher balanced accuracy", BY_C[1], BY_C[0], lambda runs: runs.mean("balanced_accuracy")),
    ("c = 0 has the higher accuracy", BY_C[0], BY_C[1], lambda runs: runs.mean("accuracy")),
]

_METHOD = (
    f"Each data set is halved at random {N_SPLITS} times. A model is fitted on one half, with the sensitive attribute "
    "among its features, and measured on the other. Boosting runs 200 rounds of stumps. The splits are not the "
    "authors' own, so figures differ by chance, most of all on COMPAS, which is small.",
    "Eq.Odds is the gap between the two groups' true positive rates (TPR) plus the gap between their true negative "
    "rates (TNR). It runs from 0 to 2, and lower is fairer.",
    'AdaFair here is rule="published", which follows the authors\' code. The published figures for AdaFair and '
    "AdaBoost are from their run logs, and the rest are from the data behind their charts.",
    "The constant model accepts nobody, so it has no gap and a balanced accuracy of 0.5. The uncorrected one is "
    "AdaBoost. Each misses one of AdaFair's two targets.",
    "SMOTEBoost keeps its made-up rows, as the authors' runs did. How many it makes in a round is taken from a later "
    "script of theirs, and may not be what lies behind their chart. It sets the trade between accuracy and TPR.",
    "Krasanakis is AdaptiveReweightingClassifier. Zafar is ConstrainedLogisticRegression with "
    'constraint="equalized_odds" and bound=0, the tightest setting of their method. The paper has no figures for it '
    "on KDD.",
)


def findings(trials: Sequence[Trial]) -> Findings:
    against = [
        exhibits.comparison(
            f"{trial.task.name}: against the baselines", exhibits.rows_by_method(trial, ADAFAIR, *BASELINES)
        )
        for trial in trials
    ]
    cumulative = exhibits.comparison("AdaFair and NoCumul", exhibits.rows_by_data(trials, ADAFAIR, NO_CUMUL))
    figures = [figure for trial in trials for method in METHODS for figure in _figures(trial, method)]
    sentences, claims = Bullets([_sentence(trial) for trial in trials]), _claims(trials)
    own = [figure for trial in trials for figure in _figures(trial, ADAFAIR)]
    sizes = joined(f"{len(trial.runs[JUDGED])} for {trial.task.name}" for trial in trials)
    footnote = (
        "Where the authors' run logs and their chart differ, both are shown, and the logs are the target. So that "
        "chance does not decide a target, splits are added until the standard error of its mean is a fifth of its "
        f"tolerance. They are {sizes}. The other tables are of the first {N_SPLITS}."
    )
    opening = Section("Findings", [sentences, figure_table("AdaFair", own, footnote), claims])
    others = figure_table("The other methods", [figure for figure in figures if figure not in own])

    baselines: list[Block] = [Paragraph(KEY)]
    for trial, exhibit in zip(trials, against, strict=True):
        baselines += [exhibit, exhibits.group_rates(trial.task, exhibits.rows_by_method(trial, ADAFAIR, *BASELINES))]
    no_cumul = Paragraph("NoCumul takes the gap from the last learner alone, where AdaFair takes it from the ensemble.")
    by_c = Paragraph(
        "AdaFair keeps the number of learners with the least c × balanced error + (1 − c) × error + Eq.Odds. "
        "Where the outcomes are about equally common, the two errors are alike and c changes little. With c = 0, a "
        "short ensemble that accepts few people can win by its small gap, so accuracy need not rise."
    )
    beyond = Paragraph(
        'Evenhand\'s default rule treats all groups alike. With class_weight="balanced", each outcome starts with '
        "half of the weight, which the authors name as future work."
    )
    variants = exhibits.comparison("AdaFair's variants", exhibits.rows_by_data(trials, ADAFAIR, *BEYOND_THE_PAPER))
    sections = [
        opening,
        Section("Figures with no target", [others]),
        Section("AdaFair against the baselines", baselines),
        Section("Cumulative against non-cumulative", [no_cumul, cumulative, exhibits.stability(trials)]),
        Section("The effect of c", [by_c, exhibits.effect_of_c(trials)]),
        Section("Beyond the paper", [beyond, variants]),
        Section("Method", [Bullets(_METHOD), _data_sets(trials)]),
    ]
    title, notes = "AdaFair, reproduced", _notes(trials)
    subtitle = 'V. Iosifidis and E. Ntoutsi, "AdaFair: Cumulative Fairness Adaptive Boosting", CIKM 2019'
    short = [Section("Our figures beside the published ones", [*against, cumulative]), opening]
    answers = [answer for row in claims.rows for answer in row[1:] if answer != "not run"]
    return Findings(
        figures,
        Document(title, subtitle, sections, notes=notes),
        Document(title, subtitle, short, notes=notes),
        [f"The AdaFair paper's claims hold in {answers.count('yes')} of {len(answers)} comparisons."],
    )


def _figures(trial: Trial, method: PaperMethod) -> list[Figure]:
    figures = []
    for measure in PUBLISHED_MEASURES:
        published, runs = (
            method.published_value(trial.task, measure),
            trial.runs.get(JUDGED if method is ADAFAIR else method.name),
        )
        if published is None or runs is None:
            continue
        name = f"{trial.task.name}, {method.name}, {measure}"
        figure = Figure.over_splits("adafair", name, published, runs.values(measure))
        figures.append(_targeted(figure, trial, measure) if method is ADAFAIR and measure in TARGETS else figure)
        if charted := method.charted.get(trial.task.name, {}).get(measure):
            figures.append(replace(figure, name=f"{name}, in the chart", published=charted))
    return figures


def _targeted(figure: Figure, trial: Trial, measure: str) -> Figure:
    tolerance, better = TARGETS[measure]
    figure = replace(figure, tolerance=tolerance, better=better)
    if measure == "balanced_accuracy":
        return figure.against("constant", trial.constant().mean(measure))
    return figure.against("uncorrected", trial.runs[ADABOOST.name].mean(measure))


def _sentence(trial: Trial) -> str:
    gap, accuracy = (
        [Number(trial.runs[name].mean(measure)) for name in (JUDGED, ADABOOST.name)]
        for measure in ("equalized_odds_sum", "balanced_accuracy")
    )
    text = (
        f"On {trial.task.name}, AdaFair's Eq.Odds is {gap[0]} where AdaBoost's is {gap[1]}, at a balanced accuracy "
        f"of {accuracy[0]} against {accuracy[1]}."
    )
    if charted := ADAFAIR.charted.get(trial.task.name, {}).get("equalized_odds_sum"):
        logged = Number(ADAFAIR.published_value(trial.task, "equalized_odds_sum"))
        text += (
            f" The authors' logs give an Eq.Odds of {logged}, which is the target, and their chart {Number(charted)}."
        )
        if _GAP(trial.runs[JUDGED]) > charted + TARGETS["equalized_odds_sum"][0]:
            text += " Held to the chart, ours would miss."
    return text


def _claims(trials: Sequence[Trial]) -> Table:
    def outcome(trial: Trial, first: PaperMethod, second: PaperMethod, amount: _Amount) -> str:
        amounts = [amount(runs) for _, runs in trial.among(first, second)]
        if len(amounts) < 2:
            return "not run"
        return "equal" if amounts[0] == amounts[1] else "yes" if amounts[0] > amounts[1] else "no"

    rows = [[claim[0], *(outcome(trial, *claim[1:]) for trial in trials)] for claim in _CLAIMS]
    footnote = "Each compares means over the splits, however small the difference. None is a test of significance."
    return Table("Does the paper's pattern hold?", ["Claim", *(trial.task.name for trial in trials)], rows, footnote)


def _data_sets(trials: Sequence[Trial]) -> Table:
    rows: list[list[Cell]] = [
        [
            trial.task.name,
            *(Number(size, "count") for size in trial.features.shape),
            Number(float(trial.outcome.mean()), "percent"),
            f"{trial.task.sensitive} = {trial.task.protected}",
        ]
        for trial in trials
    ]
    return Table("Data", ["Data", "Rows", "Features", "Positive", "Protected group"], rows)


def _notes(trials: Sequence[Trial]) -> list[str]:
    notes, cut_short = [], []
    for trial in trials:
        for method in METHODS:
            runs, label = trial.runs.get(method.name), f"{method.name} on {trial.task.name}"
            if runs is None or len(runs) < N_SPLITS:
                cut_short.append(f"{label} ({len(runs or ())})")
            notes += [f"{label}: {text}" for text in (runs.warnings if runs else ())]
    if cut_short:
        notes.append(f"To save time, these ran on fewer than {N_SPLITS} splits: {joined(cut_short)}. --full runs all.")
    return notes
