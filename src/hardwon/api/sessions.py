"""Working memory for an agent at work, and `recall`."""

from hardwon.api.base import Facet


class Sessions(Facet):
    pass
