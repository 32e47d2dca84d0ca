"""The main job on the bundled Adult data: train, audit on unseen rows, and report."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from evenhand.analysis.comparison.result import ComparisonResult
from evenhand.analysis.comparison.run import compare
from evenhand.auditing import AuditResult, audit
from evenhand.core import Announce, counted, joined, listing
from evenhand.datasets import load_adult
from evenhand.metrics import GAPS, RATES, Estimate, overall_rates
from evenhand.models import AdaBoostClassifier, AdaFairClassifier
from evenhand.report import (
    CHART_WIDTH,
    Block,
    Bullets,
    Document,
    Dot,
    DotPanel,
    Exhibit,
    Interval,
    Number,
    Paragraph,
    Provenance,
    Reportable,
    Section,
    Table,
    dot_chart,
    left_out,
    with_interval,
)

# The AdaFair paper's choice, with the publisher's split.
_NOT_FEATURES = ("fnlwgt", "education-num", "relationship", "split")
# Each ignores the attribute when it decides.
_METHODS = ("fair-boosting", "reweighing", "adafair", "constrained-logistic")
# An audit passes only if its whole interval is inside the limit, so the search aims at half of it.
_GAP, _LIMIT = "equalized_odds", 0.1
_CREDIT = "Adult: B. Becker and R. Kohavi (1996), UCI Machine Learning Repository, CC BY 4.0."


def run_demo(announce: Announce) -> "DemoResult":
    """Fit on the publisher's training rows and audit on its test rows: two boosters, and the best of a search.

    Parameters
    ----------
    announce : callable
        Called with a sentence before each fit, as ``print`` could be.

    Returns
    -------
    DemoResult
        The audits of AdaBoost and AdaFair, the search, and the audit of its choice.
    """
    adult = load_adult()
    train, test = (adult.filter(split=name).drop(_NOT_FEATURES) for name in ("train", "test"))
    audits = {}
    for name, cls in (("AdaBoost", AdaBoostClassifier), ("AdaFair", AdaFairClassifier)):
        announce(f"Training {name} on {train.height:,} people")
        model = cls(sensitive="sex", positive=">50K").fit(train.drop("income"), train["income"])
        decided = test.with_columns(decision=model.predict(test))
        audits[name] = audit(decided, "sex", "decision", outcome="income", positive=">50K")
    settings: dict[str, Any] = {"sensitive": "sex", "outcome": "income", "positive": ">50K", "infer_sensitive": False}
    settings |= {"limits": {_GAP: _LIMIT / 2}, "methods": _METHODS, "n_splits": 2, "time_budget": None}
    search = compare(train, **settings, announce=announce)
    decided = test.with_columns(decision=search.model.predict(test))
    rule: dict[str, Any] = {"limits": {_GAP: _LIMIT}, "about": {"title": "A fairer model for Adult"}}
    final = audit(decided, "sex", "decision", outcome="income", positive=">50K", **rule)
    final = replace(final, provenance=Provenance([], final.provenance.settings, "Adult's test rows"))
    return DemoResult(audits, train.height, search, Provenance([], settings, "the bundled Adult data"), final)


@dataclass(frozen=True, repr=False)
class DemoResult(Reportable):
    """An audit of AdaBoost and of AdaFair on the same held-out rows, and the search.

    Attributes
    ----------
    audits : dict of str to AuditResult
        Each model's audit, by the model's name.
    training_rows : int
        How many rows the two models learnt from.
    search : ComparisonResult
        The search for a fairer model.
    provenance : Provenance
        The inputs' checksums, the settings and the version.
    final : AuditResult or None
        The audit of the model that the search chose, on the same held-out rows.
    """

    audits: dict[str, AuditResult]
    training_rows: int
    search: ComparisonResult
    provenance: Provenance
    final: AuditResult | None = None

    def to_frame(self) -> pl.DataFrame:
        """The two audits' groups.

        Returns
        -------
        polars.DataFrame
            A row for each ``model`` and ``group``, with the columns of an audit's frame.
        """
        return pl.concat(
            each.to_frame().select(pl.lit(name).alias("model"), pl.all()) for name, each in self.audits.items()
        )

    def _brief(self) -> str:
        return f"{joined(self.audits)} audited on {counted(self.audits['AdaFair'].rows.used, 'row')}"

    def _data(self) -> dict[str, Any]:
        return {
            "audits": {name: result.to_dict() for name, result in self.audits.items()},
            "search": self.search.to_dict(),
            "final": self.final and self.final.to_dict(),
        }

    def summary(self) -> Document:
        subtitle = (
            "Models learn who earns over $50,000 from the 1994 US census. AdaBoost and AdaFair learn from "
            f"{self.training_rows:,} people without seeing their sex, and are audited on "
            f"{self.audits['AdaFair'].rows.used:,} others. Then a search looks for the most accurate model whose "
            "error rates for women and men are alike, among those that ignore sex when they decide. It aims at half "
            f"the limit of {_LIMIT:g}, to leave room for chance, and its choice is audited on those others too."
        )
        search = self.search.summary()
        found, *details = search.sections
        outcome = f"A search then tried more methods, with a limit of {_LIMIT / 2:g} of its own. {search.headline}"
        sections = [
            Section("Findings", [Bullets([*self._findings(), outcome])]),
            Section("AdaBoost against AdaFair", [self._overall(), self._by_sex()]),
            replace(found, title="The search for a fairer model"),
        ]
        return Document("A fairer model for Adult", subtitle, [*sections, *details], notes=search.notes)

    def _report(self) -> Document:
        summary = self.summary()
        findings, boosting, *search = summary.sections
        theory = [Paragraph(note.text) for note in self.audits["AdaFair"].notes if note.code == "impossibility"]
        method = next(section for section in self.search.document().sections if section.title == "Method")
        definitions = Table("The gaps", ["Gap", "Definition"], [[gap.title, gap.meaning] for gap in GAPS.values()])
        notes = [
            f"As in the AdaFair paper, {listing(_NOT_FEATURES[:-1])} are not features.",
            "Missing values were kept as they are, and no row was dropped.",
            *summary.notes,
            _CREDIT,
        ]
        sections = [
            findings,
            replace(boosting, blocks=[*boosting.blocks, self._gaps()]),
            Section("Which criteria can hold together", theory),
            *search,
            replace(method, blocks=[*method.blocks, definitions]),
            left_out(self.search.rows, notes),
        ]
        if self.final is None:
            return replace(summary, sections=sections, notes=())
        page = self.final.document()
        story = Section("How the model was found", [Paragraph(summary.subtitle), *findings.blocks])
        return replace(page, sections=[page.sections[0], story, *sections[1:]])

    def _figures(self, name: str) -> dict[str, Estimate]:
        attribute = self.audits[name].attributes[0]
        rates = overall_rates(attribute.counts, 0.025)
        return {
            "Accuracy": rates["accuracy"],
            "Balanced accuracy": rates["balanced_accuracy"],
            "Equalized odds gap": attribute.gaps["equalized_odds"],
        }

    def _findings(self) -> list[str]:
        findings = []
        for name, result in self.audits.items():
            figures, by_sex = self._figures(name), result.attributes[0]
            women, men = (
                Number(by_sex.group(sex).rates["true_positive_rate"].value, "percent") for sex in ("Female", "Male")
            )
            findings.append(
                f"Among high earners, {name} recognises {women} of the women and {men} of the men. Its equalized odds "
                f"gap is {with_interval(figures['Equalized odds gap'], 0.95)}, and it is right about "
                f"{Number(figures['Accuracy'].value, 'percent')} of all people."
            )
        ratio = with_interval(self.audits["AdaFair"].attributes[0].gaps["impact_ratio"], 0.95)
        return [
            *findings,
            f"AdaFair aims at equal error rates, not at equal selection rates: its impact ratio is {ratio}. The "
            "share of high earners differs by sex in this data, so no useful model has both.",
        ]

    def _overall(self) -> Block:
        figures = {name: self._figures(name) for name in self.audits}
        return _exhibit("Accuracy and fairness on unseen people", "Model", figures, "decimal", 1)

    def _by_sex(self) -> Block:
        names = ("true_positive_rate", "false_positive_rate", "selection_rate")
        figures = {
            f"{name}, {group.label}": {RATES[rate].title.capitalize(): group.rates[rate] for rate in names}
            for name, result in self.audits.items()
            for group in result.attributes[0].groups
        }
        return _exhibit("Rates by sex", "Model and group", figures, "percent", 0)

    def _gaps(self) -> Block:
        figures: dict[str, dict[str, Estimate]] = {
            gap.title: {model: result.attributes[0].gaps[name] for model, result in self.audits.items()}
            for name, gap in GAPS.items()
        }
        return _exhibit("Every gap between women and men", "Gap", figures, "decimal", 0)


def _exhibit(title: str, first: str, figures: dict[str, dict[str, Estimate]], style: Any, start: int) -> Exhibit:
    """A table of estimates, beside a chart of two of its columns from ``start`` on."""
    measures = list(next(iter(figures.values())))
    rows: list[list[Any]] = [[name, *(Interval(own[m], style) for m in measures)] for name, own in figures.items()]
    panels = [
        DotPanel(m, [Dot(own[m].value, own[m].low, own[m].high) for own in figures.values()], style == "percent")
        for m in measures[start : start + 2]
    ]
    return Exhibit(
        dot_chart(title, list(figures), panels, CHART_WIDTH, same_scale=first == "Gap"),
        Table(title, [first, *measures], rows),
    )
