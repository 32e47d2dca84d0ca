"""A representation that serves the task, and from which an adversary cannot tell the group."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from evenhand.core import Floats, check_choice, check_number, check_whole, require_neural
from evenhand.models.base import (
    OBJECTIVES,
    BaseRepresentation,
    DenseEncoder,
    Objective,
    People,
    Tensors,
    TrainingData,
    checked_constraint,
)
from evenhand.models.fitting import NarrowingClassifier
from evenhand.models.learners import objective_shares
from evenhand.models.neural.schedule import NeuralModel, people_in
from evenhand.models.neural.undertraining import warn_if_undertrained

if TYPE_CHECKING:
    from evenhand.models.neural.engine.censoring import Encoded

_COMPONENTS = 4


@dataclass(kw_only=True, eq=False, repr=False)
class AdversarialRepresentation(BaseRepresentation, NeuralModel, NarrowingClassifier):
    """A transformer and a classifier, trained to predict the outcome while an adversary fails to tell the group.

    It guarantees no limit, and a fresh classifier usually recovers more than the adversary did: see `leakage_test`.
    It needs the ``neural`` extra.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The columns of X that hold the groups, by name or position. Several mean their intersection.
    use_sensitive : bool, default=False
        Whether the sensitive columns are features too.
    positive : label, default=None
        The positive label. By default, the one that means yes, and otherwise the one that sorts last.
    constraint : {"demographic_parity", "equal_opportunity", "equalized_odds"}, default="demographic_parity"
        Where the group is to be hidden: among everyone, among the positives, or among the positives and the negatives,
        each apart.
    objective : {"accuracy", "balanced_accuracy"}, default="accuracy"
        ``"balanced_accuracy"`` gives each outcome half of the task loss.
    n_components : int, default=None
        The columns that `transform` gives: by default half as many as the features, up to 4. Each is made to vary apart
        from the others, so more than the features can fill without the group will carry the group.
    width : int, default=64
        The units in each hidden layer.
    training : {"alternating", "gradient_reversal"}, default="alternating"
        Whether the encoder and the adversary take turns, or both move at once.
    adversary_loss : {"group_normalized", "cross_entropy"}, default="group_normalized"
        The first is LAFTR's absolute error, in which every group counts equally.
    adversary_weight : float, default=2.0
        The weight of the adversary's loss, beside 1 for the task.
    adversary_steps : int, default=2
        In alternating training, the adversary's steps after each of the encoder's.
    reconstruction_weight : float, default=0.0
        The weight of the decoder's loss. There is a decoder only if it is above 0.
    n_steps : int, default=None
        The training steps. By default they grow with the rows, from 600 to 2,000.
    batch_size : int, default=None
        The rows in each step. By default, 256.
    learning_rate : float, default=None
        Adam's highest rate. By default, 0.002.
    device : str, default="auto"
        ``"auto"`` trains on a GPU if there is one. Predictions are always made on the CPU.
    verbose : bool, default=True
        Whether long training shows its progress on stderr.
    random_state : int, RandomState or None, default=0
        Seeds the first weights and the batches.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in `fit` and ever after.

    References
    ----------
    H. Edwards and A. Storkey, "Censoring representations with an adversary", ICLR 2016.
    Y. Ganin et al., "Domain-adversarial training of neural networks", JMLR 2016.
    A. Beutel et al., "Data decisions and theoretical implications when adversarially learning fair
    representations", 2017.
    D. Madras et al., "Learning adversarially fair and transferable representations", ICML 2018.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F", "M"] * 20, "years": list(range(40))}
    >>> y = ["no"] * 20 + ["yes"] * 20
    >>> model = eh.AdversarialRepresentation("sex", n_steps=40, learning_rate=0.02).fit(X, y)
    >>> model.transform(X).shape
    (40, 1)
    """

    objective: Objective = "accuracy"
    n_components: int | None = None
    width: int = 64
    training: Literal["alternating", "gradient_reversal"] = "alternating"
    adversary_loss: Literal["group_normalized", "cross_entropy"] = "group_normalized"
    adversary_weight: float = 2.0
    adversary_steps: int = 2
    reconstruction_weight: float = 0.0

    sizes_: tuple[int, int, int, int, bool] = field(init=False)
    network_: Tensors = field(init=False)

    def transform(self, X: Any) -> Floats:
        """Each row's representation: ``n_components`` numbers, standardized and uncorrelated in training.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the columns in ``required_columns_``. A dict of single values is one row.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            The representation.
        """
        return self._read(self._people(X)).code

    def adversary_proba(self, X: Any) -> Floats:
        """The training adversary's probability of each group for each row, in the order of ``groups_.names``.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the columns in ``required_columns_``. A dict of single values is one row.

        Returns
        -------
        ndarray of shape (n_rows, n_groups)
            The probabilities.
        """
        return self._read(self._people(X)).group_probabilities

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The names of the columns that `transform` gives.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Not used. It is there for scikit-learn's Pipelines.

        Returns
        -------
        ndarray of str
            The names.
        """
        check_is_fitted(self)
        return np.array([f"component_{k}" for k in range(self.sizes_[2])], dtype=object)

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("objective", self.objective, OBJECTIVES)
        check_choice("training", self.training, ("alternating", "gradient_reversal"))
        check_choice("adversary_loss", self.adversary_loss, ("group_normalized", "cross_entropy"))
        if self.n_components is not None:
            check_whole("n_components", self.n_components, 1, 128)
        if self.batch_size is not None:
            # Each batch is whitened, which takes more rows than components.
            check_whole("batch_size", self.batch_size, 2 * (self.n_components or _COMPONENTS))
        check_whole("width", self.width, 1, 4096)
        check_whole("adversary_steps", self.adversary_steps, 1, 100)
        check_number("adversary_weight", self.adversary_weight, 0)
        check_number("reconstruction_weight", self.reconstruction_weight, 0)

    @property
    def _own_gap(self) -> str | None:
        return checked_constraint(self.constraint, self.supported_constraints)

    def _fit(self, data: TrainingData) -> None:
        from evenhand.models.neural.engine.censoring import AdversarialObjective, train

        # Batches are drawn from the rows in an order of their own, so the user's order does not matter.
        data = data.distinct()
        self.encoder_ = DenseEncoder.learn(data.features, data.weights)
        objective = AdversarialObjective(
            among=self._outcomes_compared(),
            is_normalized=self.adversary_loss == "group_normalized",
            is_reversed=self.training == "gradient_reversal",
            adversary_steps=self.adversary_steps,
            adversary_weight=self.adversary_weight,
            reconstruction_weight=self.reconstruction_weight,
        )
        n_components = self.n_components or int(np.clip(len(self.schema_.features) // 2, 1, _COMPONENTS))
        self.sizes_ = (len(self.encoder_.names), self.width, n_components, data.n_groups, len(objective.among) > 1)
        defaults: dict[str, Any] = {
            "n_steps": int(np.clip(people_in(data) // 4, 600, 2000)),
            "batch_size": 256,
            "learning_rate": 0.002,
        }
        schedule = self._schedule(**defaults)
        shares = objective_shares(self.objective, data.outcome, data.weights)
        inputs = self.encoder_.sparse(data.features, intercept=False)
        self.network_, self.losses_ = train(self.sizes_, inputs, data, shares, objective, schedule)
        self.n_steps_ = schedule.n_steps
        if lowered := {name: value for name, value in defaults.items() if getattr(schedule, name) < value}:
            warn_if_undertrained(self._probability(data), data, data.weights * shares, lowered)

    def _read(self, people: People) -> "Encoded":
        require_neural(type(self).__name__)
        from evenhand.models.neural.engine.censoring import read

        return read(self.sizes_, self.network_, self.encoder_.sparse(people.features, intercept=False))

    def _probability(self, people: People) -> Floats:
        return self._read(people).probability
