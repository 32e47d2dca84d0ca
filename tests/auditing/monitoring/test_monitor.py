import json
from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.auditing.monitoring.alarms import find_alarms
from evenhand.auditing.monitoring.periods import CALENDARS
from evenhand.data import CELLS, Sums
from evenhand.metrics.gaps import GAPS


def year(sizes, rates, random):
    """Counts of shape (12, groups, 4)."""
    sizes = np.broadcast_to(sizes, (12, np.shape(sizes)[-1]))
    selected = random.binomial(sizes, rates)
    return np.stack([selected, 0 * selected, 0 * selected, sizes - selected], axis=-1).astype(float)


def alarms(counts, limit=0.0):
    return find_alarms(GAPS["demographic_parity"], limit, Sums(CELLS, counts), CALENDARS["month"], 0.05, False)


def monitor(counts, **options):
    rows = [
        (date(2026, month + 1, 15), f"g{group}", decision, counts[month, group, cell])
        for month, group in np.ndindex(counts.shape[:2])
        for decision, cell in ((1, 0), (0, 3))
    ]
    return eh.monitor(
        pl.DataFrame(rows, ["at", "g", "c", "w"], orient="row"), "g", "c", time="at", weight="w", **options
    )


SEASON = np.linspace(0, 1, 12)[:, None]


@pytest.mark.parametrize(
    ("sizes", "rates", "limit"),
    [
        ([500, 500], 0.3, 0),
        ([3000, 400, 80, 20, 5], 0.1, 0),
        ([2000, 2000], [0.3, 0.35], 0.05),
        # The mix of groups and the common rate both drift, so that the pooled year has a gap and no month has.
        ((np.hstack([SEASON, 1 - SEASON]) * 2000 + 50).astype(int), 0.1 + 0.5 * SEASON, 0),
    ],
    ids=["equal", "unequal", "on the limit", "drifting mix"],
)
@pytest.mark.long
def test_at_most_one_year_in_twenty_alarms_falsely(sizes, rates, limit):
    random = np.random.default_rng(0)
    assert np.mean([any(alarms(year(sizes, rates, random), limit)) for _ in range(400)]) <= 0.05


def test_a_jump_is_caught_at_once_and_a_small_lasting_gap_in_time():
    random = np.random.default_rng(0)
    jump = 0.3 - 0.1 * (np.arange(12) >= 6)[:, None] * [0, 1]
    assert np.mean([alarms(year([1000, 1000], jump, random))[6] > 0 for _ in range(100)]) >= 0.9
    assert np.mean([any(alarms(year([1000, 1000], [0.3, 0.27], random))) for _ in range(100)]) >= 0.9


def test_later_months_never_change_earlier_alarms():
    counts = year([400, 400], [0.3, 0.24], np.random.default_rng(0))
    assert any(alarms(counts))
    assert all(alarms(counts[:months]) == alarms(counts)[:months] for months in range(1, 12))


def test_a_log_gives_each_months_gap_and_the_first_alarm():
    counts = year([1000, 1000], 0.3 - 0.15 * (np.arange(12) == 6)[:, None] * [0, 1], np.random.default_rng(0))
    result = monitor(counts)
    assert (result.first_alarm, result.attributes[0].alarms("demographic_parity")) == ("2026-07", ["2026-07"])
    gaps = [period.gaps["demographic_parity"].value for period in result.attributes[0].periods]
    assert gaps == pytest.approx(np.ptp(counts[:, :, 0], axis=1) / 1000)
    assert len(result.plot().axes) == 1
    assert not monitor(counts, since="2026-08-20").alarm
    assert not monitor(counts, limits={"demographic_parity": 0.2}).alarm
    assert [p.period for p in monitor(counts, period="quarter").attributes[0].periods][-1] == "2026-Q4"


def test_a_row_without_a_date_is_counted():
    data = pl.DataFrame({"at": ["2026-01-31T23:30:00-05:00", "31 Jan 2026", None], "g": list("aba"), "c": [1, 0, 1]})
    result = eh.monitor(data, "g", "c", time="at")
    assert ([p.period for p in result.attributes[0].periods], result.rows.excluded) == (
        ["2026-01"],
        {"missing_time": 1},
    )


def test_an_alarm_names_the_groups_at_its_ends():
    counts = np.tile([[300.0, 0, 0, 700]], (12, 4, 1))
    counts[11] = [[0, 0, 0, 0], [400, 0, 0, 600], [300, 0, 0, 700], [100, 0, 0, 900]]
    result = monitor(counts, limits={"impact_ratio": 0.8}, adverse=True)
    said = 'In 2026-12, the favourable rate runs from 60.0% for "g1" to 90.0% for "g3".'
    assert said in " ".join(str(result).split())


def periods(written, **options):
    log = pl.DataFrame({"g": ["a", "b"], "c": [1, 0], "at": written})
    return [period.period for period in eh.monitor(log, "g", "c", time="at", **options).attributes[0].periods]


@pytest.mark.parametrize(
    ("written", "date_format", "period"),
    [
        ("2026-03-15", "%Y-%M-%d", "month"),
        ("Mar 15 10:00:00 2026", "%b %d %H:%M:%S %Y", "month"),
        ("03/2026", "%m/%Y", "week"),
        ("15/03/2026", "dd/mm/yyyy", "month"),
    ],
)
def test_a_date_format_that_loses_the_period_is_refused(written, date_format, period):
    with pytest.raises(eh.InputError, match="does not tell which period"):
        periods(written, date_format=date_format, period=period)


def test_a_time_of_day_may_follow_any_date():
    assert periods("20260315103000", date_format="%Y%m%d%H%M%S", since="2026-03-01T00:00:00") == ["2026-03"]
    assert periods("2026", date_format="%Y", period="year") == ["2026"]


def loans(months):
    """In each month, 500 of each group apply, and so many are approved. Every other applicant would repay."""
    rows = [
        (date(2026, month, 15), group, "Approved" if n < approved else "Declined", n % 2, n)
        for month, by_group in months.items()
        for group, approved in zip("ab", by_group, strict=True)
        for n in range(500)
    ]
    return pl.DataFrame(rows, ["at", "g", "c", "repaid", "n"], orient="row")


LOANS = {"sensitive": "g", "decision": "c", "time": "at", "positive": "Approved"}


@pytest.mark.parametrize(
    "is_known", [pl.col("at").dt.month() == 1, pl.col("c") == "Approved"], ids=["late", "accepted"]
)
@pytest.mark.parametrize("options", [{}, {"cluster": "n"}, {"since": "2026-02-01"}], ids=str)
def test_a_gap_in_decisions_does_not_wait_for_outcomes(is_known, options):
    log = loans({1: (250, 250), 2: (250, 250), 3: (250, 100)}).with_columns(repaid=pl.when(is_known).then("repaid"))
    result, alone = eh.monitor(log, **LOANS, outcome="repaid", **options), eh.monitor(log, **LOANS, **options)
    assert (result.first_alarm, result.rows) == ("2026-03", alone.rows)
    assert "without_outcome" in [note.code for note in result.notes]
    table = result.to_frame()
    assert table.filter(gap="demographic_parity").equals(alone.to_frame())
    assert table.filter(gap="demographic_parity")["value"][-1] == pytest.approx(0.3)


def test_error_rates_rest_on_the_rows_with_an_outcome():
    log = loans({1: (250, 200), 2: (250, 100)}).with_columns(pl.when(pl.col("at").dt.month() == 1).then("repaid"))
    first, second = eh.monitor(log, **LOANS, outcome="repaid").attributes[0].periods
    assert first.gaps["equalized_odds"].value == pytest.approx(0.1)
    assert (second.gaps["equalized_odds"].value, second.gaps["equalized_odds"].alarm) == (None, False)


def test_periods_without_rows_are_named():
    result = eh.monitor(loans({2: (9, 9), 5: (9, 9)}), **LOANS, since="2026-01-20")
    (note,) = result.notes
    assert (note.code, result.stale) == ("empty_periods", False)
    assert note.text.endswith("3 months, the latest first: 2026-04, 2026-03 and 2026-01.")


@pytest.mark.parametrize(
    ("until", "code", "left_out"),
    [("2026-02-20", 0, 1000), ("2026-03-01", 3, 1000), ("2026-04-01", 1, 0), ("2027-01-01", 1, 0)],
)
def test_only_finished_periods_are_judged_and_a_log_that_stopped_is_no_pass(run, until, code, left_out):
    loans({1: (250, 250), 3: (250, 100)}).write_parquet("log.parquet")
    done = run(f"monitor log.parquet --sensitive g --decision c --positive Approved --time at --until {until} --json -")
    assert (done.code, json.loads(done.out)["rows"]["excluded"].get("later_period", 0)) == (code, left_out)


@pytest.mark.parametrize("unit", [1, 10**3, 10**6, 10**9])
def test_unix_times_are_read_in_any_unit(unit):
    midnight = int(datetime(2026, 3, 1, tzinfo=UTC).timestamp())
    times = [(midnight - 1) * unit, midnight * unit]
    assert periods(times, date_format="%s", period="day") == ["2026-02-28", "2026-03-01"]
    with pytest.raises(eh.InputError, match="Unix times, give"):
        periods(times)


def test_other_numbers_are_no_unix_times():
    with pytest.raises(eh.InputError, match="no Unix times"):
        periods(20260301, date_format="%s")


def test_answers_with_several_values_can_count_together(run):
    answers = ["Asian", "White", "Asian; White", "Black; White"] * 10
    pl.DataFrame({"at": "2026-01-15", "race": answers, "c": [1, 1, 1, 0, 0] * 8}).write_csv("log.csv")
    done = run("monitor log.csv --sensitive race --decision c --time at --two-or-more --json -")
    (track,) = json.loads(done.out)["attributes"]
    assert (track["groups"], track["periods"][0]["n"]) == ([["Asian"], ["Two or more"], ["White"]], [10, 20, 10])
