"""What a hook costs, as a multiple of `python -c "import json"`. Exits 1 if a limit is passed.

python benchmarks/hook.py
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from hardwon.hooks import hook_files, queue
from support.claude_code import Transcript
from support.hooks import approve_guard, wait_for_worker

ROUNDS = 30
BASELINE = [sys.executable, "-c", "import json"]


def seconds(command, payload):
    started = time.perf_counter()
    subprocess.run(command, input=json.dumps(payload).encode(), capture_output=True, check=True)
    return time.perf_counter() - started


def ratio(payload, memory):
    """The median over pairs of runs. Each pair starts with no worker, so the hook has to start one."""
    ratios = []
    for _ in range(ROUNDS):
        seconds(BASELINE, payload)  # wakes the processor, which would otherwise count against the baseline
        baseline = seconds(BASELINE, payload)
        ratios.append(seconds([hook_files.program()], payload) / baseline)
        assert bool(queue.waiting(memory)) == (payload["hook_event_name"] == "SessionEnd")
        wait_for_worker(memory)
    return statistics.median(ratios)


def main(folder):
    project, memory = folder / "shop", str(folder / "memory")
    subprocess.run(["git", "init", "-q", project], check=True)
    os.environ.pop("HARDWON_OFF", None)
    os.environ.update(HOME=str(folder), USERPROFILE=str(folder), HARDWON_MEMORY=memory)
    approve_guard(project)
    transcript = Transcript(cwd=project).user("Add a footer.").write(folder)
    common = {"session_id": "s1", "cwd": str(project), "transcript_path": str(transcript)}

    def before(command):
        return {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}

    cases = [
        ("queue a session", {"hook_event_name": "SessionEnd"}, 1.5),
        ("a command that no guard concerns", before("git status && npm test"), 2.0),
        ("a guard's words in quotes", before('echo "npm install"'), 2.0),
        ("a command that must be parsed", before("npm run install"), None),
        ("a command that is denied", before("npm install"), None),
        ("start a session", {"hook_event_name": "SessionStart"}, None),
    ]
    within = True
    for name, payload, limit in cases:
        measured = ratio(common | payload, memory)
        print(f"{name:34} {measured:5.2f}" + (f"  (limit {limit})" if limit else ""))
        within &= limit is None or measured <= limit
    return 0 if within else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch).resolve()))
