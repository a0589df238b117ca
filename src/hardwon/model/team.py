"""What sharing with a team records, and what it reports."""

from msgspec import Struct

from hardwon.model.decision import Rule
from hardwon.model.entry import Entry


class Consent(Entry, tag="consent", kw_only=True):
    """The user agreed that one checkout may sync with one repository. Always personal."""

    url: str
    root: str
    #: `nothing`, `findings` or `episodes`.
    share: str


class Offer(Entry, tag="offer", kw_only=True):
    """A finding as the team's pull request put it. Once that is merged, its rule file says what was decided."""

    finding: str
    rule: Rule
    #: How many offers of the finding came before. The last one holds.
    round: int = 0


class Shared(Struct, kw_only=True):
    """A finding, by what of it leaves the machine."""

    id: str
    texts: list[str]
    quotes: list[str]
