"""The public API. `Memory` does all that the command line can; each larger feature is an attribute of it."""
