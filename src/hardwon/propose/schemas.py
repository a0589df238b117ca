"""What the propose and reconcile requests ask for. No unions, bounds or free keys: the API refuses or limits them."""

from abc import abstractmethod
from typing import Any, Literal

from pydantic import Field

from hardwon.model import proposal
from hardwon.model.proposal import Evidence, Kind, Proposal
from hardwon.propose.answer import Answer, Item


class Citation(Item):
    event: str = Field(description="The line's label, such as e12.")
    quote: str = Field(description="Copied from that line, letter for letter.")


class Entity(Item):
    name: str
    type: Literal["tool", "language", "library", "service", "component", "convention", "person", "other"] = "other"


class Claim(Item):
    evidence: list[Citation]
    repeats: str = Field("", description="The label of the known finding that makes the same point, or empty.")

    @abstractmethod
    def draft(self, evidence: list[Evidence], by: str) -> Proposal: ...


class Guidance(Claim):
    title: str = Field(description="A few words.")
    detected: str = ""
    standing: bool = False
    paths: list[str] = []
    entities: list[Entity] = Field([], description="The few named things that it applies to.")
    about_command: bool = False
    weakens_safeguard: bool = False
    personal: bool = False

    def _draft(self, **particular: Any) -> Proposal:
        common = self.model_dump(include=Guidance.model_fields.keys() - {"evidence", "repeats", "entities"})
        entities = [proposal.Entity(entity.name, entity.type) for entity in self.entities]
        return Proposal(entities=entities, **common, **particular)


class Pattern(Guidance):
    category: Literal["preference", "code_pattern", "anti_pattern"]
    text: str

    def draft(self, evidence: list[Evidence], by: str) -> Proposal:
        return self._draft(kind="pattern", category=self.category, text=self.text, evidence=evidence, by=by)


class Lesson(Guidance):
    category: Literal["fix", "environment", "tool_use"]
    text: str

    def draft(self, evidence: list[Evidence], by: str) -> Proposal:
        return self._draft(kind="lesson", category=self.category, text=self.text, evidence=evidence, by=by)


class Transition(Guidance):
    source: str = Field(description="The step just taken: a command such as `git commit`, or a few words.")
    target: str = Field(description="The step that should follow.")
    condition: str = Field("", description="When this applies.")
    advice: str = Field(description="The rule: when, and what to do next, in a sentence that stands alone.")
    pitfall: str = Field("", description="What goes wrong otherwise, in a sentence.")

    def draft(self, evidence: list[Evidence], by: str) -> Proposal:
        details = self.model_dump(include={"source", "target", "condition", "advice", "pitfall"})
        text = f"{self.advice} {self.pitfall}"
        return self._draft(
            kind="transition", category="procedure", text=text, details=details, evidence=evidence, by=by
        )


class Note(Claim):
    category: Literal["world", "behaviour", "opinion", "principle"]
    domain: str = Field("general", description="One word, such as testing or communication.")
    text: str

    def draft(self, evidence: list[Evidence], by: str) -> Proposal:
        kind: Kind = "note" if self.category == "world" or self.category == "behaviour" else self.category
        return Proposal(
            kind=kind,
            category=self.category,
            title=self.text,
            text=self.text,
            details={"domain": self.domain},
            evidence=evidence,
            by=by,
            personal=True,
        )


class Account(Item):
    session: str = Field(description="The session's label, such as s2.")
    title: str
    done: str = Field(description="What was done, in a sentence or two.")
    decisions: list[str] = []
    insights: list[str] = []
    open_threads: list[str] = Field([], description="What was left unfinished at the end.")


class Rating(Item):
    event: str = Field(description="The label of the PERSON line that shows it.")
    value: int = Field(description="From 1 to 10.")
    went_wrong: str = ""
    why: str = ""
    do_differently: str = ""


class Proposals(Answer):
    """What the sessions teach."""

    patterns: list[Pattern] = []
    lessons: list[Lesson] = []
    transitions: list[Transition] = []
    sessions: list[Account] = []
    ratings: list[Rating] = []
    notes: list[Note] = []


class Verdict(Item):
    finding: str = Field(description="The label of a new finding, such as n3.")
    verdict: Literal["new", "same", "refines", "contradicts", "withdraws", "written", "thin"]
    other: str = Field("", description="The label of the finding or written line meant, or empty.")


class Verdicts(Answer):
    """How the new findings stand to the rest."""

    verdicts: list[Verdict]


class Repeat(Citation):
    finding: str = Field(description="The label of the finding that it repeats, such as n3.")


class Repeats(Answer):
    """The messages that repeat a finding."""

    repeats: list[Repeat]
