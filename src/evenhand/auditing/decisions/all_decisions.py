"""Where outcomes are missing: the decisions of everyone, which the main figures do not cover."""

from collections.abc import Callable
from dataclasses import replace

from evenhand.auditing.decisions.records import AllDecisions, Audit, Settings
from evenhand.data import Codebook
from evenhand.metrics import AUDIT_GAPS, worst_verdict


def with_all_decisions(audit: Audit, run: Callable[[Codebook, Settings], Audit]) -> Audit:
    """Outcomes come late, or only for those accepted. A limit that needs none must also hold without them."""
    if "missing_outcome" not in audit.rows.excluded:
        return audit
    spec = audit.spec.without_outcome(audit.labels)
    if spec.outcome is not None:
        return audit
    limits = {name: limit for name, limit in audit.settings.limits.items() if not AUDIT_GAPS[name].needs_outcome}
    everyone = run(spec, replace(audit.settings, has_outcome=False, limits=limits))
    return replace(
        audit,
        verdict=worst_verdict([audit.verdict, everyone.verdict]),
        all_decisions=AllDecisions(everyone.verdict, everyone.rows, everyone.attributes, everyone.by),
    )
