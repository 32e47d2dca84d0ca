"""A table of counts gives the audit of its people, and separate tables are never added together."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from tests.auditing.decisions.tables import audit_counts, counts, first_page, fractions

BY_SEX = [("Female", None, 130, 420), ("Male", None, 210, 530)]
BY_RACE = [(None, "Black", 95, 330), (None, "White", 235, 590)]
BY_BOTH = [
    ("Female", "Black", 40, 160),
    ("Female", "White", 80, 240),
    ("Male", "Black", 50, 150),
    ("Male", "White", 150, 340),
]
PUBLISHED = [
    {"Female": (130, 420), "Male": (210, 530)},
    {"Black": (95, 330), "White": (235, 590)},
    {f"{sex} / {race}": (hired, applicants) for sex, race, hired, applicants in BY_BOTH},
]


@pytest.mark.parametrize("options", [{}, {"cluster": "site"}, {"strata": "site"}, {"by": "site"}, {"adverse": True}])
def test_counts_give_the_figures_of_the_rows_written_out(options):
    random = np.random.default_rng(0)
    people = pl.DataFrame({"site": random.integers(0, 35, 3000), "sex": random.choice(["F", "M"], 3000)})
    people = people.with_columns(chosen=random.random(3000) < 0.3)
    table = people.group_by("site", "sex").agg(hired=pl.sum("chosen"), applicants=pl.len())
    found, expected = audit_counts(table, **options), eh.audit(people, "sex", "chosen", **options)
    assert fractions(found.attributes[0]) == fractions(expected.attributes[0])
    ours, theirs = (each.to_frame(breakdown=True).select(pl.selectors.float()).to_numpy() for each in (found, expected))
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)
    assert found.rows.read == table.height


def test_the_command_reads_counts_and_a_wrong_try_points_to_them(run):
    Path("wide.csv").write_text("sex,applicants,hired\nFemale,50,20\nMale,50,30\nTotal,100,50\n")
    done = run("audit wide.csv --sensitive sex --selected hired --out-of applicants --json -")
    assert [(g["selected"], g["n"]) for g in json.loads(done.out)["attributes"][0]["groups"]] == [(20, 50), (30, 50)]
    assert "--selected, with --out-of" in run("audit wide.csv --sensitive sex --decision hired").err


@pytest.mark.parametrize("every", [None, "All", "Total", "-"])
@pytest.mark.parametrize("is_file", [False, True])
def test_separate_tables_keep_their_own_totals(every, is_file, tmp_path):
    table = counts([*BY_SEX, *BY_RACE, *BY_BOTH], "sex", "race").with_columns(
        pl.col("sex", "race").fill_null(pl.lit(every, pl.String))
    )
    table.write_csv(path := tmp_path / "tables.csv")
    result = audit_counts(path if is_file else table, ["sex", "race"], preset="nyc-ll144")
    assert list(map(fractions, result.attributes)) == PUBLISHED
    assert [each.unknown for each in result.attributes] == [0, 0, 0]
    assert "950 people" in first_page(result)


def test_each_table_may_be_a_file_with_its_own_columns(tmp_path):
    counts(BY_SEX, "sex", "race").drop("race").write_csv(tmp_path / "sex.csv")
    counts(BY_RACE, "sex", "race").drop("sex").write_parquet(tmp_path / "race.parquet")
    counts(BY_BOTH, "sex", "race").write_csv(tmp_path / "both.csv")
    assert list(map(fractions, audit_counts(sorted(tmp_path.iterdir()), ["sex", "race"]).attributes)) == PUBLISHED


def test_each_table_has_its_own_unknowns_and_needs_no_intersection():
    table = counts([*BY_SEX, ("Unknown", None, None, 81), *BY_RACE, (None, "Unknown", 9, 111)], "sex", "race")
    result = audit_counts(table, ["sex", "race"], preset="nyc-ll144")
    assert [(fractions(each), each.unknown) for each in result.attributes] == [(PUBLISHED[0], 81), (PUBLISHED[1], 111)]


@pytest.mark.parametrize("blank", ["", "-", "–"])
def test_a_blank_count_may_be_nobody_or_unknown(blank, run):
    rows = f"Asian,30,100\nBlack,{blank},60\nWhite,120,400\nOther,n/a,9\nNone yet,{blank},0\n"
    Path("pivot.csv").write_text(f"race,hired,all\n{rows}", encoding="utf-8")
    line = "audit pivot.csv --sensitive race --selected hired --out-of all --limit impact_ratio=0.6"
    asked = run(line)
    assert (asked.code, "count 60 people" in " ".join(asked.err.split())) == (2, True)
    nobody = json.loads(run(f"{line} --blank-is-negative --json -").out)
    assert [(g["selected"], g["n"]) for g in nobody["attributes"][0]["groups"]] == [(30, 100), (0, 60), (120, 400)]
    assert (nobody["verdict"], nobody["rows"]["excluded"]) == ("fail", {"missing_decision": 1})
    unknown = run(f"{line} --missing hired= --missing hired=-")
    assert (unknown.code, "But the rows that were left out fall unevenly" in " ".join(unknown.out.split())) == (0, True)


@pytest.mark.parametrize("controls", [None, "site"])
def test_a_missing_count_is_a_blank_in_any_table(controls, tmp_path):
    rows = [("F", "a", None, 40), ("F", "b", 20, 50), ("M", "a", 10, 40), ("M", "b", 25, 50)]
    table = counts(rows, "sex", "site")
    table.write_csv(tmp_path / "dashes.csv", null_value="-")
    table.write_excel(tmp_path / "blanks.xlsx")
    for frame in (table, table.to_pandas(), *tmp_path.iterdir()):
        with pytest.raises(eh.Question) as asked:
            audit_counts(frame, controls=controls)
        nobody, unknown = (audit_counts(frame, controls=controls, **each.arguments) for each in asked.value.choices)
        assert nobody.attributes == audit_counts(table.fill_null(0), controls=controls).attributes
        assert fractions(unknown.attributes[0]) == {"F": (20, 50), "M": (35, 90)}


def test_a_few_blanks_are_people_of_unknown_group():
    result = audit_counts(counts([*BY_BOTH, ("Female", None, 10, 20)], "sex", "race"), ["sex", "race"])
    assert (fractions(result.attributes[0])["Female"], result.attributes[1].unknown) == ((130, 420), 20)


def test_blanks_that_could_be_either_get_a_question():
    table = counts([*BY_SEX, *BY_BOTH], "sex", "race")
    with pytest.raises(eh.Question) as asked:
        audit_counts(table, ["sex", "race"])
    answers = [audit_counts(table, ["sex", "race"], **choice.arguments) for choice in asked.value.choices]
    assert [each.attributes[0].group("Female").n for each in answers] == [420, 820]


def test_one_column_of_stacked_tables_is_not_counted_twice():
    with pytest.raises(eh.Question, match="tables by other columns"):
        audit_counts(counts([*BY_SEX, *BY_RACE], "sex", "race"))


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        (("F", 60, 50), {}, '60 in "hired" out of 50'),
        (("F", 3, 0), {}, "out of 0"),
        (("F", 0.4, 50), {}, "not rates"),
        (("F", -1, 50), {}, "numbers of people"),
        (("F", 1, 50), {"weight": "applicants"}, "does not go with weight"),
        (("F", 1, 50), {"positive": 1}, "no column to apply to"),
        (("F", 1, 50), {"by": "hired"}, "named twice"),
    ],
)
def test_bad_counts_get_a_clear_error(row, options, message):
    with pytest.raises(eh.InputError, match=message):
        audit_counts(counts([row, ("M", 30, 50)], "sex"), **options)
