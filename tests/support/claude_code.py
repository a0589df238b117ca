"""Writes invented Claude Code transcripts in the real format.

    Transcript("s1", cwd=project, day=3).user("Go").bash("pytest", exit=1, output="1 failed").write(folder)

Ids and times follow from the session's name and day, so a test writes the same bytes on every run.
"""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePosixPath, PureWindowsPath

DAY_ZERO = datetime(2026, 3, 1, 9, tzinfo=UTC)
REJECTION = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected "
    "(eg. if it was a file edit, the new_string was NOT written to the file). "
)


class Transcript:
    """`day` counts from 1 March 2026. Give `start` instead for a time of your own, such as yesterday."""

    def __init__(self, id="s1", *, cwd="/home/dev/shop", day=0, start=None, branch="main"):
        self.id = id
        self.cwd = str(cwd)
        self.branch = branch
        self.records = []
        self._agent_id = None
        self._last_uuid = None
        milliseconds = uuid.uuid5(uuid.NAMESPACE_OID, id).int % 3_600_000
        self._time = start or DAY_ZERO + timedelta(days=day, milliseconds=milliseconds)

    # What the person does

    def user(self, content, **fields):
        """A record in the user's role: a string or a list of blocks. `isMeta=True` makes it the host's."""
        return self._add("user", message={"role": "user", "content": content}, **fields)

    def slash(self, name, arguments=""):
        return self.user(
            f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>\n"
            f"<command-args>{arguments}</command-args>"
        )

    def interrupt(self):
        return self.user([{"type": "text", "text": "[Request interrupted by user]"}])

    def reject(self, command, *, said=""):
        """The agent asks to run a command, and the person refuses."""
        if said:
            reply = f"{REJECTION}To tell you how to proceed, the user said:\n{said}"
        else:
            reply = f"{REJECTION}STOP what you are doing and wait for the user to tell you how to proceed."
        return self.tool("Bash", {"command": command}, reply, error=True)

    def queue(self, text, operation="enqueue"):
        """Words typed while the agent works."""
        record = {"type": "queue-operation", "operation": operation, "timestamp": self._tick()}
        return self.raw({**record, "sessionId": self.id, "content": text})

    def deliver(self, text):
        """Queued words reach the agent in the middle of its turn."""
        return self.attach(type="queued_command", prompt=text, commandMode="prompt")

    def rewind(self):
        """Go back to before the last prompt. Its records stay in the file."""
        prompts = (r for r in reversed(self.records) if r["type"] == "user" and "toolUseResult" not in r)
        self._last_uuid = next(prompts)["parentUuid"]
        return self

    # What the agent does

    def agent(self, text):
        return self._assistant({"type": "text", "text": text})

    def bash(self, command, *, exit=0, output=""):
        if exit:
            return self.tool("Bash", {"command": command}, f"Exit code {exit}\n{output}", error=True)
        details = {"stdout": output, "stderr": "", "interrupted": False}
        return self.tool("Bash", {"command": command}, output, toolUseResult=details)

    def read(self, path, *, content="", error=""):
        return self.tool("Read", {"file_path": self._absolute(path)}, error or content, error=bool(error))

    def edit(self, path, *, old="before", new="after", error=""):
        path = self._absolute(path)
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        return self.tool("Edit", arguments, error or f"The file {path} has been updated.", error=bool(error))

    def tool(self, name, arguments, output="", *, error=False, **fields):
        """Any call, with its result. `fields` go into the result's record."""
        return self.call(name, arguments).result(output, error=error, **fields)

    def call(self, name, arguments):
        """A call whose result is not in yet."""
        self._call_id = f"toolu_{self._next_uuid().replace('-', '')[:24]}"
        return self._assistant({"type": "tool_use", "id": self._call_id, "name": name, "input": arguments})

    def result(self, output="", *, error=False, **fields):
        block = {"tool_use_id": self._call_id, "type": "tool_result", "content": output, "is_error": error}
        return self.user([block], **{"toolUseResult": f"Error: {output}" if error else {}, **fields})

    # What the host does

    def attach(self, **attachment):
        return self._add("attachment", attachment=attachment)

    def hint(self, text):
        """Context that a hook added."""
        return self.attach(type="hook_additional_context", content=[text], hookName="SessionStart")

    def compact(self, summary):
        boundary = {"parentUuid": None, "logicalParentUuid": self._last_uuid}
        self._add("system", subtype="compact_boundary", compactMetadata={"trigger": "auto"}, **boundary)
        opening = "This session is being continued from a previous conversation that ran out of context."
        return self.user(f"{opening}\n\nSummary:\n{summary}", isCompactSummary=True)

    def raw(self, record):
        """Any record, as it is."""
        self.records.append(record)
        return self

    def fork(self, id):
        """A new session that starts with a copy of this one."""
        fork = Transcript(id, cwd=self.cwd, start=self._time + timedelta(hours=1), branch=self.branch)
        fork.records = [{**record, "sessionId": id} for record in self.records]
        fork._last_uuid = self._last_uuid
        return fork

    def subagent(self, agent_id, brief):
        """A subagent's own transcript. Write it to the same folder as its parent."""
        child = Transcript(self.id, cwd=self.cwd, start=self._time, branch=self.branch)
        child._agent_id = agent_id
        return child.user(brief)

    # Files

    def write(self, folder):
        name = f"{self.id}/subagents/agent-{self._agent_id}" if self._agent_id else self.id
        path = Path(folder, f"{name}.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) for record in self.records)
        path.write_bytes("".join(f"{line}\n" for line in lines).encode())
        return path

    def install(self, home):
        """Write it where Claude Code would."""
        return self.write(Path(home, ".claude", "projects", re.sub("[^A-Za-z0-9]", "-", self.cwd)))

    def _assistant(self, block):
        message = {
            "id": f"msg_{self._next_uuid().replace('-', '')[:24]}",
            "type": "message",
            "role": "assistant",
            "model": "claude-sonnet-5-5",
            "content": [block],
        }
        return self._add("assistant", message=message)

    def _add(self, type, **fields):
        record = {
            "parentUuid": self._last_uuid,
            "isSidechain": bool(self._agent_id),
            **({"agentId": self._agent_id} if self._agent_id else {}),
            "type": type,
            "uuid": self._next_uuid(),
            "timestamp": self._tick(),
            "userType": "external",
            "cwd": self.cwd,
            "sessionId": self.id,
            "version": "2.1.219",
            "gitBranch": self.branch,
            **fields,
        }
        self._last_uuid = record["uuid"]
        return self.raw(record)

    def _next_uuid(self):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.id}/{self._agent_id}/{len(self.records)}"))

    def _tick(self):
        self._time += timedelta(seconds=7)
        return self._time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def _absolute(self, path):
        return str((PureWindowsPath if "\\" in self.cwd else PurePosixPath)(self.cwd, path))
