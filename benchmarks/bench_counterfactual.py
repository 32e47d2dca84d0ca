"""Counterfactuals beside a known truth.

python benchmarks/bench_counterfactual.py [PART ...] [--seeds 5] [--first-seed 1000] [--samples 100]

The parts are exact, linear, core, further, level-3 and level-2. The mechanisms were developed on the linear and core
families, with seeds below 1000, and on "interaction by group" alone of the further forms.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from types import SimpleNamespace

import numpy as np
import polars as pl
from scipy import stats
from scipy.special import expit

import evenhand as eh

SIZES = (1000, 5000, 20_000)
CLOSE = 0.03


def skewed(u: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """A normal variable bent into a log-normal one, with mean 0 and variance 1."""
    skew = np.maximum(skew, 1e-3)
    return (np.exp(skew * u - skew**2 / 2) - 1) / np.sqrt(np.expm1(skew**2))


def quantile(law: object, u: np.ndarray) -> np.ndarray:
    return law.ppf(stats.norm.cdf(u))


# Each form gives the mediator from p: the group a, the causes c and d, the normal noises u and v, the Gumbel noises g,
# and the strengths s and t, from 0.3 to 1.5, and b, from 0 to 1. A pair is a chain of two mediators.
LINEAR = {
    "normal noise": lambda p: p.b * p.a + p.s * p.c + p.u,
    "two causes": lambda p: p.b * p.a + p.s * p.c - p.t * p.d + p.u,
    "positive": lambda p: 50 + 5 * (p.b * p.a + p.s * p.c + p.u),
    "skewed noise": lambda p: p.b * p.a + p.s * p.c + skewed(p.u, 0.6),
    "t noise": lambda p: p.b * p.a + p.s * p.c + quantile(stats.t(5), p.u),
    "logistic": lambda p: p.b * p.a + p.s * p.c + p.g[0] > p.g[1],
    "linear chain": lambda p: (k := p.b * p.a + p.s * p.c + p.v, p.t * k + p.u),
}
CORE = {
    "slopes": lambda p: (1 + p.s * p.a) * p.c + 0.5 * p.u,
    "slopes and shift": lambda p: p.b * p.a + (1 - p.s * p.a) * p.c + p.t * p.u,
    "spreads": lambda p: p.b * p.a + 0.5 * p.c + (1 + p.s * p.a) * p.u,
    "spread along a cause": lambda p: p.b * p.a + p.c + np.exp(0.3 * p.s * p.c * (2 * p.a - 1)) * p.u,
    "curves": lambda p: p.b * p.a + p.c + 0.6 * p.s * p.a * (p.c**2 - 1) + 0.7 * p.u,
    "waves": lambda p: np.sin(2 * p.c + p.s * p.a) + 0.5 * p.t * p.u,
    "skew": lambda p: 0.5 * p.b * p.c + skewed(p.u, 0.7 * p.s * p.a),
    "log-normal": lambda p: np.exp(p.s * p.a + 0.5 * p.c + 0.6 * p.t * p.u),
    "all at once": lambda p: (1 + p.s * p.a) * p.c + 0.3 * p.a * p.c**2 + (1 + p.b * p.a) * skewed(p.u, p.t * p.a / 2),
    "yes/no, slopes": lambda p: p.b * p.a + (1 - 2 * p.s * p.a) * p.c + p.g[0] > p.g[1],
    "yes/no, curves": lambda p: p.c + p.s * p.a * (p.c**2 - 1) + p.g[0] > p.g[1],
    "yes/no, spreads": lambda p: p.b * p.a + 2 * p.c + (1 + p.s * p.a) * p.u > 0.5,
    "three categories": lambda p: np.array(["x", "y", "z"])[
        np.argmax(p.g + np.array([p.b * p.a + (1 - 2 * p.s * p.a) * p.c, p.t * p.c, 0 * p.c]), axis=0)
    ],
}
FURTHER = {
    "heavy tails": lambda p: p.b * p.a + p.c + (1 + p.s * p.a) * quantile(stats.t(2), p.u),
    "tails by group": lambda p: p.c + quantile(stats.t(np.where(p.a, 1 + p.s, 30)), p.u),
    "zero-inflated": lambda p: (p.v < p.b * p.a + 0.5 * p.c) * np.exp(0.5 * p.s * p.a + 0.3 * p.c + 0.5 * p.u),
    "censored at zero": lambda p: np.maximum(p.s * p.a + p.c + p.u, 0),
    "counts": lambda p: quantile(stats.poisson(np.exp(p.t + 0.5 * p.b * p.a + 0.4 * p.c)), p.u),
    "ratings": lambda p: np.clip(np.round(3 + 0.5 * p.s * p.a + 0.6 * p.c + 0.8 * p.u), 1, 5),
    "bounded": lambda p: 100 * expit(p.s * p.a + p.c + p.t * p.u),
    "threshold": lambda p: p.c + 1.5 * p.s * p.a * (p.c > p.b) + 0.5 * p.u,
    "two causes interact": lambda p: p.b * p.a + p.c + p.s * p.c * p.d + 0.7 * p.u,
    "interaction by group": lambda p: p.c + p.s * p.a * p.c * p.d + 0.7 * p.u,
    "chain": lambda p: (k := (1 + p.s * p.a) * p.c + p.b * p.a + 0.7 * p.v, np.tanh(k) + 0.3 * k + 0.4 * p.t * p.u),
    "chain through yes/no": lambda p: (k := p.s * p.a + p.c + p.g[0] > p.g[1], np.exp(k * p.t + 0.5 * p.u)),
    "three groups": lambda p: p.b * (p.a == 1) + (1 + p.s * (p.a == 2)) * p.c + (1 + p.t * (p.a == 1) / 2) * p.u,
    "a small group": lambda p: p.b * p.a + (1 + p.s * p.a) * p.c + 0.7 * p.u,
}
FORMS = LINEAR | CORE | FURTHER
SHARES = {"three groups": [0.5, 0.3, 0.2], "a small group": [0.95, 0.05]}
WITH_TWO_CAUSES = ("two causes", "two causes interact", "interaction by group")


class Simulation:
    """People, their graph, and the same people as members of each group. ``accept`` decides by the mediator."""

    def __init__(self, form: str, n_rows: int, seed: int) -> None:
        random = np.random.default_rng([seed, n_rows, *form.encode()])
        shares = SHARES.get(form, [0.5, 0.5])
        drawn = dict(zip("cduv", random.normal(size=(4, n_rows)), strict=True))
        drawn |= {"g": random.gumbel(size=(3, n_rows)), "b": random.random()}
        drawn |= dict(zip("st", random.uniform(0.3, 1.5, 2), strict=True))
        causes = "cd" if form in WITH_TWO_CAUSES else "c"

        def people(a: np.ndarray) -> pl.DataFrame:
            found = FORMS[form](SimpleNamespace(a=a, **drawn))
            mediators = dict(zip("km", found, strict=True)) if isinstance(found, tuple) else {"m": found}
            return pl.DataFrame({"a": a, **{name: drawn[name] for name in causes}, **mediators})

        self.data = people(random.choice(len(shares), n_rows, p=shares))
        self.worlds = [people(np.full(n_rows, a)) for a in range(len(shares))]
        self.graph = [f"{name} -> {'k -> ' * ('k' in self.data.columns)}m" for name in f"a{causes}"]
        self.cut = self.data["m"].quantile(random.uniform(0.4, 0.9)) if self.data["m"].dtype.is_numeric() else None

    def accept(self, rows: pl.DataFrame) -> pl.Series:
        return rows["m"].cast(str).is_in(["true", "x"]) if self.cut is None else rows["m"] >= self.cut

    def truly_changed(self, decide: Callable) -> float:
        actual = np.asarray(decide(self.data))
        return float(np.any([np.asarray(decide(each)) != actual for each in self.worlds], axis=0).mean())


def audited(form: str, n_rows: int, seed: int) -> dict:
    made = Simulation(form, n_rows, seed)
    result = eh.audit_counterfactual(made.data, made.accept, graph=made.graph, sensitive="a", n_draws=5, n_resamples=10)
    truth, found = made.truly_changed(made.accept), result.changed
    return {"error": abs(found.value - truth), "warned": not result.fits, "covered": found.low <= truth <= found.high}


def level_3(form: str, n_rows: int, seed: int) -> dict:
    """The error is the share of a level 3 model's decisions that truly change."""
    made = Simulation(form, n_rows, seed)
    y = made.accept(made.data).to_numpy() ^ (np.random.default_rng(seed).random(n_rows) < 0.1)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        model = eh.CounterfactualClassifier("a", graph=made.graph).fit(made.data, y)
    warned = any("counterfactually fair" in str(each.message) for each in said)
    return {"error": made.truly_changed(model.predict), "warned": warned, "covered": False}


def report(trial: Callable, forms: dict, seeds: range) -> None:
    runs = product(forms, SIZES, seeds)
    found = pl.DataFrame([{"form": form, "rows": n, **trial(form, n, seed)} for form, n, seed in runs])
    quiet, close = ~pl.col("warned"), pl.col("error") <= CLOSE
    figures = {
        "runs": pl.len(),
        "right, quiet": (close & quiet).sum(),
        "right, warned": (close & ~quiet).sum(),
        "wrong, warned": (~close & ~quiet).sum(),
        "wrong, quiet": (~close & quiet).sum(),
        "of those, in interval": (~close & quiet & pl.col("covered")).sum(),
        "worst quiet": pl.col("error").filter(quiet).max().round(3),
    }
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, tbl_hide_column_data_types=True):
        for by in ("form", "rows", pl.lit("all")):
            print(found.group_by(by, maintain_order=True).agg(**figures))


def measured(n_rows: int, seed: int, group: int | None = None) -> tuple[pl.DataFrame, np.ndarray]:
    """Three yes/no measures of one normal trait, each shifted by the group, and an outcome that follows it."""
    random = np.random.default_rng(seed)
    trait, born, luck = random.normal(size=n_rows), random.integers(0, 2, n_rows), random.logistic(size=n_rows)
    a = born if group is None else np.full(n_rows, group)
    measures = {f"m{j}": 1.5 * trait + 1.5 * a - 0.75 + random.logistic(size=n_rows) > 0 for j in range(3)}
    return pl.DataFrame({"a": a, **measures}), 2 * trait + luck > 0


def level_2(seeds: range) -> None:
    graph, shares = [f"a -> m{j}" for j in range(3)], []
    for seed in seeds:
        X, y = measured(20_000, seed)
        with warnings.catch_warnings(action="ignore"):
            model = eh.CounterfactualClassifier("a", graph=graph, level=2).fit(X, y)
        zero, one = (model.predict(measured(20_000, seed, a)[0]) for a in (0, 1))
        audit = partial(eh.audit_counterfactual, X, model, sensitive="a", n_draws=5, n_resamples=10)
        hidden = audit(graph=[*graph, *(f"trait -> m{j}" for j in range(3))], hidden="trait")
        shares.append([np.mean(zero != one), hidden.changed.value, audit(graph=graph).changed.value])
    truth, with_trait, without = np.mean(shares, axis=0)
    print(f"{truth:.3f} of decisions change; audited at {with_trait:.3f} with the trait, and {without:.3f} without")


def world(n_rows: int, seed: int, male: bool | None = None) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    born = random.random(n_rows) < 0.5
    is_male = born if male is None else np.full(n_rows, male)
    test = is_male + random.normal(size=n_rows)
    job = 1.5 * is_male - 0.7 + random.logistic(size=n_rows) > 0
    return pl.DataFrame({"male": is_male, "test": test, "job": job, "pay": test + 2 * job + random.normal(size=n_rows)})


def known_truth(n_samples: int) -> None:
    edges, data = ["male -> test -> pay", "male -> job -> pay"], world(100_000, 0)
    found, truth = eh.CausalModel(edges).fit(data).counterfactual(data, {"male": True}), world(100_000, 0, True)
    print(f"Largest error in a number, of an effect of 1: {(found['test'] - truth['test']).abs().max():.4f}")
    moved = [(each["job"] != data["job"]).mean() for each in (found, truth)]
    print(f"Share whose category changes: {moved[0]:.4f}, truly {moved[1]:.4f}")
    gained = ((truth["pay"] > 1.5) & (data["pay"] <= 1.5)).filter(~data["male"]).mean()
    options = {"graph": edges, "sensitive": "male"}
    results = (
        eh.audit_counterfactual(world(500, s), lambda rows: rows["pay"] > 1.5, **options) for s in range(n_samples)
    )
    covered = [each.low <= gained <= each.high for each in (result.effects[0].gained for result in results)]
    print(f"Coverage of the 95% interval for the share who gain, 500 rows: {np.mean(covered):.3f} of {n_samples}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    chosen = range(options.first_seed, options.first_seed + options.seeds)
    parts = {
        "exact": partial(known_truth, options.samples),
        "linear": partial(report, audited, LINEAR, chosen),
        "core": partial(report, audited, CORE, chosen),
        "further": partial(report, audited, FURTHER, chosen),
        "level-3": partial(report, level_3, FORMS, chosen),
        "level-2": partial(level_2, chosen),
    }
    for part in options.parts or parts:
        print(part)
        parts[part]()
