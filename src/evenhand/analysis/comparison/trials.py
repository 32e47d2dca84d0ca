"""Fitting every entrant on every split, as far as the time allows."""

import math
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from evenhand.analysis.comparison.entrants import BASELINE, Entrant
from evenhand.analysis.comparison.people import Cohort, Fold
from evenhand.core import Announce, Bools, EvenhandWarning, InputError, Ints, MissingExtraError, Question, visible


@dataclass
class Trials:
    """One entry's held-out rows, its decisions on them and its fitting time on each split that it ran."""

    entrant: Entrant
    attribute_use: str | None = None
    rows: list[Ints] = field(default_factory=list)
    decisions: list[Bools] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failure: str | None = None


def run_trials(
    entrants: Sequence[Entrant], people: Cohort, folds: Sequence[Fold], time_budget: float | None, announce: Announce
) -> dict[str, Trials]:
    """Split by split, so that every entrant gets one before any gets two. A fit that has begun is never stopped."""
    deadline = time.monotonic() + (math.inf if time_budget is None else time_budget)
    results = {name: Trials(e) for e in entrants for name in (e.name, e.tighter) if name}
    for split, (train, held) in enumerate(folds):
        for position, entrant in enumerate(entrants):
            own = results[entrant.name]
            # The baseline and one alternative always run once, or there would be nothing to compare.
            is_owed = split == 0 and position < 2
            if own.failure or not (is_owed or time.monotonic() + max(own.seconds, default=0) < deadline):
                continue
            announce(f"Split {split + 1} of {len(folds)}: {entrant.name}")
            with as_baseline() if entrant.name == BASELINE else _passed_over(entrant, results):
                _run_once(entrant, people.shown(entrant.reads_uncut), train, held, results)
    return results


@contextmanager
def _passed_over(entrant: Entrant, results: dict[str, Trials]) -> Iterator[None]:
    """A failure is recorded, and the comparison goes on."""
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        for name in filter(None, (entrant.name, entrant.tighter)):
            results[name].failure = visible(" ".join(cause.split())[:400])


@contextmanager
def as_baseline() -> Iterator[None]:
    """A failure ends the comparison, and says whose it is."""
    try:
        yield
    except (Question, MissingExtraError):
        raise
    except InputError as error:
        raise InputError(
            "The baseline failed, and no comparison can go on without it, since every gain and loss is counted "
            f"against it. {error}"
        ) from error


@contextmanager
def held_warnings() -> Iterator[Callable[[], list[str]]]:
    """No warning leaves the block. The function gives the text of those since it was last called."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EvenhandWarning)

        def take() -> list[str]:
            texts = list(dict.fromkeys(str(warning.message) for warning in caught))
            caught.clear()
            return texts

        yield take


def _run_once(entrant: Entrant, people: Cohort, train: Ints, held: Ints, results: dict[str, Trials]) -> None:
    with held_warnings() as warned:
        start = time.perf_counter()
        fitted = people.fit(entrant.model, train, entrant.dropped)
        seconds = time.perf_counter() - start
        for name, model in entrant.entries(fitted):
            own = results[name]
            own.decisions.append(people.decide(model, held))
            own.rows.append(held)
            own.seconds.append(seconds)
            own.attribute_use = "uses" if entrant.reads_uncut else model.attribute_use_
            texts = warned()
            own.warnings = own.warnings or texts
