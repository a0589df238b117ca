"""Installing, pausing and checking the hooks."""

import typer

app = typer.Typer()
