"""AdversarialRepresentation: what a new logistic regression makes of it, and how much it leaks.

python benchmarks/bench_adversarial.py [--seeds 3] [--adult-only | --rare-only]      (most need the reference data)

Adult has its publisher's split, and the others a random 70/30 one. The last table is of small samples with a rare
outcome, beside a plain logistic regression, as means over the seeds.
"""

import argparse
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import evenhand as eh
from evenhand.metrics import demographic_parity_difference, equal_opportunity_difference, equalized_odds_difference
from evenhand.report.numbers import Interval

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.models.neural.rare import rare_outcome

#: The training rows, the test rows and the attribute. The outcome is the column "y".
Task = tuple[pl.DataFrame, pl.DataFrame, str]
VARIANTS: dict[str, dict[str, Any]] = {
    "No adversary": {"adversary_weight": 0},
    "Gradient reversal": {"training": "gradient_reversal"},
    "Cross-entropy": {"adversary_loss": "cross_entropy"},
    "Cross-entropy, weight 5": {"adversary_loss": "cross_entropy", "adversary_weight": 5},
    "With a decoder": {"reconstruction_weight": 1},
    "Equal opportunity": {"constraint": "equal_opportunity"},
    "Equalized odds": {"constraint": "equalized_odds"},
}


def adult() -> Task:
    table = eh.datasets.load_adult().with_columns(y=pl.col("income") == ">50K").drop("fnlwgt", "income")
    train, test = table.partition_by("split", include_key=False)
    return train, test, "sex"


def others() -> Iterator[tuple[str, Task]]:
    age, sets = pl.col("age"), eh.datasets
    compas = sets.load_compas().filter(pl.col("race").is_in(["African-American", "Caucasian"]))
    kept = ("age", "sex", "race", "priors_count", "juv_fel_count", "c_charge_degree")
    tables = {
        "Bank": (sets.load_bank().with_columns(age.is_between(25, 60), y=pl.col("y") == "yes"), "age"),
        "COMPAS": (compas.select(*kept, y=pl.col("two_year_recid") == 1), "race"),
        "German": (sets.load_german().with_columns(age > 25, y=pl.col("credit") == 1).drop("credit"), "age"),
    }
    for name, (table, sensitive) in tables.items():
        shuffled, cut = table.sample(fraction=1, shuffle=True, seed=0), int(0.7 * table.height)
        yield f"{name} by {sensitive}", (shuffled[:cut], shuffled[cut:], sensitive)


def small_samples(seed: int) -> Iterator[tuple[str, Task]]:
    age, sets = pl.col("age"), eh.datasets
    bank = sets.load_bank().drop("duration").with_columns(y=pl.col("y") == "yes")
    tables = {
        "German by age": (
            sets.load_german().with_columns(age > 25, y=pl.col("credit") == 2).drop("credit"),
            "age",
            700,
        ),
        "Bank by marriage": (bank.with_columns(pl.col("marital") == "married"), "marital", 1000),
        "Adult by sex": (adult()[0], "sex", 1000),
    }
    for name, (table, sensitive, n_rows) in tables.items():
        shuffled = table.sample(fraction=1, shuffle=True, seed=seed)
        yield f"{name}, {n_rows:,} rows", (shuffled[:n_rows], shuffled[n_rows : n_rows + 8000], sensitive)
    for n_rows, rate in ((500, 0.12), (1000, 0.03), (1000, 0.08), (2000, 0.03)):
        tables_of_one_kind = (rare_outcome(n, rate, [seed, n]) for n in (n_rows, 8000))
        yield f"Simulated, {n_rows:,} rows, {rate:.0%}", (*tables_of_one_kind, "g")


def ranking(model: Any, task: Task) -> list[float]:
    """The AUC for the outcome, the share of the base rate's log loss that is saved, and the AUC for the group."""
    train, test, sensitive = task
    chances = model.set_params(sensitive=sensitive).fit(train.drop("y"), train["y"]).predict_proba(test)[:, 1]
    saved = 1 - log_loss(test["y"], chances) / log_loss(test["y"], np.full(test.height, train["y"].mean()))
    group = roc_auc_score(test[sensitive] == test[sensitive][0], chances)
    return [roc_auc_score(test["y"], chances), saved, max(group, 1 - group)]


def show_small_samples(n_seeds: int) -> None:
    found = defaultdict(list)
    for seed in range(100, 100 + n_seeds):
        for title, task in small_samples(seed):
            models = eh.UnawareClassifier(estimator="logistic"), eh.AdversarialRepresentation(random_state=seed)
            found[title].append([ranking(model, task) for model in models])
    print("\n| Plain, adversarial | AUC, outcome | Log loss saved | AUC, group |\n" + "| --- " * 4 + "|")
    for title, figures in found.items():
        print(f"| {title} | {' | '.join(f'{a:.3f}, {b:.3f}' for a, b in np.mean(figures, axis=0).T)} |")


def measure(title: str, model: Any, task: Task) -> None:
    train, test, sensitive = task
    start = time.process_time()
    model.set_params(sensitive=sensitive).fit(train.drop("y"), train["y"])
    seconds = time.process_time() - start
    decisions = LogisticRegression(max_iter=1000).fit(model.transform(train), train["y"]).predict(model.transform(test))
    gaps = [
        gap(test["y"], decisions, sensitive_features=test[sensitive])
        for gap in (demographic_parity_difference, equal_opportunity_difference, equalized_odds_difference)
    ]
    leak = eh.leakage_test(model, test)
    cells = [
        *(f"{value:.3f}" for value in (np.mean(decisions == test["y"].to_numpy()), *gaps)),
        f"{leak.raw.auc.value:.3f}",
        str(Interval(leak.representation.auc)),
        "" if leak.adversary is None else f"{leak.adversary.auc.value:.3f}",
        f"{seconds:.0f}",
    ]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def show_representations(n_seeds: int, adult_only: bool) -> None:
    header = ["Model", "Accuracy", "Parity gap", "TPR gap", "Odds gap", "AUC, raw", "AUC, fresh", "AUC, adversary"]
    print(f"| {' | '.join(header)} | Processor seconds |\n" + "| --- " * 9 + "|")
    task = adult()
    for seed in range(n_seeds):
        measure(f"Defaults, seed {seed}", eh.AdversarialRepresentation(random_state=seed), task)
    for title, settings in VARIANTS.items():
        measure(title, eh.AdversarialRepresentation(**settings), task)
    measure("`LearnedFairRepresentation`", eh.LearnedFairRepresentation(), task)
    for title, task in () if adult_only else others():
        measure(f"{title}, no adversary", eh.AdversarialRepresentation(adversary_weight=0), task)
        measure(f"{title}, defaults", eh.AdversarialRepresentation(), task)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--adult-only", action="store_true")
    parser.add_argument("--rare-only", action="store_true")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".*unseen in training")
    if not options.rare_only:
        show_representations(options.seeds, options.adult_only)
    if not options.adult_only:
        show_small_samples(options.seeds)


if __name__ == "__main__":
    main()
