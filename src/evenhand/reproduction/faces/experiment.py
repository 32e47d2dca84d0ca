"""The protocol: halve the people, fit on each half, and decide the other half's photographs."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evenhand.analysis import LeakageResult, leakage_test
from evenhand.auditing import Attribute, audit
from evenhand.core import Bools, EvenhandWarning, Floats
from evenhand.data import image_array, image_table
from evenhand.metrics import Estimate
from evenhand.models import AdversarialRepresentation, ContrastiveClassifier, ContrastiveGAN, UnawareClassifier
from evenhand.reproduction.findings import Request
from evenhand.reproduction.measuring import N_SPLITS, split_seeds

NETWORK, QUICK_SPLITS, SIDE = "facebook/dinov2-small", 3, 32
PERSON, GENDER, SMILING = "face_id", "face_gender", "smiling"

PLAIN, NEAREST, CONSISTENT, ADVERSARIAL = "Plain", "Nearest contrastives", "Nearest, if consistent", "Adversarial"
PIXELS, GENERATED = "Plain, on pixels", "Generated contrastives"
MODELS = {
    PLAIN: UnawareClassifier(GENDER, estimator="logistic"),
    NEAREST: ContrastiveClassifier(GENDER, estimator="logistic"),
    CONSISTENT: ContrastiveClassifier(GENDER, estimator="logistic", consistency=True),
    ADVERSARIAL: AdversarialRepresentation(GENDER, constraint="equalized_odds", verbose=False),
}
# The built-in logistic regression is slow on thousands of columns.
_PIXEL_LEARNER = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
_PIXEL_MODELS = {
    PIXELS: UnawareClassifier(GENDER, estimator=_PIXEL_LEARNER),
    GENERATED: ContrastiveClassifier(GENDER, estimator=_PIXEL_LEARNER, contrastives=ContrastiveGAN(random_state=None)),
}


@dataclass(frozen=True)
class Halving:
    """One method on one halving: a model for each half, with the rows that it did not see, and their audit."""

    halves: list[tuple[Any, pl.DataFrame]]
    audited: Attribute
    accuracy: Estimate
    coverage: Estimate


@dataclass(frozen=True)
class FaceResults:
    """``fits`` has each method's halvings. The rest is of the first, and ``taken_for`` is from `_taken_for`."""

    people: Mapping[str, int]
    fits: Mapping[str, Sequence[Halving]]
    leaks: Sequence[LeakageResult]
    taken_for: Mapping[str, Estimate]
    warnings: Sequence[str]


def run_experiment(request: Request) -> FaceResults:
    faces = request.tables["london-faces"]
    seeds = split_seeds(request.random_state, N_SPLITS if request.full else QUICK_SPLITS)
    request.announce(f"  Features from {NETWORK}")
    plan = [(MODELS, _read(faces, network=NETWORK), seeds)]
    if request.full:
        plan.append((_PIXEL_MODELS, _read(faces, size=SIDE), seeds[:1]))
    fits = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EvenhandWarning)
        for models, table, chosen in plan:
            for name, model in models.items():
                request.announce(f"  {name}")
                fits[name] = [cross_fit(model, table, seed) for seed in chosen]
        leaks = [
            leakage_test(model, unseen.drop(SMILING), cluster=PERSON, random_state=request.random_state)
            for model, unseen in fits[ADVERSARIAL][0].halves
        ]
        taken_for = _taken_for(fits[GENERATED][0], plan[1][1]) if request.full else {}
    people = dict(faces.group_by(GENDER).agg(pl.col(PERSON).n_unique()).sort(GENDER).rows())
    return FaceResults(people, fits, leaks, taken_for, list(dict.fromkeys(str(each.message) for each in caught)))


def _read(faces: pl.DataFrame, **settings: Any) -> pl.DataFrame:
    attributes = faces.select(pl.format("{}.jpg", pl.int_range(pl.len())).alias("file"), PERSON, GENDER, SMILING)
    with TemporaryDirectory() as folder:
        for name, image in zip(attributes["file"], faces["image"], strict=True):
            Path(folder, name).write_bytes(image)
        return image_table(folder, attributes, **settings)


def halves_by_person(table: pl.DataFrame, seed: int) -> Bools:
    """Whether each row is in the first half, which has half of the people of each gender."""
    people = table.select(GENDER, PERSON).unique().sort(PERSON)
    order = np.random.default_rng(seed).permutation(people.height)
    first = people[order].sort(GENDER, maintain_order=True).gather_every(2)
    return table[PERSON].is_in(first[PERSON].to_list()).to_numpy()


def cross_fit(model: Any, table: pl.DataFrame, seed: int) -> Halving:
    is_first, halves, parts = halves_by_person(table, seed), [], []
    for is_seen in (is_first, ~is_first):
        seen, unseen = table.filter(is_seen), table.filter(~is_seen)
        fitted = clone(model).set_params(random_state=seed % 2**31).fit(seen.drop(PERSON, SMILING), seen[SMILING])
        X = unseen.drop(PERSON, SMILING)
        said = fitted.decide(X).labels if hasattr(fitted, "decide") else fitted.predict(X)
        halves.append((fitted, unseen))
        parts.append(unseen.select(PERSON, GENDER, SMILING, said=pl.Series(said.tolist(), dtype=pl.Int64)))
    decided = pl.concat(parts)
    answered = decided.drop_nulls("said")
    found = audit(answered, GENDER, "said", outcome=SMILING, positive=1, cluster=PERSON)
    shares = _shares(
        answered.select(PERSON, kind=pl.lit("right"), holds=pl.col("said") == pl.col(SMILING)),
        decided.select(PERSON, kind=pl.lit("answered"), holds=pl.col("said").is_not_null()),
    )
    return Halving(halves, found.attributes[0], shares["right"], shares["answered"])


def _shares(*rows: pl.DataFrame) -> dict[str, Estimate]:
    """How often each ``kind`` of statement ``holds``, with an interval that is clustered by person."""
    groups = audit(pl.concat(rows), "kind", "holds", cluster=PERSON).attributes[0].groups
    return {group.label: group.rates["selection_rate"] for group in groups}


def _taken_for(fit: Halving, pixels: pl.DataFrame) -> dict[str, Estimate]:
    """How often a judge of gender, fitted on the generator's real training images, gives an unseen one its label."""
    rows = []
    for model, unseen in fit.halves:
        seen = pixels.join(unseen.select(PERSON), PERSON, "anti")
        known, is_male = _flat(seen), (seen[GENDER] == "male").to_numpy()
        judge = clone(_PIXEL_LEARNER).fit(known, is_male)
        real, was_male = _flat(unseen), (unseen[GENDER] == "male").to_numpy()
        shift = np.outer(np.where(was_male, -1, 1), known[is_male].mean(axis=0) - known[~is_male].mean(axis=0))
        for kind, images, label in (
            ("real", real, was_male),
            ("generated", _flat(model.contrast(unseen.drop(PERSON, SMILING))), ~was_male),
            ("shifted", real + shift, ~was_male),
        ):
            rows.append(unseen.select(PERSON, kind=pl.lit(kind), holds=judge.predict(images) == label))
    return _shares(*rows)


def _flat(pixels: pl.DataFrame) -> Floats:
    return image_array(pixels).reshape(len(pixels), -1).astype(float)
