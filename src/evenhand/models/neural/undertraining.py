"""Whether a network that was given less training than usual has learnt the outcome."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit
from sklearn.metrics import log_loss

from evenhand.core import Floats, argument_name, joined, sums_by, warn
from evenhand.models.base import TrainingData
from evenhand.models.learners import LogisticLearner
from evenhand.models.neural.schedule import people_in

# A network is undertrained if it makes under this share of the yardstick's gain.
_ENOUGH = 0.5
# A gain in log loss under this share of the whole leaves nothing to learn.
_NEGLIGIBLE = 0.02


def warn_if_undertrained(chances: Floats, data: TrainingData, weights: Floats, lowered: Mapping[str, float]) -> None:
    """``chances`` are the network's on its training rows, and ``lowered`` has the default of each setting set lower.

    The yardstick is a logistic regression whose groups are moved to one mean score, so that it too pays for hiding
    them. Its log loss is raised by k / n (Akaike) for the noise that its k coefficients fit.
    """
    learner = LogisticLearner.prepare(data.features, data.weights)
    inputs = learner.inputs(data.features)
    scores = inputs @ learner.fit(inputs, data.outcome, weights).coefficients
    means = sums_by(data.groups, weights * scores) / sums_by(data.groups, weights)
    evened = scores - means[data.groups] + np.average(scores, weights=weights)
    alike = np.full(len(data), np.average(data.outcome, weights=weights))
    blind, plain, own = (
        log_loss(data.outcome, each, sample_weight=weights) for each in (alike, expit(evened), chances)
    )
    plain += inputs.shape[1] / people_in(data)
    if blind - plain > _NEGLIGIBLE * blind and blind - own < _ENOUGH * (blind - plain):
        advice = joined(f"{argument_name(name)} to {value:g}" for name, value in lowered.items())
        warn(
            f"The network looks undertrained. Its log loss on the training rows is {own:.3f}, where the base rate "
            f"alone gives {blind:.3f} and a logistic regression with the groups evened out gives {plain:.3f}. Raise "
            f"{advice}, as by default."
        )
