"""Review."""

import typer

app = typer.Typer()
