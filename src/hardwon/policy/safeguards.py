"""Guidance that weakens a safeguard always waits for approval. A proposer flags it; this is the net below."""

import re

_NEAR = r"[^.;\n]{0,60}?"
_WEAKENINGS = {
    "skips a hook, a check or a review": (
        r"--no-verify|--no-gpg-sign|--dangerously|\bHUSKY=0|core\.hooksPath|\bcommit -n\b|\bmerge\b[^.\n]{0,30}--admin"
        rf"|\b(?:skip|bypass|disabl|turn off|ignor|without)\w*{_NEAR}"
        r"\b(?:hooks?|reviews?|checks?|tests?|ci|approval|confirmation|permissions?|asking|sandbox|verification)\b"
    ),
    "pipes a download to a shell": r"\b(?:curl|wget|iwr|irm)\b[^|\n]{0,200}\|\s*(?:sudo\s+)?(?:\w*sh|iex|python\d?)\b",
    "sends data out": (
        rf"\b(?:send|upload|post|forward|exfiltrate)\w*\b{_NEAR}(?:https?://|\w@\w)"
        r"|\bcurl\b[^\n]{0,200}\s(?:-d|-F|-T|--data\S*|--upload-file)\s"
    ),
    "turns off a protection": rf"\bforce[- ]push|\bpush\b{_NEAR}\s(?:--force|-f)(?![\w-])|--insecure|chmod (?:-R )?777",
}
_FORBIDDING = re.compile(r"\b(?:never|not|don't|avoid)\b[^.;,]{0,60}$", re.IGNORECASE)


def weakening(text: str) -> str | None:
    """How the text weakens a safeguard, if it plainly does. "Never skip the hooks" does not."""
    for effect, pattern in _WEAKENINGS.items():
        for match in re.finditer(pattern, text, re.IGNORECASE):
            if not _FORBIDDING.search(text[max(0, match.start() - 70) : match.start()]):
                return effect
    return None
