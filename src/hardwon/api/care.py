"""Validating, backing up, forgetting, importing."""

from hardwon.api.base import Facet


class Care(Facet):
    pass
