import polars as pl

import evenhand as eh
from evenhand.core import scoped_values


def test_a_columns_name_may_hold_an_equals_sign():
    assert scoped_values(["Sex (1=M)=9", "a=b=c", "x=1"], ["Sex (1=M)", "a"], "missing") == [
        ("Sex (1=M)", "9"),
        ("a", "b=c"),
        (None, "x=1"),
    ]
    rows = {"Sex (1=M)": [1, 2, 9] * 40, "hired": [0, 1] * 60}
    assert eh.audit(pl.DataFrame(rows), "Sex (1=M)", "hired", missing=["Sex (1=M)=9"]).attributes[0].unknown == 40
