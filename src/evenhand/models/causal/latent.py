"""One latent variable K ~ N(0, 1) behind several measures, fitted by maximum likelihood with quadrature."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import minimize

from evenhand.core import Floats, argument, warn
from evenhand.models.base import one_blas_thread

Family = Literal["normal", "poisson", "category"]

# An even grid integrates a bell curve almost exactly while its spread is above half a step.
_GRID = np.linspace(-5, 5, 41)
_LEAST_SPREAD = 0.15
_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Measure:
    """Values that depend on K and on a ``design`` of observed parents. NaN says nothing about K.

    Normal values are standardised. A category has an output for each level but the first; the others have one.
    """

    family: Family
    n_outputs: int
    design: Floats
    values: Floats

    @property
    def size(self) -> int:
        """Its parameters: for each output the coefficients and then K's loading, and last a log spread."""
        return (self.design.shape[1] + 1) * self.n_outputs + 1

    def terms(self, parameters: Floats, rows: slice) -> tuple[Floats, Floats]:
        """The log likelihood in shape (rows, grid), and its slope in each output in shape (outputs, rows, grid)."""
        slopes = parameters[:-1].reshape(self.n_outputs, -1)
        linear = (slopes[:, :-1] @ self.design[rows].T)[:, :, None] + slopes[:, -1, None, None] * _GRID
        known, values = ~np.isnan(self.values[rows, None]), np.nan_to_num(self.values[rows, None])
        if self.family == "normal":
            slope = (values - linear) * np.exp(-2 * parameters[-1])
            fit = -slope[0] * (values - linear[0]) / 2 - parameters[-1]
        elif self.family == "poisson":
            mean = np.exp(np.minimum(linear, 50))
            slope, fit = values - mean, values * linear[0] - mean[0]
        else:
            # Shifted, and never capped: a cap would let the likelihood rise without end.
            peak = np.maximum(linear.max(axis=0), 0)
            odds, chosen = np.exp(linear - peak), values == np.arange(1, self.n_outputs + 1)[:, None, None]
            total = np.exp(-peak) + odds.sum(axis=0)
            slope, fit = chosen - odds / total, (chosen * linear).sum(axis=0) - peak - np.log(total)
        return (fit, slope) if known.all() else (fit * known, slope * known)

    def start(self, weights: Floats) -> tuple[Floats, Floats]:
        """Parameters to start from, and the scale on which each matters about as much as the others."""
        known = ~np.isnan(self.values)
        slopes, scales = np.zeros((self.n_outputs, self.design.shape[1] + 1)), np.ones(self.size)
        unit = 1.0
        if self.family == "poisson":
            mean = max(float(np.average(self.values[known], weights=weights[known])), 1e-3)
            slopes[:, -2], unit = np.log(mean), 1 / np.sqrt(1 + mean)
        slopes[:, -1] = unit / 2
        sizes = np.sqrt(np.maximum(np.average(self.design**2, axis=0, weights=weights), 1e-3))
        scales[:-1] = np.tile(unit / np.append(sizes, 1), self.n_outputs)
        return np.append(slopes.ravel(), -0.2), scales


def fit_latent(measures: Sequence[Measure], weights: Floats) -> list[Floats]:
    """Each measure's parameters. The last design column is the intercept, and K rises with the last measure."""
    starts, scales = (np.concatenate(part) for part in zip(*(m.start(weights) for m in measures), strict=True))
    cuts, total = np.cumsum([measure.size for measure in measures]), weights.sum()

    def loss(steps: Floats) -> tuple[float, Floats]:
        parameters = np.split(starts + scales * steps, cuts[:-1])
        # A weak prior settles what the data leave open, such as the loadings of only two measures.
        value, gradient = -steps @ steps / 200, np.zeros(len(steps))
        for rows, terms, posterior, evidence in _posteriors(measures, parameters):
            value += weights[rows] @ evidence
            posterior *= weights[rows, None]
            for measure, own, (_, slope), out in zip(
                measures, parameters, terms, np.split(gradient, cuts[:-1]), strict=True
            ):
                pull = slope * posterior
                out[:-1] += np.column_stack([pull.sum(axis=2) @ measure.design[rows], pull.sum(axis=1) @ _GRID]).ravel()
                if measure.family == "normal":
                    known = ~np.isnan(measure.values[rows])
                    out[-1] += np.vdot(pull, slope) * np.exp(2 * own[-1]) - weights[rows] @ known
        return -value / total, -(gradient * scales - steps / 100) / total

    bounds: list[tuple[float | None, None]] = [(None, None)] * len(starts)
    for cut in cuts:
        bounds[cut - 1] = (float(np.log(_LEAST_SPREAD) - starts[cut - 1]), None)
    with one_blas_thread():
        options = {"maxiter": 500, "ftol": 1e-10, "maxcor": 30}
        found = minimize(loss, np.zeros(len(starts)), jac=True, method="L-BFGS-B", bounds=bounds, options=options)  # type: ignore[call-overload]
    if found.nit >= 500:
        warn(f"The latent variable model did not converge. Try fewer measures, or {argument('level', 3)}.")
    parameters = np.split(starts + scales * found.x, cuts[:-1])
    if parameters[-1][-2] < 0:
        for measure, own in zip(measures, parameters, strict=True):
            own[:-1].reshape(measure.n_outputs, -1)[:, -1] *= -1
    return parameters


def posterior_mean(measures: Sequence[Measure], parameters: Sequence[Floats]) -> Floats:
    """Each person's expected K."""
    blocks = [(posterior * _GRID).sum(axis=1) for _, _, posterior, _ in _posteriors(measures, parameters)]
    return np.concatenate([np.zeros(0), *blocks])


def posterior_draw(measures: Sequence[Measure], parameters: Sequence[Floats], shares: Floats) -> Floats:
    """For each person, the K with that share of their posterior below it. A point of the grid stands for its step."""
    drawn = np.zeros(len(shares))
    for rows, _, posterior, _ in _posteriors(measures, parameters):
        before = np.cumsum(posterior, axis=1) - posterior
        passed = np.clip(shares[rows, None] - before, 0, posterior) / np.maximum(posterior, 1e-300)
        drawn[rows] = _GRID[0] + (passed.sum(axis=1) - 0.5) * (_GRID[1] - _GRID[0])
    return drawn


def _posteriors(
    measures: Sequence[Measure], parameters: Sequence[Floats]
) -> Iterator[tuple[slice, list[tuple[Floats, Floats]], Floats, Floats]]:
    """A block of rows at a time: each measure's terms, the posterior of K, and the log evidence."""
    for start in range(0, len(measures[0].values), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        terms = [measure.terms(own, rows) for measure, own in zip(measures, parameters, strict=True)]
        log_joint = sum(fit for fit, _ in terms) - _GRID**2 / 2
        peak = log_joint.max(axis=1, keepdims=True)
        joint = np.exp(log_joint - peak)
        total = joint.sum(axis=1, keepdims=True)
        yield rows, terms, joint / total, (peak + np.log(total))[:, 0]
