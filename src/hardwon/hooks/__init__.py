"""What runs inside a host, and how it gets there.

A hook must cost little more than starting Python. So `entry` and the modules that it imports at the top
(`event`, `queue`, `switches`, `cache`, `log`, `folders`) use no module that `json` does not load anyway,
not even `pathlib` or `typing`. All else is imported when an event turns out to need it.
"""
