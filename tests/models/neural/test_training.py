"""What holds for both networks: seeds, devices, divergence, progress, saved weights, and life without torch."""

import hashlib
import json
import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import pytest
import safetensors.numpy
import torch
from numpy.testing import assert_array_equal
from sklearn.base import clone

import evenhand as eh
from evenhand.core import progress
from evenhand.models.neural.engine.hardware import chosen_device
from tests.models.catalog import applicants

X, y = applicants()
pytestmark = pytest.mark.filterwarnings("ignore:The model (accepts|rejects) nearly")


@pytest.fixture(params=[eh.AdversarialRepresentation, eh.ContrastiveGAN])
def model(request):
    return request.param("sex", n_steps=10, width=16, learning_rate=0.02, device="cpu")


def weights(model):
    arrays = getattr(model, "translator_", model)
    arrays = (arrays.network if hasattr(arrays, "network") else arrays.network_).arrays
    return np.concatenate([arrays[name].ravel() for name in sorted(arrays)])


def test_the_seed_decides_and_the_order_of_the_rows_does_not(model):
    first, order = weights(clone(model).fit(X, y)), np.random.default_rng(0).permutation(len(X))
    assert_array_equal(weights(model.fit(X.iloc[order], y[order])), first)
    assert not np.allclose(weights(model.set_params(random_state=1).fit(X, y)), first)


def test_the_users_torch_is_left_as_it_was(model):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    with torch.no_grad():
        model.fit(X, y).transform(X)
        assert not torch.is_grad_enabled()
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("rate", [1e3, 1e30])
def test_a_diverging_loss_is_an_error_and_leaves_nothing_to_save(model, rate, tmp_path):
    model.fit(X, y)
    with pytest.raises(eh.InputError, match=r"diverged.*learning_rate"):
        model.set_params(learning_rate=rate).fit(X, y)
    with pytest.raises(eh.InputError, match="not been fitted"):
        eh.save(model, tmp_path / "model.evenhand")


def test_progress_goes_to_stderr_unless_it_is_turned_off(model, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    model.fit(X, y)
    assert capsys.readouterr() == ("", f"Training {type(model).__name__}: 10%\n")
    model.set_params(verbose=False).fit(X, y)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("setting", "message"),
    [({"device": "gpu"}, "not a device"), ({"device": "cuda:99"}, "finds no device"), ({"n_steps": 0}, "n_steps")],
)
def test_a_bad_setting_is_named(model, setting, message):
    with pytest.raises(eh.InputError, match=message):
        model.set_params(**setting).fit(X, y)


def test_auto_takes_only_an_accelerator_that_is_present(monkeypatch):
    monkeypatch.setattr(torch._C, "_accelerator_getAccelerator", lambda: torch.device("cuda"))
    for is_present, expected in ((True, "cuda"), (False, "cpu")):
        monkeypatch.setattr(torch.accelerator, "is_available", lambda answer=is_present: answer)
        assert chosen_device("auto").type == expected


@pytest.mark.parametrize("spoil", [lambda array: array * np.nan, lambda array: array[1:]])
def test_weights_are_safetensors_and_spoilt_ones_do_not_load(model, spoil, tmp_path):
    eh.save(model.fit(X, y), tmp_path / "good")
    assert_array_equal(weights(eh.load(tmp_path / "good")), weights(model))
    with ZipFile(tmp_path / "good") as good, ZipFile(tmp_path / "bad", "w") as bad:
        names, sums = [name for name in good.namelist() if name != "SHA256SUMS"], ""
        assert {name.rpartition(".")[2] for name in names} == {"json", "npy", "safetensors"}
        for name in names:
            data = good.read(name)
            if name.endswith(".safetensors"):
                data = safetensors.numpy.save({key: spoil(each) for key, each in safetensors.numpy.load(data).items()})
            bad.writestr(name, data)
            sums += f"{hashlib.sha256(data).hexdigest()}  {name}\n"
        # With true checksums, it is the weights that are refused.
        bad.writestr("SHA256SUMS", sums)
    with pytest.raises(eh.InputError, match="is damaged"):
        eh.load(tmp_path / "bad")


WITHOUT_TORCH = """
import json, sys
import evenhand as eh, polars as pl
[getattr(eh, name) for name in eh.__all__]
table = pl.read_csv("data.csv")
X, y = table.drop("hired"), table["hired"]
model = eh.ContrastiveClassifier("sex", estimator="logistic", consistency=True).fit(X, y)
model.explain(X, 0), eh.leakage_test(X["test"].fill_null(0), X.select("sex"), "sex")
found = {"imported": "torch" in sys.modules, "errors": []}
class Absent:
    def find_spec(name, *rest):
        if name in ("torch", "safetensors"):
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Absent)
models = [eh.AdversarialRepresentation("sex"), eh.ContrastiveGAN("sex")]
models.append(eh.ContrastiveClassifier("sex", contrastives="gan"))
for attempt in [*(lambda m=m: m.fit(X, y) for m in models), lambda: eh.load("model.evenhand")]:
    try:
        attempt()
    except eh.InputError as error:
        found["errors"].append(str(error))
methods = ["adversarial", "contrastive", "contrastive-gan"]
result = eh.compare(table, "hired", sensitive="sex", limits={"demographic_parity": 0.1}, methods=methods, n_splits=2)
found["absent"] = {absence.name: absence.reason for absence in result.absent}
print(json.dumps(found))
"""


def test_without_torch_the_rest_works_and_the_networks_say_how_to_install_it(tmp_path):
    X.assign(hired=y).to_csv(tmp_path / "data.csv", index=False)
    eh.save(eh.AdversarialRepresentation("sex", n_steps=2).fit(X, y), tmp_path / "model.evenhand")
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert not found["imported"]
    assert (len(found["errors"]), set(found["absent"])) == (4, {"adversarial", "contrastive-gan"})
    for text in [*found["errors"], *found["absent"].values()]:
        assert 'pip install ".[neural]"' in text
        assert "damaged" not in text


def test_a_loss_that_runs_away_and_comes_back_is_an_error_too():
    with pytest.raises(eh.InputError, match="diverged"):
        eh.AdversarialRepresentation("sex", n_steps=100, width=16, learning_rate=100.0).fit(X, y)
