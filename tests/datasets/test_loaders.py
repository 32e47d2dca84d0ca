"""Each data set against the figures that are published for it."""

from zipfile import ZipFile

import polars as pl
import pytest

import evenhand as eh
from evenhand import datasets


def shares(table, group, event):
    return dict(table.group_by(group).agg(event.mean()).rows())


def test_adult_needs_no_folder_or_download(monkeypatch, publisher):
    monkeypatch.delenv("EVENHAND_DATA", raising=False)
    rates = shares(datasets.load_adult(), "sex", pl.col("income") == ">50K")
    assert rates == pytest.approx({"Male": 0.3038, "Female": 0.1093}, abs=5e-5)
    assert not publisher.requests


@pytest.mark.parametrize(
    ("load", "event", "count"),
    [
        (datasets.load_bank, (pl.col("y") == "yes") & (pl.col("marital") != "divorced"), 4667),
        (datasets.load_kdd_census, pl.col("income") == ">50K", 18_568),
        (datasets.load_german, pl.col("credit") == 1, 700),
        (datasets.load_law_school, pl.col("first_pf") == 1, 19_360),
        (datasets.load_berkeley, (pl.col("Admit") == "Admitted") * pl.col("Freq"), 1755),
        (datasets.load_compas, (pl.col("race") == "Caucasian") & (pl.col("decile_score") > 4), 349 + 505),
    ],
)
def test_a_folder_gives_the_published_counts_with_no_download(load, event, count, data_dir, publisher):
    assert load().select(event.sum()).item() == count
    assert not publisher.requests


def test_fico_gives_the_published_lending_rate(data_dir):
    fico = datasets.load_fico()
    assert dict(fico.group_by("race").agg(pl.col("people").sum()).rows()) == pytest.approx(
        {"Non-Hispanic white": 133_165, "Black": 18_274, "Hispanic": 14_702, "Asian": 7906}
    )
    # A bank that gains 1 or loses 4 lends where under a fifth default (Liu et al. 2018).
    assert fico.filter(pl.col("default_rate") < 0.2, race="Black")["share"].sum() == pytest.approx(0.168, abs=0.001)


@pytest.mark.parametrize(
    ("contents", "message"),
    [(None, "has no german.csv"), (b"", "is damaged"), (b"age,credit\n30,1\n", "not the reference data")],
)
def test_a_folder_without_the_right_file_is_an_error(contents, message, tmp_path, monkeypatch, publisher):
    monkeypatch.setenv("EVENHAND_DATA", str(tmp_path))
    if contents is not None:
        (tmp_path / "german.csv").write_bytes(contents)
    with pytest.raises(eh.InputError, match=message):
        datasets.load_german()
    assert not publisher.requests


def test_the_faces_are_two_of_each_person(data_dir):
    if not (data_dir / "london_faces_224.zip").is_file():
        pytest.skip("EVENHAND_DATA has no london_faces_224.zip")
    faces = datasets.load_london_faces()
    assert dict(faces.group_by("face_gender").agg(pl.n_unique("face_id")).rows()) == {"female": 49, "male": 53}
    assert faces["image"].n_unique() == faces["image"].bin.starts_with(b"\xff\xd8").sum() == 204


@pytest.mark.parametrize("table", [None, "", "file\nabsent.jpg", "file,face_id,face_gender,smiling\na.jpg,1,male,0"])
def test_other_faces_are_refused(table, tmp_path, monkeypatch):
    monkeypatch.setenv("EVENHAND_DATA", str(tmp_path))
    with ZipFile(tmp_path / "london_faces_224.zip", "w") as archive:
        archive.writestr("a.jpg", b"")
        if table is not None:
            archive.writestr("attributes.csv", table)
    with pytest.raises(eh.InputError, match="is not the reference data"):
        datasets.load_london_faces()
