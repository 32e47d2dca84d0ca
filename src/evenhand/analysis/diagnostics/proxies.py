"""Proxies: how well the other columns reveal the attribute."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.analysis.diagnostics.cases import Cases, Check, Status, area_under, too_few
from evenhand.analysis.draws import Draws
from evenhand.core import Bools, Floats, Ints, listing, quoted, sums_by
from evenhand.metrics import Estimate
from evenhand.models import Feature, prepare_learner
from evenhand.report import with_interval

#: A strength that is surely above this is reported. It is an AUC of 0.55.
NOTABLE = 0.1
#: To be clear, every strength must surely be below this. It is an AUC of 0.6.
STRONG = 0.2
_MOST_BINS = 64
# Each bin's rate is drawn towards the overall rate by this many people.
_PRIOR = 10
_FEWEST = 5
# The people for each value, on average, from which a column may hold codes.
_SHARING = 4


@dataclass(frozen=True)
class Proxy:
    """``strength`` is 2 AUC − 1 on held-out rows, from 0 to 1, for the ``group`` that the column best reveals."""

    column: str
    strength: float | None
    low: float | None
    high: float | None
    group: str | None


@dataclass(frozen=True)
class ProxyCheck(Check):
    """``together`` is the strength of all the columns at once."""

    together: Estimate
    group: str | None


def check_proxies(cases: Cases, unread: Sequence[str]) -> tuple[ProxyCheck, list[Proxy]]:
    """``unread`` are the columns that were left out for looking like IDs, names or dates."""
    learning, held = cases.divided()
    train, test = learning.data, held.data
    described = train.features.schema.features
    sizes = np.minimum(learning.seen(), held.seen().round(6))
    codes = np.flatnonzero(sizes >= _FEWEST).tolist()
    if not described or len(codes) < 2:
        why = "There are too few people in each group." if described else "There are no other columns."
        return ProxyCheck("not_tested", why, Estimate(), None), []
    # With two groups, to reveal one is to reveal the other.
    codes = [int(sizes.argmin())] if train.n_groups == 2 else codes
    tail, strict = cases.tail(len(codes)), cases.alarm_tail(len(codes) * (len(described) + 1))

    # The most that any guess could reveal of each group.
    ceilings = np.ones(train.n_groups)
    ceilings[codes if train.n_groups > 2 else [0, 1]] = 0

    def strongest(scores: list[Floats]) -> tuple[Estimate, str, bool]:
        def area(i: int, tail: float) -> Estimate:
            return area_under(scores[i], test.groups == codes[i], held.draws, tail)

        # By the lower bound, or a tiny group's luck would make a strength of any column.
        areas = [area(i, tail) for i in range(len(codes))]
        highs = [2 * (area(i, cases.tail()).high or 1) - 1 for i in range(len(codes))]
        ceilings[codes] = np.maximum(ceilings[codes], highs)
        best = max(range(len(codes)), key=lambda i: areas[i].low or 0)
        is_notable = (_strength(area(best, strict)).low or 0) > NOTABLE
        return _strength(areas[best]), cases.names[codes[best]], is_notable

    proxies, notable = [], set()
    for feature, seen, new in zip(described, train.features.columns, test.features.columns, strict=True):
        ways = _ways_to_bin(feature, seen, new)
        found, group, is_notable = strongest([_guess(ways, train.groups == code, learning.draws) for code in codes])
        proxies.append(Proxy(feature.name, found.value, found.low, found.high, group))
        notable |= {feature.name} if is_notable else set()
    proxies.sort(key=lambda proxy: (-(proxy.strength or 0), proxy.column))

    learner = prepare_learner(None, train.features, train.weights)
    seen, new = learner.inputs(train.features), learner.inputs(test.features)
    guesses = [learner.fit(seen, train.groups == code, train.weights).chance(new) for code in codes]
    together, group, is_notable = strongest(guesses)
    # The trees read a code as a quantity, but all the columns reveal no less than any one does.
    if ((best := proxies[0]).low or 0) > (together.value or 0):
        together, group = Estimate(best.strength, best.low, best.high), best.group or group
    finding = (
        f"Together, the other columns reveal {quoted(group)} with strength {with_interval(together, cases.confidence)}."
    )
    status: Status = "found"
    if notable:
        finding += f" The strongest alone: {listing((p.column for p in proxies if p.column in notable), 3)}."
    elif is_notable:
        finding += " No column is shown to do so alone."
    elif doubt := too_few(cases.names, ceilings < STRONG, f"a strength of {STRONG}"):
        status, finding = "not_tested", f"{finding} {doubt}"
    else:
        status, finding = "clear", f"{finding} No strength is as high as {STRONG}."
    if status == "found" and (untested := [name for name, n in zip(cases.names, sizes, strict=True) if n < _FEWEST]):
        finding += f" There are too few people to test {listing(untested)}."
    if unread:
        finding += f" Not looked at, though a name or a date can be a proxy: {listing(unread)}."
    return ProxyCheck(status, finding, together, group), proxies


def _ways_to_bin(feature: Feature, seen: Floats, new: Floats) -> list[tuple[Ints, Ints]]:
    """Categories, or narrow bands of a number, which follow a link of any shape. Missing is a bin of its own.

    Whole numbers that many people share may be codes, such as postcodes, so they are also tried a value at a time.
    """
    if feature.kind == "category":
        return [(seen.astype(np.intp) + 2, new.astype(np.intp) + 2)]
    seen, new = seen.astype(np.float64), new.astype(np.float64)
    known, most = seen[~np.isnan(seen)], int(np.clip(np.sqrt(len(seen)) / 2, 4, _MOST_BINS))
    values = np.unique(known)
    ways = [values]
    if len(values) > 4 * most:
        bands = np.unique(np.quantile(known, np.linspace(0, 1, most + 1)[1:-1], method="lower"))
        ways = [bands, values] if not (values % 1).any() and len(values) * _SHARING <= len(known) else [bands]
    return [(_bins(seen, edges), _bins(new, edges)) for edges in ways]


def _bins(values: Floats, edges: Floats) -> Ints:
    """A value that is common enough to be an edge, such as 0, gets a bin to itself."""
    return np.where(np.isnan(values), 0, 1 + np.searchsorted(edges, values) + np.searchsorted(edges, values, "right"))


def _guess(ways: list[tuple[Ints, Ints]], is_member: Bools, draws: Draws) -> Floats:
    """The share of members in each new row's bin, by the way that best guesses each cluster or row from the others."""
    weights = draws.weights
    prior, losses, guesses = _PRIOR * np.average(is_member, weights=weights), [], []
    for bins, new_bins in ways:
        size = max(bins.max(), new_bins.max()) + 1
        members, people = sums_by(bins, weights * is_member, size) + prior, sums_by(bins, weights, size) + _PRIOR
        own = np.unique(draws.units * size + bins, return_inverse=True)[1]
        guessed = (members[bins] - sums_by(own, weights * is_member)[own]) / (people[bins] - sums_by(own, weights)[own])
        losses.append(weights @ (is_member - guessed) ** 2)
        guesses.append((members / people)[new_bins])
    return guesses[np.argmin(losses)]


def _strength(area: Estimate) -> Estimate:
    """A guess that does worse than chance reveals nothing."""
    return Estimate(*(None if end is None else max(2 * end - 1, 0.0) for end in (area.value, area.low, area.high)))
