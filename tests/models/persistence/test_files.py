import gzip
import json
import pickle
import zipfile

import pytest
from sklearn.neighbors import KNeighborsClassifier

import evenhand as eh
from evenhand.models.persistence.archive import CHECKSUMS, packed
from tests.models.catalog import applicants

X, y = applicants()


@pytest.fixture
def path(tmp_path):
    eh.save(eh.AdaFairClassifier("sex", n_estimators=10).fit(X, y), tmp_path / "model.evenhand")
    return tmp_path / "model.evenhand"


def rewrite(path, change):
    """With checksums to match, so that only the checks of the structure can tell."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if name != CHECKSUMS}
    manifest = json.loads(members["model.json"])
    change(manifest)
    path.write_bytes(packed(members | {"model.json": json.dumps(manifest).encode()}))


def test_a_file_is_json_and_arrays_that_say_what_the_model_is(path):
    with zipfile.ZipFile(path) as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "npy", CHECKSUMS}
        manifest = json.loads(archive.read("model.json"))
    model = manifest["model"]
    assert (manifest["format_version"], model["settings"]["n_estimators"]) == (3, 10)
    assert (model["fitted"]["input_columns_"], model["fitted"]["positive_"]) == (list(X.columns), "yes")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format_version=4), "newer Evenhand"),
        (lambda manifest: manifest.update(format="other"), "not an Evenhand model"),
        (lambda manifest: manifest["model"].update({"class": "os.system"}), "does not know"),
        (lambda manifest: manifest["model"]["fitted"].pop("slope_"), "damaged"),
        (lambda manifest: manifest["model"]["fitted"].update(positive_="maybe"), "damaged"),
        (lambda manifest: manifest["model"]["fitted"].update(predict=1), "damaged"),
    ],
)
def test_an_altered_file_is_refused(path, change, message):
    rewrite(path, change)
    with pytest.raises(eh.InputError, match=message):
        eh.load(path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[:200] + bytes(50) + data[250:], "damaged"),
        (lambda data: b"", "not an Evenhand model"),
        (lambda data: pickle.dumps(data), "not an Evenhand model"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(path, damage, message):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(eh.InputError, match=message):
        eh.load(path)


def test_an_unfitted_model_replaces_nothing(path):
    with pytest.raises(eh.InputError, match="not been fitted"):
        eh.save(eh.AdaFairClassifier("sex"), path)
    assert eh.load(path).n_estimators == 10


def test_saving_training_rows_is_said_aloud(path):
    model = eh.UnawareClassifier("sex", estimator=KNeighborsClassifier(algorithm="brute")).fit(X, y)
    with pytest.warns(eh.EvenhandWarning, match="training rows"):
        eh.save(model, path)


def test_a_compressed_stream_serves_as_a_file(path, tmp_path):
    model = eh.load(path)
    with gzip.open(tmp_path / "model.gz", "wb") as file:
        eh.save(model, file)
    with gzip.open(tmp_path / "model.gz", "rb") as file:
        assert (eh.load(file).predict_proba(X) == model.predict_proba(X)).all()
        with pytest.raises(eh.InputError, match="from its start"):
            eh.load(file)
