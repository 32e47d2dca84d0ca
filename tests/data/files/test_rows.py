"""A person is never dropped on a guess, and a total is never a person."""

import json
import pickle
import shlex

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evenhand as eh
from evenhand.data.files import text as text_reader

WORDS = ["Total", "Subtotal gastrectomy", "Grand Total", "All", "Average", "Sales total", "sex", "-", "(null)", "x", ""]
FOUR_FIFTHS = {"impact_ratio": 0.8}


@pytest.fixture(params=["one block", "many blocks"], autouse=True)
def blocks(request, monkeypatch):
    """A large file is read by another, quicker route, which must follow the same rules."""
    if request.param == "many blocks":
        monkeypatch.setattr(text_reader, "BLOCK_CHARACTERS", 300)


def counts(result):
    return {group.label: (group.selected, group.n) for group in result.attributes[0].groups}


def saved(folder, content):
    (path := folder / "data.csv").write_text(content, encoding="utf-8")
    return path


COUNTS = "A,f,yes,100\nA,f,no,300\nA,m,yes,130\nA,m,no,270\n"


@pytest.mark.parametrize(
    "extra",
    [
        "A,All,yes,230\nA,All,no,570\n",
        "A,f,Subtotal,400\nA,m,Subtotal,400\n",
        "A,f,Total,400\nA,m,Total,400\n,,,800\n",
        COUNTS.replace("A,", "Total,"),
        "A,Overall_totals,yes,230\nA,Overall_totals,no,570\n",
        "A,All,yes,230\nA,All,no,570\nA,f,All,400\nA,m,All,400\nA,All,All,800\n",
        COUNTS.replace("A,", "All sites,"),
    ],
)
def test_margins_of_a_table_of_counts_are_not_people(tmp_path, extra):
    (path := tmp_path / "counts.csv").write_text("site,sex,hired,n\n" + COUNTS + extra)
    result = eh.audit(path, "sex", "hired", weight="n")
    assert [(group.selected, group.n) for group in result.attributes[0].groups] == [(100, 400), (130, 400)]
    assert result.rows.excluded == {"totals_row": extra.count("\n")}


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (",Total applicants,40\n", {"decision": "c", "positive": 1}),
        ("A,Total,20\nB,Total,20\n", {"decision": "c", "positive": 1}),
        (",Average,0.5\n", {"score": "c", "threshold": 0.5}),
        ("----,:--:,---\n", {"decision": "c", "positive": 1}),
        ("(40 rows)\n", {"decision": "c", "blank_is_negative": True}),
        ("Source: the HR system\n", {"decision": "c", "blank_is_negative": True}),
        ('site,"Sex\n",c\n', {"decision": "c", "positive": 1}),
    ],
)
def test_summaries_among_people_are_no_group(tmp_path, rows, options):
    (path := tmp_path / "data.csv").write_text("site,Sex ,c\n" + "A,f,1\nA,m,0\nB,f,0\nB,m,1\n" * 10 + rows)
    attribute = eh.audit(path, "sex", **options).attributes[0]
    assert ([(group.label, group.n) for group in attribute.groups], attribute.unknown) == ([("f", 20), ("m", 20)], 0)


def test_total_can_be_a_real_answer_or_part_of_a_name(tmp_path):
    (path := tmp_path / "data.csv").write_text("disability,hired\nTotal,yes\nTotal,no\nPartial,yes\nNone,no\n")
    assert eh.audit(path, "disability", "hired").attributes[0].group("Total").n == 2
    rewards = "A,f,yes,200\nA,f,no,200\nA,m,yes,300\nA,m,no,100\n".replace("A,", "Total Rewards,")
    path.write_text("site,sex,hired,n\n" + COUNTS + rewards)
    assert eh.audit(path, "sex", "hired", weight="n").rows.used == 8


def test_all_others_are_people(tmp_path):
    (path := tmp_path / "counts.csv").write_text("race,c,n\nWhite,1,50\nWhite,0,50\nAll other,1,49\nAll other,0,51\n")
    assert eh.audit(path, "race", "c", weight="n").attributes[0].group("All other").n == 100


def test_a_group_called_total_is_audited(tmp_path):
    rows = "None,1,\nPartial,1,\nTotal,0,\n" * 150 + "None,0,\nPartial,0,\nTotal,1,\n" * 50
    result = eh.audit(saved(tmp_path, "disability,ok,comment\n" + rows), "disability", "ok", limits=FOUR_FIFTHS)
    assert (result.verdict, result.rows.used, counts(result)["Total"]) == ("fail", 600, (50, 200))


def test_a_label_that_the_arithmetic_refutes_is_a_group_and_counts_in_the_total(tmp_path):
    table = "disability,ok,n\nPartial,yes,800\nPartial,no,200\nTotal,yes,20\nTotal,no,50\n"
    for more in ("", "Grand total,yes,820\nGrand total,no,250\n"):
        result = eh.audit(saved(tmp_path, table + more), "disability", "ok", weight="n")
        assert counts(result) == {"Partial": (800, 1000), "Total": (20, 70)}


def test_subtotals_add_up_together(tmp_path):
    rows = "".join(COUNTS.replace("A,", f"{site},") for site in ("Leeds", "York", "Paris"))
    england = "England total,f,yes,200\nEngland total,f,no,600\nEngland total,m,yes,260\nEngland total,m,no,540\n"
    grand = "Total,f,yes,300\nTotal,f,no,900\nTotal,m,yes,390\nTotal,m,no,810\n"
    path = saved(tmp_path, "site,sex,hired,n\n" + rows + england + COUNTS.replace("A,", "France total,") + grand)
    assert counts(eh.audit(path, "sex", "hired", weight="n")) == {"f": (300, 1200), "m": (390, 1200)}


def test_a_total_with_thousands_adds_up(tmp_path):
    path = saved(tmp_path, "sex;hired;n\nf;yes;900\nf;no;1.100\nm;yes;700\nm;no;300\nAll;yes;1.600\nAll;no;1.400\n")
    assert counts(eh.audit(path, "sex", "hired", weight="n", decimal=",")) == {"f": (900, 2000), "m": (700, 1000)}


def test_a_count_among_words_is_no_decision_but_a_code_is(tmp_path):
    people = "sex,status\n" + "f,Hired\nf,Rejected\nm,Hired\nm,Rejected\n" * 40
    summed = eh.audit(saved(tmp_path, people + "f,40\nm,41\n"), "sex", "status", positive="Hired")
    assert counts(summed) == {"f": (40, 80), "m": (40, 80)}
    coded = eh.audit(saved(tmp_path, people + "f,99\n" * 3), "sex", "status", positive="Hired")
    assert counts(coded) == {"f": (40, 83), "m": (40, 80)}


@pytest.mark.parametrize(
    ("extra", "exclude"),
    [
        ("Total,f,yes,101\nTotal,f,no,300\nTotal,m,yes,\nTotal,m,no,270\n", {"site": ["Total"]}),
        ("A,Overall,yes,260\nA,Overall,no,640\n", {"sex": ["Overall"]}),
        ("A,Total,yes,200\nA,Total,no,500\n", {"sex": ["Total"]}),
        ("A,f,Total,420\nA,m,Total,900\n", {"hired": ["Total"]}),
        (COUNTS.replace("A,", "Total Rewards,"), {"site": ["Total Rewards"]}),
    ],
)
def test_a_summary_that_cannot_be_checked_is_asked_about(tmp_path, extra, exclude):
    path, options = saved(tmp_path, "site,sex,hired,n\n" + COUNTS + extra), {"weight": "n", "positive": "yes"}
    with pytest.raises(eh.Question) as asked:
        eh.audit(path, "sex", "hired", **options)
    assert [choice.arguments for choice in asked.value.choices] == [{"exclude": exclude}, {"keep_rows": True}]
    assert counts(eh.audit(path, "sex", "hired", **options, exclude=exclude)) == {"f": (100, 400), "m": (130, 400)}
    assert "totals_row" not in eh.audit(path, "sex", "hired", **options, keep_rows=True).rows.excluded


def test_a_surveys_further_headers_are_asked_about_and_the_answer_can_be_pasted(tmp_path, run):
    headers = 'Q1,Q2\nWhat is your sex?,The result?\n"{""ImportId"":""$QID1""}","{""ImportId"":""QID2""}"\n'
    saved(tmp_path, headers + "F,Hired\nF,Rejected\nM,Hired\nM,Rejected\n" * 50)
    command = "audit data.csv --sensitive Q1 --decision Q2 --positive Hired --json -"
    asked = run(command)
    assert (asked.code, asked.out) == (2, "")
    answer = asked.err.partition("If they are not people, use ")[2].partition(". If they are,")[0]
    assert shlex.split(answer) == ["--exclude", "Q1=What is your sex?", "--exclude", 'Q1={"ImportId":"$QID1"}']
    assert json.loads(run(f"{command} {answer}").out)["rows"] == {
        "read": 202,
        "used": 200,
        "excluded": {"exclude_filter": 2},
    }
    assert len(json.loads(run(f"{command} --keep-rows").out)["attributes"][0]["groups"]) == 4


@pytest.mark.parametrize("mark", ["(null)", "NULL", "nan", "#N/A", "(blank)"])
def test_a_mark_for_nothing_is_asked_about_only_if_the_verdict_depends_on_it(tmp_path, mark):
    people = "sex,hired\n" + "F,yes\nF,no\nM,yes\nM,no\n" * 300

    def audit(extra, **options):
        return eh.audit(saved(tmp_path, people + extra), "sex", "hired", limits=FOUR_FIFTHS, **options)

    with pytest.raises(eh.Question, match="45 rows") as asked:
        audit(f"{mark},no\n" * 45)
    verdicts = [audit(f"{mark},no\n" * 45, **choice.arguments).verdict for choice in asked.value.choices]
    assert verdicts == ["pass", "fail"]
    harmless = audit(f"{mark},no\n{mark},yes\n" * 300)
    assert (harmless.verdict, "placeholder_group" in [note.code for note in harmless.notes]) == ("pass", True)


@pytest.mark.parametrize("answer", ["NA", "None", "N/A"])
def test_what_people_answer_stays_a_group(tmp_path, answer):
    path = saved(tmp_path, "sex,hired\n" + "F,yes\nF,no\nM,yes\nM,no\n" * 100 + f"{answer},no\n" * 45)
    assert eh.audit(path, "sex", "hired", limits=FOUR_FIFTHS).verdict == "fail"


def test_a_question_is_data_that_can_be_sent(tmp_path):
    with pytest.raises(eh.Question) as asked:
        eh.audit(saved(tmp_path, "site,sex,hired,n\n" + COUNTS + "A,All,yes,300\n"), "sex", "hired", weight="n")
    sent = json.loads(json.dumps(pickle.loads(pickle.dumps(asked.value)).to_dict()))
    assert (sent["code"], sent["choices"][1]["arguments"]) == ("doubtful_total", {"keep_rows": True})
    assert "A, All, yes, 300" in sent["finding"]


@pytest.mark.parametrize(
    "options", [{"decision": "hired"}, {"decision": "hired", "weight": "n"}, {"score": "n", "threshold": 500}]
)
@pytest.mark.long
def test_no_value_of_an_unused_column_changes_any_figure(tmp_path, options):
    size = 24
    people = pl.DataFrame(
        {"sex": ["f", "m"] * 12, "hired": [1, 1, 0, 0, 0, 1] * 4, "n": [round(1.45**row) + 2 for row in range(size)]}
    )
    clean = eh.audit(people, "sex", **options).to_dict()

    @given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(WORDS)), min_size=size, max_size=size))
    def check(words):
        first, last = map(pl.Series, zip(*words, strict=True))
        people.select(first=first).hstack(people).with_columns(last=last).write_csv(tmp_path / "data.csv")
        found = eh.audit(tmp_path / "data.csv", "sex", **options).to_dict()
        assert (found["rows"], found["attributes"]) == (clean["rows"], clean["attributes"])

    check()
