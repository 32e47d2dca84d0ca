"""What an exported model takes in each column, by the model's own reading of it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from evenhand.core import NO_VALUE, as_text
from evenhand.data import Column, DataTable, plain_number
from evenhand.models.base import BaseModel, Feature

_BLANKS = sorted({*NO_VALUE, *map(str.upper, NO_VALUE), "NaN"})


@dataclass(frozen=True)
class ServedColumn:
    """A column of numbers, which the codebook may cut at ``edges``, or else of categories.

    ``markers`` are the numbers that mean missing. ``codes`` has the code of each category as the user may write it, the
    training spellings first, and ``blanks`` has that of each text that may stand for missing. ``bands`` are the codes
    of the bands.
    """

    feature: Feature
    markers: tuple[float, ...]
    edges: tuple[float, ...]
    bands: list[int]
    codes: dict[Any, int]
    blanks: dict[str, int]

    @classmethod
    def of(cls, model: BaseModel, feature: Feature) -> Self:
        codebook, name = model._resolved_codebook(), feature.name
        markers = tuple(number for number in map(plain_number, codebook.missing_in(name)) if number is not None)
        if feature.kind == "number":
            return cls(feature, markers, (), [], {}, {})

        def coded(values: list[Any]) -> dict[Any, int]:
            column = Column(name, pl.Series(list(map(as_text, values)), dtype=pl.String))
            read = model._decode(DataTable((column,), len(values), "polars"))[name].to_polars()
            return dict(zip(values, map(feature.code, read), strict=True))

        if edges := codebook.bins.get(name, ()):
            bands = list(coded([np.nextafter(edges[0], -np.inf), *edges]).values())
            return cls(feature, markers, edges, bands, coded([*feature.spellings]), {})
        values = [*feature.spellings, *(value for value, _ in codebook._merges(name))]
        # A code may arrive as a number or as text, whichever it was in training.
        texts = [str(as_text(value)) for value in values]
        numbers = [number for text in texts if (number := plain_number(text)) is not None and as_text(number) == text]
        blanks = [*_BLANKS, *map(str, codebook.missing_in(name))]
        return cls(feature, (), (), [], coded([*values, *texts, *numbers]), coded(blanks))

    @property
    def takes_numbers(self) -> bool:
        return self.feature.kind == "number" or bool(self.edges)

    def texts(self) -> dict[str, int]:
        """The code of each text. A number may be written as 3 or as 3.0."""
        found = self.blanks | {str(value): code for value, code in self.codes.items()}
        for value, code in self.codes.items():
            if not isinstance(value, str | bool):
                found[str(float(value))] = code
        return found


def cells(column: Column) -> list[Any]:
    """The values as the user holds them, with None for missing."""
    values = [None if as_text(value) is None else value for value in [*column.distinct.values, None]]
    return [values[code] for code in column.distinct.codes.tolist()]
