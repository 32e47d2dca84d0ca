"""A generator of each person's likeness in another group."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from evenhand.core import (
    Floats,
    InputError,
    Ints,
    argument_name,
    check_choice,
    check_flag,
    check_number,
    check_whole,
    require_neural,
    warn,
)
from evenhand.data import Codebook, Numbers, group_label, image_shape, read_target
from evenhand.models.base import (
    AttributeUse,
    BaseModel,
    Columns,
    Features,
    TrainingData,
    check_groups,
    made_up,
    refuse_to_fit,
)
from evenhand.models.neural.schedule import NeuralModel, people_in
from evenhand.models.neural.translators import ImageTranslator, TableTranslator
from evenhand.models.neural.turning import check_few_groups, turned


@dataclass(kw_only=True, eq=False, repr=False)
class ContrastiveGAN(NeuralModel):
    """Turns a row of a table, or an image, into its likeness in another group. It needs the ``neural`` extra.

    One generator serves all the groups. It learns to look real, to be taken for the target group, and to be
    reversible. A contrastive shows what the data associates with a group, and not what the group causes.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The columns of X that hold the groups, by name or position. Several mean their intersection.
    attribute_weight : float, default=1.0
        The weight of being taken for the target group, beside 1 for looking real.
    cycle_weight : float, default=10.0
        The weight of being reversible.
    adversarial_loss : {"logistic", "wasserstein"}, default="logistic"
        The loss for looking real. Wasserstein's has a gradient penalty.
    critic_steps : int, default=1
        The critic's steps before each of the generator's.
    match_means : bool, default=True
        For images, whether to give the contrastives the mean image of their target group. Without that, a learner can
        tell from the generator's faint marks which group an image came from.
    width : int, default=None
        The units in a hidden layer (128 by default), or for images the channels at full size (16).
    n_steps : int, default=None
        The training steps. By default they grow with the rows, from 200 (600 for images) to 2,000. Photographs need
        many more.
    batch_size : int, default=None
        The rows in each step. By default, 128, or 16 for images.
    learning_rate : float, default=None
        Adam's highest rate. By default, 0.001.
    device : str, default="auto"
        ``"auto"`` uses a GPU if there is one.
    verbose : bool, default=True
        Whether long training shows its progress on stderr.
    random_state : int, RandomState or None, default=0
        Seeds the first weights and the batches.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in `fit` and ever after.

    References
    ----------
    Y. Choi et al., "StarGAN: unified generative adversarial networks for multi-domain image-to-image translation",
    CVPR 2018.
    V. Sharmanska et al., "Contrastive examples for addressing the tyranny of the majority", 2020.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F", "M"] * 20, "years": list(range(40))}
    >>> gan = eh.ContrastiveGAN("sex", width=8, n_steps=10).fit(X)
    >>> gan.transform({"sex": "F", "years": 12})["sex"].to_list()
    ['M']
    """

    sensitive: Columns = field(default=None, kw_only=False)
    attribute_weight: float = 1.0
    cycle_weight: float = 10.0
    adversarial_loss: Literal["logistic", "wasserstein"] = "logistic"
    critic_steps: int = 1
    match_means: bool = True
    width: int | None = None
    codebook: Codebook | None = None

    use_sensitive = False

    translator_: TableTranslator | ImageTranslator = field(init=False)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn to turn each group into the others.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The features and the sensitive columns. For images, what `image_table` gives.
        y : array-like of shape (n_rows,), default=None
            Two labels. Every group is then shown with the same mix of labels, so that the generator gains nothing by
            changing what a label depends on. It never sees a row's own label.
        sample_weight : array-like of shape (n_rows,), default=None
            How many people each row stands for. A weight of 2 counts a row twice.

        Returns
        -------
        self
            The fitted model.
        """
        if getattr(X, "ndim", 2) > 2:
            raise InputError("Give images together with their groups, as in fit(image_table(images, attributes)).")
        with self._fitting():
            refuse_to_fit(self, X)
            table, labels, weights = self._usable_rows(X, y, sample_weight, needs_labels=y is not None)
            key = self._resolved_codebook().key
            outcome = np.zeros(table.n_rows, bool) if y is None else read_target(labels, weights, None, key).outcome
            data = self._training_rows(table, outcome, weights)
            check_groups(data, group_label(self.sensitive_columns_), {})
            self._fit(data)
        return self

    def transform(self, X: Any, to: Any = None) -> pl.DataFrame:
        """Each row as a member of the group ``to``. A row that is already in that group stays as it is.

        The sensitive columns come back as text, which any model reads as it read the originals.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the features and the sensitive columns. A dict of single values is one row.
        to : group or list, default=None
            The target group: for several sensitive columns, a list of values. With two groups, the default is the
            other.

        Returns
        -------
        polars.DataFrame
            One contrastive for each row, in the original columns.
        """
        return turned(self, self._people(X), to, self._moved)

    def _fit_beside(self, model: BaseModel, data: TrainingData, features: Features) -> Self:
        """Learn from the rows that another model has already read. ``features`` are those without the groups."""
        self.sensitive = list(model.sensitive_columns_)
        with self._fitting():
            read = {*features.schema.names, *model.sensitive_columns_}
            self.input_columns_ = list(model.input_columns_)
            self.required_columns_ = [name for name in model.input_columns_ if name in read]
            self.sensitive_columns_, self.carried_columns_ = list(model.sensitive_columns_), []
            self.n_features_in_, self.n_unknown_group_ = model.n_features_in_, model.n_unknown_group_
            self.numeric_columns_ = [name for name in model.numeric_columns_ if name not in self.sensitive_columns_]
            self.schema_, self.groups_, self.attribute_use_ = features.schema, model.groups_, "uses"
            self._fit(replace(data, features=features))
        return self

    def _moved(self, features: Features, targets: Ints) -> list[Numbers]:
        require_neural(type(self).__name__)
        return self.translator_.translate(features, targets, self.device)

    def _attribute_use(self) -> AttributeUse:
        return "uses"

    def _check_settings(self) -> None:
        super()._check_settings()
        check_number("attribute_weight", self.attribute_weight, 0, strict=True)
        check_number("cycle_weight", self.cycle_weight, 0)
        check_choice("adversarial_loss", self.adversarial_loss, ("logistic", "wasserstein"))
        check_whole("critic_steps", self.critic_steps, 1, 100)
        check_flag("match_means", self.match_means)
        if self.width is not None:
            check_whole("width", self.width, 1, 1024)

    def _check_state(self) -> None:
        super()._check_state()
        if self.translator_.n_groups != len(self.groups_.keys):
            raise ValueError("its network does not match its groups")

    def _try_on(self, row: Any) -> None:
        features = self._people(row).features
        if isinstance(self.translator_, ImageTranslator):
            features = made_up(self.schema_, [np.array([self.translator_.low])] * len(self.schema_.features))
        self.translator_.translate(features, np.ones(1, dtype=np.intp), "cpu")

    def _fit(self, data: TrainingData) -> None:
        from evenhand.models.neural.engine.stargan import GanObjective

        check_few_groups(data)
        shape = image_shape(self.schema_.names)
        # Batches are drawn from the rows in an order of their own, so the user's order does not matter.
        data = data.distinct()
        is_wasserstein = self.adversarial_loss == "wasserstein"
        objective = GanObjective(is_wasserstein, self.critic_steps, self.attribute_weight, self.cycle_weight)
        n_steps, draws = int(np.clip(people_in(data) // 8, 200, 2000)), _balanced(data)
        if shape is None:
            schedule = self._schedule(n_steps, 128, 0.001)
            self.translator_, self.losses_ = TableTranslator.train(data, draws, self.width or 128, objective, schedule)
        else:
            schedule, width = self._schedule(max(n_steps, 600), 16, 0.001), self.width or 16
            trained, self.losses_ = ImageTranslator.train(shape, data, draws, width, objective, schedule)
            self.translator_ = trained.with_matched_means(data, draws, self.device) if self.match_means else trained
        self.n_steps_ = schedule.n_steps
        # A critic that could only guess would have a loss of log(n_groups).
        if self.losses_["attribute"] > 1.5 * np.log(data.n_groups):
            warn(
                "The generator has not learnt to change the group: its own critic still sees the contrastives as "
                f"their originals' group. Raise {argument_name('n_steps')} or {argument_name('attribute_weight')}."
            )


def _balanced(data: TrainingData) -> Floats:
    """Weights under which the groups are of one size and have one base rate.

    Generated rows fall evenly among the groups. If real ones did not, the critic would tell them apart by group.
    """
    sizes = data.cell_sizes()
    wanted = np.where(sizes > 0, sizes.sum(axis=0), 0.0)
    wanted /= wanted.sum(axis=1, keepdims=True)
    return data.weights * wanted.ravel()[data.cells] / sizes.ravel()[data.cells]
