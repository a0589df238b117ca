"""The memory: immutable files, the index over them, settings and projects."""
