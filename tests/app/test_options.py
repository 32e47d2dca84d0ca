"""From choices to options and back, with no browser."""

import json
import shlex
import shutil
import subprocess
import tomllib
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.app.commands import Invocation
from evenhand.app.desk import Desk
from evenhand.app.drafts import Attempt, as_posted, with_groups_made
from evenhand.app.examples import EXAMPLES
from evenhand.app.fields import LABELS
from evenhand.app.screens import Screens
from evenhand.cli.page import RealCommandLine
from tests.app.driving import counts

COMMANDS = RealCommandLine()
FLAGS = {command: COMMANDS.flags(command) for command in ("audit", "audit-amounts")}
PEOPLE = "sex,age,status,site,pay\nF,30,Hired,A,10\nM,50,Rejected,B,20\nW,40,Withdrew,Withdrew,30\n"
CHOICES = {
    "sensitive": ["sex", "age", "gone"],
    "decision": ["status", "site"],
    "positive": ["Hired", "A", "Offer"],
    "missing": ["Withdrew", "sex=W", "sex=X", "pay=10", "gone=1"],
    "merge": ["W=F", "sex=M=Men", "site=A=B"],
    "bins": ["age=40", "age=45", "pay=15"],
    "reference": ["sex=M", "Nobody"],
    "where": ["site=A", "site="],
    "exclude": ["status=Withdrew"],
    "stages": ["Rejected", "Hired", "Offer"],
    "limit": ["impact_ratio=0.8", "mean_gap=0.05"],
    "about": ["title=A = B", "tool=Screener"],
    "controls": ["age", "site"],
    "categorical": ["age"],
    "preset": ["nyc-ll144", "eu-pay"],
    **{"score": ["pay"], "amount": ["pay"], "weight": ["age"], "top": ["3"], "search": ["site"], "seed": ["4"]},
    **{"adverse": ["true"], "intersections": ["false"], "weight-kind": ["survey"], "log": ["true"]},
}
OPTIONS = [(name, text) for name, texts in CHOICES.items() for text in texts]


class AtOnce:
    """Workers that need no child process."""

    def start(self, function, *arguments):
        value = function(*arguments, lambda done, total: None)
        return SimpleNamespace(value=value, error=None, is_busy=False, is_cancelled=False)


class Submitted(HTMLParser):
    """What a browser would send of a page's form."""

    def __init__(self, html):
        super().__init__()
        self.posted = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        own = dict(attributes)
        self.name = own.get("name") if tag in ("input", "select") else getattr(self, "name", None)
        if own.get("type") in ("text", "search") or own.keys() & {"checked", "selected"}:
            self.posted.append((self.name, own["value"]))


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    (folder / "people.csv").write_text(PEOPLE)
    desk = Desk(COMMANDS, AtOnce(), folder)
    return SimpleNamespace(
        desk=desk, draft=desk.opened(folder / "people.csv"), saved=folder / "saved.toml", screens=Screens("", 1)
    )


def loaded(opened, text):
    opened.saved.write_text(text, "utf-8")
    return opened.desk.loaded(opened.draft, opened.saved)


def submitted(opened, draft, change=lambda posted: posted):
    posted = Submitted(opened.screens.audit(opened.desk, "", draft)).posted
    return as_posted(draft, opened.desk.form(draft), change(posted))


@settings(max_examples=25)
@given(st.sampled_from(list(FLAGS)), st.lists(st.sampled_from(OPTIONS), min_size=1, max_size=16, unique=True))
def test_loaded_options_are_all_used_and_survive_the_form(opened, command, options):
    options = [("sensitive", "sex"), *(option for option in options if option[0] in FLAGS[command])]
    draft = loaded(opened, Invocation(command, "people.csv", options, FLAGS[command]).options_file())
    first = opened.desk.form(draft).options
    assert set(first) == set(options)
    for ordered in ("stages", "decision", "sensitive"):
        assert [each for each in first if each[0] == ordered] == list({o: 0 for o in options if o[0] == ordered})
    for _ in range(2):
        draft = submitted(opened, draft)
        assert opened.desk.form(draft).options == first


def test_a_value_that_is_ticked_in_two_tables_is_unticked_in_either(opened):
    draft = loaded(opened, 'sensitive = "site"\ndecision = "status"\nmissing = "Withdrew"')

    def untick_one(posted):
        posted.remove(("missing", "Withdrew"))
        assert ("missing", "Withdrew") in posted
        return posted

    assert opened.desk.form(submitted(opened, draft, untick_one)).options == [
        ("sensitive", "site"),
        ("decision", "status"),
    ]


def test_a_group_that_joins_another_takes_its_values_along(opened):
    draft = loaded(opened, 'sensitive = "sex"\nmerge = "sex=W=F"')
    ticks = [("_join", "sex=F"), ("_join", "sex=M"), ("_group=sex", "All")]
    draft = with_groups_made(submitted(opened, draft, lambda posted: posted + ticks))
    assert {text for name, text in opened.desk.form(draft).options if name == "merge"} == {
        f"sex={value}=All" for value in "FMW"
    }


def with_file(opened, text):
    (path := opened.saved.with_name("other.csv")).write_text(text)
    return SimpleNamespace(**vars(opened) | {"draft": opened.desk.opened(path)})


def asides(form):
    return {row.value: row.aside for field in form.fields for row in field.rows if row.aside}


@pytest.mark.parametrize(
    ("more", "dash", "figures"),
    [("", {"-": "unknown"}, (2, 3)), ("blank-is-negative = true", {}, (2, 4))],
)
def test_a_value_that_counts_otherwise_than_its_boxes_say_says_so(opened, run, more, dash, figures):
    rows = ["A; B,Y", "B; A,Yes", "A; B,No", "A; B,N/A", "A; B,-", "C; D,No", "D; C,No", "E,No", "F,No"]
    opened = with_file(opened, "\n".join(["race,hired", *rows]))
    text = 'sensitive="race"\ndecision="hired"\npositive="Y"\nmissing=["race=C; D", "race=Gone"]\nmerge="race=E=D; C"\n'
    form = opened.desk.form(loaded(opened, text + more))
    counts_as = {"B; A": "A; B", "D; C": "unknown", "E": "unknown", "Yes": "selected", "N/A": "unknown"} | dash
    assert asides(form) == {value: f"counts as {words}" for value, words in counts_as.items()}
    done = run(f"audit {opened.draft.path} --config {opened.saved} --json -")
    assert counts(json.loads(done.out)) == {"A; B": figures, "F": (0, 1)}


def test_a_column_with_an_equals_sign_keeps_its_name_in_the_options(opened, run):
    opened = with_file(opened, "Sex (1=M),hired\n1,yes\n1,no\n2,no\n3,yes\n9,yes\n")
    draft = loaded(opened, 'sensitive="Sex (1=M)"\ndecision="hired"\nreference="Sex (1=M)=1"\nmissing="Sex (1=M)=9"')
    ticks = [("_join", "Sex (1=M)=2"), ("_join", "Sex (1=M)=3")]
    draft = with_groups_made(submitted(opened, draft, lambda posted: [*posted, *ticks]))
    form = opened.desk.form(draft)
    assert {("merge", "Sex (1=M)=3=2"), ("reference", "Sex (1=M)=1"), ("missing", "Sex (1=M)=9")} < set(form.options)
    assert not any(field.kept for field in form.fields)
    opened.saved.write_text(Invocation("audit", "x", form.options, FLAGS["audit"]).options_file())
    done = run(f"audit {opened.draft.path} --config {opened.saved} --json -")
    assert counts(json.loads(done.out)) == {"1": (1, 2), "2": (1, 2)}


def test_a_funnels_step_reads_no_value_as_a_blank(opened):
    opened = with_file(opened, "sex,screened,hired\nF,yes,N/A\nM,yes,yes\nM,no,no\n")
    form = opened.desk.form(loaded(opened, 'sensitive="sex"\ndecision=["screened", "hired"]'))
    assert asides(form) == {"N/A": "counts as a blank"}


@pytest.mark.parametrize(
    ("more", "ticks", "merge"),
    [
        ("keep-spellings = true", [("_join", "sex=F"), ("_join", "sex=f")], "sex=f=F"),
        ("", [("_join", "sex=M"), ("_group=sex", "m")], "sex=M=m"),
    ],
)
def test_a_group_may_differ_from_its_value_only_in_capitals(opened, more, ticks, merge):
    opened = with_file(opened, "sex,hired\nF,yes\nF,no\nf,no\nM,yes\n")
    draft = submitted(opened, loaded(opened, f'sensitive = "sex"\n{more}'), lambda posted: posted + ticks)
    assert ("merge", merge) in opened.desk.form(with_groups_made(draft)).options


def test_values_that_are_ticked_as_one_group_make_the_report_stale(opened):
    desk, draft = opened.desk, loaded(opened, 'sensitive = "sex"\ndecision = "status"')
    draft = submitted(opened, draft)
    invocation, form = desk.invocation(draft, desk.form(draft)), desk.form(draft)
    draft = replace(draft, attempt=Attempt(invocation, None, None))
    ticked = replace(draft, values=(*draft.values, ("_join", "sex=F"), ("_join", "sex=W")))
    assert (desk.form(ticked).options, desk.is_current(draft), desk.is_current(ticked)) == (form.options, True, False)


def test_last_years_sheet_does_not_replace_the_chosen_one(opened):
    with xlsxwriter.Workbook(path := opened.saved.with_name("years.xlsx")) as book:
        for year, n_rows in {"2025": 2, "2026": 3}.items():
            sheet = book.add_worksheet(year)
            for at, row in enumerate([["sex", "hired"], *[["F", "yes"]] * n_rows]):
                sheet.write_row(at, 0, row)
    opened = SimpleNamespace(**vars(opened) | {"draft": replace(opened.draft, path=path)})
    opened.draft = loaded(opened, 'sheet = "2026"')
    draft = loaded(opened, 'sheet = "2025"\nsensitive = "sex"')
    assert (opened.desk.form(draft).options, draft.reading.value.n_rows) == (
        [("sheet", "2026"), ("sensitive", "sex")],
        3,
    )
    assert 'still "2026", though the options name "2025"' in draft.notice


def test_a_switch_that_is_off_and_a_bare_reference_stand_in_their_own_fields(opened):
    draft = loaded(opened, 'sensitive = "sex"\nreference = "M"\nadverse = false\nintersections = true')
    fields = {field.name: field for field in opened.desk.form(draft).fields}
    assert (fields["reference=sex"].chosen, [name for name in fields if fields[name].kept]) == (["M"], [])
    draft = submitted(opened, draft, lambda posted: [*posted, ("adverse", "true")])
    assert opened.desk.form(draft).options == [("sensitive", "sex"), ("reference", "sex=M"), ("adverse", "true")]


def test_the_command_holds_the_same_words_as_the_options_file_after_a_line_break(opened):
    draft = submitted(opened, opened.draft, lambda posted: [*posted, ("about=data", "One.\r\n\r\nTwo.")])
    invocation = opened.desk.invocation(draft, opened.desk.form(draft))
    assert tomllib.loads(invocation.options_file())["audit"]["about"] == ["data=One. Two."]
    assert "data=One. Two." in shlex.split(invocation.command_line())


def test_other_names_for_a_setting_reach_its_field(opened):
    text = '[tool.evenhand]\nsensitive="SEX"\namount="pay"\ncontrol="age"\nno_intersections=true\nlimits={mean_gap=0.1}'
    form = opened.desk.form(loaded(opened, text))
    assert (form.command, [field.label for field in form.fields if field.kept]) == ("audit-amounts", [])
    assert set(form.options) >= {("sensitive", "sex"), ("controls", "age"), ("intersections", "false")}


@pytest.mark.parametrize("job", EXAMPLES)
def test_an_example_fills_in_its_own_job_and_says_what_its_data_is(opened, run, monkeypatch, job):
    draft = opened.desk.example(EXAMPLES[job])
    form = opened.desk.form(draft)
    assert ("_job", job) in draft.values
    assert [field.label for field in form.fields if field.kept or field.mistake or field.caution] == []
    monkeypatch.chdir(draft.path.parent)
    done = run(opened.desk.invocation(draft, form).command_line()[9:].replace("--report report.html", "--details"))
    assert done.code in (0, 1, 3), done.err
    assert ("CC BY 4.0" if job == "selection" else "Made-up data") in " ".join(done.out.split())


def test_the_page_labels_only_real_flags_and_has_none_for_a_path():
    flags = FLAGS["audit"].keys() | FLAGS["audit-amounts"].keys()
    assert {name for name in LABELS if not name.startswith("_")} <= flags
    assert not flags & {"files", "report", "json", "config"}


@given(st.lists(st.text(st.characters(codec="utf-8")) | st.floats().map(str), min_size=2, max_size=2))
def test_any_text_comes_back_from_an_options_file(texts):
    written = Invocation("audit", "a.csv", [("positive", texts[0]), ("sheet", texts[1])], FLAGS["audit"])
    table = tomllib.loads(written.options_file())["audit"]
    assert [*table["positive"], str(table["sheet"])] == texts


@pytest.mark.skipif(not shutil.which("sh"), reason="there is no POSIX shell")
def test_a_shell_reads_the_command_as_the_same_words(tmp_path):
    texts = ["$(touch made)", "`touch made`", "a; touch made", 'it\'s "so"', "*", "~", "#1", ">50K", "a\\", "!!", "é é"]
    line = Invocation("audit", "~a b.csv", [("positive", text) for text in texts], FLAGS["audit"]).command_line()
    script = f'evenhand() {{ printf "%s\\n" "$@"; }}; {line}'
    words = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, encoding="utf-8").stdout.split("\n")
    assert (words[1], words[3:-3:2], words[:-1]) == ("./~a b.csv", texts, shlex.split(line)[1:])
    assert list(Path(tmp_path).iterdir()) == []
