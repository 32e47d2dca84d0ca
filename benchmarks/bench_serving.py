"""Reasons beside shap, and exported files beside the model, on Adult. Times are processor times.

python benchmarks/bench_serving.py [--rows 2000]      (needs: pip install shap ".[onnx]")
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shap

import evenhand as eh


def timed(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000)
    options = parser.parse_args()
    train, test = eh.datasets.load_adult().drop("fnlwgt").partition_by("split", include_key=False)
    X, y, rows = train.drop("income"), train["income"], test.head(options.rows)

    booster = eh.FairBoostingClassifier("sex", positive=">50K", tolerance=0.05).fit(X, y)
    peer = timed(lambda: shap.TreeExplainer(booster.booster_).shap_values(booster.booster_input(rows)))
    print(f"Reasons take {timed(lambda: eh.reasons(booster, rows)) / peer:.1f} times shap's {peer:.2f} s")
    print(f"  and {timed(lambda: eh.reasons(booster, rows, background=X)) / peer:.1f} times, against {len(X):,} rows")
    with TemporaryDirectory() as folder:
        for name in ("model.onnx", "model.txt"):
            print(name, eh.export(booster, Path(folder, name), test))

    fair = eh.FairClassifier("sex", positive=">50K", tolerance=0.05).fit(X, y)
    refused = test.filter(fair.predict(test) != ">50K").head(50)
    few, many = (
        dict(eh.reasons(fair, refused, background=X, n_draws=n).group_by("row").agg("column").rows())
        for n in (200, 4000)
    )
    first = np.mean([few.get(row, [None])[0] == own[0] for row, own in many.items()])
    shared = np.mean([column in many.get(row, []) for row, own in few.items() for column in own])
    print(f"With 200 draws, {first:.0%} of first reasons, and {shared:.0%} of all four, are those of 4,000 draws")


if __name__ == "__main__":
    main()
