"""The study of smiles: its protocol on made-up features, and the whole of it on the real faces."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.proportion import proportion_effectsize

import evenhand as eh
from evenhand.reproduction.faces import experiment
from evenhand.reproduction.faces.experiment import ADVERSARIAL, cross_fit, halves_by_person
from evenhand.reproduction.faces.findings import people_needed


@pytest.fixture(scope="module")
def twins():
    """Each of 102 people has one row twice, so their two decisions are right or wrong together."""
    random = np.random.default_rng(0)
    smiling = np.arange(102) % 2
    people = pl.DataFrame({"face_id": range(102), "face_gender": ["female"] * 49 + ["male"] * 53, "smiling": smiling})
    return pl.concat([people.with_columns(feature=smiling + random.normal(size=102))] * 2)


def test_a_halving_keeps_a_person_whole_and_halves_each_gender(twins):
    halvings = [halves_by_person(twins, seed) for seed in range(20)]
    assert len({each.tobytes() for each in halvings}) == 20
    for is_first in halvings:
        assert (is_first[:102] == is_first[102:]).all()
        assert (is_first[:49].sum(), is_first[49:102].sum()) == (25, 26)


def test_no_model_decides_a_person_that_it_saw_and_intervals_count_people(twins):
    class Watched(eh.UnawareClassifier):
        def fit(self, X, y):
            self.seen = set(X["feature"])
            return super().fit(X, y)

    fit = cross_fit(Watched("face_gender", estimator="logistic"), twins, 0)
    assert [len(model.seen - set(unseen["feature"])) for model, unseen in fit.halves] == [51, 51]
    assert sum(unseen.height for _, unseen in fit.halves) == 204
    right, low, high = fit.accuracy.value, fit.accuracy.low, fit.accuracy.high
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(right * (1 - right) / 102), rel=0.05)


def test_the_people_needed_agree_with_statsmodels():
    each = NormalIndPower().solve_power(proportion_effectsize(0.83, 0.77), power=0.8, alpha=0.05)
    assert people_needed(0.06, 0.8) == pytest.approx(2 * each, rel=0.01)


@pytest.mark.long
def test_the_study_runs_on_real_faces(data_dir, tmp_path, monkeypatch):
    if not (data_dir / "london_faces_224.zip").is_file():
        pytest.skip("EVENHAND_DATA has no london_faces_224.zip")
    pytest.importorskip("transformers")
    hub = pytest.importorskip("huggingface_hub")
    try:
        for name in ("config.json", "preprocessor_config.json", "model.safetensors"):
            shutil.copyfile(hub.hf_hub_download(experiment.NETWORK, name), tmp_path / name)
    except OSError:
        pytest.skip(f"{experiment.NETWORK} is neither cached nor within reach")
    # At its full 224 pixels, the network takes a minute.
    settings = tmp_path / "preprocessor_config.json"
    smaller = {"size": {"shortest_edge": 96}, "crop_size": {"height": 70, "width": 70}}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | smaller))
    monkeypatch.setattr(experiment, "NETWORK", str(tmp_path))
    monkeypatch.setattr(experiment, "QUICK_SPLITS", 1)
    monkeypatch.setattr(experiment.MODELS[ADVERSARIAL], "n_steps", 30)
    result = eh.reproduce("faces")
    figures = {figure.name: figure for figure in result.figures}
    # Guessing is right half of the time, give or take 0.035.
    assert figures["Plain, Accuracy"].ours > 0.65
    assert (result.verdict, {figure.met for figure in figures.values()}) == ("inconclusive", {None})
    assert "102 people are too few" in result.summary().headline
    page = result.to_html()
    assert all(text in page for text in ("cannot show", "49 female and 53 male", "AUC for gender"))
    assert "data:image" not in page
