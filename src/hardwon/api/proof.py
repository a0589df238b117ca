"""Whether rules work, and guards for those that are ignored."""

from hardwon.api.base import Facet


class Proof(Facet):
    pass
