"""What a reader of a counterfactual audit must know before trusting it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from evenhand.analysis.counterfactual.effects import Interventions
from evenhand.core import Note, listing, quoted
from evenhand.data import DataTable
from evenhand.models import Mechanisms, ResidualCheck, misfit

# Whole numbers with no more values than this are often codes.
_FEW_VALUES = 12


def doubts(checks: Sequence[ResidualCheck], model: Any) -> Iterator[Note]:
    """Why the figures cannot clear the model, however small they are."""
    if cause := misfit(checks):
        text = f"The causal model does not fit: {cause}. Its figures may be far too low or too high, and clear nothing."
        yield Note("model_does_not_fit", f"{text} Look for a missing edge, or give CausalModel your own estimators.")
    inputs = getattr(model[-1] if isinstance(model, Pipeline) else model, "inputs_", None)
    if checks and getattr(inputs, "level", None) == 3 and getattr(inputs, "descendants", ()):
        text = "This audit is circular: a level 3 model removes the attribute by the same kind of mechanisms as the"
        yield Note("circular", f"{text} audit uses, so a fault in both goes unseen. A small figure clears nothing.")


def caveats(
    trial: Interventions, mechanisms: Mechanisms, table: DataTable, model: Any, outcome: str | None
) -> Iterator[Note]:
    world, nodes, settings = trial.world, trial.structure.nodes, trial.settings[0]
    following = trial.following
    fixed = [name for name in table.names if name not in world]
    whole = [name for name in following if not nodes[name].levels and not (world[name] % 1).any()]
    if model is not None and not following:
        text = f"Only {listing(settings)} was changed, so this tests direct use only. A model of proxies passes."
        yield Note("direct_use_only", text)
    if outcome is not None and outcome not in (*settings, *following):
        text = f"The graph has no path from {listing(settings)} to {quoted(outcome)}, so nothing changes by assumption."
        yield Note("no_path", text)
    if model is not None and following and fixed:
        yield Note("outside_graph", f"Held fixed, since the graph lacks them: {listing(fixed)}.")
    if mechanisms.drawn:
        text = f"The data cannot say exactly whose value of {listing(mechanisms.drawn)} would change"
        yield Note("drawn_noise", f"{text}, so a person's figures are means over draws of their noise.")
    if coded := [name for name in whole if len(np.unique(world[name])) <= _FEW_VALUES]:
        text = f"Took {listing(coded)} as amounts, in order. Name codes in CausalModel(categorical=...)."
        yield Note("codes_as_numbers", text)
    if _randomizes_by_row(model, trial, bool(following)):
        text = "The model's random draw is seeded by each row, so a changed row may change its decision by luck alone."
        yield Note("new_coins", f"{text} Go by the scores, or fit it with row_id=.")
    if beyond := [name for name, value in settings.items() if not world[name].min() <= value <= world[name].max()]:
        yield Note("extrapolated", f"Nobody has such a value of {quoted(beyond[0])}, so the figures are extrapolated.")
    if trial.actual.decisions is None:
        yield Note("no_decisions", "What is judged is a number, so the shares of changed decisions are undefined.")


def _randomizes_by_row(model: Any, trial: Interventions, changes_features: bool) -> bool:
    if not hasattr(model, "coin_seed_") or model.carried_columns_:
        return False
    return bool((changes_features or model.attribute_use_ == "uses") and (trial.actual.scores % 1).any())
