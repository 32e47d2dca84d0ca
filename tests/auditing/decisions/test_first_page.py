"""What the first page and Local Law 144's tables say, and that the page is one page."""

import re

import numpy as np
import openpyxl
import polars as pl
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

import evenhand as eh
from evenhand.report import Exhibit, Table
from tests.auditing.decisions.tables import audit_counts, audit_of, counts, first_page, fractions, note_codes

LIMIT = {"impact_ratio": 0.8}
RACES = {"White": (750, 1000), "Black": (690, 1000), "Asian": (950, 1000)}


def tables_in(document):
    blocks = (block for section in document.sections for block in section.blocks)
    return [b.table if isinstance(b, Exhibit) else b for b in blocks if isinstance(b, Table | Exhibit)]


def rule_table(result):
    table = next(table for table in tables_in(result.document()) if table.title.startswith("Categories"))
    return {row[0]: list(map(str, row[1:])) for row in table.rows}


def test_a_harm_is_shown_as_its_own_rate_beside_the_pass():
    text = first_page(
        audit_of({"older": (30, 200), "younger": (6, 200)}, adverse=True, called="laid off", limits=LIMIT)
    )
    assert "PASS" in text
    assert "But the rates by g differ by more than chance would explain (15.0% against 3.0% laid off)" in text
    assert "At 4.2 standard deviations" in text
    assert "decisions about 400 people" in text


def test_each_ratio_says_whom_it_is_against():
    result = audit_of(RACES, reference="White", limits={"reference_ratio": 0.8})
    gaps = result.attributes[0].gaps
    assert (gaps["reference_ratio"].value, gaps["impact_ratio"].value) == pytest.approx((0.92, 690 / 950))
    low, _ = confint_proportions_2indep(690, 1000, 750, 1000, "score", "ratio")
    assert (gaps["reference_ratio"].low, result.verdict) == (pytest.approx(low, abs=0.001), "pass")
    assert 'The reference ratio, against "White", is 0.920' in first_page(result)
    assert "The impact ratio, against the best-treated group, is 0.726" in first_page(result)
    with pytest.raises(eh.InputError, match="needs the group to compare with"):
        audit_of(RACES, limits={"reference_ratio": 0.8})


@pytest.mark.long
def test_the_interval_of_the_reference_ratio_covers():
    random, rates = np.random.default_rng(0), [0.5, 0.4, 0.4, 0.4, 0.7]
    draws = ({f"g{n}": (random.binomial(120, rate), 120) for n, rate in enumerate(rates)} for _ in range(200))
    gaps = [audit_of(draw, reference="g0").attributes[0].gaps["reference_ratio"] for draw in draws]
    assert np.mean([gap.low <= 0.8 <= gap.high for gap in gaps]) >= 0.93


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"Asian": (1, 2), "Asian; White": (6, 9), "Black, not Hispanic": (5, 9), "Black|White": (1, 3)}),
        ({"two_or_more": True}, {"Asian": (1, 2), "Two or more": (7, 12), "Black, not Hispanic": (5, 9)}),
    ],
)
def test_an_answer_with_several_values_is_one_group_in_any_order(options, expected):
    rows = [
        ("Asian", 1, 2),
        ("Asian; White", 2, 3),
        ("Asian; White", 2, 3),
        ("white;Asian", 2, 3),
        ("Black|White", 1, 3),
    ]
    result = audit_counts(counts([*rows, ("Black, not Hispanic", 5, 9)], "race"), "race", **options)
    assert fractions(result.attributes[0]) == expected


def test_two_or_more_joins_a_group_of_that_name():
    rows = [("Asian", 1, 2), ("White", 1, 2), ("Asian, White", 2, 3), ("Two or More Races", 1, 4)]
    result = audit_counts(counts(rows, "race"), "race", two_or_more=True)
    assert fractions(result.attributes[0])["Two or More Races"] == (3, 7)


def test_the_rules_tables_divide_by_the_highest_whatever_the_reference():
    table = rule_table(audit_of(RACES, reference="White", preset="nyc-ll144"))
    assert [table[race][3] for race in RACES] == ["0.789", "0.726", "1.000"]


def test_every_unknown_is_counted_and_none_is_the_reference():
    rows = [("Female", 1, 240), ("Female", 0, 60), ("Male", 1, 425), ("Male", 0, 75), (None, None, 81)]
    table = pl.DataFrame([*rows, ("Decline to self-identify", 1, 40)], ["sex", "selected", "n"], orient="row")
    result = eh.audit(table, "sex", "selected", weight="n", preset="nyc-ll144")
    assert (result.attributes[0].unknown, result.attributes[0].reference) == (121, ("Male",))
    assert rule_table(result)["Unknown"][0] == "121"


def test_an_exclusion_is_a_finding_with_its_justification():
    groups = RACES | {"Pacific Islander": (2, 20)}
    bare = audit_of(groups, preset="nyc-ll144")
    assert "requires the auditor's justification" in first_page(bare)
    about = {"date": "1 May 2026", "distribution_date": "2 June 2025", "data": "Our own.", "justification": "Too few."}
    whole = audit_of(groups, preset="nyc-ll144", about=about)
    assert '"Pacific Islander" (20 people, 10.0% selected). The auditor\'s justification: Too few.' in first_page(whole)
    assert all(text in whole.to_html() for text in about.values())
    assert "preset_unstated" in note_codes(bare) - note_codes(whole)


def crowded(**options):
    random, n_rows = np.random.default_rng(0), 6000
    races = ["Black or African American", "White", "Hispanic or Latino", "Asian", "Native Hawaiian", "Other"]
    race = random.choice(6, n_rows, p=[0.3, 0.4, 0.2, 0.09, 0.004, 0.006])
    table = pl.DataFrame({"race": np.array(races)[race], "score": (random.normal(size=n_rows) + race / 3).round(1)})
    table = table.with_columns(
        sex=random.choice(["Female", "Male"], n_rows),
        job=random.integers(0, 12, n_rows),
        year=random.integers(0, 2, n_rows),
    )
    table = table.with_columns(good=pl.col("score") > random.normal(size=n_rows), stage=pl.col("score").clip(0, 2) // 1)
    about = {"title": "Hiring in 2025", "organization": "The firm", "period": "2025", "legend": "Privileged"}
    return eh.audit(table, ["race", "sex"], about=about, **options)


CROWDED = {
    "scores": {"score": "score", "threshold": 1, "outcome": "good", "limits": LIMIT | {"equalized_odds": 0.1}},
    "parts": {"score": "score", "threshold": 1, "by": "job", "limits": LIMIT},
    "funnel": {"decision": "stage", "stages": [0, 1, 2], "between": "year", "limits": LIMIT},
    "lists": {"score": "score", "top": 20, "within": "job", "preset": "nyc-ll144"},
}


@pytest.mark.parametrize("kind", CROWDED)
def test_the_first_page_is_one_page_and_no_table_appears_twice(kind, browser, tmp_path):
    result = crowded(**CROWDED[kind])
    tables = tables_in(result.document())
    assert len({table.title for table in tables}) == len({str(table.rows) for table in tables}) == len(tables)
    result.to_html(path := tmp_path / "audit.html")
    page = browser.new_page(viewport={"width": 380, "height": 800})
    page.goto(path.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert 1 <= page.locator(".first-page li").count() <= 5
    assert page.locator(".first-page figure").count() == 1
    page.evaluate("document.querySelectorAll('article > :not(.opening)').forEach(each => each.remove())")
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1


def test_markdown_keeps_the_tests_and_a_spreadsheet_holds_counts_as_numbers(tmp_path):
    result = crowded(**CROWDED["parts"], strata="year")
    assert "Fisher" in result.to_markdown()
    assert "gives no legal conclusion" in result.to_markdown()
    result.to_excel(tmp_path / "audit.xlsx")
    cells = [cell for sheet in openpyxl.load_workbook(tmp_path / "audit.xlsx") for row in sheet.values for cell in row]
    assert not [cell for cell in cells if re.match(r"[\d,.]+(%|%? of \d|%? \()", str(cell))]
    assert result.attributes[0].groups[0].n in cells


def test_only_an_attribute_with_a_named_reference_has_a_reference_ratio():
    result = eh.audit(eh.datasets.load_adult(), ["sex", "race"], "income", positive=">50K", reference={"race": "White"})
    assert ["reference_ratio" in each.gaps for each in result.attributes[:2]] == [False, True]
    assert "Reference ratio" in result.to_markdown()
