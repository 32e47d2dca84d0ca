"""The inputs that the attribute does not cause, at each of Kusner's three levels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evenhand.core import (
    Floats,
    InputError,
    Ints,
    argument_name,
    as_list,
    find_column,
    free_name,
    listing,
    quoted,
    sums_by,
    warn,
)
from evenhand.data import Column, DataTable, Groups, Sampling, group_label
from evenhand.models.base import DenseEncoder, Features, NumberEncoding
from evenhand.models.causal.checks import ResidualCheck, check_residuals, misfit
from evenhand.models.causal.graph import Graph
from evenhand.models.causal.latent import Family, Measure, fit_latent, posterior_mean
from evenhand.models.causal.mechanisms import fit_mechanism
from evenhand.models.causal.nodes import MOST_LEVELS
from evenhand.models.causal.numbers import LocationScale
from evenhand.models.causal.samples import NodeSample, SeededRows, Variable

# Where two people share a value more often than this, rounding alone can change about 3% of decisions.
_MOST_TIES = 0.08


@dataclass(frozen=True)
class Parents:
    """Some features and the attribute as a design matrix. ``by_group`` has each group's 0/1 columns, then a 1."""

    names: tuple[str, ...]
    encoder: DenseEncoder
    by_group: Floats

    def design(self, features: Features, groups: Ints) -> Floats:
        return np.hstack([self.encoder.transform(features.select(self.names)), self.by_group[groups]])


@dataclass(frozen=True)
class Descendant:
    """A column that the attribute causes. Codes in ``levels`` make it a category, and ``unknowns`` are caused too.

    Level 2 has ``parameters``, and level 3 a ``mechanism``. In files of formats 1 and 2, level 3 has linear parameters.
    """

    name: str
    family: Family
    parents: Parents
    unknowns: tuple[str, ...]
    levels: Floats
    center: float
    scale: float
    parameters: Floats
    mechanism: LocationScale | None = None

    def values(self, features: Features) -> Floats:
        values = _column(features, self.name)
        # What a missing parent would have been is not known, so this column cannot be cleared of the attribute.
        for name in self.unknowns:
            values[np.isnan(_column(features, name))] = np.nan
        return values

    def noise(self, features: Features, groups: Ints) -> Floats:
        if self.mechanism is not None:
            return self.mechanism.noise(self.parents.design(features, groups)[:, :-1], self.values(features))
        measure = self.measure(features, groups)
        return self.scale * (measure.values - (measure.design * self.parameters).sum(axis=1))

    def measure(self, features: Features, groups: Ints) -> Measure:
        values = self.values(features)
        if self.family == "category":
            values = np.where(np.isin(values, self.levels), np.searchsorted(self.levels, values), np.nan)
        if self.family == "poisson" and (values < 0).any():
            raise InputError(f"{quoted(self.name)} is named in {argument_name('counts')}, but holds negative numbers.")
        values = (values - self.center) / self.scale
        return Measure(self.family, max(len(self.levels) - 1, 1), self.parents.design(features, groups), values)


@dataclass(frozen=True)
class FairInputs:
    """The ``kept`` columns as they are, and what the level draws from the ``descendants``. Level 3 has ``checks``."""

    level: int
    kept: tuple[str, ...]
    descendants: tuple[Descendant, ...]
    unused: tuple[str, ...]
    checks: tuple[ResidualCheck, ...] = ()

    def table(self, features: Features, groups: Ints | None) -> DataTable:
        source, derived = features.select(self.kept).source, {}
        if self.descendants:
            assert groups is not None
            if self.level == 2:
                measures = [descendant.measure(features, groups) for descendant in self.descendants]
                parameters = [descendant.parameters for descendant in self.descendants]
                derived[free_name("latent", self.kept, "the")] = posterior_mean(measures, parameters)
            else:
                derived = {descendant.name: descendant.noise(features, groups) for descendant in self.descendants}
        return source.with_columns(Column(name, values) for name, values in derived.items())


@dataclass(frozen=True)
class CausalSample:
    """The training people. ``target`` is 0 or 1 if ``is_binary``."""

    features: Features
    sensitive: list[str]
    groups: Groups
    codes: Ints
    target: Floats
    is_binary: bool
    weights: Floats
    sampling: Sampling


def learn_inputs(
    sample: CausalSample, edges: Any, outcome: str | None, level: int, counts: Any, regressor: Any
) -> FairInputs:
    names = [name for name in sample.features.schema.names if name not in sample.sensitive]
    graph = None if edges is None else _checked_graph(edges, names, sample.sensitive, outcome)
    caused = names if graph is None else [name for name in graph.descendants(sample.sensitive) if name in names]
    kept = tuple(name for name in names if name not in caused)
    counted = [find_column(name, caused, "the columns that the attribute causes") for name in as_list(counts)]
    found = []
    for name in caused if level > 1 else ():
        causes = None if graph is None else graph.parents[name]
        descendant = _describe(sample, name, causes, caused, name in counted)
        if descendant is not None and (level == 2 or descendant.family == "normal"):
            found.append(descendant)
    if not found and not kept:
        why = "all the columns descend from the attribute" if level == 1 else "each is constant or an unusable category"
        raise InputError(
            f"Level {level} has no input to learn from: {why}. Give a graph with a column that the attribute does "
            "not cause, or try another level."
        )

    unused = tuple(name for name in caused if name not in {descendant.name for descendant in found})
    inputs = FairInputs(level, kept, tuple(found), unused)
    if not found:
        return inputs
    return _with_trait(inputs, sample, graph) if level == 2 else _with_mechanisms(inputs, sample, graph, regressor)


def _with_trait(inputs: FairInputs, sample: CausalSample, graph: Graph | None) -> FairInputs:
    measures = [descendant.measure(sample.features, sample.codes) for descendant in inputs.descendants]
    parameters = fit_latent([*measures, _target_measure(sample, inputs.kept, graph is None)], sample.weights)
    if categories := [each.name for each in inputs.descendants if each.family == "category"]:
        warn(
            f"Level 2 is not counterfactually fair with categories, such as {listing(categories)}: another group would "
            "give a person other categories, and so another estimate of their trait. Measure how many decisions "
            f"change with audit_counterfactual and {argument_name('hidden')}."
        )
    fitted = (replace(each, parameters=own) for each, own in zip(inputs.descendants, parameters[:-1], strict=True))
    return replace(inputs, descendants=tuple(fitted))


def _with_mechanisms(inputs: FairInputs, sample: CausalSample, graph: Graph | None, regressor: Any) -> FairInputs:
    fits, fitted, coarse = [], [], []
    for descendant in inputs.descendants:
        own, group = _node_sample(sample, descendant, None if graph is None else graph.parents[descendant.name])
        mechanism = fit_mechanism(own, regressor)
        assert isinstance(mechanism, LocationScale)
        fits.append((own, mechanism, group))
        fitted.append(replace(descendant, mechanism=mechanism))
        sizes = sums_by(np.unique(own.node.values, return_inverse=True)[1], own.draws.weights)
        if mechanism.is_drawn and sizes @ sizes > _MOST_TIES * sizes.sum() ** 2:
            coarse.append(descendant.name)
    checks = tuple(replace(check, cells=()) for check in check_residuals(fits))
    if cause := misfit(checks):
        warn(
            f"The causal model does not fit: {cause}. So level 3 may be far from counterfactually fair. Look for a "
            f"missing edge, or give a {argument_name('regressor')}, or leave the column out."
        )
    if coarse:
        warn(
            f"Many people share a value of {listing(coarse)}, so their noise is known only roughly, and level 3 is not "
            "quite counterfactually fair. Measure how many decisions change with audit_counterfactual."
        )
    return replace(inputs, descendants=tuple(fitted), checks=checks)


def _node_sample(
    sample: CausalSample, descendant: Descendant, causes: Sequence[str] | None
) -> tuple[NodeSample, Variable]:
    """The people whose value is known, and their groups."""
    features, parents, values = sample.features, descendant.parents, descendant.values(sample.features)
    if not len(known := np.flatnonzero(~np.isnan(values))):
        raise InputError(f"No row has both {quoted(descendant.name)} and its parents. Leave the column out.")
    group = Variable(group_label(sample.sensitive), sample.codes.astype(np.float64), tuple(sample.groups.names))
    described = features.select(parents.names).schema.features
    variables = [Variable(each.name, _column(features, each.name), tuple(each.levels)) for each in described]
    origins = parents.encoder.origins.tolist()
    for place, (name, codes, levels) in enumerate(_attributes(sample, causes), len(described)):
        variables.append(Variable(name, codes[sample.codes].astype(np.float64), levels))
        origins += [place] * (len(levels) - 1)
    columns = [each[known] for each in (values, group.values, *(variable.values for variable in variables))]
    copies, draws = SeededRows.written_out(columns, sample.weights[known], sample.sampling.take(known))
    rows = known[copies]
    matrix, own = parents.design(features, sample.codes)[rows, :-1], tuple(each.take(rows) for each in variables)
    return NodeSample(Variable(descendant.name, values[rows]), own, matrix, np.array(origins), draws), group.take(rows)


def _checked_graph(edges: Any, names: list[str], sensitive: list[str], outcome: str | None) -> Graph:
    graph = Graph.parse(edges, list(dict.fromkeys([*names, *sensitive, *as_list(outcome)])))
    if outcome in (*names, *sensitive):
        raise InputError(f"X holds the outcome {quoted(outcome)}. Drop it from X.")
    if absent := [name for name in (*sensitive, *names) if name not in graph.parents]:
        raise InputError(
            f"The graph does not name {listing(absent)}, so it is not known what the attribute causes. Add the edges, "
            "or list a column alone to say that nothing in the graph causes it."
        )
    if outcome is not None and (effects := graph.descendants([outcome])):
        raise InputError(f"The outcome causes {listing(effects)}, which cannot be known before it. Drop that.")
    return graph


def _describe(
    sample: CausalSample, name: str, causes: Sequence[str] | None, caused: Sequence[str], is_count: bool
) -> Descendant | None:
    """None for a column with one value."""
    features, weights = sample.features, sample.weights
    values = _column(features, name)
    levels = np.unique(values[~np.isnan(values)])
    if len(levels) < 2:
        return None
    parents = _parents(sample, causes)
    unknowns = tuple(parent for parent in parents.names if parent in caused)
    blank = Descendant(name, "normal", parents, unknowns, np.zeros(0), 0.0, 1.0, np.zeros(0))
    if is_count:
        return replace(blank, family="poisson")
    if features.select([name]).schema.features[0].kind == "category" or len(levels) == 2:
        return replace(blank, family="category", levels=levels) if len(levels) <= MOST_LEVELS else None
    scaling = NumberEncoding.learn(values, weights, standardize=True)
    return replace(blank, center=scaling.center, scale=scaling.scale)


def _attributes(sample: CausalSample, causes: Sequence[str] | None) -> Iterator[tuple[str, Ints, tuple[str, ...]]]:
    """Each sensitive parent, with each group's code in it and its levels. With no ``causes``, it is the group."""
    keys = sample.groups.keys
    if causes is None:
        yield group_label(sample.sensitive), np.arange(len(keys)), tuple(sample.groups.names)
        return
    for name, values in zip(sample.sensitive, zip(*keys, strict=True), strict=True):
        if name in causes:
            levels, codes = np.unique(values, return_inverse=True)
            yield name, codes, tuple(levels.tolist())


def _parents(sample: CausalSample, causes: Sequence[str] | None) -> Parents:
    keys, parts = sample.groups.keys, [codes for _, codes, _ in _attributes(sample, causes)]
    by_group = np.hstack([*(part[:, None] == np.arange(1, part.max() + 1) for part in parts), np.ones((len(keys), 1))])
    names = tuple(name for name in causes or () if name not in sample.sensitive)
    encoder = DenseEncoder.learn(sample.features.select(names), sample.weights, baseline=True)
    return Parents(names, encoder, by_group)


def _target_measure(sample: CausalSample, kept: Sequence[str], by_group: bool) -> Measure:
    """In training, the outcome is one more sign of the latent variable."""
    parents = _parents(sample, None if by_group else [*sample.sensitive, *kept])
    scaling = NumberEncoding.learn(sample.target, sample.weights, standardize=not sample.is_binary)
    values = (sample.target - scaling.center) / scaling.scale
    design = parents.design(sample.features, sample.codes)
    return Measure("category" if sample.is_binary else "normal", 1, design, values)


def _column(features: Features, name: str) -> Floats:
    """A copy of the numbers or codes, with NaN for missing and unseen."""
    index = features.schema.names.index(name)
    values = features.columns[index].astype(np.float64)
    return np.where(values < 0, np.nan, values) if features.schema.features[index].kind == "category" else values
