"""Takes credentials, card numbers and, if asked, e-mail addresses and phone numbers out of what is sent.

No pattern backtracks without bound, so time is linear in the text.
"""

import re
from collections.abc import Callable
from typing import Any

from triage.intake.traces.spans import Span, Turn, turn
from triage.intake.values import MOST_NESTING
from triage.projects.settings import ProjectSettings

SECRET, CARD, EMAIL, PHONE = "[secret]", "[card number]", "[e-mail]", "[phone]"

_TEXTS = {"text", "query", "comment", "expected", "reason", "error", "results", "memories"}

_KEY = re.compile(
    r"""
    -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----
    (?: [\w+/=:,\\\s]++ | -(?!----) )*+ (?: -----END[A-Z ]{0,50}----- )?
    | (?<![\w-]) (?:
        (?: sk | gsk | xai | pplx ) [-_] (?=[\w-]{0,200}?[\dA-Z]) [\w-]{20,}+
        | (?: rk_live | rk_test | whsec | gh[pousr] | github_pat ) _ \w{20,}+
        | (?: hf | npm ) _ [A-Za-z\d]{30,}+
        | (?: glpat | xox[abeprs] | xapp ) - [\w-]{10,}+
        | (?: AKIA | ASIA ) [A-Z\d]{16} \b
        | (?: AIza | ya29\. | pypi-Ag ) [\w-]{30,}+
        | SG\. [\w-]{16,}+ \. [\w-]{16,}+
        | bc_ [\w-]{43} (?![\w-])
        | eyJ [\w-]{8,}+ \. [\w-]{8,}+ \. [\w-]*+
    )
    """,
    re.VERBOSE | re.ASCII,
)
_AS_RUNS = bytes(ord("x" if re.match(rb"[\w.-]", bytes([byte])) else " ") for byte in range(256))
_SHORTEST_KEY = b"x" * 15
_IN_URL = re.compile(r"(://[^\s:/@]{0,100}+:)[^\s/]{1,200}(?=@[\w\[])")
_PASSWORD = r"pass(?:word|wd|phrase|code|wort)|pwd|contraseña|senha|mot\ de\ passe|密码|密碼|パスワード"
_NAME = rf"{_PASSWORD}|(?:api|access|secret|private)[\ _-]?key|secret|token"
_BARE = re.compile(r"[!#-&(-_a-~£§€\u00c0-\u024f\u0370-\u052f]+")
"""A value without quotes. Scripts that are written without spaces end it."""
# The value is only looked at, since one that is no secret may hold the next label.
_LABELLED = re.compile(
    rf"""
    (?: (?: (?P<password>{_PASSWORD}) | {_NAME} ) [\\"'`”’*_]{{0,4}}+ [ \t]{{0,3}}+
        (?: for\ (?:my\ )? [\w.@-]{{1,60}}+ [ *]{{0,3}}+ )?
        (?: (?P<sign> => | [:=：] ) | [是为為は] | (?: is | was | ist | est | es | é )\b :? )
        (?: [*_]{{1,2}}+ (?=\s) )? \s{{0,12}}+
        | \b (?: bearer | authorization:\ basic ) [ ]
    )
    (?= (?P<quote> \\{{0,3}}+ ["'`] ) (?P<quoted> (?: (?!(?P=quote)) \\?+ . ){{1,200}}+ ) (?P=quote)
        | [“‘„«「] (?P<curled> [^“”’»」\n]{{1,200}}+ ) [“”’»」]
        | (?P<bare> {_BARE.pattern.removesuffix("+")}{{1,200}}+ )
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ODD = re.compile(r"[\d@#$%^&*_+=]|[a-z][A-Z]")
_PUNCTUATION = ".,;:)]}"
_HINTS = (
    *("pass", "pwd", "contraseña", "senha", "密码", "密碼", "パスワード"),
    *("key", "secret", "token", "bearer", "basic"),
)
_SECRET_NAME = re.compile(rf"(?:{_NAME}|authorization|cookie)$", re.IGNORECASE)
_FOUR_DIGITS = re.compile(r"\d\d\d\d")
_DIGITS = re.compile(
    r"""
    (?<![A-Za-z\d_]) (?<!\d\.)
    (?: \d{4} (?: \.\d{3,6} ){2,4} | \d (?: [ \u00a0-]{0,3}+ \d ){12,} )
    (?![A-Za-z\d_])
    """,
    re.VERBOSE,
)
_ISSUED = re.compile(
    r"4\d{15}(?:\d{3})?|5[1-5]\d{14}|2[2-7]\d{14}|3[47]\d{13}|3[068]\d{12}|35\d{14}|6[0245]\d{14,17}"
)
_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]{1,64}+@(?:[A-Za-z\d-]{1,63}+\.){1,8}[A-Za-z]{2,24}", re.ASCII)
_PHONE = re.compile(
    r"""
    (?<![\w+]) (?<!\d[.-]) (?:
        \+ \d (?: [ .()-]{0,2} \d ){7,14}
        | (?: 1[ .-] )? (?: \(\d{3}\)[ ]? | \d{3}[ .-] ) \d{3} [ .-] \d{4}
        | 1[3-9]\d [ -]? \d{4} [ -]? \d{4}
        | 0[1-9] (?: [ .-]? \d ){8,9}
    ) (?! \w | [:.-]\d )
    """,
    re.VERBOSE | re.ASCII,
)


def _keys(text: str) -> str:
    # Ordinary text has no run as long as a key, which is far quicker to see than that it has no key.
    if _SHORTEST_KEY in text.encode("ascii", "replace").translate(_AS_RUNS) or "-----" in text:
        text = _KEY.sub(SECRET, text)
    if "://" in text:
        text = _IN_URL.sub(rf"\1{SECRET}", text)
    lowered = text.lower()  # Far quicker than a search that ignores case.
    return _labelled(text) if any(map(lowered.__contains__, _HINTS)) else text


def _labelled(text: str) -> str:
    kept, done = [], 0
    for found in _LABELLED.finditer(text):
        start, end = found.span(found.lastgroup or 0)
        if start >= done and _is_secret(found):
            if found["bare"] and (whole := _BARE.match(text, start)):
                end = start + len(whole[0].rstrip(_PUNCTUATION))
            kept += [text[done:start], SECRET]
            done = end
    return "".join(kept) + text[done:]


def _is_secret(found: re.Match[str]) -> bool:
    """A value has to look like a secret, so "my password is wrong" and "the secret is butter" stay."""
    quoted = found["quoted"] or found["curled"]
    word = (quoted or found["bare"].rstrip(_PUNCTUATION)).rstrip("!?")
    if word.startswith("["):
        return False
    is_odd = " " not in word and bool(_ODD.search(word))
    if not found["password"]:
        return len(word) >= 12 and is_odd
    is_assigned = bool(quoted or found["sign"]) and "\n" not in found[0]
    return len(word) >= 4 and (is_odd or is_assigned)


def _cards(text: str) -> str:
    return _DIGITS.sub(_card_among, text) if _FOUR_DIGITS.search(text) else text


def _card_among(found: re.Match[str]) -> str:
    """An expiry date or a second card may follow with only a space between, so each group may start one."""
    parts, kept, start = re.split(r"(\D+)", found[0]), [], 0
    while start < len(parts):
        ends = range(start + 1, min(start + 10, len(parts) + 1), 2)
        end = next((end for end in ends if _is_card(parts[start:end:2])), None)
        kept += [CARD if end else parts[start], *parts[(after := end or start + 1) : after + 1]]
        start = after + 1
    return "".join(kept)


def _is_card(groups: list[str]) -> bool:
    """Written whole or from a group of four on, in an issuer's range, and with a right check digit."""
    number = "".join(groups)
    if not 13 <= len(number) <= 19 or (len(groups) > 1 and len(groups[0]) != 4):
        return False
    digits = [int(digit) for digit in number]
    luhn = sum(digits[-1::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return luhn % 10 == 0 and bool(_ISSUED.fullmatch("".join(map(str, digits))))


def _emails(text: str) -> str:
    return _EMAIL.sub(EMAIL, text) if "@" in text else text


def _phones(text: str) -> str:
    return _PHONE.sub(PHONE, text)


class Masker:
    def __init__(self, settings: ProjectSettings) -> None:
        self._hides_secrets = settings.mask_secrets
        self._steps: list[Callable[[str], str]] = [_keys, _cards] if settings.mask_secrets else []
        self._steps += [_emails] * settings.mask_emails + [_phones] * settings.mask_phones

    def text(self, text: str) -> str:
        for step in self._steps:
            text = step(text)
        return text

    def record(self, value: Any) -> Any:
        """An event before it is parsed, or a span in place. Ids stay, since events are joined by them."""
        if not self._steps:
            return value
        return self._span(value) if isinstance(value, Span) else self._fields(value)

    def _span(self, span: Span) -> Span:
        span.turns = [self._turn(one) for one in span.turns]
        span.answer = span.answer and self._turn(span.answer)
        span.events = [self._fields(event) for event in span.events]
        return span

    def _turn(self, said: Turn) -> Turn:
        text = self.text(said.text)
        return said if text == said.text else turn(said.role, text, trimmed=said.trimmed)

    def _fields(self, value: Any, depth: int = 0) -> Any:
        if isinstance(value, dict) and depth < 3:
            masked = {name: self._fields(value[name], depth + 1) for name in _TEXTS.intersection(value)}
            if "metadata" in value:
                masked["metadata"] = self._metadata(value["metadata"])
            return value | masked
        if isinstance(value, list) and depth < 3:
            return [self._fields(item, depth + 1) for item in value]
        return self._scalar(value)

    def _metadata(self, value: Any, depth: int = 0, label: str = "") -> Any:
        """`label` is the name, such as `password`, that makes a secret of all that is under it."""
        if isinstance(value, dict) and depth <= MOST_NESTING:
            return {
                name: self._metadata(item, depth + 1, self._label(str(name)) or label)
                for name, item in value.items()
            }
        if isinstance(value, list) and depth <= MOST_NESTING:
            return [self._metadata(item, depth + 1, label) for item in value]
        if label and value and isinstance(value, str):
            return SECRET
        if label not in ("", "token") and type(value) in (int, float):  # Not `time_to_first_token`.
            return SECRET
        return self._scalar(value)

    def _label(self, name: str) -> str:
        found = self._hides_secrets and _SECRET_NAME.search(name)
        return found[0].lower() if found else ""

    def _scalar(self, value: Any) -> Any:
        """A spreadsheet turns a message that is only a card's number into a number."""
        if isinstance(value, str):
            return self.text(value)
        is_long = isinstance(value, int | float) and 10**12 <= value < 10**19 and value % 1 == 0
        return CARD if is_long and self._hides_secrets and _is_card([str(int(value))]) else value
