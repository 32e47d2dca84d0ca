"""A folder is read as the table that its writer meant, and nothing in it is skipped or doubled without a note."""

import hashlib
import json
import struct
import sys

import polars as pl
import pytest

import evenhand as eh
from evenhand.data import read_dataset
from tests.data.files.people import PEOPLE, RIGHT, counts, findings, notes, to_rewrite

WRITERS = {"csv": "write_csv", "parquet": "write_parquet", "jsonl": "write_ndjson", "json": "write_json"}
WRITERS["xlsx"] = "write_excel"


def save(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    getattr(frame, WRITERS[path.suffix[1:]])(path)
    return path


@pytest.mark.parametrize("ending", WRITERS)
def test_partitions_are_text_in_every_format(tmp_path, ending):
    for value in ("007", "7", "a%2Fb%20%C3%A9", "__HIVE_DEFAULT_PARTITION__"):
        save(PEOPLE, tmp_path / f"_site={value}" / f"0.{ending}")
    assert counts(tmp_path, "_site") == dict.fromkeys(("007", "7", "a/b é"), (50, 100))
    assert counts(tmp_path) == {"Female": (80, 200), "Male": (120, 200)}
    assert "copied_files" not in notes(tmp_path)
    assert read_dataset(tmp_path, eh.Codebook("sex")).source["_site"].to_polars().null_count() == 100


@pytest.mark.parametrize("ending", WRITERS)
def test_a_partition_never_overrides_a_column(tmp_path, ending):
    save(pl.DataFrame({"sex": ["F", "M"], "s": [0.9, 0.1]}), tmp_path / "s=0.5" / "Sex=X" / f"x.{ending}")
    assert counts(tmp_path, decision=None, score="s", threshold=0.5) == {"F": (1, 1), "M": (0, 1)}


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_partitions_can_hold_every_named_column(tmp_path, ending):
    for sex, score, weight in ("F", 0.75, 2), ("F", 0.25, 3), ("M", 10, 3), ("M", -1, 2):
        save(pl.DataFrame({"id": range(10)}), tmp_path / f"sex={sex}/s={score}/n={weight}/0.{ending}")
    assert counts(tmp_path, decision=None, score="s", threshold=0.5, weight="n") == {"F": (20, 50), "M": (30, 50)}
    kept = read_dataset(tmp_path, eh.Codebook("sex", where={"n": 2}))
    assert kept.table["s"].to_polars().to_list() == [0.75] * 10 + [-1] * 10


def test_a_partition_of_parquet_is_learnt_from_as_numbers_but_its_own_text_is_not(tmp_path):
    for year in (2024, 2025):
        save(PEOPLE.with_columns(code=pl.lit("12")), tmp_path / f"year={year}" / "0.parquet")
    table = read_dataset(tmp_path, eh.Codebook("sex")).table
    assert (table["year"].to_polars().sum(), table["code"].to_polars().dtype) == (404_900, pl.String)


def test_a_partition_does_not_make_people_of_other_rows(tmp_path):
    (folder := tmp_path / "sex=F").mkdir()
    (folder / "a.csv").write_text("hired,id\nyes,1\n,\nhired,id\nno,2\nSource: the HR system,\n")
    save(pl.DataFrame({"hired": ["yes"]}), tmp_path / "sex=M" / "a.csv")
    assert counts(tmp_path, blank_is_negative=True) == {"F": (1, 2), "M": (1, 1)}


def test_a_folder_in_the_typed_name_is_a_column_of_parquet_and_otherwise_only_if_named(tmp_path):
    files = {ending: save(PEOPLE, tmp_path / "run=3" / f"a.{ending}") for ending in ("parquet", "csv", "jsonl")}
    assert to_rewrite(files["parquet"], "sex")[0].frame.collect().columns == ["sex", "hired", "run"]
    assert to_rewrite(files["csv"], "sex")[0].frame.collect().columns == ["sex", "hired"]
    assert to_rewrite(files["jsonl"], "run")[0].original.row(0) == ("Female", "yes", "3")


def test_what_is_skipped_is_said_and_markers_are_not(tmp_path):
    save(PEOPLE, tmp_path / "a.csv")
    for marker in ("_SUCCESS", ".a.csv.crc", "~$a.xlsx", "._a.csv", ".DS_Store", "_metadata"):
        (tmp_path / marker).write_text("x")
    assert not {"skipped_files", "skipped_tables"} & set(notes(tmp_path))
    for name in ("_late.csv", ".old/b.csv", "a.json"):
        save(PEOPLE, tmp_path / name)
    (tmp_path / "latest").symlink_to(tmp_path)
    (tmp_path / "_late.txt").touch()
    said = notes(tmp_path)
    assert all(name in said["skipped_tables"] for name in ("_late.csv", ".old", "a.json", "latest"))
    assert "_late.txt" in said["skipped_files"]
    assert counts(tmp_path) == RIGHT
    assert said["skipped_tables"] in findings(eh.audit(tmp_path, "sex", "hired"))
    assert counts([tmp_path, tmp_path / "_late.csv"])["Male"] == (60, 100)


def test_a_folder_of_hidden_tables_names_them(tmp_path):
    save(PEOPLE, tmp_path / "_late.csv")
    with pytest.raises(eh.InputError, match=r"holds no CSV.*_late\.csv"):
        counts(tmp_path)


@pytest.mark.parametrize("copy", ["a (1).csv", "backup/a.csv", "a.parquet"])
def test_a_copy_is_noted(tmp_path, copy):
    save(PEOPLE, tmp_path / "a.csv")
    save(PEOPLE.reverse(), tmp_path / "same size.csv")
    assert "copied_files" not in notes(tmp_path)
    save(PEOPLE, tmp_path / copy)
    for given in tmp_path, [tmp_path / "a.csv", tmp_path / copy]:
        assert f'"{copy}"' in notes(given)["copied_files"]
        assert "same size" not in notes(given)["copied_files"]


@pytest.mark.parametrize(
    ("kind", "log"), [("Iceberg", "metadata/v1.metadata.json"), ("Hudi", ".hoodie/hoodie.properties")]
)
def test_other_logged_tables_are_refused(tmp_path, kind, log):
    save(PEOPLE, tmp_path / "t/data/0.parquet")
    (tmp_path / "t" / log).parent.mkdir()
    (tmp_path / "t" / log).write_text("{}")
    for folder in tmp_path, tmp_path / "t", tmp_path / "t/data":
        with pytest.raises(eh.InputError, match=kind):
            counts(folder)


@pytest.fixture
def delta(tmp_path):
    """A table that was written and then overwritten."""
    deltalake = pytest.importorskip("deltalake")
    path = tmp_path / "lake" / "hires é 100%"
    deltalake.write_deltalake(path, PEOPLE.with_columns(hired=pl.lit("yes")), partition_by="sex")
    deltalake.write_deltalake(path, PEOPLE, mode="overwrite", partition_by="sex")
    return path


def actions(table, kind, version=1):
    lines = (table / "_delta_log" / f"{version:020}.json").read_text().splitlines()
    return [action[kind] for action in map(json.loads, lines) if kind in action]


def commit(table, *actions):
    (table / "_delta_log" / f"{2:020}.json").write_text("\n".join(map(json.dumps, actions)))


def test_a_delta_table_gives_its_live_rows_and_files(delta):
    live = {hashlib.sha256((delta / add["path"]).read_bytes()).hexdigest() for add in actions(delta, "add")}
    for folder in delta, delta.parent:
        assert counts(folder) == RIGHT
        assert {file["sha256"] for file in eh.audit(folder, "sex", "hired").provenance.files} == live
    assert "version 1" in notes(delta)["delta_version"]
    assert len(read_dataset(delta, eh.Codebook("sex"))) == 100


def test_a_part_of_a_delta_table_is_not_taken_for_current(delta):
    with pytest.raises(eh.InputError, match="Name that folder"):
        counts(delta / "sex=Male")
    assert "log_not_read" in notes(list(delta.glob("*/*.parquet")))


def test_a_deletion_vector_is_applied_or_refused(delta):
    add = next(add for add in actions(delta, "add") if "Female" in add["path"])
    rows = pl.read_parquet(delta / add["path"], glob=False)["hired"].eq("yes").arg_true().to_list()[:4]
    # The protocol's inline form: its magic number and a 64-bit Roaring bitmap of one array, in Z85.
    bitmap = struct.pack("<IQIIIHHI4H", 1681511377, 1, 0, 12346, 1, 0, 3, 16, *rows)
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
    z85 = "".join(digits[n // 85**k % 85] for (n,) in struct.iter_unpack(">I", bitmap) for k in range(4, -1, -1))
    vector = {"storageType": "i", "pathOrInlineDv": z85, "sizeInBytes": len(bitmap), "cardinality": 4}
    features = dict.fromkeys(("readerFeatures", "writerFeatures"), ("deletionVectors",))
    commit(
        delta,
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}},
        {"remove": {"path": add["path"], "dataChange": True}},
        {"add": add | {"deletionVector": vector}},
    )
    for name in delta.name, "plain":
        try:
            found = counts(delta := delta.rename(delta.with_name(name)))
        except eh.InputError:
            assert name != "plain" or pl.__version__.startswith("1.")
        else:
            assert found == RIGHT | {"Female": (16, 46)}


def test_column_mapping_is_refused(delta):
    (meta,) = actions(delta, "metaData", 0)
    schema = json.loads(meta["schemaString"])
    for n, column in enumerate(schema["fields"], 1):
        column["metadata"] = {"delta.columnMapping.id": n, "delta.columnMapping.physicalName": column["name"]}
    mapping = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "2"}
    meta |= {"schemaString": json.dumps(schema), "configuration": mapping}
    commit(delta, {"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}}, {"metaData": meta})
    with pytest.raises(eh.InputError, match="column mapping"):
        counts(delta)


def test_a_damaged_delta_table_is_bad_input(delta):
    file = delta / actions(delta, "add")[0]["path"]
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(eh.InputError):
        counts(delta)
    file.unlink()
    with pytest.raises(eh.InputError, match="not a file here"):
        counts(delta)
    commit(delta, "cut short")
    with pytest.raises(eh.InputError, match="cannot be read as a Delta table"):
        counts(delta)


def test_without_the_extra_a_delta_table_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(eh.InputError, match=r"pip install .*\[delta\]"):
        counts(tmp_path)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_damaged_file_is_named_with_its_partition(tmp_path, ending):
    for month in (1, 2):
        last = save(PEOPLE, tmp_path / "year=2026" / f"month={month}" / f"0.{ending}")
    last.write_bytes(b"PAR1\xff\xfe")
    with pytest.raises(eh.InputError, match=f'"year=2026/month=2/0.{ending}"'):
        counts(tmp_path)
