"""Views of the ledger: ratings, session learnings, notes about the user, and reports. No model is called here."""
