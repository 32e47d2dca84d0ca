"""From the results on the faces to the report, which holds no picture of anyone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil

import numpy as np
from scipy.stats import norm

from evenhand.core import counted, joined
from evenhand.metrics import Estimate
from evenhand.report import Bullets, Cell, DotPanel, Interval, Number, Paragraph, Section, Table
from evenhand.reproduction.exhibits import figure_table
from evenhand.reproduction.faces.experiment import (
    GENERATED,
    NEAREST,
    NETWORK,
    PIXELS,
    PLAIN,
    SIDE,
    FaceResults,
    Halving,
)
from evenhand.reproduction.findings import Figure, Findings, Part
from evenhand.reproduction.measuring import defined

_MEASURES: dict[str, Callable[[Halving], Estimate]] = {
    "Accuracy": lambda fit: fit.accuracy,
    "TPR gap": lambda fit: fit.audited.gaps["equal_opportunity"],
    "FPR gap": lambda fit: fit.audited.gaps["false_positive_rate_parity"],
}
# The lectures' table, in the order of the measures.
_CELEBA = {PLAIN: (0.8971, 0.0669, 0.0640), NEAREST: (0.8878, 0.0332, 0.0353), GENERATED: (0.8894, 0.0350, 0.0279)}
_EFFECT = _CELEBA[PLAIN][1] - _CELEBA[NEAREST][1]
_METHOD = (
    f"The features are from {NETWORK}, which is not trained further. The people of each gender are halved at random, "
    "and each half's photographs are decided by a model of the other half, so no model has seen a face that it "
    "decides.",
    "Every learner but the adversarial one is a logistic regression without the attribute. The adversary seeks gender "
    "within each outcome. Every other setting is the default.",
    "Intervals are at 95%, and are clustered by person. They are of the first halving, and take its two models as "
    "given. The range over the halvings shows what a new fit adds, but all of them have the same people.",
    "A gap is the distance between the genders' true positive rates (TPR) or false positive rates (FPR). It is never "
    "negative, so chance alone gives one of a few points.",
)


def findings(results: FaceResults) -> Findings:
    parts = [_audit(results), _limits(results), _leakage(results), _generator(results), _beside_celeba(results)]
    source = "V. Sharmanska's lectures, on the Face Research Lab London Set (L. DeBruine and B. Jones, 2017)"
    found = Findings.of("Smiles across gender, on real faces", source, parts, _METHOD)
    return replace(
        found,
        report=replace(found.report, notes=results.warnings),
        summary=replace(found.summary, notes=results.warnings),
        caveats=[
            f"They are of CelebA, and {sum(results.people.values())} people are too few to test them.",
            f"The adversarial representation leaks gender in {sum(leak.leaks for leak in results.leaks)} of 2 halves.",
        ],
    )


def _methods(title: str, names: Sequence[str], results: FaceResults) -> Table:
    columns: dict[str, list[Cell]] = {"Method": list(names)}
    fits = [results.fits[name][0] for name in names]
    columns["Answered"] = [Interval(fit.coverage, "percent") for fit in fits]
    columns |= {name: [Interval(measure(fit), "percent") for fit in fits] for name, measure in _MEASURES.items()}
    return Table.of(title, columns, "The figures are of the photographs that were answered, in the first halving.")


def _audit(results: FaceResults) -> Part:
    names = [name for name in results.fits if name not in (PIXELS, GENERATED)]
    firsts = [results.fits[name][0] for name in names]
    panels = [DotPanel(title, list(map(measure, firsts))) for title, measure in _MEASURES.items()]
    ranges: list[list[Cell]] = [
        [name, *(_range([defined(measure(fit)) for fit in results.fits[name]]) for measure in _MEASURES.values())]
        for name in names
    ]
    title = f"Mean and range over {counted(len(results.fits[PLAIN]), 'halving')}"
    rates = ("true_positive_rate", "false_positive_rate")
    groups: list[list[Cell]] = [
        [
            group.label,
            Number(results.people[group.label], "count"),
            *(Interval(group.rates[r], "percent") for r in rates),
        ]
        for group in firsts[0].audited.groups
    ]
    blocks = (
        _methods("Smiling or not, on unseen people", names, results).with_dots(panels, 7.5),
        Table(title, ["Method", *_MEASURES], ranges, "A constant is right half of the time, and has no gap."),
        Table("The plain model, by gender", ["Gender", "People", "TPR", "FPR"], groups),
    )
    return Part([], Section("The audit", blocks))


def _range(values: Sequence[float]) -> str:
    mean, low, high = (Number(float(each(values)), "percent") for each in (np.mean, np.min, np.max))
    return f"{mean} ({low} to {high})"


def people_needed(gap: float, rate: float) -> int:
    """In two equal groups, to find that gap around that rate with 80% power in a two-sided test at 5%."""
    return 2 * ceil(2 * rate * (1 - rate) * ((norm.ppf(0.975) + norm.ppf(0.8)) / gap) ** 2)


def _limits(results: FaceResults) -> Part:
    gap, (accuracy, published, _) = _MEASURES["TPR gap"](results.fits[PLAIN][0]), _CELEBA[PLAIN]
    sizes = joined(f"{n} {gender}" for gender, n in results.people.items())
    points = (
        f"How large the plain model's gap is. The people are {sizes}, and the interval of its TPR gap runs "
        f"from {Interval(gap, 'percent').span}. To find the lectures' gap of {Number(published, 'percent')} four times "
        f"in five takes about {round(people_needed(published, accuracy), -1):,} people.",
        f"Whether a correction helps. In the lectures, contrastives take {100 * _EFFECT:.1f} points off that gap. Here "
        f"one photograph moves it by {100 / min(results.people.values()):.1f}, so do not rank the methods by it.",
        "The tyranny of the majority, which contrastives are meant to correct. The genders are of about one size, and "
        "everyone smiles in just one of two photographs, so gender says nothing about the label.",
        "Anything about age, which the lectures also protect, about ethnicity, or about other genders. Most of the "
        "people are young and white, and all are recorded as female or male.",
        "How a model does outside a studio. The smiles are posed, facing the camera, under one light.",
    )
    return Part([], Section("What these people cannot show", [Bullets(points)]))


def _leakage(results: FaceResults) -> Part:
    rows: list[list[Cell]] = [
        [
            f"Half {number}",
            Number(leak.n_tested, "count"),
            *(Interval(each.auc) for each in (leak.raw, leak.representation, leak.adversary) if each),
            "leaks" if leak.leaks else "no leak shown",
        ]
        for number, leak in enumerate(results.leaks, 1)
    ]
    header = ["People", "Photographs tested", "Features", "Representation", "Its adversary", "Result"]
    text = (
        "Fresh classifiers learn gender from two thirds of the people whom the encoder did not see, and are scored on "
        "the rest. An AUC of 0.5 is chance. So few people can show a large leak, but never that there is none."
    )
    return Part([], Section("The leakage test", [Paragraph(text), Table("AUC for gender", header, rows)]))


def _generator(results: FaceResults) -> Part:
    if not results.taken_for:
        return Part([], Section("The generator", [Paragraph("It was not run. --full runs it, in a few minutes.")]))
    real, generated, shifted = (Interval(results.taken_for[k], "percent") for k in ("real", "generated", "shifted"))
    text = (
        f"ContrastiveGAN learns from half of the people, at {SIDE} by {SIDE} pixels. A logistic regression on their "
        f"pixels gives {real} of the unseen photographs their own gender, and {generated} of the generated ones the "
        f"gender that was asked for. With no generator, adding the difference of the genders' mean images gets "
        f"{shifted}. So this shows what such a model reads, and not that a face looks changed."
    )
    table = _methods("Smiling or not, from pixels", [PIXELS, GENERATED], results)
    return Part([], Section("The generator", [Paragraph(text), table]))


def _beside_celeba(results: FaceResults) -> Part:
    figures = [
        Figure.over_splits(
            "faces", f"{name}, {title}", published, (defined(measure(fit)) for fit in results.fits[name])
        )
        for name, row in _CELEBA.items()
        if name in results.fits
        for (title, measure), published in zip(_MEASURES.items(), row, strict=True)
    ]
    footnote = (
        "The lectures test on 20,000 photographs of CelebA, by gender and age. These are other people, groups and "
        "features, so agreement would confirm nothing, and no figure is a target."
    )
    return Part(figures, Section("Beside the lectures", [figure_table("CelebA and London", figures, footnote)]))
