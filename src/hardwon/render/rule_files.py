"""The target for patterns, lessons and transitions: rule folders, managed blocks and session starts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hardwon.hosts.loading import InstructionFile, RuleFolder, Source
from hardwon.model.decision import Rule
from hardwon.model.errors import HardwonError
from hardwon.model.proposal import RULE_KINDS
from hardwon.render import block, layout, placement
from hardwon.render.block import Block
from hardwon.render.budget import fit, is_private, is_scoped, tokens
from hardwon.render.outlet import Outlet, Piece
from hardwon.render.reach import Level
from hardwon.render.site import Rendered, Site, real

KINDS = RULE_KINDS


def outlets(site: Site, rules: Sequence[Rule], result: Rendered) -> Iterator[Outlet]:
    """Every place that any host loads, so that one which is no longer chosen is emptied."""
    kept, omitted = fit(rules, site.settings.token_budget)
    flat = _fit_unscoped(site, kept)
    result.tokens += sum(tokens(rule) for rule in kept if not is_scoped(rule))
    result.omitted += [rule.id for rule in omitted]
    for source, user, wanted in _places(site, kept):
        if isinstance(source, RuleFolder):
            pieces = [_file(site, rule, source) for rule in wanted]
            yield replace(placement.existing(source), pieces=pieces, user=user)
        elif isinstance(source, InstructionFile):
            result.omitted += [r.id for r in wanted if r.id not in flat and r.id not in result.omitted]
            pieces = [Piece(r.id, layout.body(site, r, layout.ITEM)) for r in wanted if r.id in flat]
            yield Block(source.path, pieces, user, _max_bytes(Level(site, user), source))


def preview(site: Site, rule: Rule) -> str:
    source = next((source for source, _, wanted in _places(site, [rule]) if wanted), None)
    if isinstance(source, RuleFolder):
        return layout.body(site, rule, source.template)
    return block.bullet(layout.body(site, rule, layout.ITEM)) + "\n"


def hand_edit(site: Site, rule: Rule) -> tuple[str, str] | None:
    """The title and text as a person edited them in a rendered file, if anyone did."""
    edits = {}
    for source, _, _ in _places(site, []):
        if isinstance(source, RuleFolder):
            outlet = replace(placement.existing(source), pieces=[_file(site, rule, source)])
            template = source.template
        else:
            outlet, template = Block(source.path), layout.ITEM
        for path, found in outlet.found():
            if found.id == rule.id and not found.intact:
                body = block.unbullet(found.body) if isinstance(outlet, Block) else found.body
                edits[layout.words(site, rule, template, body)] = site.show(path)
    if len(edits) > 1:
        raise HardwonError(
            f"{' and '.join(edits.values())} have different edits. Delete the one you do not want."
        )
    return next(iter(edits), None)


def for_session_start(site: Site, rules: Sequence[Rule], host: str) -> str:
    """The private and automatic rules that no file gives this host, and the user's if it has no such file.

    The disk decides, since a new worktree has none of the files that git ignores.
    """
    project, user = Level(site, user=False), Level(site, user=True)
    folders = [s for level in (project, user) for s in level.loaded(host) if placement.takes_private_rules(s)]
    on_disk = {found.id for source in folders for _, found in placement.existing(source).found()}
    homeless = not any(map(placement.takes_rules, user.loaded(host)))
    kept, _ = fit([rule for rule in rules if rule.kind in KINDS], site.settings.token_budget)
    flat = _fit_unscoped(site, kept)
    items = [
        block.bullet(layout.body(site, rule, layout.ITEM))
        for rule in kept
        if (is_private(rule) or (homeless and rule.scope == "user")) and rule.id in flat - on_disk
    ]
    return site.render("session-start.md.j2", items=items) if items else ""


def _places(site: Site, rules: Sequence[Rule]) -> list[tuple[Source, bool, list[Rule]]]:
    """Each place, whether it is the user's, and its rules. In a project at home, a place is both."""
    places: dict[Path, tuple[Source, bool, list[Rule]]] = {}
    for level in (Level(site, user=True), Level(site, user=False)):
        own = [rule for rule in rules if (rule.scope == "user") == level.user]
        shared = placement.shared_places(level) if own else set()
        private = placement.private_places(level) if own else set()
        for path, source in level.places(placement.takes_rules).items():
            wanted = [rule for rule in own if path in (private if is_private(rule) else shared)]
            # A link from a cloned project must not put its rules among the user's.
            key = path if level.user or site.contains(path) else source.path
            places.setdefault(key, (source, level.user, []))[2].extend(wanted)
    return list(places.values())


def _file(site: Site, rule: Rule, source: RuleFolder) -> Piece:
    # The name may come from a teammate's ledger.
    name = re.sub(r'^\.|[\x00-\x1f<>:"/\\|?*]', "-", rule.name) + source.suffix
    file = f"{placement.PRIVATE}/{name}" if is_private(rule) else name
    return Piece(rule.id, layout.body(site, rule, source.template), file, is_private(rule))


def _fit_unscoped(site: Site, kept: Sequence[Rule]) -> set[str]:
    """The ids that fit where there is no path scope."""
    return {rule.id for rule in fit(kept, site.settings.token_budget, scoping=False)[0]}


def _max_bytes(level: Level, place: Source) -> int | None:
    sources = [source for host in level.hosts for source in level.loaded(host)]
    limits = [
        s.max_bytes for s in sources if isinstance(s, InstructionFile) and real(s.path) == real(place.path)
    ]
    return min(filter(None, limits), default=None)
