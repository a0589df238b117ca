"""A guard enforces one rule, and holds only while that rule does."""

from collections.abc import Collection

from hardwon.model.finding import CLOSED, Finding
from hardwon.model.ids import short
from hardwon.model.proposal import Proposal


def enforced(guard: Proposal | Finding) -> str | None:
    """The id of a guard's rule."""
    rule = guard.details.get("rule")
    return rule if guard.kind == "guard" and isinstance(rule, str) else None


def tie_guards(findings: Collection[Finding]) -> None:
    """No decision is recorded, so a rule that is brought back brings back its guard."""
    active = {id for finding in findings if finding.status == "active" for id in finding.proposals}
    for guard in findings:
        if not (rule := enforced(guard)) or guard.status in CLOSED:
            continue
        if rule not in active:
            guard.status, guard.rule, guard.refinement = "retired", None, None
            guard.reason = f"Retired: its rule, {short(rule)}, is not active."
        elif guard.status in ("tracked", "pending"):
            guard.status, guard.reason = "pending", f"It would enforce the rule {short(rule)}."
