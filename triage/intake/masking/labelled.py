"""Finds secrets by the words around them. The surer those words, the less the value has to look like one."""

import re
from collections.abc import Iterator

from triage.intake.masking import looks

Place = tuple[int, int]

PASSWORD = r"""
    pass? [ _-]? (?: word | wr?d | phrase | code | wort ) | (?: require | store | key ) pass
    | kennwort | wachtwoord | contraseña | senha | palavra-passe | wlan-schlüssel
    | mot\ de\ passe | пароль | 密码 | 密碼 | 口令 | パスワード | 暗証番号 | 비밀번호
    | (?: wi-?fi | wpa\d? | network ) [ _-] key | wi-?fi\ code
"""
SHORT = r"""
    (?<![a-z]) (?: pwd? | p/w | psw | pword | pass | psk | mdp | clave )
    | (?-i: (?<=[a-z]) (?: Pass | Pwd? ) | PWD )
"""
KEY = r"""
    (?: api | access | secret | private | licen[sc]e | encryption | signing | master | account
      | subscription ) [ _-]? key | (?-i: _KEY ) | (?<=[?&]) (?: key | sig ) | secret | token
    | api-schlüssel | (?: clé | clave | chave ) [ ] (?: de\  | d. )? api | 密钥 | apiキー
"""
_HINTS = (
    *(
        "pass",
        "pasw",
        "pw",
        "p/w",
        "psw",
        "psk",
        "mdp",
        "pin ",
        "pin:",
        "kennwort",
        "schlüssel",
        "wachtwoord",
    ),
    *(
        "contraseña",
        "clave",
        "senha",
        "пароль",
        "密",
        "口令",
        "パスワード",
        "暗証番号",
        "비밀번호",
        "fi code",
    ),
    *(
        "key",
        " api",
        "apiキー",
        "sig=",
        "secret",
        "token",
        "bearer",
        "auth",
        "login",
        "g in",
        "gn in",
        "cred",
    ),
    *("gged in", "unlock", "protected"),
)
_LABEL = re.compile(
    rf"""
    (?: (?P<password> {PASSWORD} ) | (?P<short> {SHORT} ) | (?P<key> {KEY} ) | (?P<pin> \b pin (?:\ number)? )
      | (?P<scheme> \b bearer | authorization ["']? :\ ["']? (?: basic | token ) )
      | (?P<login> \b (?: (?: log | sign ) (?: g?ing | g?ed )? \ in | login | credentials | creds | auth
                      | unlock | protected ) ) )
    (?! (?-i: [a-z] ) )
    """,
    re.VERBOSE | re.IGNORECASE,
)

_LETTER = r"[!#-&(-_a-~£§€\u00c0-\u024f\u0370-\u052f]"
"""Of a value without quotes. Scripts that are written without spaces end it."""
_BARE = re.compile(rf"(?:(?!</|[;&,][\w ]{{1,30}}=[^=\s]){_LETTER})++")
_VALUE = rf"""
    (?: (?P<quote> \\{{0,3}}+ ["'`] ) (?P<quoted> (?: (?!(?P=quote)) \\?+ . ){{1,200}}+ ) (?P=quote)
      | [“‘„«「] (?P<curled> [^“”’»」\n]{{1,200}}+ ) [“”’»」]
      | (?P<bare> {_LETTER} ) )
"""
_QUALIFIER = r"""
    [ ]? \( [^()\n]{1,40}+ \)
    | [ ] (?: for | of | on | to | in | at | from | i | für | von | vom
            | de | del | du | do | da | para | pour | от )
      (?: [ ] [\w.@'’-]{1,40}+ ){1,5}?
"""
_VERB = r"""
    ['’]s | [ ] (?: is | was | are | (?: will | should | would | must )\ be | remains | ist | war | lautet
                  | c['’]est | est | es | era | é | è )
    (?: [ ] (?: now | still | just | actually | currently | jetzt | maintenant | ahora | agora ) )? \b
    | [\u4e00-\u9fff]{0,4}? [是为為成] 了? | [はを] | [는은]
"""
_LINK = rf"""
    (?P<suffix> (?: [_-] [a-z\d]{{1,20}}+ ){{1,3}}+ | \d )? (?: (?!['’]s\ ) [\\"'`”’*_\]] ){{0,4}}+
    (?P<qualifier> {_QUALIFIER} )??
    (?: [ \t*]{{0,12}}+ (?P<sign> => | := | -> | ={{1,3}} | [:：→|] | (?<=\w) (?: > | \( (?=["']) )
                            | [-–—](?=\s) | \s{{0,20}}+ value [:=] )
      | (?P<verb> {_VERB} ) [ ]?+ [:：]? )
"""
_THEN = rf"(?: [*_]{{1,2}}+ (?=\s) )? (?P<space> \s{{0,12}}+ ) (?: \*\* )?+ {_VALUE}"
_FOLLOWS = re.compile(_LINK + _THEN, re.VERBOSE | re.IGNORECASE)
_BECOMES = re.compile(
    rf"""(?: {_QUALIFIER} )?? (?: [ ] [a-z]{{2,7}}+ ){{0,3}}?
         [ ] (?: to | auf | en | a | para ) :? [ ] (?: \*\* )?+ {_VALUE}""",
    re.VERBOSE | re.IGNORECASE,
)
_ADJOINS = re.compile(rf"[ \t]{{1,3}}+{_VALUE}", re.VERBOSE)
_PRECEDES = re.compile(
    rf"""
    (?<!{_LETTER}) (?P<bare> {_LETTER}{{4,60}}+ ) ["'”]? [ ]?
    (?: is | as | ist | als | est | es | como | é | 是 )
    (?: [ ] [\w'’-]{{1,12}}+ ){{0,3}} [ \u4e00-\u9fff]{{1,4}} $
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ALSO_WORDS = ("pass", "clave")
_CHANGING = re.compile(r"chang|\b(?:re)?set|updat|switch|änder|cambi|mud[eao]|alter|troc", re.IGNORECASE)
_ABOUT = re.compile(
    r"(?:^|[_-])(?:ids?|name|file|path|url|type|hint|policy|algorithm|hasher|at|field|label|env)$",
    re.IGNORECASE,
)
_ACCOUNT = re.compile(r"(?:user(?:name)?|login|e-?mail) ?[:=] ?\S+[\s,;]+\w*$", re.IGNORECASE)
_WORD = re.compile(r"[^\s\"'`“”‘’(),:：<>\u2e80-\uffef]++")
_NAMES_AN_ID = re.compile(
    r"(?:id|commit|hash|sha\d*|request|trace|error|ticket)(?: is)?\W{1,4}$", re.IGNORECASE
)
_LEADS_UP = re.compile(r"(?:\w / |it['’]s |it is |it was )$", re.IGNORECASE)
_IS_AN_ADJECTIVE = re.compile(r" (?:manager|vault|app|field|hash|policy|hint|reset|generator)", re.IGNORECASE)
_NEAR = 100
_JUDGED = 100
"""A value is judged by this many characters, so that a long one takes no longer."""


def labelled(text: str) -> Iterator[Place]:
    lowered = text.lower()  # Far quicker than a search that ignores case.
    if any(map(lowered.__contains__, _HINTS)):
        done = 0
        for label in _LABEL.finditer(text):
            for start, end in _secrets_of(label, text) if label.start() >= done else ():
                if end - start >= _JUDGED - 10 and (whole := _BARE.match(text, start)):
                    end = done = max(end, _trimmed(whole))  # A label inside it is part of it.
                yield start, end


def _secrets_of(label: re.Match[str], text: str) -> Iterator[Place]:
    kind = label.lastgroup
    if kind not in ("scheme", "login") and (link := _FOLLOWS.match(text, label.end())):
        place = _place_of(link, text)
        if _is_given(label, link, text, place):
            yield place
    if kind in ("password", "short") and (link := _BECOMES.match(text, label.end())):
        start, end = _place_of(link, text)
        is_one = looks.could_be_password if link["bare"] else is_literal
        if is_one(text[start:end].rstrip("!?")) and _CHANGING.search(
            text, max(0, label.start() - 40), end + 15
        ):
            yield start, end
    if link := _ADJOINS.match(text, label.end()):
        place = _place_of(link, text)
        if _is_adjoined(label, link, text, place):
            yield place
    if kind == "password" and not _IS_AN_ADJECTIVE.match(text, label.end()):
        before = _PRECEDES.search(text, max(0, label.start() - _NEAR), label.start())
        if before and _is_mixed(before["bare"]):
            yield before.span("bare")
    if kind != "pin":
        yield from _nearby(text, label)


def _place_of(found: re.Match[str], text: str) -> Place:
    start, end = found.span(found.lastgroup or 0)
    bare = found["bare"] and _BARE.match(text, start, start + _JUDGED)
    return start, _trimmed(bare) if bare else end


def _trimmed(bare: re.Match[str]) -> int:
    return bare.start() + len(bare[0].rstrip(".,;:)]}|").removesuffix("**"))


def _is_given(label: re.Match[str], link: re.Match[str], text: str, place: Place) -> bool:
    """The label is joined to the value, as by `is` or a colon."""
    kind, value = label.lastgroup, text[slice(*place)]
    before = text[max(0, label.start() - _NEAR) : label.start()]
    if link["suffix"] and (_ABOUT.search(link["suffix"]) or value.isdigit()):
        return False
    if kind == "pin":
        return value.isdigit() and 4 <= len(value) <= 8
    if link["bare"]:
        value = value.rstrip("!?")
    if kind == "key":
        return " " not in value and looks.could_be_key(value)
    is_direct = not (link["suffix"] or link["qualifier"] or "\n" in link["space"])
    is_variable = label[0].isupper() and link["sign"] == "=" and not link["space"]
    is_written_out = is_variable or link["sign"] == ">" or (before.endswith("--") and link["sign"] == "=")
    if is_direct and (is_written_out or (not link["bare"] and link["sign"] != "(")):
        return is_literal(value)
    if is_direct and link["sign"] == ":" and _ACCOUNT.search(before) and text[place[1] :][:1] in "\r\n":
        return is_literal(value)
    if " " in value:
        return kind == "password" and bool(link["verb"]) and is_literal(value)
    return _is_mixed(value) if label[0].lower() in _ALSO_WORDS else looks.could_be_password(value)


def _is_adjoined(label: re.Match[str], link: re.Match[str], text: str, place: Place) -> bool:
    """Nothing but a space stands between them."""
    kind, value = label.lastgroup, text[slice(*place)]
    if kind in ("scheme", "key"):
        is_flag = kind == "scheme" or text[max(0, label.start() - 2) : label.start()] == "--"
        return " " not in value and looks.could_be_key(value) and (is_flag or looks.is_unlike_a_name(value))
    if kind not in ("password", "short"):
        return False
    if text.endswith("-", 0, label.start()) or (
        label[0].isupper() and not link["bare"]
    ):  # An option, or SQL.
        return looks.could_be_password(value) if link["bare"] else is_literal(value)
    return label[0].lower() not in _ALSO_WORDS and _is_mixed(value)


def _nearby(text: str, label: re.Match[str]) -> Iterator[Place]:
    """Whatever the words between, what is near the label goes if it can hardly be anything else."""
    since, until = max(0, label.start() - _NEAR // 2), label.end() + _NEAR
    for word in _WORD.finditer(text, since, until):
        value, start = word[0].rstrip(".;]}|?"), word.start()
        is_whole = (start > since or not since) and word.end() < until
        if not (is_whole and looks.has_digit(value)) or start <= label.start() < word.end():
            continue
        lead = text[max(0, start - 20) : start]
        if label.lastgroup in ("key", "scheme"):
            is_secret = looks.is_random(value) and not _NAMES_AN_ID.search(lead)
        else:
            is_secret = looks.is_unlike_a_name(value) and not _NAMES_AN_ID.search(lead)
            is_secret |= start > label.end() and _is_mixed(value) and bool(_LEADS_UP.search(lead))
        if is_secret and not value.startswith("//"):
            yield start, start + len(value)


def is_literal(value: str) -> bool:
    """Quotes or a command line show that it is the value itself, so a plain word will do."""
    is_about_one = not looks.has_digit(value) and _LABEL.search(value) and not looks.could_be_password(value)
    return len(value) >= 4 and not (looks.is_stand_in(value) or is_about_one)


def _is_mixed(value: str) -> bool:
    has_both = looks.has_digit(value) and any(map(str.islower, value))
    return len(value) >= 6 and has_both and looks.could_be_password(value)
