"""Ratings, notes about the user, and reports."""

import typer

app = typer.Typer()
