"""An encoder that is trained to serve a task head and to defeat an adversary."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.special import logit
from torch import Tensor, nn
from torch.nn import functional

from evenhand.core import Floats
from evenhand.models.base import Tensors, TrainingData
from evenhand.models.neural.engine.gradients import reversed_gradient
from evenhand.models.neural.engine.hardware import one_thread
from evenhand.models.neural.engine.run import Run, descend
from evenhand.models.neural.engine.weights import perceptron, restored, started
from evenhand.models.neural.schedule import Schedule, people_in, row_blocks

_ADVERSARY_SPEED = 2.0
# An adversary that grows sure of itself passes no gradient, least of all through LAFTR's bounded loss.
_ADVERSARY_DECAY = 0.003
# The encoder's weight decay is this over the number of people, as a fixed prior would have it.
_PRIOR = 10.0
# Added to the code in training, so that the groups' codes overlap and the adversary's gradient leads somewhere.
_NOISE = 0.2
_JITTER = 1.5
# The penalty on the encoder's curvature is 1 where n p (1 − p), about the people with the rarer outcome, is this many.
_ENOUGH_TO_CURVE, _STIFFEST = 150.0, 10.0
# Adam moves a weight by about the learning rate a step, and a white code leaves the head's few weights far to go.
_HEAD_SPEED = 5.0
_RIDGE = 1e-4


@dataclass(frozen=True)
class AdversarialObjective:
    """The losses and their weights. ``among`` holds the outcomes within which the group is hidden."""

    among: tuple[bool, ...]
    is_normalized: bool
    is_reversed: bool
    adversary_steps: int
    adversary_weight: float
    reconstruction_weight: float


class Censor(nn.Module):
    """The adversary has a head for each outcome if ``by_outcome``, so that it compares like with like."""

    def __init__(self, n_inputs: int, width: int, n_components: int, n_groups: int, by_outcome: bool) -> None:
        super().__init__()
        self.n_groups = n_groups
        self.encoder = nn.Sequential(*perceptron(n_inputs, width, n_components), nn.Tanh())
        self.center: Tensor
        self.whitener: Tensor
        self.register_buffer("center", torch.empty(n_components))
        self.register_buffer("whitener", torch.empty(n_components, n_components))
        self.head = nn.Linear(n_components, 1)
        self.adversary = perceptron(n_components, width, width, 2 * n_groups if by_outcome else n_groups)

    def guesses(self, code: Tensor) -> Tensor:
        """The adversary's logits, by row, head and group."""
        return self.adversary(code).unflatten(1, (-1, self.n_groups))


class Encoded(NamedTuple):
    code: Floats
    probability: Floats
    group_probabilities: Floats


def whitening(raw: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
    """The center and the matrix that leave these rows uncorrelated and of variance 1. ``shares`` add up to 1.

    Without it, the encoder hides the group from its adversary by making it faint, and the next learner scales it up.
    """
    center = shares @ raw
    covariance = (raw - center).T @ ((raw - center) * shares[:, None])
    identity = torch.eye(len(center), dtype=raw.dtype, device=raw.device)
    # The form that raises no error leaves a diverged run to be reported as one.
    factor = torch.linalg.cholesky_ex(covariance + (_RIDGE * covariance.diagonal().mean() + 1e-8) * identity).L
    return center, torch.linalg.solve_triangular(factor, identity, upper=False).T


def encoded(encoder: nn.Module, x: Tensor) -> tuple[Tensor, Tensor]:
    """The raw codes f(x); and for pairs of rows, f((a + b) / 2) − (f(a) + f(b)) / 2, which is 0 if f is linear."""

    def midpoints(rows: Tensor) -> Tensor:
        half = len(rows) // 2
        return rows[: 2 * half].view(2, half, -1).mean(0)

    raw, between = torch.split(encoder(torch.cat([x, midpoints(x)])), len(x))
    return raw, between - midpoints(raw)


def adversary_shares(data: TrainingData, among: tuple[bool, ...], is_normalized: bool) -> Floats:
    """Each row's weight in the adversary's loss, with a mean of 1 over the people. Rows that it may not see get 0."""
    seen = np.isin(data.outcome, among) if among else np.ones(len(data), dtype=bool)
    cells = data.cells if among else data.groups
    shares = seen / np.bincount(cells, data.weights)[cells] if is_normalized else seen.astype(np.float64)
    return shares / np.average(shares, weights=data.weights)


def adversary_loss(logits: Tensor, groups: Tensor, shares: Tensor, is_normalized: bool) -> Tensor:
    """Cross-entropy, or LAFTR's absolute error, which is the probability given to the wrong groups."""
    log_loss = functional.cross_entropy(logits, groups, reduction="none")
    return (shares * (1 - torch.exp(-log_loss) if is_normalized else log_loss)).mean()


def train(
    sizes: tuple[Any, ...],
    inputs: csr_array,
    data: TrainingData,
    task_shares: Floats,
    objective: AdversarialObjective,
    schedule: Schedule,
) -> tuple[Tensors, dict[str, float]]:
    """``sizes`` are the arguments of `Censor`, and ``task_shares`` weigh each row in the task loss."""
    run = Run(schedule, data.weights)
    n_inputs, width, n_components, n_groups, by_outcome = sizes
    censor = started(lambda: Censor(*sizes), run.random, run.device)
    learners = [*censor.encoder.parameters(), *censor.head.parameters()]
    # The code has a mean of 0, so only the intercept can give the base rate. It starts there.
    intercept = float(logit(np.average(data.outcome, weights=data.weights * task_shares)))
    censor.head.weight.data /= _HEAD_SPEED
    decoder = None
    if objective.reconstruction_weight:
        # The decoder is told the group, so the code need not carry it.
        decoder = started(lambda: perceptron(n_components + n_groups, width, n_inputs), run.random, run.device)
        learners += decoder.parameters()
    for_encoder = run.optimizer(learners, decay=_PRIOR / people_in(data))
    for_adversary = run.optimizer(censor.adversary.parameters(), _ADVERSARY_SPEED, _ADVERSARY_DECAY)
    # Whitening undoes any shrinking of the weights, so it takes noise to stop a small table being learnt by heart.
    jitter = min(_JITTER * math.sqrt(n_inputs / people_in(data)), 0.5)
    # Few outcomes cannot teach a curve, so the encoder is held near linear until there are many.
    stiffness = min((_ENOUGH_TO_CURVE / (people_in(data) * data.base_rate * (1 - data.base_rate))) ** 2, _STIFFEST)
    shares = adversary_shares(data, objective.among, objective.is_normalized)
    heads = data.outcome.astype(np.intp) if by_outcome else np.zeros(len(data), dtype=np.intp)
    places = torch.arange(schedule.batch_size, device=run.device)
    evenly = run.tensor(np.full(schedule.batch_size, 1 / schedule.batch_size))

    def loss_of_adversary(code: Tensor, groups: Tensor, share: Tensor, head: Tensor) -> Tensor:
        logits = censor.guesses(code)[places, head] if by_outcome else censor.adversary(code)
        return adversary_loss(logits, groups, share, objective.is_normalized)

    with one_thread(), torch.enable_grad():
        for done in run.steps():
            rows = run.rows()
            x = run.tensor(inputs[rows].toarray())
            truth = [run.tensor(column[rows]) for column in (data.groups, shares, heads)]
            # The adversary knows nothing at first, so its pull on the encoder starts at 0 (Ganin et al.).
            pull = objective.adversary_weight * (2 / (1 + math.exp(-10 * done)) - 1)
            raw, bends = encoded(censor.encoder, x + jitter * run.noise(x))
            center, whitener = whitening(raw, evenly)
            code = (raw - center) @ whitener + _NOISE * run.noise(raw)
            logits = intercept + _HEAD_SPEED * censor.head(code)[:, 0]
            losses = {
                "task": functional.binary_cross_entropy_with_logits(
                    logits, run.tensor(data.outcome[rows]), run.tensor(task_shares[rows])
                )
            }
            own = losses["task"] + stiffness * (bends @ whitener).square().mean()
            if decoder is not None:
                rebuilt = decoder(torch.cat([code, functional.one_hot(truth[0], n_groups).float()], 1))
                losses["reconstruction"] = functional.mse_loss(rebuilt, x)
                own = own + objective.reconstruction_weight * losses["reconstruction"]
            if objective.is_reversed:
                losses["adversary"] = loss_of_adversary(reversed_gradient(code, pull), *truth)
                for_adversary.zero_grad()
                for_encoder.zero_grad()
                torch.autograd.backward(own + losses["adversary"])
                for_encoder.step()
                for_adversary.step()
            else:
                # The encoder moves first, since an adversary that had just learnt this batch would seem too strong.
                losses["adversary"] = loss_of_adversary(code, *truth)
                descend(for_encoder, own - pull * losses["adversary"])
                for _ in range(objective.adversary_steps):
                    descend(for_adversary, loss_of_adversary(code.detach(), *truth))
            run.record(losses)
    run.check_steady("task")
    with one_thread(), torch.no_grad():
        raw = torch.cat([censor.encoder(run.tensor(part)) for part in _parts(inputs, width)]).cpu().double()
        center, whitener = whitening(raw, torch.from_numpy(data.weights / data.weights.sum()))
        censor.center, censor.whitener = center.float(), whitener.float()
        censor.head.weight.mul_(_HEAD_SPEED)
        censor.head.bias.mul_(_HEAD_SPEED).add_(intercept)
    return run.finish(censor, losses.keys() - {"adversary"})


def read(sizes: tuple[Any, ...], tensors: Tensors, inputs: csr_array) -> Encoded:
    """In double precision on the CPU, so that neither the batch nor the device moves a decision."""
    censor = restored(lambda: Censor(*sizes), tensors, torch.float64)
    parts = []
    with one_thread():
        for part in _parts(inputs, sizes[1]):
            code = (censor.encoder(torch.from_numpy(part)) - censor.center) @ censor.whitener
            probability, guesses = torch.sigmoid(censor.head(code)), censor.guesses(code).softmax(2)
            # The outcome is not known here, so each head counts by the probability of its own.
            guess = (1 - probability) * guesses[:, 0] + probability * guesses[:, -1]
            parts.append((code.numpy(), probability[:, 0].numpy(), guess.numpy()))
    return Encoded(*map(np.concatenate, zip(*parts, strict=True)))


def _parts(inputs: csr_array, width: int) -> Iterator[Floats]:
    return (inputs[rows].toarray() for rows in row_blocks(inputs.shape[0], max(inputs.shape[1], width)))
