"""The findings nearest to a text. Similarity only picks what a model should compare."""

from collections.abc import Collection, Sequence
from itertools import chain, zip_longest

from hardwon.memory.workspace import Workspace
from hardwon.model.finding import Finding
from hardwon.model.proposal import Kind


def nearest(
    workspace: Workspace, text: str, limit: int, *, kinds: Collection[Kind] = (), everywhere: bool = False
) -> list[Finding]:
    """The best first, from this project or from every one."""
    project = None if everywhere else workspace.project.id
    return workspace.index.findings.search(project, text, limit, kinds=kinds)


def relevant(workspace: Workspace, texts: Sequence[str], limit: int, *, kinds: Collection[Kind]) -> list[Finding]:
    """At most `limit` of the project's findings: all while they fit, and then each text's nearest in turn."""
    findings, project = workspace.index.findings, workspace.project.id
    if sum(findings.counts(project).values()) <= limit:
        return findings.all(project, kinds=kinds)
    each = max(3, 2 * limit // max(1, len(texts)))
    ranked = chain.from_iterable(zip_longest(*(nearest(workspace, text, each, kinds=kinds) for text in texts)))
    return list({finding.id: finding for finding in ranked if finding}.values())[:limit]
