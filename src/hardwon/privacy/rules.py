"""Where secrets are found: by their own shape, or by what leads up to them. Patterns are RE2."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import re2

from hardwon.privacy import looks, values
from hardwon.privacy.looks import Span


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern)


@dataclass(frozen=True)
class Shape:
    """The pattern's one group, or else its whole match, is a secret if it passes the check."""

    pattern: str
    check: Callable[[str], bool] = bool
    #: A part of every match, to look for first where the whole pattern would slow the search.
    cue: str = ""

    def spans(self, text: str) -> Iterator[Span]:
        regex = _compiled(self.pattern)
        return (match.span(regex.groups) for match in regex.finditer(text) if self.check(match[regex.groups]))


@dataclass(frozen=True)
class Lead:
    """A value may follow the pattern, whose one group is the value's name."""

    pattern: str
    reader: Callable[[str, int, str, str], Span | None]
    cue: str = ""

    def spans(self, text: str) -> Iterator[Span]:
        done = 0
        for match in _compiled(self.pattern).finditer(text):
            if match.end() >= done and (span := self.reader(text, match.end(), match[0], match[1])):
                done = span[1]
                yield span


def _is_key(key: str) -> bool:
    """`sk-learn-style-estimators` and `hf_hub_download_with_retry` only start like keys."""
    key = key[: looks.LONGEST_HARMLESS]
    return not looks.is_wording(key) and (looks.is_random(key) or max(map(len, re.split("[-_]", key))) >= 16)


def _is_unlabelled_key(word: str) -> bool:
    """Hashes have one letter case, and the ids of APIs and lock files start with what they are."""
    if len(word) < 32 or word.islower() or word.isupper() or re.match(r"[a-z]{2,}\d*[_-]|/\w+/", word):
        return False
    return looks.is_random(word)


#: A word's start, also in escaped JSON and in an encoded URL.
_START = r"(?:\b|_|\\[nrt]|%[0-9A-F]{2})"
_QUOTE = r"""(?:\\*["'])"""
_SECRET_WORD = r"(?i:pass|pw|secret|token|key|cred|signature|cookie|sessionid|authoriza|(?:sig|_pat|auth)\b)"
_NAME = rf"(?:\\[nrt])?([\w-]*{_SECRET_WORD}[\w-]*)"
#: The rest of one shell command.
_ARGUMENTS = r"\b(?:[^\n|;&]|\\\r?\n)*?[ \t]"

_PREFIXES = (
    r"sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|xox[a-z]-|xapp-|hf_|gsk_"
    r"|xai-|pplx-|r8_|npm_|pypi-|dckr_pat_|do[opr]_v1_|shp(?:at|ss|ca|pa)_|sq0(?:atp|csp)-|lin_api_|ntn_"
    r"|sbp_|sb_secret_|sntry[su]_|gl(?:sa|c)_|tskey-|nvapi-|tvly-|lsv2_|pcsk_|figd_|PMAK-|ATATT|GOCSPX-"
    r"|AIza|ya29\.|hv[sb]\.|dp\.(?:pt|st)\.|AGE-SECRET-KEY-"
)
_KEYS = (
    Shape(rf"{_START}((?:{_PREFIXES})[\w-]{{16,}})", _is_key),
    Shape(rf"{_START}((?:AKIA|ASIA)[A-Z0-9]{{16}})\b"),
    Shape(rf"{_START}(SG\.[\w-]{{16,}}\.[\w-]{{16,}}|(?:SK|dapi|key-)[0-9a-f]{{32}}\b)"),
    Shape(r"(\d{8}\d*:AA[\w-]{30,})"),  # Telegram
    Shape(r"(eyJ[\w-]{8,}\.[\w-]+(?:\.[\w-]+)*)", lambda jwt: not looks.is_wording(jwt)),
    Shape(r"(?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})"),
    # A capital beside a digit is rare in words and all but certain in 32 random characters.
    Shape(
        r"""(?:^|[\s"'`=:,(])([\w+/-]*(?:[A-Z][0-9]|[0-9][A-Z])[\w+/-]*=*)""",
        _is_unlabelled_key,
    ),
)

_BEGIN, _END = (rf"-----{edge} [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----" for edge in ("BEGIN", "END"))
_BASE64 = r"[A-Za-z0-9+/=]"
#: Between two lines of a key: in a file, a string, a diff, a comment or a numbered listing.
_BREAK = r"""(?:[\s"',>#-]|\\+[nr]|\d+[→\t:|]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)"""
_LINES = rf"(?:{_BREAK}*{_BASE64}{{16,}})"
_LAST_LINE = rf"(?:(?:\r?\n|\\+n)[ \t]*{_BASE64}+)?"
_PRIVATE_KEYS = (
    Shape(rf"{_BEGIN}(?:-?-?-?-?[^-])*-?{_END}"),
    Shape(rf"{_BEGIN}{_LINES}*{_LAST_LINE}", lambda key: not key.endswith("-")),  # The end is cut off.
    Shape(rf"(?:{_BASE64}{{16,}}{_BREAK}+)+(?:{_BASE64}+{_BREAK}+)?{_END}", cue=_END),
    Shape(rf"(?:MII[A-Za-z0-9+/]{{40}}|b3BlbnNzaC1rZXktdjE|LS0tLS1CRUdJTi){_BASE64}*{_LINES}*"),
)

_LOGINS = (
    Shape(r""":\\?/\\?/[^\s:/"'\[]*:([^\s/"']+|[^\s/\d"'][^\s@"']*)@""", looks.is_literal),
    Shape(r"://([\w-]{16,})(?::[\w-]*)?@", looks.is_random),
    Shape(r"""[\w-]:([^\s:"']+)@tcp\(""", looks.is_literal),  # Go's MySQL driver
    Lead(r"""(?:^|\s)(?:-u[ =]?|--(?:proxy-)?user[ =]|--auth[ =])(["']?)[\w.@${}-]*:""", values.login),
    Lead(rf"\b(?:mysql\w*|mariadb[\w-]*|7z){_ARGUMENTS}-p()", values.argument),
    Lead(rf"\b(?:(?:docker|podman|az|oc|registry) login|mongo\w*){_ARGUMENTS}-p +()", values.argument),
    Lead(rf"\b(?:sshpass +-p *|redis-cli{_ARGUMENTS}-a +)()", values.argument),
    Lead(r"(?i)\b(?:identified by|(?:with|encrypted|login) password) +()\B", values.argument),
)

_NAMED = (
    Lead(
        rf"{_NAME}{_QUOTE}?\]?\**[ \t]*(?::[ \t]*&?\w+[ \t]+=|:=|=>|[:=：])(?:\*\* )?[ \t]*",
        values.assigned,
    ),
    Lead(rf"{_NAME}{_QUOTE}?,?\s+{_QUOTE}?(?i:value){_QUOTE}?[:=][ \t]*", values.assigned),
    Lead(rf"""(?:^|[\s"'`])-{_NAME}(?:[ \t]+|{_QUOTE}, *)""", values.argument),
    Shape(r"(?i)<[\w:-]*(?:password|passphrase|secret|token|api_?key)>([^<\n]+)</", looks.is_literal),
    Lead(rf"(?i)(authorization){_QUOTE}?\]?[ \t]*[:=,][ \t]*{_QUOTE}?(?:{looks.SCHEMES}) +", values.argument),
    Shape(r"(?:密码|密碼|パスワード)[是为は:：= ]+([!-~]{4,})", looks.is_literal),
    Lead(r"\b(?i:bearer) +()", values.bearer),
    Lead(rf"(?i)(cookie){_QUOTE}?[: ][ \t]*", values.cookies),
    Lead(
        r"(?i)([\w-]*(?:pass(?:word|wd|phrase|code)|secret|token"
        r"|(?:api|access|secret|license)[ _-]?key)|\bkey)"
        rf"(?:(?: (?:for|of|on|to) [^\s]+(?: [^\s]+)?)? (?:is|was|to):? +|{_QUOTE}, *| +)",
        values.spoken,
    ),
)

_RULES: tuple[Shape | Lead, ...] = (*_KEYS, *_PRIVATE_KEYS, *_LOGINS, *_NAMED)


@cache
def _screen() -> Any:
    screen = re2.Set.SearchSet()
    for rule in _RULES:
        screen.Add(rule.cue or rule.pattern)
    screen.Compile()
    return screen


def secrets_in(data: bytes) -> list[Span]:
    """The secrets in UTF-8 text, as spans of characters. One pass picks the few rules worth running."""
    hits = _screen().Match(data)
    if not hits:
        return []
    text = data.decode()
    return [span for hit in hits for span in _RULES[hit].spans(text)]
