"""The types that every other part speaks in. No I/O."""
