"""Points that may divide thousands, and percentages."""

import numpy as np
import polars as pl
import pytest

import evenhand as eh

PAY = ["2.581", "955", "1.200", "3.000"]


def saved(path, **columns):
    n_rows = len(next(iter(columns.values())))
    pl.DataFrame({"sex": ["F", "M"] * (n_rows // 2), **columns}).write_csv(path)
    return path


def means(result):
    return {group.label: group.mean.value for group in result.attributes[0].groups}


@pytest.mark.parametrize("form", ["file", "two files", "frame"])
def test_thousands_beside_hundreds_get_a_question(form, tmp_path):
    data = {
        "file": saved(tmp_path / "all.csv", pay=PAY),
        "two files": [saved(tmp_path / "a.csv", pay=PAY[2:]), saved(tmp_path / "b.csv", pay=["955", "955"])],
        "frame": pl.read_csv(tmp_path / "all.csv", infer_schema=False),
    }[form]
    with pytest.raises(eh.Question, match="fraction or thousands"):
        eh.audit_amounts(data, "sex", "pay")
    assert means(eh.audit_amounts(data, "sex", "pay", decimal=","))["M"] == (955 + 3000) / 2
    assert means(eh.audit_amounts(data, "sex", "pay", decimal="."))["M"] == (955 + 3) / 2


def test_so_does_a_control(tmp_path):
    with pytest.raises(eh.Question, match="fraction or thousands"):
        eh.audit(saved(tmp_path / "a.csv", pay=PAY, hired=[0, 1, 1, 0]), "sex", "hired", controls="pay")


@pytest.mark.parametrize("other", ["2.5", "0.955"])
def test_one_clear_number_settles_it_and_three_decimals_alone_are_decimals(other, tmp_path):
    for pay in (["2.581", "955", "1.200", other], ["2.581", "4", "1.200", "955.000"]):
        result = eh.audit_amounts(saved(tmp_path / "a.csv", pay=pay), "sex", "pay")
        assert means(result)["F"] == pytest.approx((2.581 + 1.2) / 2)


@pytest.mark.parametrize("style", ["{:.1f}%", "{:.1f} %"])
def test_percentages_give_the_figures_of_the_numbers_that_a_workbook_stores(style, tmp_path):
    tenths = dict(zip(["rate", "debt", "fte"], np.random.default_rng(0).integers(10, 999, (3, 80)), strict=True))
    texts = {name: [style.format(each / 10) for each in own] for name, own in tenths.items()}
    if " " in style:
        texts = {name: [text.replace(".", ",") for text in own] for name, own in texts.items()}
    typed, stored = (
        eh.audit_amounts(saved(tmp_path / "a.csv", **columns), "sex", "rate", controls="debt", hours="fte")
        for columns in (texts, {name: own / 1000 for name, own in tenths.items()})
    )
    assert typed.to_dict()["attributes"] == stored.to_dict()["attributes"]


def test_percentages_are_refused_where_their_unit_is_in_doubt(tmp_path):
    marks, plain = saved(tmp_path / "a.csv", x=["75%", "60%"]), saved(tmp_path / "b.csv", x=["75", "60"])
    with pytest.raises(eh.InputError, match="must hold numbers"):
        eh.audit(marks, "sex", score="x", threshold=70)
    with pytest.raises(eh.InputError, match="must hold numbers"):
        eh.audit_amounts(saved(tmp_path / "c.csv", x=["75%", "60"]), "sex", "x")
    with pytest.raises(eh.InputError, match="mixes percentages"):
        eh.audit_amounts([marks, plain], "sex", "x")


def test_a_note_says_why_a_row_with_no_hours_has_no_amount():
    table = pl.DataFrame({"sex": list("FMFM"), "pay": [10, 20, 30, 40], "hours": [1, 2, 0, 4]})
    assert "no_hours" in {note.code for note in eh.audit_amounts(table, "sex", "pay", hours="hours").notes}
