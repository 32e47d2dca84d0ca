"""An option that takes a whole number is never rounded."""

import json
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "line",
    [
        "audit a.csv --sensitive g --score s --top 2.5",
        "audit a.csv --sensitive g --decision d --seed=1e-1",
        "predict m.evenhand a.csv --out b.csv --reasons 1.5",
        "simulate policing --days 10.5",
        "audit --config options.toml",
    ],
)
def test_a_fraction_is_refused(run, line):
    Path("options.toml").write_text('files = "a.csv"\nsensitive = "g"\nscore = "s"\ntop = 2.5')
    done = run(line)
    assert (done.code, "needs a whole number" in done.err) == (2, True)


def test_a_whole_number_may_have_a_point_or_an_exponent(run):
    assert json.loads(run("simulate policing --days 1e2 --runs 20.0 --json -").out)["days"][-1] == 100
