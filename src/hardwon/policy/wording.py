"""What two wordings show without a model. Similarity decides nothing here: opposites look most alike."""

import re
import unicodedata

_PUNCTUATION = "\"'`“”‘’()[],;:!?*、。「」"
#: The many ways to deny, all read as "not".
_DENIAL = re.compile(r"\b(?:instead of|rather than|over|never|avoid|no|dont)\b(?![-\w])|n't\b")
_FILLERS = frozenset({"do", "does", "always", "please", "must", "should", "you"})
#: Words whose two sides cannot change places without reversing the meaning.
_PIVOTS = frozenset({"not", "before", "after", "then"})
_NUMBER = re.compile(r"\d+")


def words(text: str) -> tuple[str, ...]:
    """The wording, normalised. `C++`, `3.11`, `.env` and the case of `-F` keep their meaning."""
    found = []
    for token in unicodedata.normalize("NFKC", text).replace("’", "'").split():
        if word := token.strip(_PUNCTUATION).rstrip(_PUNCTUATION + "."):
            found.append(word if word.startswith("-") else word.casefold())
    return tuple(found)


def topic(text: str) -> list[str]:
    """Shared by equal wordings and by those that `opposed` can tell apart."""
    return sorted(set(_gist(text)) - _PIVOTS)


def opposed(first: str, second: str) -> bool:
    """The same words, negated or swapped: "use pnpm, not npm" and "use npm, never pnpm"."""
    if topic(first) != topic(second):
        return False
    one, other = _gist(first), _gist(second)
    if [word for word in one if word != "not"] == [word for word in other if word != "not"]:
        here, there = ([at for at, word in enumerate(gist) if word == "not"] for gist in (one, other))
        # "Use no mocks" and "never use mocks" agree, so a denial may move by one word.
        return len(here) != len(there) or any(abs(a - b) > 1 for a, b in zip(here, there, strict=True))
    for pivot in _PIVOTS.intersection(one, other):
        left, other_left = set(one[: one.index(pivot)]), set(other[: other.index(pivot)])
        if left - other_left and other_left - left:
            return True
    return [{"before": "after", "after": "before"}.get(word, word) for word in one] == other


def differ_in_numbers(first: str, second: str) -> bool:
    """Alike but for a version or a limit, which is the whole point of such a rule."""
    one, other = " ".join(words(first)), " ".join(words(second))
    return one != other and _NUMBER.sub("0", one) == _NUMBER.sub("0", other)


def disjoint(first: list[str], second: list[str]) -> bool:
    """Whether no file can match both lists of globs. No globs means every file."""
    return bool(first and second) and all(_apart(one, other) for one in first for other in second)


def directory(glob: str) -> str:
    """The folder that every match lies in, with its slash."""
    head, _ = _literal_ends(glob)
    return head[: head.rfind("/") + 1]


def _apart(first: str, second: str) -> bool:
    (head, tail), (other_head, other_tail) = _literal_ends(first), _literal_ends(second)
    heads_agree = head.startswith(other_head) or other_head.startswith(head)
    tails_agree = tail.endswith(other_tail) or other_tail.endswith(tail)
    return not (heads_agree and tails_agree)


def _literal_ends(glob: str) -> tuple[str, str]:
    parts = re.split(r"[*?\[\]{}]", glob)
    return parts[0], parts[-1]


def _gist(text: str) -> list[str]:
    denied = _DENIAL.sub(" not ", " ".join(words(text)))
    return ["use" if word == "prefer" else word for word in denied.split() if word not in _FILLERS]
