"""Sharing with a team's memory."""

import typer

app = typer.Typer()
