"""Finds secrets by their own shape, or by their place in a URL, a command or a header."""

import re
from collections.abc import Iterator

from triage.intake.masking import looks
from triage.intake.masking.labelled import Place, is_literal

_GAP = r"""(?: [\s"'+,>] | \\{1,2}[nr] ){0,40}+"""
_PRIVATE_KEY = re.compile(
    rf"""
    -----BEGIN[A-Z ]{{0,30}}PRIVATE\ KEY[A-Z ]{{0,10}}-----
    (?: {_GAP} (?: Proc-Type | DEK-Info | Version | Comment ) : [^\n\\]{{1,100}}+ ){{0,5}}+
    (?: {_GAP} [A-Za-z\d+/=]{{20,}}+ )++
    (?: (?: {_GAP} [A-Za-z\d+/=]{{1,19}}+ ){{0,2}} {_GAP} -----END[A-Z ]{{0,50}}-----
      | {_GAP} [A-Za-z\d+/]{{1,19}}+ =++ )?
    """,
    re.VERBOSE,
)
_KEY = re.compile(
    r"""
    (?<![\w-]) (?:
        (?: sk | gsk | xai | pplx ) [-_] (?=[\w-]{0,200}?[\dA-Z]) [\w-]{20,}+
        | (?: rk_live | rk_test | whsec | gh[pousr] | github_pat ) _ \w{20,}+
        | (?: hf | npm ) _ [A-Za-z\d]{30,}+
        | (?: glpat | xox[abeprs] | xapp ) - [\w-]{10,}+
        | (?: AKIA | ASIA ) [A-Z\d]{16} \b
        | (?: AIza | ya29\. | pypi-Ag ) [\w-]{30,}+
        | SG\. [\w-]{16,}+ \. [\w-]{16,}+
        | \d{8,10} : AA [\w-]{33} (?![\w-])
        | bc_ [\w-]{43} (?![\w-])
        | eyJ [\w-]{8,}+ \. [\w-]{8,}+ \. [\w-]*+
    )
    """,
    re.VERBOSE | re.ASCII,
)
_AS_RUNS = bytes(ord("x" if re.match(rb"[\w.-]", bytes([byte])) else " ") for byte in range(256))
_SHORTEST_KEY = b"x" * 15
_IN_URL = re.compile(r"://[^\s:/@]{0,100}+:([^\s/]{1,200})(?=@[\w\[])")
_SAME_COMMAND = r"(?: \\\n | [^\n|;&] ){0,300}? \s"
_IN_COMMAND = re.compile(
    rf"""
    (?: \b curl \b {_SAME_COMMAND} (?: -u | --user ) [ =]? ["']? [^\s:]{{0,100}}+ :
      | \b (?: mysql | mariadb ) \w{{0,10}}+ {_SAME_COMMAND} -p
      | \b (?: sshpass | mongo(?:sh)? | (?: docker | podman | az )\ login ) \b {_SAME_COMMAND} -p [ ]
      | \b sqlcmd \b {_SAME_COMMAND} -P [ ]
      | \b redis-cli \b {_SAME_COMMAND} -a [ ]
      | (?i: identified\ by ) [ ] (?=["']) )
    (?: ' ([^'\n]{{1,200}}+) ' | " ([^"\n]{{1,200}}+) " | ([^\s"'`]{{1,200}}+) )
    """,
    re.VERBOSE,
)
_COMMAND_HINTS = (" -", "dentified by", "DENTIFIED BY")
_COOKIES = re.compile(r"[Cc]ookie[\"']?: ?([^\n]{1,4000}+)")
_COOKIE = re.compile(r"=([^\s;\"']++)")


def shaped(text: str) -> Iterator[Place]:
    if "-----" in text:
        yield from (found.span() for found in _PRIVATE_KEY.finditer(text))
    # Ordinary text has no run as long as a key, which is far quicker to see than that it has no key.
    if _SHORTEST_KEY in text.encode("ascii", "replace").translate(_AS_RUNS):
        yield from (found.span() for found in _KEY.finditer(text) if not looks.is_slug(found[0]))
    if "://" in text:
        yield from (found.span(1) for found in _IN_URL.finditer(text) if not _stands_in(found[1]))
    if any(map(text.__contains__, _COMMAND_HINTS)):
        for found in _IN_COMMAND.finditer(text):
            if is_literal(found[found.lastindex or 0]):
                yield found.span(found.lastindex or 0)
    if "ookie" in text:
        for header in _COOKIES.finditer(text):
            cookies = _COOKIE.finditer(text, *header.span(1))
            yield from (found.span(1) for found in cookies if looks.could_be_key(found[1]))


def _stands_in(value: str) -> bool:
    """Any other word in that place of a URL is a password."""
    return value.lower() in ("password", "pass") or (value[0] in "[<{$" and looks.is_stand_in(value))
