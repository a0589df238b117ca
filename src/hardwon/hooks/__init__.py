"""What runs inside a host, and how it gets there.

A hook must cost little more than starting Python. So `entry`, `queue`, `commands`, `switches`,
`cache`, `log` and `folders` import next to nothing that `json` does not load anyway: not even `pathlib` or
`typing`. All else is imported when an event turns out to need it.
"""
