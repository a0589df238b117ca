"""Transitions, guidance and skills."""

from hardwon.api.base import Facet


class Procedures(Facet):
    pass
