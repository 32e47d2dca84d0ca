"""``predict --reasons`` and ``export``."""

from pathlib import Path

import openpyxl
import polars as pl
import pytest

import evenhand as eh
from evenhand.data.files import whole
from tests.models.catalog import applicants

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")


@pytest.fixture
def people(run):
    """Saved models, and their rows with a name and a category that a spreadsheet would run or change."""
    X, y = applicants()
    X = pl.from_pandas(X).with_columns(
        pl.col("degree").replace("BSc", "=1+1"), pl.col("office").cast(pl.String).replace("York", "007")
    )
    X = X.rename({"years": "=years()"})
    X.write_csv("people.csv")
    eh.save(eh.UnawareClassifier("sex", estimator="logistic").fit(X, y), "line.evenhand")
    eh.save(eh.FairClassifier("sex", estimator="logistic", tolerance=0.3).fit(X, y), "fair.evenhand")
    eh.save(eh.ContrastiveClassifier("sex", estimator="logistic", consistency=True).fit(X, y), "unsure.evenhand")
    return X


def listed(table, n):
    """The reasons in a written table, as `eh.reasons` lays them out."""
    parts = [
        table.with_row_index().select(
            row="index", column=f"reason_{k}", value=f"reason_{k}_value", contribution=f"reason_{k}_contribution"
        )
        for k in range(1, n + 1)
    ]
    return pl.concat(parts).drop_nulls("column").sort("row", maintain_order=True)


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl"])
@pytest.mark.parametrize(("name", "adverse"), [("line", False), ("line", True), ("fair", False)])
def test_the_reasons_are_those_from_python_in_any_parts(name, adverse, ending, people, run, monkeypatch):
    people.head(60).write_csv("new.csv")
    monkeypatch.setattr(whole, "_BATCH_ROWS", 23)
    flags = "--background people.csv" + " --adverse" * adverse
    done = run(f"predict {name}.evenhand new.csv --reasons 3 {flags} --out out.{ending}")
    assert done.code == 0, done.err
    assert f"""most {"raised" if adverse else "lowered"} each person's score for "yes".""" in done.err
    if ending == "csv":
        table = pl.read_csv("out.csv", infer_schema=False)
    else:
        table = {"parquet": pl.read_parquet, "jsonl": pl.read_ndjson}[ending](f"out.{ending}")
    found = listed(table, 3)
    expected = eh.reasons(eh.load(f"{name}.evenhand"), people.head(60), 3, people, adverse=adverse)
    assert found.select("row", "column").rows() == expected.select("row", "column").rows()
    assert found["contribution"].cast(pl.Float64).to_list() == pytest.approx(expected["contribution"].to_list())
    typed = pl.read_csv("new.csv", infer_schema=False)
    assert found["value"].to_list() == [typed[row, column] for row, column in found.select("row", "column").rows()]


def test_a_workbook_keeps_text_as_text(people, run):
    assert run("predict line.evenhand people.csv --reasons 99 --background people.csv --out out.xlsx").code == 0
    header, *rows = openpyxl.load_workbook("out.xlsx").active.iter_rows()
    assert header[-1].value == "reason_5_contribution"
    cells = {(cell.value, cell.data_type) for row in rows for cell in row[8:]}
    assert {("=1+1", "s"), ("007", "s"), ("=years()", "s")} <= cells
    assert "f" not in {kind for _, kind in cells}


def test_a_row_without_a_decision_has_no_reason(people, run):
    people.with_columns(reason_1=pl.lit("theirs")).vstack(
        people.clear(1).with_columns(reason_1=pl.lit("blank"))
    ).reverse().write_csv("new.csv")
    assert run("predict unsure.evenhand new.csv --reasons 1 --out out.csv").code == 0
    table = pl.read_csv("out.csv")
    assert table["decision"].null_count() > 1
    assert table.filter(pl.col("decision").is_null())["reason_1"].count() == 0
    assert table.filter(decision="no")["reason_1"].null_count() == 0
    assert table["input_reason_1"][:2].to_list() == ["blank", "theirs"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict fair.evenhand people.csv --reasons 2 --out out.csv", "--background"),
        ("predict line.evenhand people.csv --reasons 0 --out out.csv", "--reasons must"),
        ("predict line.evenhand people.csv --background people.csv --out out.csv", "--reasons 4"),
        ("predict line.evenhand people.csv --reasons 2 --background copy.txt --out out.csv", "Cannot use --background"),
        ("export fair.evenhand --out out.txt", "FairBoostingClassifier"),
        ("export line.evenhand --out out.csv", ".onnx"),
        ("export line.evenhand --out copy.txt --rows copy.txt", "overwritten"),
        ("export line.evenhand --out out.txt --merge F=Female", "evenhand fit"),
    ],
)
def test_bad_input_is_exit_2_and_writes_nothing(line, message, people, run):
    people.drop("test").write_csv("copy.txt")
    done = run(line)
    assert (done.code, message in done.err) == (2, True), done.err
    assert not list(Path().glob("out.*"))


@pytest.mark.parametrize("ending", ["txt", "onnx"])
def test_export_says_what_it_checked_and_fails_if_a_decision_differs(ending, people, run):
    if ending == "onnx":
        pytest.importorskip("onnx")
    done = run(f"export line.evenhand --out m.{ending}")
    assert (done.code, "On 5,000 made-up rows, every decision is the model's." in done.err) == (0, True)
    done = run(f"export line.evenhand --out m.{ending} --rows people.csv")
    assert (done.code, "On 400 rows, every decision" in done.err) == (0, True)
    people.with_columns(pl.col("degree").str.to_uppercase()).write_csv("shouted.csv")
    done = run(f"export line.evenhand --out m.{ending} --rows shouted.csv")
    assert (done.code, "decisions differ from the model's" in done.err) == (1, True)
