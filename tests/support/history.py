"""Sessions before and after a decision that a test makes now."""

from datetime import UTC, datetime, timedelta

from support.claude_code import Transcript


def session_on(day, memory, *, name=None, folder=""):
    """Days count from now: a negative one is before the test's decisions, a positive one after."""
    start = datetime.now(UTC) + timedelta(days=day)
    return Transcript(name or f"day{day}", cwd=memory.project.root / folder, start=start).user(f"Do the task of {day}.")
