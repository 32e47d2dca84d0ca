"""Loans on scales that standardising would ruin, with a category before the numbers."""

import numpy as np
import pandas as pd
from scipy.special import expit


def loans(n_rows=1500, seed=0):
    random = np.random.default_rng(seed)
    is_male = random.random(n_rows) < 0.5
    region = random.choice(["west", "north", "south"], n_rows)
    income = random.normal(50_000 + 12_000 * is_male, 15_000).round()
    debt = random.gamma(2, 5000, n_rows).round()
    odds = (income - 55_000) / 12_000 - (debt - 10_000) / 9000 + (region == "north") - 0.3
    X = pd.DataFrame(
        {
            "sex": np.where(is_male, "M", "F"),
            "region": pd.Categorical(region, ["west", "north", "south"]),
            "annual income": income,
            "debt": debt,
        }
    )
    return X, (random.random(n_rows) < expit(odds)).astype(int)


def rises(model, X, column, n_people=60):
    """Each person's change in score, from each of 20 values of the column to the next."""
    rows = X.iloc[np.repeat(np.arange(n_people), 20)].reset_index(drop=True)
    rows[column] = np.tile(np.linspace(X[column].min(), X[column].max(), 20), n_people)
    return np.diff(model.predict_proba(rows)[:, 1].reshape(n_people, 20), axis=1)
