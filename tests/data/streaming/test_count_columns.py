"""A table of counts is never audited as if each row were a person, and people are never taken for one."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest

import evenhand as eh

COUNTS = pl.DataFrame(list(product("FM", ["yes", "no"], "abc")), ["sex", "hired", "job"], orient="row").with_columns(
    Headcount=pl.int_range(12) * 7 + 3
)


@pytest.mark.parametrize("form", ["polars", "pandas", "lazy", "csv", "incomplete"])
def test_a_cross_table_gets_a_question_and_both_answers_work(form, tmp_path):
    table = COUNTS[3:] if form == "incomplete" else COUNTS
    (path := tmp_path / "counts.csv").write_text(f"{table.write_csv()}Total,,,{table['Headcount'].sum()}\n")
    data = {"pandas": pd.DataFrame(table.to_dict(as_series=False)), "lazy": table.lazy(), "csv": path}.get(form, table)
    with pytest.raises(eh.Question, match="table of counts") as asked:
        eh.audit(data, "sex", "hired")
    results = [eh.audit(data, "sex", "hired", **choice.arguments) for choice in asked.value.choices]
    sizes = [sum(group.n for group in result.attributes[0].groups) for result in results]
    assert sizes == [table["Headcount"].sum(), len(table)]


def test_people_with_a_column_of_counts_get_no_question():
    random = np.random.default_rng(0)
    one_of_each = COUNTS.filter((pl.col("hired") == "yes") == (pl.col("job") == "a"))
    for people in (COUNTS.with_row_index("id"), COUNTS[random.integers(12, size=40)], one_of_each):
        assert eh.audit(people, "sex", "hired").rows.used == len(people)
    assert eh.audit(COUNTS.rename({"Headcount": "age"}), "sex", "hired").rows.used == 12
