"""Whether rules work, and guards for those that are ignored."""

import typer

app = typer.Typer()
