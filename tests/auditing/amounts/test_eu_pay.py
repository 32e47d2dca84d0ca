"""The Directive's tables, against sums done by hand."""

import json
import re

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from tests.auditing.amounts.people import workforce
from tests.auditing.decisions.tables import first_page, note_codes

random = np.random.default_rng(0)
STAFF = workforce(n_rows=800, n_jobs=5).with_columns(hours=random.choice([20.0, 40.0], 800), share=random.random(800))
STAFF = STAFF.with_columns(bonus=pl.when(pl.col("share") > 0.4).then(pl.col("pay") * pl.col("share") / 5))


def report(data=STAFF, **options):
    return eh.audit_amounts(data, "sex", "pay", **{"preset": "eu-pay", "by": "job", "variable_pay": "bonus"} | options)


def gap(table, value):
    women, men = (table.filter(sex=sex).select(value).item() for sex in ("Female", "Male"))
    return pytest.approx((men - women) / men)


@pytest.mark.parametrize("hours", [None, "hours"])
def test_article_9(hours):
    result, each = report(hours=hours), pl.col("hours") if hours else 1
    pay, bonus = pl.col("pay") / each, pl.col("bonus") / each
    women = result.attributes[0].group("Female")
    assert (women.mean_gap.value, women.median_gap.value) == (gap(STAFF, pay.mean()), gap(STAFF, pay.median()))
    own = women.variable_pay
    assert own.everyone.mean_gap.value == gap(STAFF, bonus.fill_null(0).mean())
    assert (own.recipients.mean_gap.value, own.recipients.median_gap.value) == (
        gap(STAFF, bonus.mean()),
        gap(STAFF, bonus.median()),
    )
    assert own.share_receiving.value == pytest.approx(STAFF.filter(sex="Female")["bonus"].is_not_null().mean())
    bands = (STAFF.sort(pay)["sex"] == "Female").to_numpy().reshape(4, -1).mean(axis=1)
    assert [band.shares["Female"] for band in result.preset.quartiles] == pytest.approx(bands)
    for part in result.by.parts:
        rows, found = STAFF.filter(job=part.label), part.attributes[0].group("Female")
        assert found.mean_gap.value == gap(rows, pay.mean())
        assert found.variable_pay.basic.mean_gap.value == gap(rows, (pay - bonus.fill_null(0)).mean())
        assert part.marked == (abs(found.mean_gap.value) >= 0.05)
    assert all(f"({point})" in str(result) for point in "abcdefg")


@pytest.mark.parametrize("hours", [None, "hours"])
def test_basic_pay_and_bonus_in_two_columns_give_the_report_of_their_sum(hours):
    apart = STAFF.with_columns(pay=pl.col("pay") - pl.col("bonus").fill_null(0))
    options = {"hours": hours, "controls": "share"}
    found, expected = report(apart, amount_is_basic=True, **options), report(**options)
    ours, theirs = (each.to_frame(breakdown=True).select(pl.selectors.float()).to_numpy() for each in (found, expected))
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)
    basic = found.attributes[0].group("Female").variable_pay.basic
    assert basic.mean_gap.value == gap(apart, (pl.col("pay") / (pl.col("hours") if hours else 1)).mean())
    assert "pay plus bonus" in first_page(found)
    assert "--amount-is-basic" in first_page(report(apart))
    with pytest.raises(eh.InputError, match="needs the column to add"):
        report(amount_is_basic=True, variable_pay=None)


def test_five_percent_either_way_is_marked_and_ties_at_an_edge_are_divided():
    pay = {"exactly": 95, "under": 95.1, "reverse": 106, "equal": 100}
    rows = [(job, sex, amount) for job, own in pay.items() for sex, amount in (("F", own), ("M", 100))] * 6
    result = report(pl.DataFrame(rows, {"job": str, "sex": str, "pay": float}, orient="row"), variable_pay=None)
    assert {part.label for part in result.by.parts if part.marked} == {"exactly", "reverse"}
    assert [band.shares["F"] for band in result.preset.quartiles] == pytest.approx([1, 0.2, 0.2, 0.6])
    assert "5% or more in 2 of the 4 categories" in first_page(result)
    assert "preset_incomplete" in note_codes(result)


def test_no_figure_reveals_one_persons_pay_even_by_subtraction():
    board = pl.DataFrame({"sex": ["Female", *["Male"] * 6, "Other"], "job": ["board"] * 7 + ["job 1"]})
    board = board.with_columns(pay=pl.Series([777_777.0, *range(900_000, 900_006), 55_555]))
    result = report(pl.concat([STAFF, board], how="diagonal"))
    for text in (result.to_json(), result.to_html(), result.to_markdown()):
        assert not re.search("777,?777|55,?555", text)
    parts = {part.label: part for part in result.by.parts}
    own = parts["board"].attributes[0]
    assert (own.group("Female").hidden, own.group("Female").mean_gap.value, own.gaps["mean_gap"].value) == (
        True,
        None,
        None,
    )
    assert parts["board"].marked
    women = [part.attributes[0].group("Female") for part in parts.values()]
    assert sum(group.n for group in women if group.mean.value is None) >= 5
    assert sum(group.mean_gap.value is None for group in women) == 1
    assert json.loads(result.to_json())["attributes"][0]["groups"][2]["mean"]["value"] is None


def test_men_must_be_named_where_the_words_do_not_say():
    table = STAFF.with_columns(pl.col("sex").replace({"Female": "M", "Male": "H"}))
    with pytest.raises(eh.InputError, match="Say which"):
        report(table)
    assert report(table, reference="H").preset.women == ("M",)


def test_variable_pay_above_pay_is_said():
    assert "cannot be a part of it" in first_page(report(STAFF.with_columns(pl.col("bonus") * 10)))


def test_the_first_page_is_one_page(browser, tmp_path):
    report(controls=["tenure", "site"], log=True, limits={"mean_gap": 0.05}).to_html(path := tmp_path / "pay.html")
    page = browser.new_page(viewport={"width": 380, "height": 800})
    page.goto(path.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.evaluate("document.querySelectorAll('article > :not(.opening)').forEach(each => each.remove())")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1
