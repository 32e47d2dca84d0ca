"""Reference data, as polars frames. Adult ships with the package, and the rest are fetched on first use."""

from evenhand.datasets.census import census_table as census_table
from evenhand.datasets.faces import load_london_faces
from evenhand.datasets.loaders import (
    load_adult,
    load_bank,
    load_berkeley,
    load_compas,
    load_fico,
    load_german,
    load_kdd_census,
    load_law_school,
)

__all__ = [
    "load_adult",
    "load_bank",
    "load_berkeley",
    "load_compas",
    "load_fico",
    "load_german",
    "load_kdd_census",
    "load_law_school",
    "load_london_faces",
]
