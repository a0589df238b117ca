"""Procedural memory: what the runs in a project's episodes show, and what a model makes of it."""
