"""Where the rows of a fit are. The rounds are steered in one way, from the sums of one machine or of many."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from evenhand.core import Floats
from evenhand.models.fair.boosting.inputs import BoosterInputs
from evenhand.models.fair.boosting.share import Share
from evenhand.models.fitting import AttributeLimit, LimitTally, threshold_for

_T = TypeVar("_T")


class Machines(ABC):
    """Each holds a `Share`. ``work`` is one of its methods."""

    @abstractmethod
    def each(self, work: Callable[..., _T], *arguments: Any) -> list[_T]:
        """The work of every machine that has rows to learn from or to judge by."""

    @abstractmethod
    def tally(self, work: Callable[[Share, AttributeLimit], LimitTally], limit: AttributeLimit) -> LimitTally:
        """The tallies of `each`, pooled."""

    def tally_tested(self, work: Callable[[Share, AttributeLimit], LimitTally], limit: AttributeLimit) -> LimitTally:
        """The same for the people set aside, who may be all that a machine has."""
        return self.tally(work, limit)

    @abstractmethod
    def load(self, inputs: BoosterInputs, settings: Mapping[str, Any], earlier: Any) -> Floats:
        """The total of `Share.load`."""

    @abstractmethod
    def begin(self, settings: Mapping[str, Any], offset: float) -> Floats:
        """The total of `Share.begin`."""

    @abstractmethod
    def threshold(self, volume: float) -> float:
        """The score above which the model so far is expected to put this share of people."""

    @abstractmethod
    def kept_trees(self) -> str:
        """The text of the round that was kept."""

    @abstractmethod
    def take_test(self, booster: Any) -> None:
        """`Share.take_test`, on all the machines."""

    def total(self, work: Callable[..., Any], *arguments: Any) -> Floats:
        return np.sum(self.each(work, *arguments), axis=0)


@dataclass(frozen=True)
class OneMachine(Machines):
    share: Share

    def each(self, work: Callable[..., _T], *arguments: Any) -> list[_T]:
        return [work(self.share, *arguments)]

    def tally(self, work: Callable[[Share, AttributeLimit], LimitTally], limit: AttributeLimit) -> LimitTally:
        return work(self.share, limit)

    def load(self, inputs: BoosterInputs, settings: Mapping[str, Any], earlier: Any) -> Floats:
        return self.share.load(inputs, settings, earlier)

    def begin(self, settings: Mapping[str, Any], offset: float) -> Floats:
        return self.share.begin(settings, offset)

    def threshold(self, volume: float) -> float:
        return threshold_for(self.share.validation, self.share.scores(), volume)

    def kept_trees(self) -> str:
        return self.share.kept_trees()

    def take_test(self, booster: Any) -> None:
        self.share.take_test(booster)
