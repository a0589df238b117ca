"""A skill's life: candidate, shadow, active, demoted. All but the first are a finding's status."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from hardwon import render
from hardwon.memory.workspace import Workspace
from hardwon.model.decision import Decision
from hardwon.model.finding import CLOSED, Finding
from hardwon.model.ids import digest
from hardwon.model.procedure import Skill, SkillDetails, Stage, details_as
from hardwon.policy import lifecycle
from hardwon.policy.procedures import routines
from hardwon.policy.procedures.routines import Routine
from hardwon.policy.procedures.workflows import Workflow, canonical_hash, tally
from hardwon.procedures import history
from hardwon.steps import deciding, synthesizing

#: The kind of request in which a model writes skills.
TASK = "skill"


@dataclass
class Written:
    finding: Finding
    details: SkillDetails
    #: Its latest demotion, and whether that is still in force.
    demotion: Decision | None
    demoted: bool

    @property
    def baseline(self) -> float:
        return self.details.succeeded / max(self.details.known, 1)

    @property
    def since(self) -> datetime | None:
        """Runs up to this time earned it, or have already cost it its place."""
        times = (self.details.until, self.demotion.stamp.time if self.demotion else None)
        return max(filter(None, times), default=None)

    @property
    def stage(self) -> Stage:
        if self.finding.status in CLOSED:
            return "demoted" if self.demoted else "closed"
        return "active" if self.finding.status == "active" else "shadow"

    def later_runs(self, runs: list[Workflow]) -> list[Workflow]:
        return routines.runs_of(self.details.steps, history.later(runs, self.since)) if self.details.steps else []


def written(workspace: Workspace) -> list[Written]:
    index, project = workspace.index, workspace.project.id
    findings = index.findings.all(project, kinds=["skill"])
    decisions = index.entries.of(Decision, project) if any(finding.decisions for finding in findings) else []
    demotions = {decision.finding: decision for decision in decisions if decision.action == "demote"}
    return [
        Written(
            finding,
            details_as(SkillDetails, finding.details),
            demotion := demotions.get(finding.id),
            demoted=finding.status == "retired" and demotion is not None and demotion.id in finding.decisions,
        )
        for finding in findings
    ]


def candidates(workspace: Workspace, runs: list[Workflow], skills: Sequence[Written]) -> list[Routine]:
    """The routines that pass the gates and have no skill. After a demotion only later runs count."""
    gates, newest = workspace.settings.skills, workspace.index.sessions.newest(workspace.project.id)
    standing = [skill.details.steps for skill in skills if not skill.demoted]
    eligible = []
    for routine in routines.routines(runs):
        for skill in skills:
            if skill.demoted and routines.overlap(routine.steps, skill.details.steps):
                routine.runs = history.later(routine.runs, skill.since)
        if not routines.obstacle(routine, gates, newest):
            eligible.append(routine)
    return routines.distinct(eligible, gates, [Routine(steps, routines.runs_of(steps, runs)) for steps in standing])


def offer_id(routine: Routine, skills: Sequence[Written]) -> str:
    """A routine that got no skill is offered again when its runs have doubled, and so is one after a demotion."""
    demotions = [skill.since for skill in skills if skill.demoted and skill.details.steps == routine.steps]
    return digest(routine.steps, routine.tally.known.bit_length(), demotions)


def described(workspace: Workspace) -> Iterator[Skill]:
    runs, skills, gates = history.runs(workspace), written(workspace), workspace.settings.skills
    site = synthesizing.site(workspace)
    for skill in skills:
        finding, later = skill.finding, tally(skill.later_runs(runs))
        yield Skill(
            canonical_hash=canonical_hash(skill.details.steps),
            steps=list(skill.details.steps),
            stage=skill.stage,
            reason=finding.reason,
            baseline=skill.baseline,
            later=later,
            proven=later.known >= gates.min_runs and later.succeeded / later.known >= gates.min_success_rate,
            finding=finding.id,
            title=finding.title,
            document=render.preview(site, finding.rule or lifecycle.freeze(finding)),
        )
    for routine in candidates(workspace, runs, skills):
        offered = workspace.index.entries.read_by(workspace.project.id, TASK, [offer_id(routine, skills)])
        fate = "The model gave no usable skill for it." if offered else "No model has seen it yet."
        yield Skill(
            canonical_hash=routine.canonical_hash,
            steps=list(routine.steps),
            stage="candidate",
            reason=f"Passes the gates: {routine.tally}. {fate}",
            baseline=routine.tally.rate or 0.0,
        )


def demote_drifted(workspace: Workspace) -> list[Finding]:
    """Take back the skills, active or in shadow, whose later runs fall short of their baseline."""
    with workspace.store.lock:
        live = [skill for skill in written(workspace) if skill.finding.status not in CLOSED and skill.since]
        runs = history.runs(workspace, after=min(skill.since for skill in live if skill.since)) if live else []
        demoted = []
        for skill in live:
            if reason := routines.drift(skill.baseline, skill.later_runs(runs), workspace.settings.skills):
                workspace.record(deciding.decision(skill.finding, "demote", reason=f"{reason}.", automatic=True))
                demoted.append(workspace.finding(skill.finding.id))
        return demoted
