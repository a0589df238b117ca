"""Failed tests and builds that exit with 0, as `pytest | tail` and `make; echo done` do."""

import re

#: Verdicts come last, so only the end of the output is searched.
TAIL = 4000
READERS = frozenset(
    {
        *(
            "cat",
            "bat",
            "head",
            "tail",
            "less",
            "grep",
            "egrep",
            "rg",
            "sed",
            "awk",
            "jq",
            "cut",
            "tr",
            "tee",
        ),
        *("sort", "uniq", "wc", "diff", "ls", "find", "xargs", "git", "gh", "curl", "journalctl", "ps"),
        *("cd", "pwd", "echo", "printf", "sleep", "true", "export", "test", "[", "for", "done", "fi"),
        *("get-content", "select-string", "select-object", "set-location", "write-host"),
    }
)
# Every verdict begins a line. Leading with the line break lets the search skip from one to the next.
_VERDICT = re.compile(
    r"""\n(?:
        (?:=+\ |\ *Tests:?\ +)?[1-9]\d*\ (?:failed|failing)\b      # pytest, Jest, Vitest
      | (?:---\ )?FAIL(?:ED)?\b                                    # Go, unittest, pytest
      | test\ result:\ FAILED | error(?:\[E\d+\]:|:\ could\ not\ compile)    # Cargo
      | Traceback\ \(most\ recent\ call\ last\):
      | [^\s:]++:\d+:(?:\d+:)?\ (?:fatal\ )?error\b                # C compilers, mypy
      | [^\s(]++\(\d+,\d+\):\ error\b                              # TypeScript, C#
      | make(?:\[\d+\])?:\ \*\*\* | npm\ (?:ERR!|error) | (?:\[INFO\]\ )?BUILD\ FAIL
    )""",
    re.VERBOSE,
)
_MASKING = re.compile(r"[|;\n]")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\\n|\#.*""")
_STEP = re.compile(r"[|;\n(){}]|&&")
_PROGRAM = re.compile(r"\s*(?:(?:\w+=\S*|do|then|else|if|while|until|sudo|!)(?:\s+|$))*+(\S+)")


def masks_failure(command: str, output: str) -> bool:
    """Whether a command that exited with 0 plainly failed. Showing an old failure in a log is not one."""
    if not _MASKING.search(command) or not _VERDICT.search(f"\n{output}"[-TAIL:]):
        return False
    return not all(_only_reads(step) for step in _STEP.split(_QUOTED.sub(" ", command)))


def _only_reads(step: str) -> bool:
    program = _PROGRAM.match(step)
    return not program or program[1].lower() in READERS or "logs" in step.split()[1:3]
