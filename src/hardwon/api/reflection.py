"""Ratings, notes about the user, and reports."""

from hardwon.api.base import Facet


class Reflection(Facet):
    pass
