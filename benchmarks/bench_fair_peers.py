"""FairClassifier beside Fairlearn's ExponentiatedGradient, OxonFair and error-parity, all on the same learner.

    EVENHAND_DATA=<folder> OXONFAIR_PYTHON=<python> ERROR_PARITY_PYTHON=<python> python benchmarks/bench_fair_peers.py

The last two name environments made with `pip install oxonfair` and `pip install error-parity "numpy<2"`. Without
them those peers are left out. Accuracy is compared at equal held-out gap, by reading FairClassifier's curve there.
Every point of the curve counts, whatever its accuracy. The last column is the model as fitted, with nothing read off.
"""

import argparse
import os
import subprocess
import time
import warnings
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from fairlearn.reductions import DemographicParity, EqualizedOdds, ExponentiatedGradient
from lightgbm import LGBMClassifier

import evenhand as eh
from evenhand.metrics.gaps import GAPS
from evenhand.metrics.rates import RATES, confusion_counts

TOLERANCE = 0.02
CURVE = (0.0, 0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2, 1.0)
OUTSIDE = {"OxonFair": "oxonfair", "error-parity, using the attribute": "error_parity"}


def cases() -> list[tuple[str, pl.DataFrame, pl.Series, pl.Series, str, int]]:
    adult = eh.datasets.load_adult()
    X, rich = adult.drop("fnlwgt", "split", "income", "sex", "race"), adult["income"] == ">50K"
    race = adult["race"].replace_strict({"White": "White", "Black": "Black"}, default="Other")
    german = eh.datasets.load_german()
    return [
        ("Adult by sex", X, rich, adult["sex"], "demographic_parity", 1),
        ("Adult by sex", X, rich, adult["sex"], "equalized_odds", 1),
        ("Adult by race and sex", X, rich, adult["sex"] + race, "demographic_parity", 1),
        ("Adult by race and sex", X, rich, adult["sex"] + race, "equalized_odds", 1),
        (
            "German by age",
            german.drop("credit", "age"),
            german["credit"] == 1,
            german["age"] > 25,
            "demographic_parity",
            4,
        ),
    ]


def learner(n_jobs: int | None = 1) -> LGBMClassifier:
    """Each fit has one thread, since LightGBM's own stall on a busy machine. FairClassifier runs fits side by side."""
    return LGBMClassifier(verbose=-1, n_jobs=n_jobs)


def clocks() -> np.ndarray:
    """Seconds on the wall, and of processor time."""
    return np.array([time.perf_counter(), time.process_time()])


def codes(column: pl.Series) -> np.ndarray:
    return (column if column.dtype.is_numeric() else column.cast(pl.String).rank("dense") - 1).to_numpy()


def outside_peer(name: str, X: np.ndarray, y: np.ndarray, groups: np.ndarray, halves: list, constraint: str) -> tuple:
    """These tune a fitted model on a third of the training rows, which it must not have seen."""
    start = clocks()
    (fit, tune), test = np.split(halves[0], [2 * len(halves[0]) // 3]), halves[1]
    models = [learner().fit(X[fit], target[fit]) for target in ([y, groups] if name == "oxonfair" else [y])]
    tuned = np.hstack([model.predict_proba(X[tune]) for model in models])
    seconds = clocks() - start
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.npz")
        tested = np.hstack([model.predict_proba(X[test]) for model in models])
        np.savez(path, fit=tuned, y=y[tune], groups=groups[tune], test=tested, test_groups=groups[test])
        script = Path(__file__).with_name("peers") / f"with_{name}.py"
        command = [os.environ[f"{name.upper()}_PYTHON"], script, path, constraint, str(TOLERANCE)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return np.load(path)["decisions"].astype(float), seconds + np.load(path)["seconds"]


def one_split(X: np.ndarray, y: np.ndarray, groups: np.ndarray, constraint: str, seed: int) -> dict:
    """Held-out gap, accuracy and seconds of fitting, for each peer and each point of our curve."""
    train, test = halves = np.array_split(np.random.default_rng(seed).permutation(len(y)), 2)

    def figures(chances: np.ndarray, seconds: np.ndarray) -> list[float]:
        counts = confusion_counts(y[test] == 1, chances, groups[test], groups.max() + 1)
        return [GAPS[constraint].value(counts), RATES["accuracy"].value(counts.sum(axis=0)), *seconds]

    start = clocks()
    ours = eh.FairClassifier(-1, estimator=learner(None), constraint=constraint, tolerance=TOLERANCE)
    ours.fit(np.column_stack([X, groups])[train], y[train])
    seconds = clocks() - start
    results: dict = {limit: figures(ours.with_tolerance(limit).predict(X[test]), seconds) for limit in CURVE}

    # Fairlearn bounds each group's distance from the overall rate, which allows up to twice that between groups.
    moment = (DemographicParity if constraint == "demographic_parity" else EqualizedOdds)(
        difference_bound=TOLERANCE / 2
    )
    start = clocks()
    peer = ExponentiatedGradient(learner(), moment).fit(X[train], y[train], sensitive_features=groups[train])
    seconds = clocks() - start
    results["ExponentiatedGradient"] = figures(peer._pmf_predict(X[test])[:, 1], seconds)
    for title, name in OUTSIDE.items():
        # OxonFair's grid has a dimension for each inferred group, and with six it asks for over 40 GB.
        if f"{name.upper()}_PYTHON" in os.environ and not (name == "oxonfair" and groups.max() > 1):
            results[title] = figures(*outside_peer(name, X, y, groups, halves, constraint))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=3)
    n_splits = parser.parse_args().splits
    warnings.simplefilter("ignore")
    print(
        "| Data | Constraint | Peer | Its gap | Its accuracy | Our gap | Ours | Time ratio | In CPU time | As fitted |"
    )
    for title, frame, outcome, group, constraint, factor in cases():
        X, y = np.column_stack(list(map(codes, frame))).astype(float), outcome.to_numpy().astype(int)
        runs = defaultdict(list)
        for seed in range(n_splits * factor):
            for name, figures in one_split(X, y, codes(group).astype(int), constraint, seed).items():
                runs[name].append(figures)
        means = {name: np.mean(figures, axis=0) for name, figures in runs.items()}
        curve = {limit: means.pop(limit) for limit in CURVE}
        gaps, accuracies, wall, processor = np.array(sorted(curve.values(), key=lambda point: point[0])).T
        fitted = "{:.3f}, {:.4f}".format(*curve[TOLERANCE])
        for name, (gap, accuracy, its_wall, its_processor) in means.items():
            ours = f"{np.clip(gap, gaps[0], gaps[-1]):.3f} | {np.interp(gap, gaps, accuracies):.4f}"
            times = f"{its_wall / wall[0]:.1f} | {its_processor / processor[0]:.1f}"
            cells = (title, constraint, name, f"{gap:.3f}", f"{accuracy:.4f}", ours, times, fitted)
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
