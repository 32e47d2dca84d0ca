"""The terms of a line, of AdaBoost's family and of naive Bayes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.core import Floats, Ints
from evenhand.models.additive.terms import BEYOND, MILLION, AdditiveModel, Fork, Leaf, Slope, all_codes, lookup
from evenhand.models.base import MISSING_CODE, UNSEEN_CODE, DenseEncoder, NumberEncoding, Schema
from evenhand.models.inprocessing.boosting.binning import CategoryBins
from evenhand.models.inprocessing.boosting.trees import TreeEnsemble
from evenhand.models.learners.naive_bayes import NaiveBayesLearner


def summed(schema: Schema, trees: Sequence[Fork | Leaf], constant: float = 0.0, **others: Any) -> AdditiveModel:
    """A tree that is one leaf joins the constant."""
    constant += sum(tree.value for tree in trees if isinstance(tree, Leaf))
    forks = tuple(tree for tree in trees if isinstance(tree, Fork))
    return AdditiveModel(schema.features, forks, constant=float(constant), **others)


def of_line(schema: Schema, encoder: DenseEncoder, coefficients: Floats) -> AdditiveModel:
    """The ``coefficients`` follow the encoder's columns, and end with the intercept.

    The typical row has each number's mean, and each commonest category. Where that is not stored, it has no column.
    """
    trees, slopes, typical = [], [], []
    for j, (feature, part, span) in enumerate(zip(schema.features, encoder.parts, encoder.spans(), strict=True)):
        own = coefficients[slice(*span)].tolist()
        if isinstance(part, NumberEncoding):
            slope = own[0] / part.scale
            slopes.append(Slope(j, slope, part.center, slope * (part.fill - part.center) + sum(own[1:])))
            typical.append(part.fill)
        else:
            if own:
                known = lookup(j, feature, part.codes, [Leaf(effect) for effect in own])
                trees.append(Fork(j, known, Leaf(0.0), codes=part.codes))
            typical.append(UNSEEN_CODE if part.commonest is None else part.commonest)
    return summed(schema, trees, coefficients[-1], slopes=tuple(slopes), population="typical", typical=tuple(typical))


def of_ensemble(schema: Schema, ensemble: TreeEnsemble) -> AdditiveModel:
    """The trees of AdaBoost's family, whose splits each move a range of bins to a new leaf."""

    def read(splits: Ints, start: int, leaf: int, first: int) -> Fork | Leaf:
        k = next((k for k in range(first, len(splits)) if splits[k, 0] == leaf), None)
        if k is None:
            share = 0 if ensemble.shares is None else ensemble.shares[start + leaf]
            return Leaf(float(ensemble.votes[start + leaf]), max(round(MILLION * share), 1))
        inside, outside = read(splits, start, k + 1, k + 1), read(splits, start, leaf, k + 1)
        _, j, low, high = splits[k].tolist()
        bins = ensemble.bins[j]
        if isinstance(bins, CategoryBins):
            codes = all_codes(schema.features[j])
            is_inside = (low <= bins.bin_of[codes]) & (bins.bin_of[codes] <= high)
            return Fork(j, inside, outside, codes=tuple(codes[is_inside].tolist()))
        return _range(j, bins.edges, low, high, inside, outside)

    spans = enumerate(zip(ensemble.starts[:-1], ensemble.starts[1:], strict=True))
    trees = [read(ensemble.splits[start:stop], start + t, 0, 0) for t, (start, stop) in spans]
    return summed(schema, trees, population="nothing" if ensemble.shares is None else "sizes")


def _range(column: int, edges: Floats, low: int, high: int, inside: Fork | Leaf, outside: Fork | Leaf) -> Fork:
    """Bin 0 holds the missing values, and bin b the numbers above ``tops[b - 1]`` and up to ``tops[b]``."""
    tops = [-BEYOND, *edges.tolist(), BEYOND]
    if low <= 1:
        return Fork(column, inside, outside, threshold=tops[min(high, len(tops) - 1)], missing_left=low == 0)
    if high < len(tops) - 1:
        outside = _halved(outside)
        inside = Fork(column, inside, outside, threshold=tops[high])
    return Fork(column, outside, inside, threshold=tops[low - 1], missing_left=True)


def _halved(node: Fork | Leaf) -> Fork | Leaf:
    """For a subtree that stands on both sides of a range, and must not count its rows twice."""
    if isinstance(node, Leaf):
        return replace(node, size=max(node.size // 2, 1))
    return replace(node, left=_halved(node.left), right=_halved(node.right))


def of_naive_bayes(schema: Schema, learner: NaiveBayesLearner) -> AdditiveModel:
    """A tree for each column, whose leaves hold the evidence of its categories or bands."""

    def bands(j: int, edges: list[float], leaves: list[Leaf]) -> Fork | Leaf:
        return Fork(j, leaves[0], bands(j, edges[1:], leaves[1:]), threshold=edges[0]) if edges else leaves[0]

    trees = []
    for j, (feature, edges, evidence) in enumerate(zip(schema.features, learner.edges, learner.evidence, strict=True)):
        codes = all_codes(feature) if edges is None else np.arange(MISSING_CODE, len(edges) + 1)
        leaves = [Leaf(value) for value in evidence.take(codes - UNSEEN_CODE, mode="clip").tolist()]
        if edges is None:
            trees.append(lookup(j, feature, codes.tolist(), leaves))
        else:
            trees.append(Fork(j, bands(j, edges.tolist(), leaves[1:]), leaves[0], threshold=BEYOND))
    return summed(schema, trees, learner.prior, population="nothing")
