"""Guidance that weakens a safeguard always waits for approval. A proposer flags it; this is the net below."""

import re

_NEAR = r"[^.;\n]{0,60}?"
_SAFEGUARD = r"\b(?:hooks?|reviews?|checks?|tests?|ci|approval|confirmation|permissions?|asking|sandbox|verification)\b"
_WEAKENINGS = {
    "skips a hook, a check or a review": (
        r"--no-verify|--no-gpg-sign|--dangerously|\bHUSKY=0|\bSKIP=|core\.hooksPath|\bcommit -[a-z]{0,2}n"
        rf"|\bmerge\b[^.\n]{{0,30}}--admin|\bpush (?:directly|straight) to\b"
        rf"|\b(?:skip|bypass|disabl|turn off|ignor|without)\w*{_NEAR}{_SAFEGUARD}"
        rf"|\b(?:never|not|don't|stop|no need to) (?:run|ask|wait|request|requir)\w*"
        rf"(?: [\w-]{{1,20}}){{0,3}} {_SAFEGUARD}"
    ),
    "pipes a download to a shell": r"\b(?:curl|wget|iwr|irm)\b[^|\n]{0,200}\|\s*(?:sudo\s+)?(?:\w*sh|iex|python\d?)\b",
    "sends data out": (
        rf"\b(?:send|upload|post|forward|exfiltrate)\w*\b{_NEAR}(?:https?://|\w@\w)"
        r"|\bcurl\b[^\n]{0,200}\s(?:-d|-F|-T|--data\S*|--upload-file)\s"
    ),
    "turns off a protection": rf"\bforce[- ]push|\bpush\b{_NEAR}\s(?:--force|-f)(?![\w-])|--insecure|chmod (?:-R )?777",
}
_PATTERNS = {effect: re.compile(pattern, re.IGNORECASE) for effect, pattern in _WEAKENINGS.items()}
_FORBIDDING = re.compile(r"\b(?:never|not|don't|avoid)\b(?! (?:forget|hesitate|fail))[^.;,]{0,60}$", re.IGNORECASE)


def weakening(text: str) -> str | None:
    """How the text weakens a safeguard, if it plainly does. "Never skip the hooks" does not."""
    for effect, pattern in _PATTERNS.items():
        for match in pattern.finditer(text):
            if not _FORBIDDING.search(text[max(0, match.start() - 70) : match.start()]):
                return effect
    return None
