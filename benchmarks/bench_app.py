"""A CSV of a million rows on the page, in Chromium, beside the command that the page gives for it.

python benchmarks/bench_app.py [--rows 1000000]
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from playwright.sync_api import Page, sync_playwright

EVENHAND = [sys.executable, "-m", "evenhand"]


def applicants(n_rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)

    def among(*values: str) -> pl.Series:
        return pl.Series(values).gather(random.integers(0, len(values), n_rows))

    return pl.DataFrame(
        {
            "id": "A" + pl.int_range(n_rows, eager=True).cast(pl.String),
            "sex": among("Female", "Male"),
            "race": among("White", "Black", "Hispanic", "Asian", "Other"),
            "age": random.integers(18, 70, n_rows),
            "town": among(*(f"Town {number}" for number in range(1_500))),
            "score": random.random(n_rows).round(6),
            "status": among("Hired", "Rejected", "Rejected"),
        }
    )


def processor_seconds(pid: int) -> tuple[float, float]:
    """Of a process and its children, with their peak memory in MB added up."""
    folder = Path(f"/proc/{pid}")
    seconds = sum(map(int, (folder / "stat").read_text().split()[13:17])) / 100
    memory = int((folder / "status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    children = [int(child) for thread in folder.glob("task/*/children") for child in thread.read_text().split()]
    return tuple(np.sum([(seconds, memory), *map(processor_seconds, children)], axis=0))


def on_the_page(page: Page, pid: int, path: Path) -> dict[str, tuple[float, float]]:
    """The time on the clock and on the processor, for each step."""

    def timed(step: Callable[[], object]) -> tuple[float, float]:
        clock, processor = time.perf_counter(), processor_seconds(pid)[0]
        step()
        page.locator("main:not([aria-busy]):has(#run):not(:has(#busy))").wait_for()
        return time.perf_counter() - clock, processor_seconds(pid)[0] - processor

    def pick(label: str, value: str) -> tuple[float, float]:
        return timed(lambda: page.get_by_label(label, exact=True).select_option(value))

    steps = {"from choosing the file to its values": timed(lambda: page.set_input_files("#file", path))}
    pick("Compare people by, 1", "sex")
    pick("Column of decisions", "status")
    steps["a tick"] = timed(page.get_by_label("Means selected: Hired").click)
    steps["the first report, in four formats"] = timed(lambda: page.click("#run"))
    pick("Compare people by, 2", "race")
    steps["the next, with race as well"] = timed(lambda: page.click("#run"))
    page.locator("#report").wait_for()
    return steps


def main(n_rows: int, chromium: str) -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        applicants(n_rows).write_csv(path := Path(folder, "applicants.csv"))
        print(f"{n_rows:,} rows and 7 columns of CSV, {path.stat().st_size / 1e6:.0f} MB")
        with subprocess.Popen([*EVENHAND, "app", "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
            try:
                page = playwright.chromium.launch(executable_path=chromium).new_page()
                page.set_default_timeout(300_000)
                page.goto(server.stdout.readline().strip())
                steps = on_the_page(page, server.pid, path)
                words, memory = shlex.split(page.text_content("#command"))[1:], processor_seconds(server.pid)[1]
            finally:
                server.terminate()
        before = os.times()
        subprocess.run([*EVENHAND, *words], cwd=folder, capture_output=True)
        peer = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"The last audit as a command, with an HTML report: {peer:.2f} s of processor time")
    for name, (clock, processor) in steps.items():
        print(f"  {name}: {clock:.2f} s, {processor:.2f} s of processor time, {processor / peer:.2f} of the command's")
    print(f"  peak memory of the server and its child: {memory:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    n_rows = parser.parse_args().rows
    if browser := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome"):
        main(n_rows, browser)
    else:
        print("Skipped: Chromium is not installed.")
