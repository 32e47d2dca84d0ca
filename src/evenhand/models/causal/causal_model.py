"""A structural model that a user can fit, and ask for the rows as they would have been."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from evenhand.core import Bools, InputError, as_list, check_whole, counted, listing, spelling_key, warn
from evenhand.data import DataTable, Sampling, as_table, is_pandas
from evenhand.models.causal.checks import ResidualCheck, misfit
from evenhand.models.causal.graph import Edges
from evenhand.models.causal.samples import SeededRows
from evenhand.models.causal.structure import Mechanisms, Structure, World, noise_seeds


class CausalModel:
    """The user's causal graph, with each node fitted to its parents.

    Parameters
    ----------
    graph : list of pairs or str
        The edges: pairs such as ``("sex", "job")``, or chains such as ``"sex -> job -> pay"``.
    categorical : str or list of str, default=()
        Columns of numbers that are codes. Text, and columns with two values, are categories anyway.
    regressor : scikit-learn regressor, default=None
        Fits each number's mean to its parents, with additive noise. By default, the form is chosen by held-out fit.
    classifier : scikit-learn classifier, default=None
        Fits each category to its parents. By default, logistic regression on terms chosen by held-out fit.
    hidden : str, default=None
        A node of the graph that is no column: a normal trait, such as ability, that causes two columns or more.

    Attributes
    ----------
    forms_ : dict
        For each node with parents, what its form adds to a linear or logistic regression.
    checks_ : list of ResidualCheck
        The tests of each node's residuals against its parents. `fit` warns if any of them ``fails``.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = {"sex": ["F", "M"] * 4, "pay": [30, 35, 32, 37, 34, 39, 36, 41]}
    >>> model = eh.CausalModel(["sex -> pay"]).fit(data)
    >>> round(model.counterfactual(data, {"sex": "M"})["pay"][0])
    35
    """

    forms_: dict[str, list[str]]
    checks_: list[ResidualCheck]
    _structure: Structure
    _mechanisms: Mechanisms

    def __init__(
        self,
        graph: Edges,
        *,
        categorical: str | Sequence[str] = (),
        regressor: Any = None,
        classifier: Any = None,
        hidden: str | None = None,
    ) -> None:
        for name, estimator, method in (
            ("regressor", regressor, "predict"),
            ("classifier", classifier, "predict_proba"),
        ):
            if estimator is not None and (isinstance(estimator, type) or not hasattr(estimator, method)):
                raise InputError(f"{name} must be a scikit-learn estimator with {method}; got {estimator!r}.")
        if not isinstance(hidden, str | None):
            raise InputError(f"hidden must be the name of one trait in the graph; got {hidden!r}.")
        self.graph, self.categorical, self.regressor, self.classifier = graph, categorical, regressor, classifier
        self.hidden = hidden

    def fit(self, data: Any) -> Self:
        """Learn each node from its parents, on the rows that have every node.

        Parameters
        ----------
        data : DataFrame or dict of columns
            The rows, with a column for every node of the graph.

        Returns
        -------
        self
            The fitted model.
        """
        structure, world, is_whole = self._learn(as_table(data))
        if not is_whole.all():
            warn(f"Left out {counted(int((~is_whole).sum()), 'row')} with a missing value in the graph's columns.")
        _, draws = SeededRows.written_out(world.values(), np.ones(is_whole.sum()), Sampling())
        mechanisms = structure.fit_mechanisms(world, [name for name in world if structure.graph.parents[name]], draws)
        self._structure, self._mechanisms = structure, mechanisms
        self.forms_, self.checks_ = mechanisms.forms, structure.check(mechanisms, world, draws)
        if cause := misfit(self.checks_):
            warn(f"The causal model does not fit: {cause}. Its counterfactuals may be far from the true ones.")
        return self

    def counterfactual(self, data: Any, intervention: Mapping[str, Any], draw: int = 0) -> Any:
        """The rows as they would have been, had the named columns held these values.

        The noise of a category, or of a number with few values, cannot be known exactly, so each ``draw`` gives one
        possible world. A person's draw is the same in any batch.

        Parameters
        ----------
        data : DataFrame or dict of columns
            The rows, with a column for every node of the graph.
        intervention : dict
            The value to set in each column, such as ``{"sex": "Male"}``.
        draw : int, default=0
            Which draw of that noise to take.

        Returns
        -------
        DataFrame
            The rows, with those columns and all their descendants changed.
        """
        if not hasattr(self, "_structure"):
            raise InputError("This CausalModel has not been fitted. Call fit(data) first.")
        check_whole("draw", draw, 0, 2**31)
        table, structure = as_table(data), self._structure
        columns = table.select(table.find(list(structure.nodes))).columns
        world = {name: node.read(column) for (name, node), column in zip(structure.nodes.items(), columns, strict=True)}
        if blank := [name for name, values in world.items() if np.isnan(values).any()]:
            raise InputError(f"A counterfactual needs every node, and some rows lack {listing(blank)}. Drop them.")
        changed = structure.intervene(world, structure.coded(intervention), self._mechanisms, noise_seeds(world, draw))
        frame = structure.written(table, changed).native()
        return frame.set_axis(data.index) if is_pandas(data, "DataFrame") else frame

    def _learn(
        self, table: DataTable, sensitive: Sequence[str] = (), key: Callable[[object], str] = spelling_key
    ) -> tuple[Structure, World, Bools]:
        coded = [*table.find(as_list(self.categorical)), *sensitive]
        return Structure.learn(table, self.graph, coded, self.regressor, self.classifier, key, self.hidden)
