"""Scripted accounts, ratings and notes, as a propose request would bring them back."""

import re

from support.answers import labels_of, pattern


def account(words, title, done="Some work.", **fields):
    """Of each session that holds the words."""

    def write(prompt):
        starts = [(found.start(), found[1]) for found in re.finditer(r"(?m)^<session\W+(?:\w+=\")?(s\d+)", prompt)]
        ends = [at for at, _ in starts[1:]] + [len(prompt)]
        held = [label for (at, label), end in zip(starts, ends, strict=False) if words in prompt[at:end]]
        return {"sessions": [{"session": label, "title": title, "done": done, **fields} for label in held]}

    return write


def rating(words, value, **capture):
    def write(prompt):
        items = [{"event": event, "value": value, **capture} for event in labels_of(prompt, words, "e")]
        return {"ratings": items} if items else {}

    return write


def note(text, quote=None, category="opinion", **fields):
    return pattern(text, quote, kind="notes", category=category, **fields)
