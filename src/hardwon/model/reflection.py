"""What a session was about and how it went. These are the user's own, and never shared."""

from datetime import datetime

from hardwon.model.entry import Entry


class Digest(Entry, tag="digest", kw_only=True):
    """An account of a session, or of the part of it that one request held."""

    session: str
    #: When the part that it covers ended.
    time: datetime | None = None
    title: str
    done: str
    decisions: list[str] = []
    insights: list[str] = []
    open_threads: list[str] = []


class Rating(Entry, tag="rating", kw_only=True):
    """How well a reply served the person, from 1 to 10."""

    session: str
    #: The words that gave the rating away, and the agent's reply that they concern.
    event: str | None = None
    reply: str | None = None
    time: datetime | None = None
    value: int
    explicit: bool = False
    comment: str = ""
    #: Of a low rating: the failure capture.
    went_wrong: str = ""
    why: str = ""
    do_differently: str = ""
