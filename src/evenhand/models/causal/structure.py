"""A graph read against a table: infer each person's noise, intervene, and recompute what follows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evenhand.core import Bools, Floats, InputError, as_list, column_key, counted, find_column, listing, quoted
from evenhand.data import DataTable, Hashes, combined, number_bits, uniform
from evenhand.models.causal.checks import ResidualCheck, check_residuals
from evenhand.models.causal.graph import Edges, Graph
from evenhand.models.causal.latent import Family, Measure, fit_latent, posterior_draw
from evenhand.models.causal.mechanisms import Mechanism, fit_mechanism
from evenhand.models.causal.nodes import Node
from evenhand.models.causal.samples import NodeSample, SeededRows, Variable

#: For each node, everyone's numbers or category codes.
World = dict[str, Floats]


@dataclass(frozen=True)
class Mechanisms:
    """Some nodes' mechanisms. ``trait`` has the parameters of each measure of the hidden trait, if they need it."""

    by_node: dict[str, Mechanism]
    trait: list[Floats]

    @property
    def forms(self) -> dict[str, list[str]]:
        """For each node, what its form adds to a linear or logistic regression."""
        return {name: list(mechanism.form) for name, mechanism in self.by_node.items()}

    @property
    def drawn(self) -> list[str]:
        """The nodes whose noise cannot be known exactly."""
        return [name for name, mechanism in self.by_node.items() if mechanism.is_drawn]


@dataclass(frozen=True)
class Structure:
    """The graph and its nodes, with the unfitted estimators for numbers and for categories.

    The ``hidden`` trait is in the graph, but is not among the ``nodes``, which are columns.
    """

    graph: Graph
    nodes: dict[str, Node]
    regressor: Any
    classifier: Any
    hidden: str | None = None

    @classmethod
    def learn(
        cls,
        table: DataTable,
        edges: Edges,
        coded: Collection[str],
        regressor: Any,
        classifier: Any,
        key: Callable[[object], str],
        hidden: str | None = None,
    ) -> tuple["Structure", World, Bools]:
        """Also gives the rows that have every node, and says which those are. ``coded`` columns are categories."""
        if table.library == "numpy":
            raise InputError("A graph names columns, so the data must be a pandas, polars or pyarrow frame.")
        if not table.n_rows:
            raise InputError("The data has no rows.")
        if hidden is not None and column_key(hidden) in map(column_key, table.names):
            raise InputError(f"{quoted(hidden)} is a column, so it is not hidden. Give the trait another name.")
        graph = Graph.parse(edges, [*table.names, *as_list(hidden)])
        if not graph.parents:
            raise InputError('The graph is empty. Give its edges, such as ["sex -> job", "job -> pay"].')
        if hidden is not None:
            _check_hidden(hidden, graph)
        columns = table.select([name for name in graph.parents if name != hidden]).columns
        nodes = {column.name: Node.learn(column, column.name in coded, key) for column in columns}
        world = {column.name: nodes[column.name].read(column) for column in columns}
        is_whole = ~np.isnan(np.sum(list(world.values()), axis=0))
        world = {name: values[is_whole] for name, values in world.items()}
        if flat := [name for name, values in world.items() if not len(values) or not np.ptp(values)]:
            raise InputError(f"Among the rows that have every node, there is no variation in {listing(flat)}.")
        return cls(graph, nodes, regressor, classifier, hidden), world, is_whole

    def fit_mechanisms(self, world: World, names: Iterable[str], draws: SeededRows) -> Mechanisms:
        """Each of these nodes' mechanisms, in the form that fits it best."""
        names = list(names)
        is_needed = any(self.hidden in self.graph.parents[name] for name in names)
        trait = fit_latent(self._measures(world), draws.weights) if is_needed else []
        fitted = {}
        for sample in self._samples(world, names, trait, draws):
            if max(len(sample), draws.weights.sum()) <= 2 * (len(sample.origins) + 1):
                name = listing([sample.node.name])
                raise InputError(f"{counted(len(sample), 'row')} are too few to fit {name} to its parents.")
            fitted[sample.node.name] = fit_mechanism(sample, self.regressor, self.classifier)
        return Mechanisms(fitted, trait)

    def refit(self, mechanisms: Mechanisms, world: World, draws: SeededRows) -> Mechanisms:
        """The same forms, fitted to other weights."""
        samples = self._samples(world, mechanisms.by_node, mechanisms.trait, draws)
        return replace(mechanisms, by_node={s.node.name: mechanisms.by_node[s.node.name].fitted(s) for s in samples})

    def check(
        self,
        mechanisms: Mechanisms,
        world: World,
        draws: SeededRows,
        group: Variable | None = None,
        tail: float = 0.025,
    ) -> list[ResidualCheck]:
        samples = self._samples(world, mechanisms.by_node, mechanisms.trait, draws)
        return check_residuals(((sample, mechanisms.by_node[sample.node.name], group) for sample in samples), tail)

    def coded(self, intervention: Mapping[str, Any]) -> dict[str, float]:
        if not isinstance(intervention, Mapping) or not intervention:
            raise InputError(f'An intervention maps columns to values, such as {{"job": "no"}}; got {intervention!r}.')
        named = {find_column(name, list(self.nodes), "the graph"): value for name, value in intervention.items()}
        return {name: self.nodes[name].code(value) for name, value in named.items()}

    def intervene(self, world: World, settings: Mapping[str, float], mechanisms: Mechanisms, seeds: Hashes) -> World:
        """The nodes that were set, and all that follow from them."""
        changed = {name: np.full(len(seeds), value) for name, value in settings.items()}
        world = self._with_trait(world, mechanisms.trait, seeds)
        for name in self.graph.descendants(settings):
            before, after = (np.hstack(self._designs(name, each)) for each in (world, world | changed))
            mechanism, own = mechanisms.by_node[name], self._seeds(name, seeds)
            changed[name] = mechanism.counterfactual(world[name], before, after, own) if len(own) else world[name]
        return changed

    def written(self, table: DataTable, changed: World) -> DataTable:
        """The table with those columns replaced."""
        pairs = zip(changed, table.select(table.find(list(changed))).columns, strict=True)
        return table.with_columns(self.nodes[name].write(changed[name], column) for name, column in pairs)

    def _node(self, name: str) -> Node:
        return Node(name) if name == self.hidden else self.nodes[name]

    def _seeds(self, name: str, seeds: Hashes) -> Hashes:
        return combined([seeds], len(seeds), [*self.nodes, self.hidden].index(name))

    def _designs(self, name: str, world: World) -> list[Floats]:
        """The columns of each of the node's parents that the world holds."""
        return [self._node(parent).design(world[parent]) for parent in self.graph.parents[name] if parent in world]

    def _samples(
        self, world: World, names: Iterable[str], trait: list[Floats], draws: SeededRows
    ) -> Iterator[NodeSample]:
        world = self._with_trait(world, trait, draws.seeds)
        for name in names:
            node, *parents = (Variable(n, world[n], self._node(n).levels) for n in (name, *self.graph.parents[name]))
            designs = self._designs(name, world)
            origins = np.repeat(np.arange(len(designs)), [design.shape[1] for design in designs])
            own = replace(draws, seeds=self._seeds(name, draws.seeds))
            yield NodeSample(node, tuple(parents), np.hstack(designs), origins, own)

    def _measures(self, world: World) -> list[Measure]:
        """The hidden trait's children, each linear or logistic in it and in its other parents."""
        measures = []
        for name, node in self.nodes.items():
            if self.hidden in self.graph.parents[name]:
                design = np.hstack([*self._designs(name, world), np.ones((len(world[name]), 1))])
                family: Family = "category" if node.levels else "normal"
                values = (world[name] - node.center) / node.scale
                measures.append(Measure(family, max(len(node.levels) - 1, 1), design, values))
        return measures

    def _with_trait(self, world: World, trait: list[Floats], seeds: Hashes) -> World:
        """The trait is drawn from what each person's measures say of it, and is then a parent like any other."""
        if self.hidden is None or not trait:
            return world
        shares = uniform(self._seeds(self.hidden, seeds))
        return world | {self.hidden: posterior_draw(self._measures(world), trait, shares)}


def _check_hidden(hidden: str, graph: Graph) -> None:
    children = [name for name, parents in graph.parents.items() if hidden in parents]
    if len(children) < 2 or graph.parents[hidden]:
        raise InputError(
            f"The hidden trait {quoted(hidden)} must cause two columns or more, and nothing may cause it. Give edges "
            f"such as {quoted(f'{hidden} -> column')}."
        )


def noise_seeds(world: World, draw: int) -> Hashes:
    """One seed a person, from their own values."""
    return combined(map(number_bits, world.values()), len(next(iter(world.values()))), draw)
