"""A team's memory: a git repository that members `sync` with, and that an Action turns into a pull request."""
