"""Drivers against exact enumeration."""

import itertools
import json
import math

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import evenhand as eh
from tests.auditing.amounts.people import covers

COLUMNS = ["a", "b", "c", "proxy"]


def people(seed=0, n_rows=400):
    random = np.random.default_rng(seed)
    g = random.integers(0, 2, n_rows)
    columns = {"a": random.normal(g), "b": random.normal(-0.4 * g), "c": random.normal(size=n_rows)}
    return pl.DataFrame({"g": g, **columns, "proxy": random.normal(5 * g)})


def rule(rows):
    return (rows["a"] + rows["b"] > 0.3) & (rows["c"] > -1)


def exact(table, n_background=400):
    """Shapley's formula over every subset, person and background row."""
    x, g = table.select(COLUMNS).to_numpy(), table["g"].to_numpy()

    def worth(subset):
        mixed = {name: x[:, [n]] if n in subset else x[None, :n_background, n] for n, name in enumerate(COLUMNS)}
        own = np.broadcast_to(rule(mixed), (len(x), n_background)).mean(axis=1)
        return own[g == 0].mean() - own[g == 1].mean()

    values = {each: worth(each) for k in range(5) for each in map(frozenset, itertools.combinations(range(4), k))}
    return {
        name: sum((values[s | {n}] - v) / (4 * math.comb(3, len(s))) for s, v in values.items() if n not in s)
        for n, name in enumerate(COLUMNS)
    }


def contributions(result):
    return {driver.column: driver.contribution for driver in result.attributes[0].groups[0].drivers}


@pytest.mark.parametrize("as_pandas", [False, True])
def test_drivers_match_exact_enumeration_and_pass_over_an_unused_proxy(as_pandas):
    table = people()
    result = eh.gap_drivers(rule, table.to_pandas() if as_pandas else table, "g", reference=1)
    found = {name: each.value for name, each in contributions(result).items()}
    assert found == pytest.approx(exact(table) | {"g": 0}, abs=0.004)
    assert (found["proxy"], found["g"], next(iter(found))) == (0, 0, "a")
    rates = table.with_columns(yes=rule(table)).group_by("g").agg(pl.mean("yes")).sort("g")["yes"]
    assert sum(found.values()) == pytest.approx(rates[0] - rates[1])
    assert result.attributes[0].groups[0].difference.value == pytest.approx(rates[0] - rates[1])


@pytest.mark.long
def test_the_intervals_cover_the_populations_drivers():
    truth = exact(people(999, 40_000), 1500)
    found = [contributions(eh.gap_drivers(rule, people(seed), "g", reference=1, n_draws=20_000)) for seed in range(60)]
    assert np.mean([[covers(each[name], truth[name]) for name in "abc"] for each in found]) >= 0.93


def test_a_linear_regressors_drivers_are_slope_times_difference():
    table = people()
    X = table.select(COLUMNS).to_pandas()
    model = LinearRegression().fit(X, table["a"] + 3 * table["b"])
    result = eh.gap_drivers(model, table.to_pandas(), "g", reference=1)
    means = X.groupby(table["g"].to_numpy()).mean()
    expected = dict(zip(COLUMNS, model.coef_ * (means.loc[0] - means.loc[1]), strict=True))
    assert {name: each.value for name, each in contributions(result).items()} == pytest.approx(expected, abs=0.01)


def test_the_command_takes_a_saved_model_and_weights(run):
    table = people()
    eh.save(eh.UnawareClassifier("g", estimator="logistic").fit(table.drop("proxy"), rule(table)), "m.evenhand")
    table.with_columns(n=3).write_csv("in.csv")
    done = run("drivers m.evenhand in.csv --sensitive g --weight n --draws 2000 --json - --report drivers.html")
    (group,) = json.loads(done.out)["attributes"][0]["groups"]
    assert ([each["column"] for each in group["drivers"]], group["n"]) == (["a", "b", "c"], 3 * (table["g"] == 0).sum())


def test_compare_tries_the_baseline_without_its_leading_driver():
    table = people(n_rows=4000).drop("proxy").with_columns(y=pl.col("a") + 2 * pl.col("c") > 0.5)
    options = {"sensitive": "g", "limits": {"demographic_parity": 0.08}, "methods": ["drop-drivers"]}
    result = eh.compare(table.drop("b"), "y", baseline=LogisticRegression(), **options)
    assert result.recommended.name == "baseline without a"
    assert list(result.model.required_columns_) == ["c"]


def test_the_same_people_give_the_same_drivers_in_any_frame_and_column_order():
    table = people().with_columns(g=pl.Series(np.random.default_rng(1).choice(list("qprts"), 400)))
    found = [
        eh.gap_drivers(rule, each, "g", n_draws=200).attributes[0].groups
        for each in (table, table, table.to_pandas(), table.select(table.columns[::-1]))
    ]
    assert found[0] == found[1]
    by_group = [{group.label: group.drivers for group in groups} for groups in found]
    assert by_group[0] == by_group[2] == by_group[3]


def test_a_warning_counts_the_users_rows_and_not_the_mixtures():
    table = people()
    model = eh.UnawareClassifier("g", estimator="logistic").fit(table, rule(table))
    table[0, "a"] = None
    with pytest.warns(eh.EvenhandWarning) as caught:
        eh.gap_drivers(model, table, "g", n_draws=4000)
    assert {str(each.message).split(" but ")[0] for each in caught} == {'"a" is missing in 1 row'}
