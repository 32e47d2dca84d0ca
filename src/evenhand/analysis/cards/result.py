"""The card as a document."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from evenhand.analysis.cards.records import ColumnUse, Guarantee, LimitRecord, Prediction, TrainingRows
from evenhand.analysis.training.fitting import ATTRIBUTE_USES
from evenhand.core import counted, listing, quoted
from evenhand.data import group_label
from evenhand.metrics import GAPS, Estimate
from evenhand.models import AMOUNT_GAPS
from evenhand.report import (
    Block,
    Bullets,
    Cell,
    Document,
    Interval,
    Number,
    Provenance,
    Reportable,
    Section,
    Style,
    Table,
    percent,
    settings_table,
    shown_fields,
    with_interval,
)

_ALWAYS = (
    "Every figure holds for people like those that it learnt from. Monitor its decisions on new ones.",
    "The outcomes were taken as true. If they are biased, so are the model and every error rate.",
    "A gap inside its limit says nothing of other gaps or other attributes, and is no legal conclusion.",
)
# Below this balanced accuracy, a model hardly tells people apart.
_LITTLE_BETTER = 0.55
_HELD_OUT = {"pass": "inside the limit", "fail": "outside the limit", "inconclusive": "which does not settle it"}


@dataclass(frozen=True, repr=False, kw_only=True)
class ModelCard(Reportable):
    """The result of `model_card`.

    Attributes
    ----------
    model : str
        The model's class.
    predicts : Prediction
        The ``kind`` of output, the ``outcome``'s name if it is known, the ``labels`` and the ``positive`` one.
    attribute_use : {"uses", "infers", "ignores"}
        How it treats the attribute at prediction.
    data : TrainingRows or None
        The ``rows``, ``groups`` and ``files`` that it learnt from. None for a file of format 1 or 2.
    columns : list of ColumnUse
        Each column's ``role``, and whether it is ``needed`` to predict.
    limits : list of LimitRecord
        Each ``limit``, with the gap that is ``expected`` and the one that was ``held_out``.
    held_out : dict or None
        The figures on unseen rows, for a model from ``evenhand fit`` or `compare`.
    certificate : Guarantee or None
        For a model that can have one.
    caveats : list of str
        What its fit warned of.
    settings : dict
        Its settings, but for those that are None.
    """

    model: str
    predicts: Prediction
    attribute_use: str
    data: TrainingRows | None
    columns: list[ColumnUse]
    limits: list[LimitRecord]
    held_out: dict[str, Any] | None
    certificate: Guarantee | None
    caveats: list[str]
    settings: dict[str, Any]
    provenance: Provenance = field(repr=False)

    def to_frame(self) -> pl.DataFrame:
        """The columns, tidy.

        Returns
        -------
        polars.DataFrame
            A row for each column of the training data, with its ``role``, its ``kind`` and whether it is ``needed``.
        """
        schema = {"name": pl.String, "role": pl.String, "kind": pl.String, "needed": pl.Boolean}
        return pl.DataFrame(
            [[getattr(column, name) for name in schema] for column in self.columns], schema, orient="row"
        )

    def summary(self) -> Document:
        """The whole card but for its settings, as plain data.

        Returns
        -------
        Document
            The text and tables that ``print`` shows.
        """
        sections: dict[str, list[Block]] = {
            "In brief": [Bullets(self._in_brief())],
            "Caveats": [Bullets([*self.caveats, *_ALWAYS])],
            "Limits and held-out figures": self._evidence(),
            "Training data": self._training_data(),
            "Columns": [self._columns()],
        }
        return Document("Model card", self.model, [Section(*each) for each in sections.items() if each[1]])

    def _data(self) -> dict[str, Any]:
        return shown_fields(self)

    def _brief(self) -> str:
        return f"{self.model}, {counted(len(self.limits), 'limit')}, {counted(len(self.caveats), 'caveat')}"

    def _report(self) -> Document:
        summary = self.summary()
        settings = Section("The model's settings", [settings_table(self.settings)], appendix=True)
        return Document(summary.title, summary.subtitle, [*summary.sections, settings])

    def _in_brief(self) -> list[str]:
        lines = [self._purpose()]
        if sensitive := [column.name for column in self.columns if column.role.startswith("sensitive")]:
            lines.append(ATTRIBUTE_USES[self.attribute_use].format(quoted(group_label(sensitive))))
        lines += map(self._about_limit, self.limits) if self.limits else ["It was fitted to no limit on a gap."]
        if self.held_out is None:
            lines.append("It holds no figures from held-out rows. Audit its decisions on rows that it has not seen.")
        else:
            lines.append(_about_held_out(self.held_out))
        if self.certificate is not None and self.certificate.certified:
            lines.append(f"Certified. {self.certificate.reason}")
        elif self.limits:
            was_tried = self.certificate is not None and self.certificate.confidence is not None
            lines.append(
                f"No limit is certified.{f' {self.certificate.reason}' if self.certificate and was_tried else ''}"
            )
        if self.caveats:
            lines.append(f"It has {counted(len(self.caveats), 'caveat')} of its own, below.")
        return lines

    def _purpose(self) -> str:
        own, features = self.predicts, counted(sum("feature" in column.role for column in self.columns), "column")
        if own.kind == "columns":
            return f"It rewrites {features}, and predicts nothing."
        if own.labels is None:
            return f"It predicts {'an amount' if own.outcome is None else quoted(own.outcome)} from {features}."
        outcome = "" if own.outcome is None else f" of {quoted(own.outcome)}"
        harm = ", which harms the person" if own.adverse else ""
        return (
            f"It decides between the values {listing(own.labels)}{outcome} from {features}. The positive decision is "
            f"{quoted(own.positive)}{harm}."
        )

    def _about_limit(self, record: LimitRecord) -> str:
        style, bound = _style(record.gap), "at least" if record.gap in GAPS and GAPS[record.gap].is_floor else "at most"
        text = f"The limit on {_title(record.gap).lower()} by {quoted(record.attribute)} is {bound} {record.limit:g}."
        if record.expected is not None:
            text += f" For new people, expect {with_interval(record.expected, 0.95, style, record.limit)}."
        if self.held_out is not None and record.held_out is not None and record.verdict is not None:
            found = with_interval(record.held_out, self.held_out["confidence"], style, record.limit)
            text += f" Held-out rows gave {found}, {_HELD_OUT[record.verdict]}."
        return text

    def _evidence(self) -> list[Block]:
        blocks: list[Block] = []
        if self.limits:
            header = ["Attribute", "Gap", "Limit", "Expected for new people", "On held-out rows"]
            rows = [
                [
                    each.attribute,
                    _title(each.gap),
                    Number(each.limit, _style(each.gap)),
                    _cell(each.expected, each.gap, each.limit),
                    _cell(each.held_out, each.gap, each.limit, each.verdict),
                ]
                for each in self.limits
            ]
            blocks.append(Table("Limits", header, rows))
        if (held := self.held_out) is None:
            return blocks
        gaps = [
            [attribute, _title(name), _cell(Estimate(gap["value"], gap["low"], gap["high"]), name)]
            for attribute, own in held["attributes"].items()
            for name, gap in own.items()
        ]
        header = ["Attribute", "Gap", f"Value ({held['confidence']:.0%} interval)"]
        return [*blocks, Table("Held-out gaps", header, gaps)]

    def _training_data(self) -> list[Block]:
        if (data := self.data) is None:
            return []
        facts = [
            counted(data.rows, "row") + (f", with a total weight of {data.n:,.6g}." if data.n != data.rows else ".")
        ]
        facts += [f"{counted(data.unknown_group, 'row')} of the data had no group."] if data.unknown_group else []
        facts += [f"{file['name']}, SHA-256 {file['sha256'] or 'not known'}." for file in data.files[:10]]
        facts += [f"{len(data.files) - 10:,} more files, which the JSON lists."] if len(data.files) > 10 else []
        columns: dict[str, list[Cell]] = {
            "Group": [group_label(group.key) for group in data.groups],
            "People": [Number(group.n, "count") for group in data.groups],
        }
        if any(group.positive_rate is not None for group in data.groups):
            rates = (group.positive_rate for group in data.groups)
            columns["Positive outcome"] = ["too few to show" if rate is None else percent(rate) for rate in rates]
        return [Bullets([*facts, *data.notes]), *([Table.of("Groups", columns, most_rows=60)] if data.groups else [])]

    def _columns(self) -> Table:
        def holds(column: ColumnUse) -> str:
            values = listing(column.categories, 6) if column.categories else column.kind or ""
            return values + ("; some missing" if column.has_missing else "")

        rows = [[each.name, each.role, "yes" if each.needed else "no", holds(each)] for each in self.columns]
        return Table("Columns", ["Column", "Role", "Needed to predict", "Held in training"], rows, most_rows=200)


def _about_held_out(held: dict[str, Any]) -> str:
    scores = [f"{name.replace('_', ' ')} {percent(held[name])}" for name in held if name.endswith("accuracy")]
    scores += [f"root mean squared error {Number(held['rmse'], 'money')}"] if "rmse" in held else []
    text = f"The held-out figures are from {held['origin']}. On {counted(held['rows'], 'row')}: {', '.join(scores)}."
    if held.get("balanced_accuracy", 1) < _LITTLE_BETTER:
        text += " Deciding everyone alike has a balanced accuracy of 50% and no gap, so these gaps do not show it fair."
    return text


def _title(gap: str) -> str:
    return GAPS[gap].title if gap in GAPS else AMOUNT_GAPS.get(gap, gap.replace("_", " ")).capitalize()


def _style(gap: str) -> Style:
    return "money" if gap in AMOUNT_GAPS else "decimal"


def _cell(estimate: Estimate | None, gap: str, limit: float | None = None, verdict: str | None = None) -> Cell:
    return "not recorded" if estimate is None else Interval(estimate, _style(gap), limit, verdict)
