"""A clean table, and the same table with each source of unfairness planted in it."""

import numpy as np
import polars as pl
from scipy.special import ndtr

POPULATION = {"a": 0.75, "b": 0.25}


def table(fault=None, n_rows=4000, seed=0):
    """``truth`` is the outcome before any fault hides or spoils it."""
    random = np.random.default_rng(seed)
    is_b = random.random(n_rows) < (0.15 if fault == "sampling_bias" else 0.25)
    x, z, w, hunch = random.normal(size=(4, n_rows))
    if fault == "proxies":
        w = w * np.where(is_b, 3, 1)
    if fault == "joint_proxies":
        w = np.abs(w) * np.sign(z) * np.where(is_b, 1, -1)
    merit = x * (np.where(is_b, -1, 1) if fault == "majority" else 1) + hunch / 2
    truth = 2 * merit + random.logistic(size=n_rows) > 0
    judge = random.integers(0, 5, n_rows)
    accepted = merit + random.normal(size=n_rows) > 0.6 - 0.5 * judge
    if fault == "amplification":
        accepted &= ~is_b | (random.random(n_rows) < 0.6)
    y = pl.Series(truth & ~(is_b & (random.random(n_rows) < 0.17)) if fault == "proxy_labels" else truth)
    if fault == "selective_labels":
        y = y.set(pl.Series(~accepted), None)
    columns = {"g": np.where(is_b, "b", "a"), "x": x, "z": z, "w": w, "judge": judge, "accepted": accepted}
    return pl.DataFrame(columns | {"y": y, "truth": truth})


def opposed(sizes, odd=(), intercept=0.0, seed=0):
    """Groups of these sizes. In the ``odd`` ones, x has the opposite relation to the outcome."""
    random = np.random.default_rng(seed)
    group = np.repeat(np.arange(len(sizes)), sizes)
    x, z = random.normal(size=(2, len(group)))
    y = intercept + 2 * x * np.where(np.isin(group, odd), -1, 1) + random.logistic(size=len(group)) > 0
    return pl.DataFrame({"g": np.array(list("abcdefghijkl"))[group], "x": x, "z": z, "y": y})


def mislabeled(share, n_rows=20_000, seed=0):
    """Two equal groups. This share of b's true positives is recorded as negative."""
    data = opposed([n_rows // 2] * 2, seed=seed)
    is_spoilt = pl.Series(np.random.default_rng([seed, 1]).random(data.height) < share) & (data["g"] == "b")
    return data.with_columns(y=pl.col("y") & ~is_spoilt)


def skewed(labels, decisions, sizes=(10_000, 10_000), agreement=0.7, seed=0):
    """Each group's rates of positive labels and decisions, whose normal scores correlate by ``agreement``."""
    random = np.random.default_rng(seed)
    group = np.repeat(np.arange(len(sizes)), sizes)
    merit, noise = random.normal(size=(2, len(group)))
    view = agreement * merit + np.sqrt(1 - agreement**2) * noise
    y, accepted = ndtr(merit) < np.array(labels)[group], ndtr(view) < np.array(decisions)[group]
    return pl.DataFrame({"g": np.array(list("abcdefghijkl"))[group], "y": y, "accepted": accepted})
