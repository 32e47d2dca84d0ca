"""Sampling bias: the groups' shares against a population's, and weights that correct them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.analysis.diagnostics.cases import Cases, Check, too_few, verdict
from evenhand.core import Floats, InputError, check_number, divide, listing, quoted, spelling_key, suggestion
from evenhand.data import Groups, group_label, groups_table, require_groups, tidy_count
from evenhand.metrics import Estimate, finite
from evenhand.report import Number

#: A share within this fraction of the population's is near enough, however many the rows.
NEAR = 0.05
#: To be clear, every share must surely be within this fraction.
FAR = 0.2


@dataclass(frozen=True)
class GroupShare:
    """``weight`` gives the group its ``population`` share. It is None for a group with no rows."""

    group: str
    n: float
    share: Estimate
    population: float | None
    weight: float | None


@dataclass(frozen=True)
class SamplingCheck(Check):
    """``effective_rows`` is what the weighted rows are worth (Kish)."""

    groups: list[GroupShare]
    effective_rows: float | None


def sampling_weights(groups: Any, population: Mapping[Any, float]) -> Floats:
    """A weight for each row, with mean 1, that gives each group its share of the population.

    Parameters
    ----------
    groups : array-like or frame
        One column of groups, or several for their intersection.
    population : dict
        Each group's share of the population, or its number of people.

    Returns
    -------
    ndarray of shape (n_samples,)
        The weights.

    Examples
    --------
    >>> import evenhand as eh
    >>> eh.sampling_weights(["F", "M", "M", "M"], {"F": 0.5, "M": 0.5}).round(2).tolist()
    [2.0, 0.67, 0.67, 0.67]
    """
    table = groups_table(groups)
    require_groups(table)
    found, codes = Groups.learn(table, np.ones(table.n_rows))
    names, shares = population_shares(population, found.names)
    if absent := names[len(found.names) :]:
        raise InputError(f"No row is of {listing(absent)}, and no weight can make up for that. Collect some rows.")
    return (shares * len(codes) / np.bincount(codes))[codes]


def population_shares(population: Mapping[Any, float], names: Sequence[str]) -> tuple[list[str], Floats]:
    """The data's groups and then the population's others, with their shares."""
    if not isinstance(population, Mapping):
        raise InputError('population maps each group to its share or size, such as {"Female": 0.5, "Male": 0.5}.')
    given: dict[str, tuple[str, float]] = {}
    for group, size in population.items():
        label = group_label(group) if isinstance(group, tuple) else str(group)
        check_number(f"The population of {quoted(label)}", size, 0, strict=True)
        if given.setdefault(spelling_key(label), entry := (label, float(size))) is not entry:
            raise InputError(f"The population names {quoted(label)} twice. Give each group once.")
    if unnamed := [name for name in names if spelling_key(name) not in given]:
        hint = suggestion(unnamed[0], [label for label, _ in given.values()]).replace("Did you mean", "Is that")
        raise InputError(f"The population lacks {listing(unnamed)}.{hint} Give a share or a size for every group.")
    keys = list(dict.fromkeys([*map(spelling_key, names), *given]))
    sizes = np.array([given[key][1] for key in keys])
    if sizes.max() < 1 and abs(sizes.sum() - 1) > 0.02:
        raise InputError(f"The population's shares add up to {sizes.sum():g}, not 1. Correct them, or give counts.")
    return [*names, *(given[key][0] for key in keys[len(names) :])], sizes / sizes.sum()


def check_sampling(cases: Cases, population: Mapping[Any, float] | None) -> SamplingCheck:
    names, wanted = list(cases.names), np.full(len(cases.names), np.nan)
    if population is not None:
        names, wanted = population_shares(population, names)
    sizes = np.pad(cases.count(), (0, len(names) - len(cases.names)))
    shares, weights = cases.shares(len(names), cases.tail()), divide(wanted * sizes.sum(), sizes)
    groups = list(
        map(GroupShare, names, map(tidy_count, sizes), shares.estimates(), map(finite, wanted), map(finite, weights))
    )
    if population is None:
        return SamplingCheck("not_tested", "Give the population's share of each group with --population.", groups, None)

    strict = cases.shares(len(names), cases.alarm_tail(len(names) if len(names) > 2 else 1), guarded=True)
    is_off = ((strict.low > wanted) | (strict.high < wanted)) & (np.abs(shares.value / wanted - 1) > NEAR)
    # Kish's (Σw)² / Σw², with each person's weight times their group's.
    squares = cases.count(cases.data.weights / cases.draws.people)
    effective = finite(sizes.sum() ** 2 / (squares @ weights**2)) if sizes.all() else None
    faults = []
    if is_off.any():
        worst = int(np.argmin(np.where(is_off, shares.value / wanted, np.inf)))
        faults = [
            f"{quoted(names[worst])} is {Number(float(shares.value[worst]), 'percent')} of the rows and "
            f"{Number(float(wanted[worst]), 'percent')} of the population.",
            "No weight can stand in for a group with no rows."
            if effective is None
            else f"Weights correct the shares, and leave the rows worth {effective:,.0f}.",
        ]
    is_near = (shares.low > (1 - FAR) * wanted) & (shares.high < (1 + FAR) * wanted)
    doubt = "" if faults else too_few(names, is_near, "a share that is a fifth above or below the population's")
    all_clear = "No group's share is as much as a fifth above or below the population's."
    return SamplingCheck(*verdict(faults, doubt, all_clear), groups, effective)
