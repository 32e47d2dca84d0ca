"""What the page is told that a file holds."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from evenhand.core import Question
from evenhand.data import ReadOptions, preview


def look(path, heading=None, keep_spellings=False, progress=lambda done, total: None):
    return preview(path, ReadOptions(), heading, keep_spellings, progress)


@pytest.mark.parametrize("ending", ["csv", "parquet", "ndjson"])
def test_the_counts_are_exact_across_blocks(tmp_path, monkeypatch, ending):
    monkeypatch.setattr("evenhand.data.files.text.BLOCK_CHARACTERS", 20_000)
    monkeypatch.setattr("evenhand.data.files.preview._BATCH_ROWS", 1_000)
    random, n_rows, shares = np.random.default_rng(0), 4_000, []
    towns = [f"Town {number}" if number else None for number in random.integers(0, 300, n_rows)]
    pay = [str(1_000 + row) if row % 100 else "tbd" for row in range(n_rows)]
    frame = pl.DataFrame({"id": [f"A{row}" for row in range(n_rows)], "town": towns, "pay": pay})
    getattr(frame, f"write_{ending}")(path := tmp_path / f"people.{ending}")
    found = look(path, progress=lambda done, total: shares.append(done / total))
    ids, town, pay = found.columns
    assert (found.n_rows, found.first_rows[1][0]) == (n_rows, "A1")
    assert town.counts | {None: town.blanks} == Counter(towns)
    assert list(town.counts.values()) == sorted(town.counts.values(), reverse=True)
    assert (ids.has_more, ids.holds_numbers, ids.counts) == (True, False, {})
    assert (pay.has_more, pay.holds_numbers, pay.counts) == (True, True, {"tbd": 40})
    assert (len(shares) > 2, shares[-1], shares) == (True, 1, sorted(shares))


@pytest.mark.parametrize(
    ("top", "heading", "names"),
    [
        ("sex,2025,hired\n", None, ["sex", "2025", "hired"]),
        ("Applicants of 2025\n\nsex,age,hired\n", None, ["sex", "age", "hired"]),
        (",age,hired\n", None, ["(column 1)", "age", "hired"]),
        ("Exported by,HR\nsex,age,hired\n", "Sex", ["sex", "age", "hired"]),
    ],
)
def test_the_header_is_found_with_no_column_named(tmp_path, top, heading, names):
    (path := tmp_path / "people.csv").write_text(f"{top}F,young,no\n,,\nM,old,yes\n{top.splitlines()[-1]}\nF,old,no\n")
    found = look(path, heading)
    assert ([column.name for column in found.columns], found.n_rows) == (names, 3)


def test_a_first_row_that_is_a_person_gets_a_question(tmp_path):
    (path := tmp_path / "people.csv").write_text("F,yes\nM,yes\nF,no\n")
    with pytest.raises(Question, match="no header"):
        look(path)


def test_spellings_count_as_in_an_audit(tmp_path):
    (path := tmp_path / "people.csv").write_text("sex,hired\nMale,1\nMale,1.0\nmale ,1\n")
    assert [column.counts for column in look(path).columns] == [{"Male": 3}, {"1": 3}]
    assert look(path, keep_spellings=True).columns[0].counts == {"Male": 2, "male": 1}
