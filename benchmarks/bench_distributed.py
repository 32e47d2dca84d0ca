"""FairBoostingClassifier on a Dask cluster of two workers on loopback, beside the same fit on one machine.

    EVENHAND_DATA=<folder> python benchmarks/bench_distributed.py [--part accuracy|memory]

Accuracy and gaps are on ACS income's test rows. Memory is the peak of a client in a process of its own, apart from the
scheduler, as Linux reports it. For ten times the rows, each training row is written ten times.
"""

import argparse
import os
import re
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.dataframe as dd
import pandas as pd
import polars as pl
from distributed import Client, LocalCluster

import evenhand as eh

DATA = Path(os.environ.get("EVENHAND_DATA", "."))
CODES = ["COW", "MAR", "OCCP", "POBP", "RELP", "SEX", "RAC1P"]
BRIEFS = {"equalized_odds": 0.01, "demographic_parity": 0.02}
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
# The client holds nothing from one round to the next, so a few rounds show its memory.
MEMORY_ROUNDS = 20


def acs(part: str) -> pl.DataFrame:
    table = pl.read_parquet(DATA / "acs_income.parquet").filter(split=part)
    return table.with_columns(pl.col(CODES).cast(pl.String), y=pl.col("PINCP") == 1).drop("PINCP", "split")


def written(folder: Path, copies: int) -> Path:
    """The training rows, in four files for each copy."""
    folder.mkdir()
    rows = acs("train")
    for n, part in enumerate(list(rows.iter_slices(len(rows) // 4 + 1)) * copies):
        part.write_parquet(folder / f"{n:03}.parquet")
    return folder


def fitted(rows: pd.DataFrame | dd.DataFrame, gap: str, **settings: int) -> eh.FairBoostingClassifier:
    model = eh.FairBoostingClassifier("SEX", limits={gap: BRIEFS[gap]}, weight_kind="count", **settings)
    return model.fit(rows.drop(columns="y"), rows["y"])


def processor_seconds(client: Client) -> float:
    return time.process_time() + sum(client.run(time.process_time).values())


def accuracy(client: Client, scratch: Path) -> None:
    folder, test = written(scratch / "train", 1), acs("test")
    print("| Limit | Fit | Accuracy | Expected gap | Gap on the test rows, with its interval | Processor seconds |")
    for gap, tolerance in BRIEFS.items():
        for name, library in (("one machine", pd), ("two workers", dd)):
            start = processor_seconds(client)
            model = fitted(library.read_parquet(folder), gap)
            seconds = processor_seconds(client) - start
            decided = test.with_columns(decision=model.predict(test))
            found = eh.audit(decided, "SEX", decision="decision", outcome="y").attribute("SEX").gaps[gap]
            figures = f"{model.gaps_['SEX'][gap].value:.4f} | {found.value:.4f} ({found.low:.4f} to {found.high:.4f})"
            right = (decided["decision"] == decided["y"]).mean()
            print(f"| {gap} {tolerance} | {name} | {right:.4f} | {figures} | {seconds:.0f} |", flush=True)


def peak_megabytes() -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def peak_of_a_fit(folder: Path, scheduler: str | None) -> tuple[int, float]:
    warnings.simplefilter("ignore")
    if scheduler is None:
        model = fitted(pd.read_parquet(folder), "equalized_odds", n_estimators=MEMORY_ROUNDS)
    else:
        with Client(scheduler):
            model = fitted(dd.read_parquet(folder), "equalized_odds", n_estimators=MEMORY_ROUNDS)
    return model.training_.rows, peak_megabytes()


def memory(client: Client, scratch: Path) -> None:
    print("| Fit | Rows | Peak megabytes | Over the smaller fit |")
    folders = [written(scratch / f"times-{copies}", copies) for copies in (1, 10)]
    for name, scheduler in (("the client of two workers", client.scheduler.address), ("one machine", None)):
        peaks = []
        for folder in folders:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                rows, peak = process.submit(peak_of_a_fit, folder, scheduler).result()
            peaks.append(peak)
            print(f"| {name} | {rows:,} | {peak:.0f} | {peak / peaks[0]:.2f} |", flush=True)


if __name__ == "__main__":
    PARTS = {"accuracy": accuracy, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS)
    chosen = parser.parse_args().part
    warnings.simplefilter("ignore")
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster) as own,
        TemporaryDirectory() as temporary,
    ):
        for part in [PARTS[chosen]] if chosen else PARTS.values():
            part(own, Path(temporary))
