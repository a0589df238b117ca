"""Validating, backing up, forgetting, importing."""

import typer

app = typer.Typer()
