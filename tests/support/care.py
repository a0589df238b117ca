"""A small memory with a rule in it, and ways to look at what a memory holds."""

from support import answers
from support.claude_code import Transcript

UV = "Use uv instead of pip."


def teach(project, folder, id, *said, day=0):
    """A transcript in which the person says these things, and the agent works in between."""
    transcript = Transcript(id, cwd=str(project), day=day)
    for words in said:
        transcript.user(words).agent("I will keep that in mind from here on.").bash("uv run pytest -q")
    transcript.write(folder)
    return transcript


def learn(memory, folder, *texts):
    answers.distill(memory, folder, script=[answers.pattern(text) for text in texts])


def findings(memory):
    return {finding.text: finding for finding in memory.findings()}


def state(memory):
    status = memory.status()
    return status.sessions, status.human_turns, status.tool_calls, status.unread, memory.findings()


def stored(memory, shelf):
    return sorted(memory.path.glob(f"p*/*/{shelf}/*/*.jsonl"))


def holding(text, *folders):
    """The files that hold the text in any letter case, or have it in their name."""
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if text.lower().encode() in (bytes(path) + path.read_bytes()).lower()]


def rule_files(project):
    return sorted(project.glob(".claude/rules/hardwon/**/*.md"))
