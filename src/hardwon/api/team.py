"""Sharing with a team's memory."""

from hardwon.api.base import Facet


class Team(Facet):
    pass
