"""The Face Research Lab London Set, which is read from ``EVENHAND_DATA`` and never downloaded."""

import io
import os
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import polars as pl

from evenhand.core import InputError, quoted

_FILE, _N_PEOPLE = "london_faces_224.zip", 102
_CONTENTS = (
    f"a neutral and a smiling photograph of each of {_N_PEOPLE} people, and attributes.csv with the columns file, "
    "face_id, face_gender and smiling"
)


def load_london_faces() -> pl.DataFrame:
    """102 people, each photographed neutral and smiling (DeBruine and Jones 2017, CC BY 4.0).

    The outcome is ``smiling``, and ``face_gender`` is self-reported. ``image`` holds the bytes of the JPEG named in
    ``file``. Split and cluster by ``face_id``. These are real people, who consented to their use in research.

    Returns
    -------
    polars.DataFrame
        A row for each of 204 photographs.

    Raises
    ------
    InputError
        If the folder named by ``EVENHAND_DATA`` does not hold ``london_faces_224.zip``.
    """
    folder = os.environ.get("EVENHAND_DATA")
    if not folder or not (path := Path(folder).expanduser() / _FILE).is_file():
        raise InputError(f"The faces are not downloaded. Set EVENHAND_DATA to a folder with {_FILE}: {_CONTENTS}.")
    wrong = f"{quoted(path)} is not the reference data, which has {_CONTENTS}. Replace it."
    try:
        with ZipFile(path) as archive:
            table = pl.read_csv(io.BytesIO(archive.read("attributes.csv")), schema_overrides={"face_id": pl.String})
            table = table.with_columns(image=pl.Series([archive.read(name) for name in table["file"]]))
        poses = table.drop_nulls("face_gender").group_by("face_id", "face_gender").agg(pl.col("smiling").sort())
    except (BadZipFile, KeyError, zlib.error, pl.exceptions.PolarsError) as error:
        raise InputError(wrong) from error
    if table.height != 2 * _N_PEOPLE or poses["smiling"].to_list() != [[0, 1]] * _N_PEOPLE:
        raise InputError(wrong)
    return table
