import itertools

import polars as pl

import evenhand as eh


def test_without_a_limit_the_headline_names_the_widest_gap():
    cells = list(itertools.product("FM", "AB"))
    hired = [(3000 if race == "A" else 5000) + 300 * (sex == "M") for sex, race in cells]
    rows = {"sex": [c[0] for c in cells], "race": [c[1] for c in cells], "hired": hired, "n": [10_000] * 4}
    headline = eh.audit(pl.DataFrame(rows), ["sex", "race"], selected="hired", out_of="n").summary().headline
    assert "race" in headline
    assert "sex" not in headline
