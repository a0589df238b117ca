"""Procedural memory for people's own Python agents. Its runs are episodes, and its skills are findings."""
