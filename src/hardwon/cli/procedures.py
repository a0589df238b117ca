"""Transitions, guidance and skills."""

import typer

app = typer.Typer()
