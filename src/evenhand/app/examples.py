"""An example for each job, with its choices already made. All but Adult are made up here, and say so."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from evenhand.app.commands import Option
from evenhand.datasets import load_adult

_MADE_UP = ("about", "legend=Made-up data, for illustration only")
_RACES = {
    "White": 0.47,
    "Black or African American": 0.19,
    "Hispanic or Latino": 0.17,
    "Asian": 0.12,
    "Decline to state": 0.05,
}


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    file_name: str
    table: Callable[[], pl.DataFrame]
    options: Sequence[Option]
    command: str = "audit"


def _census() -> pl.DataFrame:
    return load_adult().select("age", "sex", "race", "education", "occupation", "hours-per-week", "income")


def _applicants(random: np.random.Generator, n_rows: int) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "Applicant": [f"A{number:05}" for number in range(1, n_rows + 1)],
            "Sex": random.choice(["Female", "Male"], n_rows),
            "Race or ethnicity": random.choice(list(_RACES), n_rows, p=list(_RACES.values())),
            "Age": random.integers(19, 65, n_rows),
            "Job": random.choice(["Analyst", "Driver", "Sales"], n_rows),
        }
    )


def _funnel() -> pl.DataFrame:
    """Women pass the screening as often as men, and the interview less often."""
    random, n_rows = np.random.default_rng(1), 4_000
    people = _applicants(random, n_rows)
    is_woman = (people["Sex"] == "Female").to_numpy()
    passes = random.random((3, n_rows)) < [[0.6] * n_rows, [0.6] * n_rows, np.where(is_woman, 0.3, 0.5)]
    reached = np.array(["Applied", "Screened", "Interviewed", "Hired"])[passes.cumprod(axis=0).sum(axis=0)]
    return people.with_columns(pl.Series("Last stage", np.where(random.random(n_rows) < 0.03, "Withdrew", reached)))


def _screening() -> pl.DataFrame:
    """The tool advances Black applicants less often."""
    random, n_rows = np.random.default_rng(2), 5_000
    people = _applicants(random, n_rows)
    chance = np.where(people["Race or ethnicity"].str.starts_with("Black"), 0.32, 0.44)
    return people.with_columns(Result=np.where(random.random(n_rows) < chance, "Advanced", "Not advanced"))


def _staff() -> pl.DataFrame:
    """Women are in lower grades more often, and are paid 3% less within a grade."""
    random, n_rows = np.random.default_rng(3), 900
    is_woman, years = random.random(n_rows) < 0.5, random.integers(0, 25, n_rows)
    grade = 1 + random.binomial(4, np.where(is_woman, 0.42, 0.5))
    log_pay = 0.16 * grade + 0.008 * years - 0.03 * is_woman + random.normal(0, 0.06, n_rows)
    return pl.DataFrame(
        {
            "Employee": [f"E{number:04}" for number in range(1, n_rows + 1)],
            "Sex": np.where(is_woman, "Female", "Male"),
            "Grade": [f"Grade {number}" for number in grade],
            "Years of service": years,
            "Salary": np.round(28_000 * np.exp(log_pay), -1).astype(int),
        }
    )


#: By the job that each shows.
EXAMPLES = {
    "selection": Example(
        "Who was selected",
        "US census records of 1994, with a high income standing in for being selected.",
        "adult.csv",
        _census,
        [
            ("sensitive", "sex"),
            ("decision", "income"),
            ("positive", ">50K"),
            ("limit", "impact_ratio=0.8"),
            ("about", "data=Adult (Becker and Kohavi, 1996), from the UCI Machine Learning Repository, CC BY 4.0."),
        ],
    ),
    "funnel": Example(
        "A hiring funnel",
        "4,000 made-up applicants, each with the last stage that they reached.",
        "made-up-funnel.csv",
        _funnel,
        [
            ("sensitive", "Sex"),
            ("decision", "Last stage"),
            *(("stages", stage) for stage in ("Applied", "Screened", "Interviewed", "Hired")),
            ("missing", "Last stage=Withdrew"),
            ("limit", "impact_ratio=0.8"),
            _MADE_UP,
        ],
    ),
    "ll144": Example(
        "Local Law 144",
        "5,000 made-up applicants, whom a screening tool advanced or did not.",
        "made-up-screening.csv",
        _screening,
        [
            ("sensitive", "Sex"),
            ("sensitive", "Race or ethnicity"),
            ("decision", "Result"),
            ("positive", "Advanced"),
            ("missing", "Race or ethnicity=Decline to state"),
            ("preset", "nyc-ll144"),
            ("about", "data=Made-up applicants."),
            _MADE_UP,
        ],
    ),
    "pay": Example(
        "Pay",
        "900 made-up employees, with their grade, years of service and salary.",
        "made-up-pay.csv",
        _staff,
        [
            ("sensitive", "Sex"),
            ("amount", "Salary"),
            ("controls", "Grade"),
            ("controls", "Years of service"),
            ("log", "true"),
            ("limit", "adjusted_gap=0.05"),
            _MADE_UP,
        ],
        "audit-amounts",
    ),
}
