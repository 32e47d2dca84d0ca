"""An exported file decides as its model does, in a program that has no Evenhand."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import evenhand as eh
from evenhand.models.exporting import run as exporting

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")

MANUAL = (Path(__file__).parents[3] / "docs" / "serving.md").read_text("utf-8")
PAY, JOB, CODE = 'pay, "net" [€]', "job title", "t0"
QUICK = {"tolerance": 0.3, "n_estimators": 25, "learning_rate": 0.3}
GRAPH = [("sex", "decision"), *((name, "y") for name in (PAY, JOB, CODE, "decision", "member", "age"))]
MODELS = {
    "booster": eh.FairBoostingClassifier("sex", selection_rate=0.3, num_leaves=10, **QUICK),
    "trees": eh.UnawareClassifier("sex", positive="no"),
    "logistic": eh.MassagingClassifier("sex", estimator="logistic"),
    "naive-bayes": eh.ResamplingClassifier("sex", estimator="naive_bayes"),
    "adaptive": eh.AdaptiveReweightingClassifier("sex", max_evaluations=5, max_iter=2),
    "constrained": eh.ConstrainedLogisticRegression("sex", gamma=0.1, positive="no"),
    "svc": eh.ConstrainedLinearSVC("sex", gamma=0.1),
    "adafair": eh.AdaFairClassifier("sex", n_estimators=12, max_depth=4),
    "smoteboost": eh.SMOTEBoostClassifier("sex", n_estimators=20),
    "contrastive": eh.ContrastiveClassifier("sex", estimator="logistic"),
    "counterfactual": eh.CounterfactualClassifier("sex", level=1, graph=GRAPH, outcome="y"),
    "spares": eh.FairClassifier(
        "sex", constraint="impact_ratio", adverse=True, single_model=True, estimator="logistic"
    ),
    "regressor": eh.FairRegressor(["sex", "member"], use_sensitive=True, n_splits=2),
    "linear-regressor": eh.FairRegressor("sex", use_sensitive=True, estimator="linear"),
    "counterfactual-regressor": eh.CounterfactualRegressor("sex", level=1, graph=GRAPH, outcome="y"),
}


def people(n_rows=600, seed=0):
    """Odd names, many categories, codes that are numbers, gaps, and numbers that single precision cannot tell apart."""
    random = np.random.default_rng(seed)
    job, pay = random.integers(0, 45, n_rows), random.normal(size=n_rows)
    X = pd.DataFrame(
        {
            PAY: 1e6 + pay / 1000,
            "sex": random.choice(["Female", "Male"], n_rows),
            JOB: pd.Series([f"Jöb {k}" for k in job]).mask(job < 6),
            CODE: pd.Categorical(random.choice([3, 10, 7], n_rows)),
            "decision": pd.Series(random.normal(size=n_rows).round(1)).mask(random.random(n_rows) < 0.2),
            "member": random.random(n_rows) < 0.4,
            "age": random.integers(18, 70, n_rows),
        }
    )
    merit = pay + 2 * (job % 2 | (job < 6)) + (X[CODE] == 7) + X["decision"].fillna(-2) + X["member"] + X["age"] / 20
    merit = (merit + (X["sex"] == "Male") + random.normal(size=n_rows)).to_numpy()
    return X, np.where(merit > 4, "yes", "no"), merit


def under_onnxruntime(path, rows):
    session = onnxruntime.InferenceSession(path)
    assert all(each.shape == ["N", 1] for each in session.get_inputs())
    inputs = {
        each.name: np.array([["" if pd.isna(value) else str(value)] for value in rows[each.name]], dtype=object)
        if each.type == "tensor(string)"
        else rows[[each.name]].to_numpy(np.float64)
        for each in session.get_inputs()
    }
    return session.run(None, inputs)


def under_lightgbm(path, rows):
    about = json.loads(re.search(r"(?m)^about:(.*)", path.read_text("utf-8"))[1])
    return lightgbm.Booster(model_file=path).predict(rows[list(about["columns"])].astype(about["columns"])), about


@pytest.mark.parametrize("name", MODELS)
def test_both_formats_answer_as_the_model_does(name, tmp_path):
    (X, y, amounts), new = people(), people(seed=1)[0]
    model = MODELS[name].fit(X, amounts if "regressor" in name else y)
    new.loc[:20, "age"], new.loc[10:30, CODE] = np.nan, np.nan
    graph, text = tmp_path / "m.onnx", tmp_path / "m.txt"
    assert [eh.export(model, path, rows).n_differing for path in (graph, text) for rows in (None, new)] == [0] * 4
    onnx.checker.check_model(graph, full_check=True)
    unseen = new.assign(**{JOB: new[JOB].mask(new.index % 5 == 0, "Astronaut")})
    outputs, (scores, about) = under_onnxruntime(graph, unseen), under_lightgbm(text, new)
    if "regressor" in name:
        assert outputs[0] == pytest.approx(model.predict(unseen), abs=1e-9)
        assert scores == pytest.approx(model.predict(new), abs=1e-6)
        return
    assert 0.1 < np.mean(outputs[0] == "yes") < 0.9
    assert outputs[0].tolist() == model.predict(unseen).tolist()
    assert outputs[1] == pytest.approx(model.predict_proba(unseen), abs=1e-12)
    assert np.take(about["labels"], scores > 0.5).tolist() == model.predict(new).tolist()
    if name not in ("adafair", "smoteboost"):
        assert scores == pytest.approx(model.predict_proba(new)[:, int(model.positive_ == "yes")], abs=1e-6)


@pytest.mark.parametrize("labels", [(False, True), (2, 1), (0.0, 1.0)])
def test_the_decision_is_in_the_users_labels(labels, tmp_path):
    X, y, _ = people()
    y = np.where(y == "yes", labels[1], labels[0])
    model = eh.UnawareClassifier("sex", estimator="logistic", positive=labels[1]).fit(X, y)
    eh.export(model, tmp_path / "m.onnx")
    decisions = under_onnxruntime(tmp_path / "m.onnx", X)[0]
    assert decisions.dtype == y.dtype
    assert (decisions == model.predict(X)).all()


@pytest.mark.parametrize("estimator", ["lightgbm", "logistic"])
def test_the_codebook_is_inside_or_is_warned_of(estimator, tmp_path):
    X, y, _ = people()
    X = X.assign(sex=X["sex"].mask((X["sex"] == "Female") & (X.index % 2 == 0), "F")).astype({CODE: int})
    X = X.fillna({"decision": 999, JOB: "Declined"})
    missing = {"decision": 999, JOB: "Declined"}
    codebook = eh.Codebook(missing=missing, merge={"F": "Female"}, bins={"age": [30, 50]}, categorical=CODE)
    model = eh.UnawareClassifier(["sex", "age"], use_sensitive=True, estimator=estimator, codebook=codebook).fit(X, y)
    with pytest.warns(eh.EvenhandWarning, match="cannot refuse"):
        assert eh.export(model, tmp_path / "m.onnx").n_differing == 0
    assert under_onnxruntime(tmp_path / "m.onnx", X)[1] == pytest.approx(model.predict_proba(X), abs=1e-12)

    with pytest.warns(eh.EvenhandWarning) as caught:
        assert eh.export(model, tmp_path / "m.txt").n_differing == 0
    said = " ".join(str(each.message) for each in caught)
    assert re.search(r'cut "age".*"under 30".*"decision", replace them with NaN', said)
    # To the line, a missing job is the commonest, and so is like an unseen one.
    assert ('apart in "job title"' in said) == (estimator == "lightgbm")
    bands = pd.cut(X["age"], [0, 30, 50, 99], right=False, labels=["under 30", "30 to under 50", "50 and over"])
    X.loc[:50, JOB] = "(unseen)"
    scores, _ = under_lightgbm(tmp_path / "m.txt", X.assign(age=bands, decision=X["decision"].replace(999, np.nan)))
    assert scores == pytest.approx(model.predict_proba(X)[:, 1], abs=1e-6)


def test_a_booster_that_continues_the_users_own_keeps_their_columns_and_categories(tmp_path):
    X, y, _ = people()
    theirs = X[["age", JOB]].astype({JOB: "category"})[:300]
    earlier = lightgbm.LGBMClassifier(n_estimators=5, min_data_per_group=2, cat_smooth=1, verbose=-1)
    earlier.fit(theirs, y[:300] == "yes")
    model = eh.FairBoostingClassifier("sex", init_model=earlier, **QUICK).fit(*people(seed=1)[:2])
    assert [eh.export(model, tmp_path / name).n_differing for name in ("m.onnx", "m.txt")] == [0, 0]
    assert under_lightgbm(tmp_path / "m.txt", X)[0] == pytest.approx(model.predict_proba(X)[:, 1], abs=1e-12)


@pytest.mark.parametrize("ending", ["onnx", "txt"])
def test_a_model_that_has_learnt_nothing_is_exported_too(ending, tmp_path):
    X = {"sex": ["F", "M"] * 20, "site": ["Leeds"] * 40}
    model = eh.UnawareClassifier("sex").fit(X, [0, 1, 1, 1] * 10)
    assert eh.export(model, tmp_path / f"m.{ending}").largest_difference < 1e-12


@pytest.mark.parametrize("ending", ["onnx", "txt"])
def test_rows_that_the_file_decides_otherwise_are_reported(ending, tmp_path):
    X, y, _ = people()
    model = MODELS["logistic"].fit(X, y)
    shouted = X.assign(**{JOB: X[JOB].str.upper()})
    with pytest.warns(eh.EvenhandWarning, match=r"differs from the model on \d+ of 600 rows.*other spellings"):
        check = eh.export(model, tmp_path / f"m.{ending}", shouted)
    if ending == "onnx":
        decisions = under_onnxruntime(tmp_path / "m.onnx", shouted)[0]
    else:
        decisions = np.where(under_lightgbm(tmp_path / "m.txt", shouted)[0] > 0.5, "yes", "no")
    assert check.differing == np.flatnonzero(decisions != model.predict(X)).tolist()


@pytest.mark.parametrize("ending", ["onnx", "txt"])
@pytest.mark.parametrize("fault", ["threshold", "missing_left"])
def test_the_made_up_rows_catch_a_small_fault(fault, ending, tmp_path, monkeypatch):
    model = MODELS["booster"].fit(*people()[:2])
    terms = exporting.as_additive(model)
    faulty = [
        replace(tree, threshold=np.nextafter(tree.threshold, -np.inf))
        if fault == "threshold"
        else replace(tree, missing_left=not tree.missing_left)
        for tree in terms.trees
    ]
    monkeypatch.setattr(exporting, "as_additive", lambda model: replace(terms, trees=tuple(faulty)))
    with pytest.warns(eh.EvenhandWarning, match="made-up rows"):
        assert eh.export(model, tmp_path / f"m.{ending}").n_differing > 0


def test_what_cannot_be_exported_is_refused_and_nothing_is_lost(tmp_path):
    X, y, _ = people()
    path, plain = tmp_path / "m.onnx", MODELS["logistic"].fit(X, y)
    path.write_text("earlier")
    for model, target, rows, message in [
        (eh.FairClassifier("sex", estimator="logistic", tolerance=0.3).fit(X, y), path, None, "FairBoostingClassifier"),
        (eh.UnawareClassifier("sex", estimator=GaussianNB()).fit(X, y), path, None, "built-in estimator"),
        (eh.ContrastiveClassifier("sex", estimator="logistic", consistency=True).fit(X, y), path, None, "abstain"),
        (LogisticRegression(), path, None, "cannot be exported"),
        (plain, tmp_path / "m.pmml", None, "endings are .onnx"),
        (plain, path, X.drop(columns="age"), 'needs the column "age"'),
        (plain, path, X.head(0), "no rows"),
    ]:
        with pytest.raises(eh.InputError, match=message):
            eh.export(model, target, rows)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("m.onnx", "earlier")]


def example(word):
    """The manual's one example that holds this word."""
    (found,) = (code for code in re.findall(r"```py(?:thon)?\n(.*?)```", MANUAL, re.DOTALL) if word in code)
    return found


def run_program(code, folder, **variables):
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def adult(tmp_path_factory):
    """The manual's model and its exports, with Adult's test rows."""
    folder, names = tmp_path_factory.mktemp("adult"), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        exec(example("load_adult"), names)
    names["test"].write_parquet(folder / "rows.parquet")
    eh.save(names["model"], folder / "fitted.evenhand")
    return folder, names["model"].predict(names["test"])


@pytest.mark.parametrize(("word", "barred"), [("InferenceSession", "lightgbm"), ("lightgbm.Booster", "onnxruntime")])
def test_adult_gets_the_same_decisions_without_evenhand(word, barred, adult):
    folder, expected = adult
    manual = re.sub(r"(?m)^(assert|rows =) .*\n", "", example(word))
    run_program(
        f"import sys\nsys.modules.update(dict.fromkeys(['evenhand', 'onnx', 'polars', 'sklearn', '{barred}']))\n"
        "import numpy as np, pandas\nrows = pandas.read_parquet('rows.parquet')\n"
        f"{manual}\nnp.save('decisions.npy', decisions.astype(str))",
        folder,
    )
    assert len(expected) == 16_281
    assert 0.1 < np.mean(expected == ">50K") < 0.3
    assert np.load(folder / "decisions.npy").tolist() == expected.tolist()


def test_the_manuals_mlflow_example_logs_a_model_that_serves(adult):
    folder, _ = adult
    if not find_spec("mlflow"):
        pytest.skip("MLflow is not installed")
    start = (
        "import evenhand as eh, polars\nmodel, test = eh.load('fitted.evenhand'), polars.read_parquet('rows.parquet')"
    )
    end = (
        "run = mlflow.get_run(logged.run_id)\n"
        "assert run.data.metrics == {'sex/demographic_parity': model.gaps_['sex']['demographic_parity'].value}\n"
        "again = eh.load(mlflow.artifacts.download_artifacts(run_id=logged.run_id, artifact_path='model.evenhand'))\n"
        "assert (again.predict(test) == decisions).all()"
    )
    run_program(
        "\n".join([start, example("InferenceSession"), example("mlflow"), end]),
        folder,
        MLFLOW_TRACKING_URI=(folder / "mlruns").as_uri(),
        MLFLOW_ALLOW_FILE_STORE="true",
        MLFLOW_DISABLE_TELEMETRY="true",
    )
