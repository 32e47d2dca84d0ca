"""Each part is audited as it would be alone, with the error shared among the parts."""

import numpy as np
import openpyxl
import polars as pl
import pytest

import evenhand as eh
from tests.auditing.decisions.tables import audit_counts, counts, first_page, fractions

LIMIT = {"impact_ratio": 0.8}
HIDDEN = counts(
    [("Other", "F", 570, 1035), ("Other", "M", 666, 1197), ("Driver", "F", 75, 270), ("Driver", "M", 171, 307)],
    "job",
    "sex",
)


def people(n_rows=4000):
    random = np.random.default_rng(0)
    columns = {"job": list("abcd"), "site": ["x", "y"], "sex": ["F", "M"], "race": list("pqr"), "hired": [0, 1]}
    table = pl.DataFrame({name: random.choice(values, n_rows) for name, values in columns.items()})
    return table.with_columns(id=random.integers(0, 1500, n_rows), good=random.integers(0, 2, n_rows))


def test_a_pooled_pass_never_hides_a_part_that_fails():
    result = audit_counts(HIDDEN, by="job", limits=LIMIT)
    assert (result.verdict, result.attributes[0].verdict) == ("fail", "pass")
    assert [(part.key, part.n, part.verdict) for part in result.by.parts] == [
        (("Driver",), 577, "fail"),
        (("Other",), 2232, "pass"),
    ]
    assert result.by.parts[0].attributes[0].gaps["impact_ratio"].value == pytest.approx(75 / 270 / (171 / 307))
    assert 'The job "Driver" fails by sex: 27.8% of the group "F" were hired' in first_page(result)


def test_with_strata_the_pooled_pass_names_the_stratum():
    result = audit_counts(HIDDEN, strata="job", limits=LIMIT)
    assert (result.verdict, [each.key for each in result.attributes[0].stratified.failing]) == ("pass", ["Driver"])
    assert 'But "Driver" would fail alone' in first_page(result)


def test_the_strata_that_are_named_are_the_parts_that_fail():
    random = np.random.default_rng(0)
    sizes, rates = random.integers(5, 400, 600), random.uniform(0.02, 0.9, 600)
    table = counts(
        list(zip(np.arange(600) // 3, "abc" * 200, random.binomial(sizes, rates), sizes, strict=True)), "job", "sex"
    )
    named = {each.key for each in audit_counts(table, strata="job", limits=LIMIT).attributes[0].stratified.failing}
    assert named == {
        part.label for part in audit_counts(table, by="job", limits=LIMIT).by.parts if part.verdict == "fail"
    }
    assert 50 < len(named) < 190


@pytest.mark.parametrize("options", [{}, {"outcome": "good"}, {"cluster": "id"}, {"person": "id"}])
def test_a_part_is_the_audit_of_its_rows_at_the_corrected_level(options):
    table = people().with_columns(sex=pl.first("sex").over("id"), race=pl.first("race").over("id"))
    result = eh.audit(table, ["sex", "race"], "hired", by=["job", "site"], **options)
    whole = eh.audit(table, ["sex", "race"], "hired", **options)
    np.testing.assert_allclose(*(each.to_frame().select(pl.selectors.float()) for each in (result, whole)))
    assert len(result.by.parts) == result.by.compared == 8
    for part in result.by.parts[::3]:
        where = dict(zip(["job", "site"], part.key, strict=True))
        alone = eh.audit(table, ["sex", "race"], "hired", where=where, confidence=1 - 0.05 / 8, **options)
        for ours, theirs in zip(part.attributes, alone.attributes, strict=True):
            assert fractions(ours) == fractions(theirs)
            # Alone, a part has fewer clusters than the whole.
            near = 0.01 if "cluster" in options else 1e-12
            assert ours.gaps["impact_ratio"].low == pytest.approx(theirs.gaps["impact_ratio"].low, rel=near)
            expected = [min(8 * group.p_value_adjusted, 1) for group in theirs.groups]
            assert [group.p_value_adjusted for group in ours.groups] == pytest.approx(expected, rel=10 * near)


@pytest.mark.long
def test_forty_parts_at_the_limit_seldom_fail():
    random, rates = np.random.default_rng(0), np.tile([0.4, 0.5], 40)
    table = pl.DataFrame({"job": np.arange(40).repeat(2), "sex": ["F", "M"] * 40, "applicants": 300})
    results = [
        audit_counts(table.with_columns(hired=random.binomial(300, rates)), by="job", limits=LIMIT) for _ in range(150)
    ]
    assert np.mean([result.verdict == "fail" for result in results]) <= 0.05
    below = [part.attributes[0].group("F").below_four_fifths for result in results for part in result.by.parts]
    assert np.mean(below) == pytest.approx(0.5, abs=0.05)


def test_a_part_with_one_group_and_people_in_no_part_are_counted():
    table = pl.concat([HIDDEN, counts([("Nurse", "F", 5, 9), (None, "M", 2, 7)], "job", "sex")])
    result = audit_counts(table, by="job", reference="M", limits={"reference_ratio": 0.8})
    assert (result.by.compared, result.by.unknown, result.by.parts[-1].attributes) == (2, 7, [])
    assert "1 other had one group only. 7 people had no job" in first_page(result)


def test_many_parts_give_a_short_page_and_a_whole_spreadsheet(tmp_path):
    rows = [(f"job {n}", sex, 2 if (n, sex) == (77, "F") else 40, 100) for n in range(300) for sex in "FM"]
    result = audit_counts(counts(rows, "job", "sex"), by="job", limits=LIMIT)
    assert (result.by.parts[0].label, result.verdict) == ("job 77", "fail")
    assert result.to_html().count("<tr>") < 120
    result.to_excel(tmp_path / "parts.xlsx")
    cells = {cell for sheet in openpyxl.load_workbook(tmp_path / "parts.xlsx") for row in sheet.values for cell in row}
    assert cells >= {f"job {n}" for n in range(300)}
    assert result.to_frame(breakdown=True)["part"].n_unique() == 301


@pytest.mark.parametrize(
    ("options", "message"),
    [({"by": "sex"}, "named twice"), ({"by": "row"}, "holds two groups"), ({"by": "jobs"}, 'Did you mean "job"')],
)
def test_bad_parts_get_a_clear_error(options, message):
    with pytest.raises(eh.InputError, match=message):
        eh.audit(people(100).with_row_index("row"), "sex", "hired", **options)
