"""People with a rare outcome, which follows two fair columns and two that the group shifts."""

import numpy as np
import polars as pl


def rare_outcome(n_rows, rate, seed):
    random = np.random.default_rng(seed)
    group = random.random(n_rows) < 0.4
    x = random.normal(size=(n_rows, 10))
    x[:, :2] += np.outer(group, [1.2, 0.8])
    risk = x[:, :4] @ [0.5, 0.4, 1.0, -1.0] + random.logistic(size=n_rows)
    return pl.DataFrame({f"x{j}": x[:, j] for j in range(10)} | {"g": group, "y": risk > np.quantile(risk, 1 - rate)})
