"""Bayesian Improved Surname Geocoding (BISG; Elliott et al. 2009), and with first names (BIFSG; Voicu 2018).

    P(group | surname, place, first name) ∝ P(group | surname) · P(place | group) · P(first name | group)

It takes the three to be independent within a group.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from evenhand.analysis.unknown_groups.spellings import has_lost_zeros, may_be_blank, name_keys, zip_keys
from evenhand.core import Bools, Floats, Ints, as_text, divide
from evenhand.data import Codebook, Column
from evenhand.datasets import census_table

#: Each group, and its column in the tables. Only the Hispanic group holds Hispanic people.
GROUPS = {
    "White": "white",
    "Black": "black",
    "Hispanic": "hispanic",
    "Asian or Pacific Islander": "asian",
    "American Indian or Alaska Native": "native",
    "Two or more races": "multiple",
}
#: How a value was found in its table. A ``conflicting`` one would, with the clues before it, rule out every group.
FINDS = ("matched", "matched_in_part", "unmatched", "blank", "conflicting")
_MATCHED, _IN_PART, _UNMATCHED, _BLANK, _CONFLICTING = range(len(FINDS))


@dataclass(frozen=True)
class Clue:
    """The factor of each group is ``factors[rows[key]]``. A value that has no row takes ``otherwise``."""

    keys_of: Callable[[object], list[str]]
    rows: dict[str, int]
    factors: Floats
    otherwise: Floats
    if_blank: float

    def look_up(self, value: object) -> tuple[int, Floats]:
        keys = self.keys_of(value)
        for n, key in enumerate(keys):
            if key in self.rows:
                return _IN_PART if n else _MATCHED, self.factors[self.rows[key]]
        return (_UNMATCHED, self.otherwise) if keys else (_BLANK, np.full(len(GROUPS), self.if_blank))


@cache
def _clue(role: str) -> Clue:
    table = census_table("surnames" if role == "surname" else "zip_codes" if role == "zip_code" else "first_names")
    rows = {key: row for row, key in enumerate(table["key"])}
    factors = table.select(GROUPS.values()).to_numpy().astype(np.float64)
    if role == "zip_code":
        return Clue(zip_keys, rows, factors, np.ones(len(GROUPS)), 1)
    if role == "first_name":
        factors /= factors.sum(axis=0)
        return Clue(partial(name_keys, shortest_part=2), rows, factors, factors[rows["ALL OTHER FIRST NAMES"]], 1)
    # De, Le, Van and Al are surnames of their own, in other groups than the names that they begin.
    return Clue(partial(name_keys, shortest_part=4), rows, factors, factors[rows["ALL OTHER NAMES"]], np.nan)


def _is_full_name(value: object, find: int) -> bool:
    """Whether a surname was looked up by its parts, of which the first is a first name."""
    return find == _IN_PART and _clue("surname").keys_of(value)[1] in _clue("first_name").rows


class Bisg:
    """Gives the probabilities of a table a part at a time, and keeps count of what it could look up.

    ``columns`` names the column of the ``surname``, and then of any ``zip_code`` and ``first_name``.
    """

    def __init__(self, columns: Mapping[str, str], codebook: Codebook) -> None:
        self.columns, self.codebook = dict(columns), codebook
        self.finds = {role: np.zeros(len(FINDS), np.int64) for role in columns}
        self.totals = np.zeros(len(GROUPS))
        self.padded_zip_codes = self.full_names = 0
        self.doubtful_names: Counter[str] = Counter()

    def probabilities(self, cells: Mapping[str, Column], is_person: Bools) -> Floats:
        """A row for each row of the cells, which are by role. It is NaN without a surname."""
        product = np.ones((len(is_person), len(GROUPS)))
        for role in self.columns:
            finds, factors = self._look_up(role, cells[role], is_person)
            joint = product * factors
            is_conflicting = joint.sum(axis=1) == 0
            finds[is_conflicting] = _CONFLICTING
            product = np.where(is_conflicting[:, None], product, joint)
            self.finds[role] += np.bincount(finds[is_person], minlength=len(FINDS))
        product[~is_person] = np.nan
        probabilities = divide(product, product.sum(axis=1, keepdims=True))
        self.totals += np.nansum(probabilities, axis=0)
        return probabilities

    def _look_up(self, role: str, column: Column, is_person: Bools) -> tuple[Ints, Floats]:
        """Each distinct value is read once."""
        key, distinct = self.codebook.key, column.distinct
        unknown = set(map(key, self.codebook.missing_in(self.columns[role])))
        values = [None if unknown and key(value) in unknown else value for value in distinct.present()]
        sizes = distinct.sizes(is_person.astype(np.float64))
        for value, rows in zip(values, sizes, strict=True):
            if role == "zip_code":
                self.padded_zip_codes += int(rows) * has_lost_zeros(value)
            elif rows and may_be_blank(value):
                self.doubtful_names[as_text(value) or ""] += int(rows)
        finds, factors = zip(*map(_clue(role).look_up, values), strict=True)
        if role == "surname":
            self.full_names += int(sizes @ [_is_full_name(*each) for each in zip(values, finds, strict=True)])
        return np.array(finds)[distinct.codes], np.array(factors)[distinct.codes]
