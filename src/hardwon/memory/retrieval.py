"""The findings nearest to a text. Similarity only picks what a model should compare."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, zip_longest

from hardwon.memory import embeddings
from hardwon.memory.workspace import Workspace
from hardwon.model.finding import Finding
from hardwon.model.proposal import Kind


def nearest(
    workspace: Workspace, text: str, limit: int, *, kinds: Collection[Kind] = (), everywhere: bool = False
) -> list[Finding]:
    """The best first: from this project or, by words alone, from every one."""
    if everywhere:
        return workspace.index.findings.search(None, text, limit, kinds=kinds)
    return _in_turn(_rankings(workspace, [text], limit, kinds))[:limit]


def relevant(workspace: Workspace, texts: Sequence[str], limit: int, *, kinds: Collection[Kind]) -> list[Finding]:
    """At most `limit` of the project's findings: all while they fit, and then each text's nearest in turn."""
    findings, project = workspace.index.findings, workspace.project.id
    if sum(findings.counts(project).values()) <= limit:
        return findings.all(project, kinds=kinds)
    each = max(3, 2 * limit // max(1, len(texts)))
    return _in_turn(_rankings(workspace, texts, each, kinds))[:limit]


def _rankings(workspace: Workspace, texts: Sequence[str], limit: int, kinds: Collection[Kind]) -> list[list[Finding]]:
    findings, project = workspace.index.findings, workspace.project.id
    rankings = [findings.search(project, text, limit, kinds=kinds) for text in texts]
    if model := workspace.settings.retrieval.embedding_model:
        rankings += embeddings.rank(workspace.index.db, model, texts, findings.all(project, kinds=kinds), limit)
    return rankings


def _in_turn(rankings: Iterable[list[Finding]]) -> list[Finding]:
    """Every ranking's first, then every ranking's second. Their scores could not be compared."""
    ranked = chain.from_iterable(zip_longest(*rankings))
    return list({finding.id: finding for finding in ranked if finding}.values())
