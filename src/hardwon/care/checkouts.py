"""Rule files follow the ledger."""

from hardwon.steps.following import following as following
