"""Text as search terms, in any script."""

import re
import unicodedata

#: Scripts written without spaces (Han, kana, Hangul, Thai, Lao, Khmer, Myanmar) are searched by pairs.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(r"[^\W_]+")
MAX_QUERY_TERMS = 64


def terms(text: str) -> str:
    """What is stored. FTS5 splits it at spaces and punctuation, folds case and stems."""
    return text if text.isascii() else _RUN.sub(_pairs, unicodedata.normalize("NFKC", text))


def term_set(text: str) -> set[str]:
    return set(_WORD.findall(terms(text).casefold()))


def query(text: str) -> str:
    """An FTS5 query for any of the text's terms. Nothing in the text acts as an operator."""
    distinct = dict.fromkeys(_WORD.findall(terms(text).casefold()))
    return " OR ".join(f'"{term}"' for term in list(distinct)[:MAX_QUERY_TERMS])


def _pairs(run: re.Match[str]) -> str:
    text = run[0]
    return f" {' '.join(text[start : start + 2] for start in range(max(1, len(text) - 1)))} "
