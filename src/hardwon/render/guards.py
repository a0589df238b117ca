"""The target for guards. A hook applies them, so nothing is written."""

from collections.abc import Iterable, Sequence

from hardwon.model.decision import Rule
from hardwon.model.proposal import Kind
from hardwon.policy import enforcement, guards
from hardwon.render.outlet import Outlet
from hardwon.render.site import Rendered, Site

KINDS: tuple[Kind, ...] = ("guard",)


def outlets(site: Site, rules: Sequence[Rule], result: Rendered) -> Iterable[Outlet]:
    return ()


def preview(site: Site, rule: Rule) -> str:
    """From the matcher itself, since a guard's text can be edited to say anything."""
    matcher = guards.matcher(rule.details)
    return f"Stops {enforcement.describe(matcher) if matcher else 'nothing'}, and tells the agent:\n{rule.text}"
