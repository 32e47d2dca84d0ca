"""What each check of `diagnose` says of clean tables, and of tables with a fault planted.

python benchmarks/bench_diagnose.py [--samples 60] [--rows 4000] [--first-seed 1000]
"""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

import evenhand as eh

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.analysis.diagnostics.faults import POPULATION, mislabeled, opposed, skewed, table

CHECKS = ("proxies", "sampling_bias", "selective_labels", "proxy_labels", "majority", "amplification")
FIVE = [2000, 1000, 500, 300, 200]
#: The check that each kind of table tries, and how to make one from a seed.
KINDS: dict[str, tuple[str, Callable[..., pl.DataFrame]]] = {
    "Clean, five groups": ("majority", partial(opposed, FIVE)),
    "Clean, twelve groups of 400": ("majority", partial(opposed, [400] * 12)),
    "Clean, a rare outcome": ("majority", partial(opposed, [3000, 1000], intercept=-5)),
    "The largest of five groups is opposed": ("majority", partial(opposed, [1000, 800, 800, 700, 700], [0])),
    "The smallest of five groups is opposed": ("majority", partial(opposed, FIVE, [4])),
    "A group is opposed, with a rare outcome": ("majority", partial(opposed, [3000, 1000], [1], -5)),
    "Decisions keep a skew": ("amplification", partial(skewed, (0.64, 0.35), (0.64, 0.35), (2000, 2000))),
    "Decisions remove it": ("amplification", partial(skewed, (0.64, 0.35), (0.5, 0.5), (2000, 2000))),
    "Decisions amplify it": ("amplification", partial(skewed, (0.64, 0.35), (0.7, 0.29), (2000, 2000))),
    "Decisions reverse it": ("amplification", partial(skewed, (0.64, 0.35), (0.44, 0.56), (2000, 2000))),
    "30% of a group's positives are lost": ("proxy_labels", partial(mislabeled, 0.3, 4000)),
}


def diagnosed(data: pl.DataFrame, **options: Any) -> Any:
    decision = "accepted" if "accepted" in data.columns else None
    return eh.diagnose(data.drop("truth", "judge", strict=False), "g", outcome="y", decision=decision, **options)


def show(title: str, check: str, results: Iterable[Any]) -> None:
    counts = Counter(result.checks[check].status for result in results)
    print(f"| {title} | {check} | {counts['found']} | {counts['clear']} | {counts['not_tested']} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=60)
    parser.add_argument("--rows", type=int, default=4000)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.samples)
    half = seeds[: len(seeds) // 2]
    for n_rows in (options.rows, options.rows // 10):
        clean = [diagnosed(table(None, n_rows, seed), population=POPULATION) for seed in seeds]
        alarms = sum(bool(result.found) for result in clean)
        print(f"\nClean tables of {n_rows:,} rows on which any check speaks: {alarms} of {len(clean)}\n")
        print("| Table | Check | Found | Clear | Not tested |\n" + "| --- " * 5 + "|")
        for check in CHECKS:
            show("Clean", check, clean)
            show("Planted", check, (diagnosed(table(check, n_rows, seed), population=POPULATION) for seed in half))
    for title, (check, make) in KINDS.items():
        show(title, check, (diagnosed(make(seed=seed)) for seed in half))


if __name__ == "__main__":
    main()
