"""The manual's examples and commands run, its links lead somewhere, and its tables name what exists."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.cli.app import _app
from evenhand.models.registry import METHODS

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def fenced(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text("utf-8"), re.DOTALL)


def commands_in(page):
    """The arguments of each ``evenhand`` line, up to any comment, pipe or redirection."""
    lines = re.findall(r"^evenhand (.*)", "".join(fenced(page, "sh")).replace("\\\n", ""), re.MULTILINE)
    words = (shlex.split(line, comments=True) for line in lines)
    return [shlex.join(takewhile(lambda word: word not in ("|", "||", "&&", ">"), each)) for each in words]


def table_rows(page, heading=""):
    """The cells of every table from this heading to the next, or in the whole page."""
    text = PAGES[page].read_text("utf-8")
    text = text.partition(f"## {heading}\n")[2].partition("\n## ")[0] if heading else text
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("|")]
    assert rows
    return rows


def names_in(cell):
    """The functions and classes in a cell's code, without their arguments."""
    return set(re.findall(r"`([A-Za-z]\w*)(?:\([^`]*\))?`", cell))


# Examples that need the reader's own data or cluster are fenced as "py".
EXAMPLES = {page: fenced(page, "python") for page in PAGES}
COMMANDS = {page: commands_in(page) for page in PAGES}
# These take too long or need a download, and other tests run them. Here they are only parsed.
SLOW = re.compile(r"^(app|demo|compare|reproduce (?!lectures)|simulate lending --)|--method (adversarial|contrastive)")


@pytest.mark.filterwarnings("error::evenhand.EvenhandWarning")
@pytest.mark.parametrize("page", [name for name in PAGES if EXAMPLES[name]])
def test_the_examples_run_without_a_warning(page, tmp_path, monkeypatch, request):
    if re.search(r"load_(?!adult)|reproduce\((?!.lectures)", "".join(EXAMPLES[page])):
        request.getfixturevalue("data_dir")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in EXAMPLES[page]:
        exec(example, names)
    assert "eh" in names


def write_the_readers_files():
    """Made-up people, under the names of the files and columns in the manual's commands."""
    random, n_rows = np.random.default_rng(0), 600
    skill = random.normal(size=n_rows)
    is_good, is_chosen = (skill + random.normal(size=n_rows) > 0 for _ in range(2))
    people = pl.DataFrame({"id": np.arange(n_rows), "score": np.round(600 + 80 * skill)}).with_columns(
        sex=random.choice(["Female", "Male"], n_rows), race=random.choice(["Black", "White"], n_rows)
    )
    branch, officer, requisition, month = random.choice(["1", "2", "3"], (4, n_rows))
    people.with_columns(hired=is_good).write_csv("applicants.csv")
    stages = people.with_columns(screened=is_good, hired=is_good & is_chosen, year=random.choice([2024, 2025], n_rows))
    reached = np.array(["Applied", "Screened", "Hired"])[is_good * (1 + is_chosen)]
    stages.with_columns(last_stage=reached).write_csv("funnel.csv")
    tables = (stages.group_by(by).agg(pl.sum("hired"), applicants=pl.len()) for by in ("sex", "race", ["sex", "race"]))
    pl.concat(tables, how="diagonal").write_csv("published.csv")
    pay = np.round(40_000 * np.exp(skill / 4))
    staff = people.with_columns(salary=pay, bonus=pay * is_good / 10, hours=1700, grade=branch, tenure=abs(skill) * 5)
    staff.write_csv("staff.csv")
    marks = {"years": random.integers(0, 20, n_rows), "test": skill, "degree": random.choice(["BA", "MA"], n_rows)}
    people.select("sex", hired=is_good, **marks).write_csv("hires.csv")
    people.with_columns(
        sex=pl.when(pl.col("id") == 0).then(pl.lit("F")).otherwise("sex"),
        race=pl.when(pl.col("id") == 1).then(pl.lit("Decline to state")).otherwise("race"),
        status=np.where(people["id"] == 2, "Withdrew", np.where(is_chosen, "Hired", "Rejected")),
        requisition=requisition,
    ).write_excel("applicants.xlsx")
    loans = people.with_columns(branch=branch, officer=officer, granted=is_chosen, repaid=is_good)
    loans.write_csv("loans.csv")
    names = random.choice(["Olson", "Washington", "Garcia", "Nguyen", "Begay", "Smith", "Lee"], n_rows)
    places = random.choice(["02134", "30310", "55401", "78501", "86515", "94110", "96817"], n_rows)
    loans.drop("race").with_columns(last_name=names, zip=places).write_csv("applications.csv")
    loans.drop("repaid").write_csv("new.csv")
    log = people.with_columns(risk=1 / (1 + np.exp(skill)), approved=is_chosen, defaulted=~is_good, month=month)
    Path("decisions").mkdir()
    log.with_columns(decided_at=pl.format("2026-0{}-15", "month")).write_parquet("decisions/log.parquet")


@pytest.mark.parametrize("page", [name for name in PAGES if COMMANDS[name]])
def test_the_commands_parse_and_the_quick_ones_run(page, run):
    write_the_readers_files()
    Path("fairness.toml").write_text("".join(fenced(page, "toml")[:1]))
    for line in COMMANDS[page]:
        tokens = shlex.split(line)
        _app(tokens).parse_args(tokens, exit_on_error=False, print_error=False)
        # A command may read what a slow one would have written.
        if not SLOW.search(line) and (tokens[0] != "predict" or Path(tokens[1]).exists()):
            done = run(line)
            assert done.code in (0, 1, 3), f"{line}\n{done.err}"


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGES[page].read_text("utf-8"))
    assert [link for link in links if not (PAGES[page].parent / link).exists()] == []


def test_the_sources_lead_to_public_names_and_to_tests():
    rows = [row for row in table_rows("sources.md") if len(row) == 4 and "`" in row[2]]
    assert len(rows) > 30
    assert {name for row in rows for name in names_in(row[1])} <= {*eh.__all__, *eh.metrics.__all__}
    assert [row[2] for row in rows if not (ROOT / "tests" / row[2].strip("`")).is_file()] == []


def test_the_table_of_methods_has_every_classifier_with_its_use_of_the_attribute():
    rows = [[cell.strip("`") for cell in row[:3]] for row in table_rows("choosing.md") if len(row) == 5][2:]
    assert {method: name for name, method, _ in rows if method} == METHODS
    models = {name: getattr(eh, name)() for name in eh.__all__ if hasattr(getattr(eh, name), "predict_proba")}
    assert {name: use for name, _, use in rows} == {name: model._attribute_use() for name, model in models.items()}


@pytest.mark.parametrize(("heading", "package"), [("Fairlearn's names", "fairlearn"), ("AIF360's names", "aif360")])
def test_the_other_toolkits_have_the_names_that_we_give_them(heading, package):
    # Their source is read, since some of their modules import only with further packages.
    folder = Path(pytest.importorskip(package).__file__).parent
    source = "".join(path.read_text("utf-8") for path in folder.rglob("*.py"))
    theirs = {
        *re.findall(r"^(?:def|class) (\w+)", source, re.MULTILINE),
        *dir(pytest.importorskip("fairlearn.metrics")),
    }
    ours = {*eh.__all__, *eh.metrics.__all__, *eh.datasets.__all__, *dir(eh.ThresholdClassifier), "curve_"}
    for old, new in table_rows("migrating.md", heading):
        assert (names_in(old) - theirs, names_in(new) - ours) == (set(), set())
