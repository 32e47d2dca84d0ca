"""Telling totals from people. A total has a total's label and a total's arithmetic, and neither is enough alone.

Rows that are alike in their groups, decisions and labels share one fate, so the work is done on a small table of
their sums. The cells are text, in columns named by position.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from evenhand.core import NO_VALUE

TOTAL, DOUBTFUL_TOTAL = "totals_row", "doubtful_total"

_TOTAL = r"(grand|sub)?[ _-]?(totals?|totale|totaal|gesamt(summe|ergebnis)?|insgesamt|summe|合計|合计|总计|итого)"
_MEAN, _SIZE = r"^\W*(average|mean)\W*$", r"^\W*count\W*$"
_LABEL = rf"(^|\P{{L}}){_TOTAL}($|\P{{L}})|^\W*(all|overall|sum|everyone|both sexes)($|\P{{L}})|{_MEAN}|{_SIZE}"
# "All other races" is a category, even where it is as large as the rest together.
_REMAINDER = r"\ball others?\b"
# A label that is more than this, such as "Total Rewards", may be a name that equals one other row by chance.
_PLAIN = rf"^({_TOTAL}|overall|all\b.*)\W*$"
_NUMBER = r"^[\s(+−$€£-]*[0-9][0-9.,'\s]*%?\)?\s*$"
# Typed totals can be a little off, and means are rounded.
_NEARLY = 0.05
# A total that was not updated as rows were added may be this share of its parts.
_STALE = 0.75


@dataclass(frozen=True)
class Layout:
    """The columns by their part. A total adds up the ``weight`` or, without one, the other ``numbers``."""

    width: int
    named: list[str]
    groups: list[str]
    #: The decision and the outcome.
    labels: list[str]
    numbers: list[str]
    weight: str | None

    @property
    def keys(self) -> list[str]:
        return [*self.groups, *self.labels]


def tidy(column: str) -> pl.Expr:
    return pl.col(column).str.strip_chars().str.to_lowercase()


def is_label(cell: pl.Expr) -> pl.Expr:
    """Whether the text has the word for a total or a mean in it."""
    return (cell.str.contains(f"(?i){_LABEL}") & ~cell.str.contains(f"(?i){_REMAINDER}")).fill_null(False)


def is_count(cell: pl.Expr) -> pl.Expr:
    """Whether the text is a number that does not mean yes or no."""
    return (cell.str.contains(_NUMBER) & ~cell.str.contains(r"^\s*[01]([.,]0*)?\s*$")).fill_null(False)


def profile(layout: Layout) -> list[pl.Expr]:
    """What decides a row's fate: its keys, null where blank or a label; and its ``labels``, each with its column."""
    keys = [pl.when(~is_label(tidy(key)) & (tidy(key) != "")).then(tidy(key)).alias(key) for key in layout.keys]
    found = (pl.when(is_label(pl.col(c))).then(pl.struct(at=pl.lit(c), text=tidy(c))) for c in _columns(layout))
    return [*keys, pl.concat_list(found).list.drop_nulls().alias("labels")]


def find_totals(blocks: Iterable[pl.DataFrame], layout: Layout) -> pl.DataFrame:
    """The `profile` of each row that is no person, or may be none, and the ``reason``."""
    by, sums = [*layout.keys, "labels"], _sums(layout)
    parts = [cells.select(*profile(layout), **sums).group_by(by).sum() for cells in blocks]
    table = pl.concat(parts).group_by(by).sum().with_row_index("id")
    has_label = pl.col("labels").list.len() > 0
    fates = dict.fromkeys(_with_counts(table, layout, has_label), TOTAL)

    is_suspect = has_label | pl.all_horizontal(pl.lit(bool(layout.keys)), *(pl.col(k).is_null() for k in layout.keys))
    rest = table.filter(~pl.col("id").is_in(list(fates)))
    suspects, people = rest.filter(is_suspect), rest.filter(~is_suspect)
    while layout.numbers and suspects.height:
        # Each label is tried alone, as "Grand total" is; then those of one column together, as subtotals are.
        for together in (False, True):
            found = _compare(suspects, people, layout, together)
            fates |= {row: reason for row, reason in found.items() if reason == TOTAL or row not in fates}
            suspects = suspects.filter(~pl.col("id").is_in([row for row in found if found[row] == TOTAL]))
        # What the arithmetic refutes is people, whom a further total may include.
        depth = pl.when(~pl.col("id").is_in(list(fates))).then(pl.col("labels").list.len())
        is_refuted = (depth == depth.min()).fill_null(False)
        if not (refuted := suspects.filter(is_refuted)).height:
            break
        suspects, people = suspects.filter(~is_refuted), pl.concat([people, refuted])
        fates = {row: reason for row, reason in fates.items() if reason != DOUBTFUL_TOTAL}
    reasons = pl.DataFrame({"id": list(fates), "reason": list(fates.values())}, {"id": pl.UInt32, "reason": pl.String})
    return table.join(reasons, "id").select(*by, "reason")


def _columns(layout: Layout) -> list[str]:
    return [str(position) for position in range(layout.width)]


def _sums(layout: Layout) -> dict[str, pl.Expr]:
    """For each column of numbers, how many there are, and their sum under either decimal mark."""
    sums = {"rows": pl.lit(1, pl.Int64)}
    for column in layout.numbers:
        number = pl.when(pl.col(column).str.contains(_NUMBER)).then(pl.col(column))
        sums[f"n{column}"] = number.is_not_null().cast(pl.Int64)
        for mark in ".,":
            digits = number.str.replace_all(f"[^0-9{mark}-]", "").str.replace(",", ".", literal=True)
            sums[f"{mark}{column}"] = digits.cast(pl.Float64, strict=False).fill_null(0)
    return sums


def _with_counts(table: pl.DataFrame, layout: Layout, has_label: pl.Expr) -> list[int]:
    """The rows with a count where everyone else has a label."""
    found: list[int] = []
    for column in layout.labels:
        cell = pl.col(column)
        is_odd = is_count(cell) & pl.any_horizontal(has_label, *(pl.col(group).is_null() for group in layout.groups))
        others = table.filter(~cell.is_in(list(NO_VALUE)) & ~is_odd)
        words, numbers = others.filter(~is_count(cell)), others.filter(is_count(cell))
        # A code recurs. A count is given once for each group, among many more rows with a word.
        are_counts = (
            words.filter(~cell.str.contains(_NUMBER))[column].n_unique() > 1
            and (numbers["rows"] == 1).all()
            and 2 * numbers.height < words["rows"].sum()
        )
        if words.height and (are_counts or not numbers.height):
            found += table.filter(is_count(cell))["id"].to_list()
        # Among words, even 0 or 1 beside a total's label is a count.
        is_number = cell.str.contains(_NUMBER)
        if (unlabelled := others.filter(~has_label)).height and not unlabelled.filter(is_number).height:
            found += table.filter(has_label & is_number)["id"].to_list()
    return found


def _compare(suspects: pl.DataFrame, people: pl.DataFrame, layout: Layout, together: bool) -> dict[int, str]:
    """Set each kind of suspect beside the people who share its keys. A blank or a label stands for any value."""
    labels = pl.col("labels").list.eval(pl.element().struct.field("at"))
    texts = pl.col("labels").list.eval(pl.element().struct.field("text"))
    suspects = suspects.with_columns(
        kind=pl.concat_list(labels, *([] if together else [texts])).list.join("\n"),
        label=texts.list.first().fill_null(""),
        in_use=labels.list.eval(pl.element().is_in(layout.named)).list.any(),
        blanks=pl.concat_str(pl.lit(""), *(pl.col(key).is_null().cast(pl.Int8) for key in layout.keys)),
    )
    sums = pl.col(list(_sums(layout))).sum()
    found: dict[int, str] = {}
    for rows in suspects.partition_by("blanks"):
        on = ["everyone", *(key for key in layout.keys if rows[key][0] is not None)]
        parts = people.with_columns(everyone=0).drop_nulls(on).group_by(on).agg(sums)
        own = rows.with_columns(everyone=0).group_by("kind", *on).agg(sums, "id", pl.first("label", "in_use"))
        beside = own.join(parts, on, "left", suffix=" parts").with_columns(pl.col("^.* parts$").fill_null(0))
        fate = _fate(layout, parts.height, is_keyless=len(on) == 1)
        kinds = beside.group_by("kind").agg(pl.col("id").explode(), fate=fate).drop_nulls("fate")
        found |= {row: reason for _, ids, reason in kinds.rows() for row in ids}
    return found


def _fate(layout: Layout, n_cells: int, is_keyless: bool) -> pl.Expr:
    """Of one kind of suspect, over its cells: a total if it equals the sum, and in doubt if it may be that sum."""
    rows, part_rows, label, in_use = pl.col("rows"), pl.col("rows parts"), pl.col("label"), pl.first("in_use")

    def agrees(low: float, high: float, blank_agrees: bool = True, statistic: str = "sum") -> pl.Expr:
        """Whether every number is between these multiples of the others' statistic, under one decimal mark."""
        by_mark = []
        for mark in ".,":
            tests = []
            for column in layout.numbers:
                total, size = pl.col(f"{mark}{column} parts"), pl.col(f"n{column} parts")
                ratio = pl.col(f"{mark}{column}") / {"sum": total, "mean": total / size, "size": size}[statistic]
                is_blank = pl.col(f"n{column}") == 0
                tests.append(pl.when(is_blank).then(blank_agrees).otherwise(ratio.fill_nan(1).is_between(low, high)))
            by_mark.append(pl.all_horizontal(tests).all())
        return pl.any_horizontal(by_mark)

    has_numbers = pl.any_horizontal((pl.col(f".{column}") != 0).any() for column in layout.numbers)
    # A label in a column that is not in use must account for every group and decision.
    is_possible = has_numbers & (in_use | (pl.len() >= n_cells)) & (rows.sum() <= part_rows.sum())
    if layout.weight is None:
        is_possible &= (2 * rows <= part_rows).all()
    near = (1 - _NEARLY, 1 + _NEARLY)
    is_sum = agrees(1 - 1e-9, 1 + 1e-9, layout.weight is None)
    is_sum &= (part_rows > rows).any() | label.str.contains(_PLAIN).all()
    is_single = (rows == 1).all() & (in_use | is_keyless)
    is_mean = label.str.contains(_MEAN).all() & agrees(*near, statistic="mean")
    is_size = label.str.contains(_SIZE).all() & agrees(1, 1, statistic="size")
    # A total may include people whom the table leaves out, and one of several parts may be out of date.
    is_stale = (part_rows > rows).all() & agrees(_STALE, float("inf"))
    is_doubtful = agrees(*near) | (in_use & (is_stale | agrees(near[0], float("inf"))))
    is_doubtful &= (label != "").all() & (is_single if layout.weight is None else True)
    is_total = is_sum | (is_single & (is_mean | is_size))
    # With no group and no decision, it could not count as a person either way.
    is_total |= is_doubtful & ~in_use & (is_keyless and bool(layout.labels))
    return (
        pl.when(is_possible & is_total).then(pl.lit(TOTAL)).when(is_possible & is_doubtful).then(pl.lit(DOUBTFUL_TOTAL))
    )
