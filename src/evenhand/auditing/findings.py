"""What an audit found, how much each finding matters, and which of them the first page has room for."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from evenhand.core import Note
from evenhand.report import Bullets, Section

CAVEAT = "This report states figures and methods. It does not say why a gap exists, and gives no legal conclusion."
_MOST_FINDINGS = 5


class Seriousness(IntEnum):
    """The order of the findings, the most serious first."""

    #: The figures may not mean what they seem to, as when most decisions are missing.
    DOUBT = 1
    #: A limit is shown to be broken.
    FAILURE = 2
    #: A difference that is more than chance would explain.
    DIFFERENCE = 3
    #: Something that the data leaves open, or people who were left out.
    CAUTION = 4
    #: Nothing is amiss.
    CONTEXT = 5


@dataclass(frozen=True)
class Finding:
    """``text`` is two or three whole sentences, for a reader with no statistics.

    ``brief`` is a clause for the verdict, such as ``the impact ratio by sex is outside its limit in "Driver"``. A
    failure's says what failed. Any other finding's qualifies a pass, after "But". A ``required`` finding is on
    the first page however many are more serious.
    """

    text: str
    seriousness: Seriousness
    brief: str = ""
    required: bool = False


_UNREAD = "some of the data may not have been read as it was meant"
_UNSURE = "the intervals may be too narrow"
#: The notes that change how the figures should be read, each with the clause by which it qualifies a pass.
_LEADING_NOTES = {
    **dict.fromkeys(
        ("rows_in_one_cell", "shifted_rows", "skipped_tables", "copied_files", "log_not_read"),
        (Seriousness.DOUBT, _UNREAD),
    ),
    **dict.fromkeys(("repeated_ids", "fractional_weights", "probabilities_as_weights"), (Seriousness.DOUBT, _UNSURE)),
    "only_positive_decisions": (Seriousness.DOUBT, "no decision was negative"),
    "selective_outcomes": (Seriousness.DOUBT, "the missing outcomes distort the rates"),
    "impossible_rate": (Seriousness.DOUBT, "the estimator's assumption is false here"),
    "pooling_creates_gap": (Seriousness.DOUBT, ""),
    "pooling_reverses_gap": (Seriousness.DOUBT, "a gap is reversed within strata"),
    "pooling_hides_gap": (Seriousness.DIFFERENCE, "pooling the strata hides a gap"),
    "pooling_inflates_gap": (Seriousness.DIFFERENCE, ""),
    "strata_differ": (Seriousness.DIFFERENCE, "the gap differs from one stratum to another"),
    "one_sided_decisions": (Seriousness.CAUTION, "nearly everyone got the same decision"),
    "many_unknown": (Seriousness.CAUTION, "the group of many people is unknown"),
    "uneven_exclusions": (Seriousness.CAUTION, "the rows that were left out fall unevenly on the groups"),
    "skipped_ranks": (Seriousness.CAUTION, ""),
    "few_clusters": (Seriousness.CAUTION, "there are few clusters"),
    "missing_in_groups_only": (Seriousness.CAUTION, ""),
    "people_in_two_groups": (Seriousness.CAUTION, ""),
    "held_out_gap": (Seriousness.CONTEXT, ""),
}


def from_notes(notes: Sequence[Note]) -> list[Finding]:
    return [Finding(note.text, *_LEADING_NOTES[note.code]) for note in notes if note.code in _LEADING_NOTES]


def main_findings(found: Sequence[Finding]) -> list[Finding]:
    """Those that the first page has room for."""
    chosen = sorted(found, key=lambda finding: not finding.required)[:_MOST_FINDINGS]
    return [finding for finding in found if finding in chosen]


def cautions(found: Sequence[Finding]) -> list[str]:
    """The clauses that would qualify a pass."""
    ranked = sorted(found, key=lambda each: (each.seriousness, not each.required))
    return list(dict.fromkeys(each.brief for each in ranked if each.brief and each.seriousness != Seriousness.FAILURE))


def clauses(parts: Sequence[str]) -> str:
    more = [f"the findings give {len(parts) - 3} more"] if len(parts) > 4 else parts[3:]
    *first, last = [*parts[:3], *more]
    return f"{'; '.join(first)}; and {last}" if first else last


def further_findings(found: Sequence[Finding]) -> list[Section]:
    main = main_findings(found)
    rest = [finding.text for finding in found if finding not in main]
    return [Section("Further findings", [Bullets(rest)])] if rest else []
