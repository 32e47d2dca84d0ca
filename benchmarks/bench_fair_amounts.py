"""FairRegressor on simulated pay: how often `gaps_` holds the true gap, and the error beside the best fair prediction.

    python benchmarks/bench_fair_amounts.py [--fits 200]

Each fit has a fresh sample. The truth is the model's gap and error on 100,000 new people.
"""

import argparse
import warnings
from itertools import product

import numpy as np
import polars as pl
from scipy.stats import norm, wasserstein_distance

import evenhand as eh

SHARE = 0.3
RULES = {
    "Means, inferring the group": {},
    "Means, using it": {"use_sensitive": True},
    "Distributions": {"use_sensitive": True, "constraint": "distribution"},
}


def people(n_rows: int, seed: int) -> tuple[pl.DataFrame, np.ndarray]:
    """Skill is N(1, 1.5²) in the smaller group and N(0, 1) in the other. Pay is skill and noise; a hobby is a proxy."""
    random = np.random.default_rng(seed)
    group = random.random(n_rows) < SHARE
    skill = random.normal(group, 1 + group / 2)
    return pl.DataFrame({"group": group, "skill": skill, "hobby": random.normal(group)}), random.normal(skill, 0.5)


def gap(predictions: np.ndarray, group: np.ndarray, constraint: str = "mean_gap") -> float:
    a, b = predictions[group], predictions[~group]
    return abs(a.mean() - b.mean()) if constraint == "mean_gap" else wasserstein_distance(a, b)


def best(X: pl.DataFrame, model: eh.FairRegressor) -> np.ndarray:
    """The prediction of least squared error inside the model's limit, from the true densities."""
    group, skill, hobby = (column.to_numpy() for column in X)
    if model.constraint == "distribution":
        fair = SHARE + (1 + SHARE / 2) * (skill - group) / (1 + group / 2)
    else:
        odds = SHARE / (1 - SHARE) * norm.pdf(skill, 1, 1.5) / norm.pdf(skill) * np.exp(hobby - 0.5)
        chance = group * 1.0 if model.use_sensitive else odds / (1 + odds)
        fair = skill - gap(skill, group) / gap(chance, group) * (chance - SHARE)
    return fair + (skill - fair) * model.tolerance / gap(skill, group, model.constraint)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=200)
    n_fits = parser.parse_args().fits
    warnings.simplefilter("ignore")
    new, pay = people(100_000, n_fits)
    print("| Rule | Rows | Tolerance | Covered | True gap | RMSE | The best possible |")
    for (title, settings), (n_rows, tolerance) in product(
        RULES.items(), [(500, 0), (500, 0.3), (5000, 0), (5000, 0.3)]
    ):
        runs = []
        for seed in range(n_fits):
            model = eh.FairRegressor("group", tolerance=tolerance, **settings).fit(*people(n_rows, seed))
            predictions, stated = model.predict(new), model.gaps_["group"][model.constraint]
            truth = gap(predictions, new["group"].to_numpy(), model.constraint)
            runs.append([stated.low <= truth <= stated.high, truth, np.sqrt(np.mean((predictions - pay) ** 2))])
        covered, truth, error = np.mean(runs, axis=0)
        least = np.sqrt(np.mean((best(new, model) - pay) ** 2))
        print(
            f"| {title} | {n_rows:,} | {tolerance} | {covered:.0%} | {truth:.3f} | {error:.3f} | {least:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
