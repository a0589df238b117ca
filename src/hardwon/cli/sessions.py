"""Working memory for an agent at work, and `recall`."""

import typer

app = typer.Typer()
