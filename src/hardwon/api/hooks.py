"""Installing, pausing and checking the hooks."""

from hardwon.api.base import Facet


class Hooks(Facet):
    pass
