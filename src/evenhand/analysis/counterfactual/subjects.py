"""The people of an audit, as the graph and the model each read them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.analysis.asking import Answers, Respondent, check_readable, model_table
from evenhand.analysis.counterfactual.typical import with_typical_values
from evenhand.core import InputError, Ints, Note, argument, find_column, listing
from evenhand.data import Codebook, Dataset, DataTable, group_label, warn_of_assumed_positive
from evenhand.models import BaseClassifier, CausalModel, SeededRows, Structure, Variable, World

MOST_GROUPS = 20


@dataclass(frozen=True)
class Subjects:
    """A row of ``world``, ``table`` and ``draws`` for each person, who is one of those in row ``copies`` of the data.

    ``table`` is what the model reads, and ``keys`` has the values that make up each ``group``.
    """

    dataset: Dataset
    structure: Structure
    world: World
    table: DataTable
    draws: SeededRows
    copies: Ints
    group: Variable
    keys: list[dict[str, float]]
    notes: list[Note]

    @classmethod
    def read(cls, dataset: Dataset, causal: CausalModel, model: Any, drop: Any, seed: int) -> "Subjects":
        check_readable(dataset, model)
        codebook, readable = dataset.codebook, dataset.readable(dataset.table.find(drop)).names
        attribute, given = list(codebook.sensitive), model_table(dataset, model, needed=readable).select(readable)
        learnt = given.with_columns(dataset.grouped.columns)
        structure, world, is_whole = causal._learn(learnt, [*attribute, *codebook.categorical], codebook.key)
        table = given.select([name for name in model_table(dataset, model, needed=world).names if name in readable])
        if absent := [name for name in attribute if name not in world]:
            example = f'"{absent[0]} -> column"'
            raise InputError(f"The graph does not name {listing(absent)}. Add its edges, as in {example}.")
        structure, notes = with_typical_values(structure, dataset)
        dataset = dataset.without(~is_whole, "missing_node")
        copies, draws = SeededRows.written_out(world.values(), dataset.weights, dataset.sampling, seed)
        world, table = {name: own[copies] for name, own in world.items()}, table.take(np.flatnonzero(is_whole)[copies])
        return cls(dataset, structure, world, table, draws, copies, *_groups(structure, world, attribute), notes)

    @property
    def codes(self) -> Ints:
        return self.group.values.astype(np.intp)

    def node(self, name: str | None) -> str | None:
        return None if name is None else find_column(name, list(self.world), "the graph")

    def observer(self, model: Any, outcome: str | None, positive: Any) -> Callable[[Ints, World], Answers]:
        """How some rows fare, by the model or in the ``outcome``, once some changed nodes are written into them."""
        if outcome is None:
            respondent = Respondent(model, positive)
            if positive is None and isinstance(model, BaseClassifier) and model._declared_positive is None:
                warn_of_assumed_positive(model.classes_.tolist())
            return lambda rows, changed: respondent.ask(self.structure.written(self.table.take(rows), changed))
        name, levels = outcome, self.structure.nodes[outcome].levels
        labels = Codebook(positive=positive).labels({name: levels})[0][name].codes if levels else None

        def observe(rows: Ints, changed: World) -> Answers:
            values = changed.get(name, self.world[name][rows])
            if labels is None:
                return Answers(None, values)
            decisions = labels[values.astype(np.intp)] == 1
            return Answers(decisions, decisions.astype(np.float64))

        return observe


def _groups(structure: Structure, world: World, attribute: list[str]) -> tuple[Variable, list[dict[str, float]]]:
    if not attribute:
        return Variable("", np.zeros(len(next(iter(world.values())))), ("everyone",)), []
    keys, groups = np.unique(np.column_stack([world[name] for name in attribute]), axis=0, return_inverse=True)
    if len(keys) > MOST_GROUPS:
        raise InputError(
            f"{listing(attribute)} makes {len(keys):,} groups, and each is tried on everyone, so the most is "
            f"{MOST_GROUPS}. Merge groups, or give {argument('intervention')} and no {argument('sensitive')}."
        )
    settings = [dict(zip(attribute, key, strict=True)) for key in keys.tolist()]
    names = [group_label([structure.nodes[name].levels[int(code)] for name, code in each.items()]) for each in settings]
    return Variable(group_label(attribute), groups.ravel().astype(np.float64), tuple(names)), settings
