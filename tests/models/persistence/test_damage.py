"""A saved model that was edited and zipped again. Without these checks, some of these files would end the process."""

import hashlib
import io
import random
import re
import tracemalloc
import zipfile
from pathlib import Path

import lightgbm
import numpy as np
import pytest

import evenhand as eh
from evenhand.models.persistence import files
from evenhand.models.persistence.trees import checked_trees
from tests.models.catalog import applicants

X, y = applicants()
SAVED = Path(__file__).with_name("saved")


def parts_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts, file=None):
    with zipfile.ZipFile(file := file or io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return file if isinstance(file, Path) else io.BytesIO(file.getvalue())


@pytest.fixture(scope="module")
def parts():
    eh.save(eh.UnawareClassifier("sex").fit(X, y), file := io.BytesIO())
    return parts_of(file)


def trees_in(parts):
    return next(name for name in parts if name.endswith(".txt"))


def test_every_part_has_its_sha256_and_may_be_zipped_again(parts):
    sums = [f"{hashlib.sha256(data).hexdigest()}  {name}" for name, data in parts.items() if name != "SHA256SUMS"]
    assert parts["SHA256SUMS"].decode().splitlines() == sums
    assert eh.load(zipped({"parts/": b"", **dict(reversed(parts.items()))})).positive_ == "yes"


def test_a_flipped_label_is_exit_2(parts, run):
    flipped = parts["model.json"].replace(b'"positive_": "yes"', b'"positive_": "no"')
    zipped(parts | {"model.json": flipped}, Path("m.evenhand"))
    X.to_csv("new.csv", index=False)
    outcome = run("predict m.evenhand new.csv --out out.csv")
    assert (outcome.code, Path("out.csv").exists()) == (2, False)
    assert '"model.json" does not match its checksum' in outcome.err


def test_any_changed_or_missing_part_is_noticed(parts):
    for name, data in parts.items():
        middle = len(data) // 2
        changed = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
        for damaged in (parts | {name: changed}, {each: parts[each] for each in parts if each != name}):
            with pytest.raises(eh.InputError, match=r"is damaged|Cannot load"):
                eh.load(zipped(damaged))


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: text + b" " * 1000,
        lambda text: re.sub(rb"(?s)Tree=1\n.*?(?=Tree=2)", b"", text),
        lambda text: re.sub(rb"left_child=\d", b"left_child=0", text),
        lambda text: re.sub(rb"split_feature=\d", b"split_feature=9", text),
        lambda text: re.sub(rb"num_leaves=\d", b"num_leaves=1", text),
    ],
)
def test_an_earlier_format_has_its_trees_checked(version, damage):
    old = parts_of(SAVED / version / "unaware.evenhand")
    with pytest.raises(eh.InputError, match="is damaged"):
        eh.load(zipped(old | {trees_in(old): damage(old[trees_in(old)])}))


def test_no_changed_digit_gets_a_broken_tree_to_lightgbm():
    """Each text that passes is read and used, which a loop or a stray index would not survive."""
    rows, draws = np.random.default_rng(0).integers(0, 9, (400, 3)), random.Random(0)
    data = lightgbm.Dataset(rows, rows.sum(axis=1) % 2, categorical_feature=[0])
    text = lightgbm.train({"num_leaves": 6, "min_data_per_group": 5, "verbose": -1}, data, 2).model_to_string()
    places = [found.start() for found in re.finditer(r"\d", text[: text.index("end of trees")])]
    n_refused = 0
    for place in draws.sample([place for place in places if place > text.index("Tree=0")], 300):
        try:
            passed = checked_trees(text[:place] + draws.choice("0123456789") + text[place + 1 :])
        except ValueError:
            n_refused += 1
        else:
            assert lightgbm.Booster(model_str=passed).predict(rows).shape == (400,)
    assert "cat_threshold" in text
    assert 10 < n_refused < 200


def test_a_users_lightgbm_model_is_checked_too():
    model = eh.UnawareClassifier("sex", estimator=lightgbm.LGBMClassifier(n_estimators=3, verbose=-1)).fit(X, y)
    with pytest.warns(eh.EvenhandWarning, match="trusted") as said:
        eh.save(model, file := io.BytesIO())
    outer = parts_of(file)
    name = [name for name in outer if name.endswith(".skops")][-1]
    inner = parts_of(io.BytesIO(outer[name]))
    inner["schema.json"] = inner["schema.json"].replace(b"end of trees", b"")
    del outer["SHA256SUMS"]
    damaged = io.BytesIO(files.packed(outer | {name: zipped(inner).getvalue()}))
    with pytest.raises(eh.InputError, match="a file of trees is cut short"):
        eh.load(damaged, trusted=re.findall(r"'([\w.]+)'", str(said[-1].message)))


@pytest.mark.parametrize("limit", [50, 500])
def test_padding_is_refused_before_it_fills_the_memory(limit):
    old = parts_of(SAVED / "v1" / "adafair.evenhand")
    padded = zipped(old | {"model.json": old["model.json"] + b" " * 100_000_000})
    tracemalloc.start()
    with pytest.raises(eh.InputError, match="more than the limit of 50 MB" if limit == 50 else "padded"):
        eh.load(padded, max_megabytes=limit)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6


def test_a_model_above_the_limit_is_saved_and_says_how_to_load_it(parts, monkeypatch):
    monkeypatch.setattr(files, "MAX_MEGABYTES", 0)
    with pytest.warns(eh.EvenhandWarning, match="max_megabytes=1"):
        eh.save(eh.load(zipped(parts)), file := io.BytesIO())
    assert eh.load(io.BytesIO(file.getvalue()), max_megabytes=1).positive_ == "yes"
