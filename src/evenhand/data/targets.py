"""An outcome that a model learns: exactly two labels, which the model gives back as it got them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.core import (
    Bools,
    Floats,
    InputError,
    Ints,
    Note,
    argument,
    counted,
    listing,
    quoted,
    spelling_key,
    suggestion,
    warn,
)
from evenhand.data.column import Column
from evenhand.data.labels import find_value, label_keys
from evenhand.data.numbers import plain_number


@dataclass(frozen=True)
class BinaryOutcome:
    """The two labels in order, the positive one, and whether each row has it."""

    classes: NDArray[Any]
    positive: Any
    outcome: Bools


def read_target(
    y: Column, weights: Floats, positive: object = None, key_of: Callable[[object], str] = spelling_key
) -> BinaryOutcome:
    """Decode two labels, each in any spelling. With no ``positive``, see `default_positive`."""
    if n_missing := int(np.count_nonzero(y.is_blank())):
        raise InputError(f"{y.name} is missing (NaN or blank) in {counted(n_missing, 'row')}. Drop those rows first.")
    values, sizes = y.distinct.present(), y.distinct.sizes(weights)
    keys = label_keys(values, key_of)
    # Rarer spellings come first, so the commonest of each label is the one that stays.
    ranked = sorted(np.flatnonzero(sizes), key=lambda i: (sizes[i], str(values[i])))
    labels = list({keys[i]: values[i] for i in ranked}.values())
    _check_two_labels(labels, y.name if y.name == "y" else quoted(y.name))
    is_mixed = isinstance(labels[0], str) != isinstance(labels[1], str)
    labels = sorted(map(str, labels) if is_mixed else labels)
    chosen = find_value(default_positive(labels) if positive is None else positive, labels)
    if chosen is None:
        recoded = (
            " VotingClassifier, StackingClassifier and cross_val_predict recode the labels to 0 and 1, in sorted "
            "order, before a model sees them. Inside those, recode y yourself, with 1 for the positive label."
        )
        raise InputError(
            f"{argument('positive', positive)} is not a label.{suggestion(positive, labels)} "
            f"{y.name} holds {listing(labels)}.{recoded if y.name == 'y' and labels == [0, 1] else ''}"
        )
    *keys, wanted = label_keys([*values, labels[chosen]], key_of)
    classes = np.array(labels)
    return BinaryOutcome(classes, classes.tolist()[chosen], np.array([key == wanted for key in keys])[y.distinct.codes])


def default_positive(labels: Sequence[Any]) -> Any:
    """Of two labels in order: the one that means yes, and otherwise the last, as in scikit-learn."""
    return labels[0] if label_keys(labels) == [True, False] else labels[-1]


def assumed_positive(labels: Sequence[Any], name: str) -> list[Note]:
    """What to say of the `default_positive` of text labels, whose order means nothing."""
    if set(label_keys(labels)) == {True, False} or not isinstance(labels[-1], str):
        return []
    text = f"Took {quoted(labels[-1])} as the positive value of {quoted(name)}. If it is not, name the other one."
    return [Note("default_positive", text)]


def warn_of_assumed_positive(labels: Sequence[Any]) -> None:
    """For a caller whose result depends on which label is positive, and who was not told."""
    if assumed_positive(labels, "y"):
        warn(
            f"Took {quoted(labels[-1])} and not {quoted(labels[0])} as the positive label, only because it sorts last. "
            f"The result depends on that choice, so state it, as in {argument('positive', labels[-1])}."
        )


def _check_two_labels(labels: list[Any], name: str) -> None:
    if len(labels) == 1:
        raise InputError(f"{name} holds one class only, {quoted(labels[0])}. A model needs examples of both outcomes.")
    if len(labels) > 2:
        is_continuous = any(isinstance(label, float) and not label.is_integer() for label in labels)
        are_amounts = all(plain_number(label) is not None for label in labels)
        other = ", or predict the amount with FairRegressor (fit --method fair-regressor)" if are_amounts else ""
        raise InputError(
            f"Only binary classification is supported. {name} holds {counted(len(labels), 'value')}"
            f"{' and looks continuous' if is_continuous else ''}: {listing(sorted(labels, key=str), 6)}. "
            f"Recode it to two values{other}."
        )
    if any(isinstance(label, float) and np.isinf(label) for label in labels):
        raise InputError(f"{name} holds infinity. Drop those rows first.")


def label_positions(column: Column, classes: Sequence[Any]) -> Ints:
    """Each row's place among a model's labels, in any spelling, or -1."""
    places = (find_value(value, classes) for value in [*column.distinct.values, None])
    return np.array([-1 if place is None else place for place in places])[column.distinct.codes]
