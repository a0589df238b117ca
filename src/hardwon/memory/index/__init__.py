"""SQLite over the memory's files. It only keeps results: deleted or damaged, it is built again."""

from hardwon.memory.index.index import Index

__all__ = ["Index"]
