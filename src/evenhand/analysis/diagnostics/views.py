"""The tables and charts of each check."""

from collections.abc import Sequence

from evenhand.analysis.diagnostics.amplification import AmplificationCheck
from evenhand.analysis.diagnostics.contraction import Acceptance, Contraction
from evenhand.analysis.diagnostics.label_error import LabelCheck
from evenhand.analysis.diagnostics.majority import MajorityCheck
from evenhand.analysis.diagnostics.proxies import NOTABLE, Proxy, ProxyCheck
from evenhand.analysis.diagnostics.sampling import SamplingCheck
from evenhand.analysis.diagnostics.selective import Range, SelectiveCheck
from evenhand.core import quoted
from evenhand.metrics import RATES, Estimate
from evenhand.report import Block, Cell, DotPanel, Interval, Line, LinePanel, Number, Table

_MOST_PROXIES, _MOST_LINES = 12, 7


def _percent(estimate: Estimate) -> Interval:
    return Interval(estimate, "percent")


def proxies(check: ProxyCheck, columns: Sequence[Proxy]) -> list[Block]:
    if not columns:
        return []
    shown = [("(all together)", check.together, check.group)]
    shown += [(p.column, Estimate(p.strength, p.low, p.high), p.group) for p in columns[:_MOST_PROXIES]]
    rows: list[list[Cell]] = [[name, Interval(strength), group or ""] for name, strength, group in shown]
    footnote = "Strength is 2 AUC − 1 on held-out rows: 0 reveals nothing, and 1 everything."
    if len(columns) > _MOST_PROXIES:
        footnote += f" These are the strongest of {len(columns):,} columns."
    panel = DotPanel("Strength", [strength for _, strength, _ in shown], percent=False, rule=NOTABLE)
    return [Table("What reveals the group", ["Column", "Strength", "Reveals"], rows, footnote).with_dots([panel])]


def sampling(check: SamplingCheck) -> list[Block]:
    groups, title = check.groups, "Share of the rows"
    columns: dict[str, list[Cell]] = {"Group": [g.group for g in groups]}
    columns |= {"Rows": [Number(g.n, "count") for g in groups], "Share": [_percent(g.share) for g in groups]}
    if groups[0].population is not None:
        title += ", and the population's (bar)"
        columns["Population"] = [Number(g.population, "percent") for g in groups]
        columns["Weight"] = [Number(g.weight) for g in groups]
    panel = DotPanel(title, [g.share for g in groups], limits=[g.population for g in groups])
    return [Table.of("The groups' shares", columns).with_dots([panel])]


def selective(check: SelectiveCheck) -> list[Block]:
    blocks: list[Block] = []
    if check.groups:
        dots = [Estimate(r.observed, r.low, r.high) for r in (g.rates["base_rate"] for g in check.groups)]
        panel = DotPanel("Base rate as seen, and its bounds", dots)
        missing: list[list[Cell]] = [[g.group, Number(g.n, "count"), _percent(g.missing)] for g in check.groups]
        blocks.append(Table("Missing outcomes", ["Group", "Rows", "No outcome"], missing).with_dots([panel]))
        rows: list[list[Cell]] = [
            [f"{g.group}: {RATES[name].title}", Number(r.observed, "percent"), *_spans(r)]
            for g in check.groups
            for name, r in g.rates.items()
        ]
        header = ["Rate", "Known outcomes only", "Could be", "With sampling error"]
        blocks.append(Table("Bounds, whatever the missing outcomes", header, rows))
    return blocks + ([] if check.contraction is None else [_contraction(check.contraction)])


def _spans(rate: Range) -> list[Cell]:
    ends = ((rate.least, rate.most), (rate.low, rate.high))
    return [f"{Number(a, 'percent')} to {Number(b, 'percent')}" if a is not None else "undefined" for a, b in ends]


def _contraction(found: Contraction) -> Block:
    def line(name: str, points: Sequence[Acceptance], joined: bool) -> Line:
        return Line.of(name, [p.acceptance_rate for p in points], [p.failure_rate for p in points], joined=joined)

    lines = [line("The model", found.curve, joined=True), line("Decision-makers", found.decision_makers, joined=False)]
    makers = found.decision_makers[:: 1 + len(found.decision_makers) // 10]
    named = [*(("The model", p) for p in found.curve[::-2][::-1]), *((f"Decision-maker {p.name}", p) for p in makers)]
    rows: list[list[Cell]] = [
        [name, Number(p.acceptance_rate, "percent"), _percent(p.failure_rate)] for name, p in named
    ]
    footnote = f"The model is judged on the cases of the most lenient decision-maker, {quoted(found.lenient)}."
    table = Table("Contraction", ["Who decides", "Accepted", "Accepted and failed"], rows, footnote)
    return table.with_lines([LinePanel("Accepted and failed", "Accepted", lines, percent=True, x_percent=True)], 5)


def labels(check: LabelCheck) -> list[Block]:
    found = [(gap, scenario) for gap in check.gaps for scenario in gap.scenarios]
    if not found:
        return []
    rows: list[list[Cell]] = [
        [
            f"{RATES[gap.rate].title.capitalize()}: {gap.highest} over {gap.lowest}",
            f"{s.group}: {s.error.replace('_', ' ')}",
            *(_percent(each) if each.value is not None else "none would" for each in (s.to_erase, s.to_reverse)),
        ]
        for gap, s in found
    ]
    panel = DotPanel("Error that erases the gap", [s.to_erase for _, s in found], rule=check.label_error)
    footnote = "Each is a share of that group's true positives or negatives. To reverse is to mirror the gap."
    table = Table("How wrong the labels must be", ["Gap", "Error", "To erase", "To reverse"], rows, footnote)
    return [table.with_dots([panel], rows=[f"{s.group}: {RATES[gap.rate].title}" for gap, s in found])]


def majority(check: MajorityCheck) -> list[Block]:
    if not check.groups:
        return []
    rows: list[list[Cell]] = [
        [g.group, Number(g.n, "count"), *map(_percent, (g.errors[-1], g.more_data_gain, g.own_model_gain))]
        for g in check.groups
    ]
    shown = sorted(check.groups, key=lambda g: (not g.own_model_helps, -g.n))[:_MOST_LINES]
    lines = [Line.of(g.group, check.training_rows, g.errors) for g in shown]
    panel = LinePanel("Held-out error", "Training rows", lines, percent=True)
    header = ["Group", "Rows", "Error", "Saved by more data", "Saved by own model"]
    footnote = "More data is the step from a quarter of the training rows to all. A negative saving is a loss."
    ranking: list[list[Cell]] = [[g.group, Number(g.auc), Interval(g.own_model_auc_gain)] for g in check.groups]
    return [
        Table("Error by group", header, rows, footnote).with_lines([panel], 5),
        Table("Ranking within each group", ["Group", "AUC of the shared model", "Added by own model"], ranking),
    ]


def amplification(check: AmplificationCheck) -> list[Block]:
    if not check.groups:
        return []
    rows: list[list[Cell]] = [
        [g.group, *map(_percent, (g.label_share, g.decision_share, g.amplification))] for g in check.groups
    ]
    labels = DotPanel("Positive labels", [g.label_share for g in check.groups])
    decisions = DotPanel("Positive decisions", [g.decision_share for g in check.groups])
    footnote = (
        f"The highest group's rate is {Interval(check.label_skew, 'z')} times the lowest's in the labels, and "
        f"{Interval(check.decision_skew, 'z')} times in the decisions."
    )
    table = Table("Each group's share", ["Group", "Of labels", "Of decisions", "Shift"], rows, footnote)
    return [table.with_dots([labels, decisions], 6.5, same_scale=True)]
