"""What both fair models promise, judged on populations whose true rates are known."""

import itertools
import warnings

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import evenhand as eh
from evenhand.metrics import GAPS, confusion_counts
from evenhand.models.fair.cautions import best_possible
from evenhand.models.fitting import AttributeLimit, Limit, optimism
from tests.models.fair.population import Population

pytestmark = pytest.mark.filterwarnings("error::evenhand.EvenhandWarning", "ignore:Aiming at")

TWO = Population()
X, y = TWO.sample(10_000, 0)


def booster(*args, **settings):
    return eh.FairBoostingClassifier(*args, n_estimators=100, learning_rate=0.15, **settings)


def linear(*args, **settings):
    return eh.FairClassifier(*args, estimator="logistic", **settings)


both = pytest.mark.parametrize("make", [booster, linear])


def two_attributes(n_rows, seed):
    random = np.random.default_rng(seed)
    sex, race = random.integers(0, 2, n_rows), random.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    skill = random.normal(0.4 * sex - 0.25 * race)
    columns = {"skill": skill, "job": random.normal(2.0 * sex), "area": random.normal(1.5 * race)}
    return pl.DataFrame(columns | {"sex": sex, "race": race}), random.random(n_rows) < expit(2 * skill)


def gap(name, decisions, outcome, groups, adverse=False):
    codes = np.unique(groups, return_inverse=True)[1]
    return float(GAPS[name].value(confusion_counts(outcome, decisions, codes, codes.max() + 1), adverse))


@both
def test_each_attribute_keeps_its_own_limit_at_a_fixed_volume(make):
    limits = {"sex": {"demographic_parity": 0.04}, "Race": {"equal_opportunity": 0.06}}
    model = make(["sex", "race"], limits=limits, selection_rate=0.3).fit(*two_attributes(12_000, 0))
    new, truth = two_attributes(200_000, 1)
    decisions, plain = model.predict(new.drop("sex", "race")), new["skill"].to_numpy() > 0.55
    assert decisions.mean() == pytest.approx(0.3, abs=0.01)
    assert np.mean(decisions == truth) > np.mean(plain == truth) - 0.03
    assert {name: list(gaps) for name, gaps in model.gaps_.items()} == {
        "sex": ["demographic_parity"],
        "race": ["equal_opportunity"],
    }
    for attribute, gaps in model.gaps_.items():
        ((name, expected),) = gaps.items()
        real = gap(name, decisions, truth, new[attribute])
        assert expected.low <= real <= min(expected.high, 0.07) < 0.1 < gap(name, plain, truth, new[attribute])


@pytest.mark.parametrize(
    ("make", "intersections", "attributes"),
    [
        (booster, None, ["sex", "race"]),
        (booster, True, ["sex / race"]),
        (linear, None, ["sex / race"]),
        (linear, False, ["sex", "race"]),
    ],
)
def test_several_columns_are_limited_apart_or_together(make, intersections, attributes):
    model = make(["sex", "race"], limits={"demographic_parity": 0.15}, intersections=intersections)
    assert list(model.fit(*two_attributes(3000, 0)).gaps_) == attributes


@both
def test_people_whose_race_is_unknown_count_in_the_limit_on_sex_and_in_the_volume(make):
    def people(n_rows, seed):
        # Race is missing wherever the sexes differ.
        rows, _ = two_attributes(n_rows, seed)
        hidden = pl.col("area") > 2
        rows = rows.with_columns(pl.col("skill") + hidden * pl.col("sex"), race=pl.when(~hidden).then("race"))
        return rows, np.random.default_rng(seed + 9).random(n_rows) < expit(2 * rows["skill"].to_numpy())

    limits = {3: {"demographic_parity": 0.08}, "race": {"demographic_parity": 0.5}}
    model, (new, truth) = (
        make(["sex", "race"], limits=limits, selection_rate=0.5).fit(*people(10_000, 0)),
        people(10**5, 1),
    )
    expected, decisions = model.gaps_["sex"]["demographic_parity"], model.predict(new)
    assert expected.low < gap("demographic_parity", decisions, truth, new["sex"]) < expected.high < 0.11
    assert decisions.mean() == pytest.approx(0.5, abs=0.015)


@both
def test_false_positive_rates_are_limited_by_name(make):
    model = make("group", constraint="false_positive_rate_parity", tolerance=0.03).fit(X, y)
    plain = make("group", tolerance=1).fit(X, y)
    assert TWO.gap(model) < 0.04 < 0.07 < GAPS["false_positive_rate_parity"].value(TWO.counts(plain))


@both
def test_an_adverse_ratio_leaves_the_other_limits_and_the_volume_their_meaning(make):
    limits = {"impact_ratio": 0.7, "equal_opportunity": 0.04}
    model = make("group", limits=limits, adverse=True, selection_rate=0.25).fit(X, y)
    counts = TWO.counts(model)
    assert counts[:, :2].sum() / counts.sum() == pytest.approx(0.25, abs=0.01)
    for name, expected in model.gaps_["group"].items():
        assert expected.low <= GAPS[name].value(counts, adverse=True) <= expected.high
        assert not GAPS[name].breaks(expected.value, limits[name])


@pytest.mark.parametrize("make", [eh.FairClassifier, booster])
@pytest.mark.parametrize("many_people", [100_000, 1000])
@pytest.mark.long
def test_the_expected_gap_is_not_fooled_by_trees_that_remember(make, many_people, monkeypatch):
    # The only sign of the group is a code of 150 levels, about which 3,000 rows teach mostly noise.
    monkeypatch.setattr(optimism, "MANY_PEOPLE", many_people)

    def people(n_rows, seed):
        random = np.random.default_rng(seed)
        code = random.integers(0, 150, n_rows)
        group = random.random(n_rows) < 0.4 + 0.2 * code / 150
        skill = random.normal(0.6 * group)
        columns = {"skill": skill, "code": [f"c{each}" for each in code], "group": group}
        return pl.DataFrame(columns), random.random(n_rows) < expit(2 * skill)

    new, truth = people(30_000, 99)
    errors = []
    for seed in range(5):
        with warnings.catch_warnings(action="ignore"):
            model = make("group", tolerance=0.1).fit(*people(3000, seed))
        real = gap("demographic_parity", model.predict(new), truth, new["group"])
        errors.append(real - model.gaps_["group"]["demographic_parity"].value)
    assert abs(np.mean(errors)) < 0.03


@both
def test_ties_that_prevent_a_volume_are_named(make):
    coarse = X.select("group", skilled=pl.col("skill") > 0)
    with pytest.warns(eh.EvenhandWarning, match=r"of people, not 30.0%. Ties prevent it"):
        make("group", tolerance=1, selection_rate=0.3).fit(coarse, y)


@both
def test_limits_that_cannot_hold_together_are_named_and_no_others(make):
    limits = {"sex": {"demographic_parity": 0.005, "equalized_odds": 0.005}, "race": {"equal_opportunity": 0.3}}
    with pytest.warns(eh.EvenhandWarning) as caught:
        make(["sex", "race"], limits=limits).fit(*two_attributes(4000, 0))
    text = str(caught[0].message)
    assert text.startswith("These limits cannot hold together")
    assert 'demographic parity of at most 0.005 by "sex" and equalized odds of at most 0.005 by "sex".' in text
    assert "race" not in text


def test_the_best_that_limits_allow_is_that_of_a_search_of_every_rule():
    sizes, stated = np.array([[30.0, 70], [60, 20]]), {"impact_ratio": 0.8, "equalized_odds_sum": 0.1}
    limits = [AttributeLimit.on(Limit(*item), "group", [("a",), ("b",)]) for item in stated.items()]
    shares = np.array(list(itertools.product(np.linspace(0, 1, 21), repeat=4))).reshape(-1, 2, 2)
    counts = np.concatenate([(shares * sizes)[..., ::-1], ((1 - shares) * sizes)[..., ::-1]], axis=2)
    inside = (GAPS["impact_ratio"].value(counts) >= 0.8 - 1e-9) & (
        GAPS["equalized_odds_sum"].value(counts) <= 0.1 + 1e-9
    )
    found = eh.metrics.balanced_accuracy(counts[inside].sum(axis=1)).max()
    assert found <= best_possible(limits, sizes, None) < found + 0.02 < 0.9


@both
def test_a_large_loss_of_accuracy_is_stated(make):
    rows = X.select("group", "skill")
    with pytest.warns(eh.EvenhandWarning, match=r"costs about (\d+) points of accuracy") as caught:
        model = make("group", tolerance=0.12).fit(rows, y)
    new, truth = TWO.sample(50_000, 1)
    lost = np.mean((new["skill"].to_numpy() > 0.2) == truth) - model.score(new.select("skill"), truth)
    stated = next(str(w.message) for w in caught if "costs about" in str(w.message)).split("costs about ")[1]
    assert int(stated.split()[0]) == pytest.approx(100 * lost, abs=2.5)


@both
def test_a_certificate_covers_every_limit(make):
    settings = {"confidence": 0.95, "limits": {"sex": {"demographic_parity": 0.08}, "race": {"impact_ratio": 0.75}}}
    model = make(["sex", "race"], **settings).fit(*two_attributes(16_000, 0))
    new, truth = two_attributes(100_000, 1)
    assert model.certified_
    assert 'by "sex" and impact ratio of at least 0.75 by "race"' in model.certificate_.reason
    assert gap("demographic_parity", model.predict(new), truth, new["sex"]) < 0.08
    assert gap("impact_ratio", model.predict(new), truth, new["race"]) > 0.75

    settings["limits"]["race"] = {"impact_ratio": 0.99}
    with warnings.catch_warnings(action="ignore"):
        refused = make(["sex", "race"], **settings).fit(*two_attributes(16_000, 0))
    assert not refused.certified_
    assert 'For impact ratio of at least 0.99 by "race"' in refused.certificate_.reason


@both
def test_clusters_widen_the_interval_as_their_number_says(make):
    rows, labels = TWO.sample(1500, 0)
    copies = np.arange(1500).repeat(6)
    jittered = rows.with_row_index("id")[copies].with_columns(pl.col("north") + np.arange(9000) / 1e7)
    fits = (make("group", tolerance=0.2).fit(rows, labels), make("group", tolerance=0.2, cluster="id"))
    single, clustered = (
        m.gaps_["group"]["demographic_parity"] for m in (fits[0], fits[1].fit(jittered, labels[copies]))
    )
    assert clustered.high - clustered.low == pytest.approx(single.high - single.low, rel=0.25)


@both
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"limits": {"demographic_parity": 0.1}, "tolerance": 0.1}, "Give one or the other"),
        ({"limits": {}}, "Map the name of each gap"),
        ({"limits": {"accuracy_parity": 0.1}}, "cannot constrain"),
        ({"limits": {"group": {"demographic_parity": 0.1}, "impact_ratio": 0.8}}, "for all attributes"),
        ({"limits": {"skill": {"demographic_parity": 0.1}}}, 'no column "skill" in sensitive'),
        ({"limits": {"group": {"demographic_parity": 0.1}}, "intersections": True}, "names gaps and no columns"),
        ({"limits": {"impact_ratio": 0.05}}, "floor on the ratio"),
        ({"selection_rate": 30}, "selection_rate"),
    ],
)
def test_limits_that_say_no_one_thing_are_refused(make, settings, message):
    with pytest.raises(eh.InputError, match=message):
        make("group", **settings).fit(X[:300], y[:300])


def test_the_curve_of_several_limits_has_a_column_for_each():
    model = linear(["sex", "race"], limits={"demographic_parity": 0.1}, intersections=False)
    frame = model.fit(*two_attributes(4000, 0)).curve_.to_frame()
    for column in ("sex: demographic_parity", "race: demographic_parity"):
        assert frame[column][0] < 0.05 < 0.12 < frame[column][-1]
    with pytest.raises(eh.InputError, match="several limits"):
        model.with_tolerance(0.2)


@pytest.mark.parametrize("limits", [{"equal_opportunity": 0.03}, {"group": {"equal_opportunity": 0.03}}])
def test_one_limit_can_be_moved_however_it_was_given(limits):
    looser = linear("group", limits=limits).fit(X, y).with_tolerance(0.1)
    assert 0.05 < looser.gaps_["group"]["equal_opportunity"].value == looser.gap_ <= 0.1
    assert looser.fit(X, y).gap_ > 0.05
