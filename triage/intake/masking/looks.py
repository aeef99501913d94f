"""What a value looks like. A label such as `password` makes a secret only of a value that could be one."""

import re

_STAND_IN = re.compile(
    r"""
    \[.* | <.* | \{.* | \$[{(].* | \$[A-Z_][A-Z\d_]* | \$[a-z_]+ | %[s(].* | %\w+% | (?i: [x*•._#-]+ )
    | (?i: true | false | yes | none | null | undefined | empty | required | optional | string | text
         | hidden | unknown | invalid | incorrect | expired | (?:your|my) [_\ -] [a-z_\ -]+ )
    """,
    re.VERBOSE,
)
_ADDRESS = re.compile(
    r"""
    [a-z][a-z\d+]* :// .* | www\. .* | [\w.+-]+ @ (?:[a-z\d-]+\.)+ [a-z]{2,12}
    | (?: [A-Z]:[\\/] | ~/ | \.\.?[\\/] ) .* | / [a-z]+ | / \.?[A-Za-z][a-z_-]* / [\w./-]*
    | [\w./-]+ \. (?: txt | json | ya?ml | toml | env | ini | conf | pem | key | py | js | md
                    | com | org | net | io ) (?: / .* )?
    """,
    re.VERBOSE,
)
_NAME = r"_*+ [A-Za-z]++ \d{0,3}+ (?: _++ [A-Za-z]++ \d{0,3}+ )*+ _*+"
_CODE = re.compile(
    rf"""
    [&*@$]? (?: [a-z_][a-z\d_]*+ | {_NAME} ) (?: (?: \??\. | -> | :: ) \w++ )*+
      [(\[<] (?! .*[)\]>][^.,;()\[\]>] ) .*
    | [&*@$]? (?: [a-z_]++ | [A-Za-z_]++ (?=\D*$) ) (?: (?: \??\. | -> | :: ) {_NAME} )++ !?
    | [&*]? _*+ [A-Za-z]++ (?: _++ [A-Za-z]++ )*+ _*+
    | \^ [\[(\\] .*
    | [a-z][a-z_]{{2,}}+ \d? = [A-Za-z_] [a-z_.(]*
    """,
    re.VERBOSE,
)
_TERM = re.compile(
    r"""
    (?: (?: wpa | sha | md | aes | rsa | argon | pbkdf | base | utf | oauth | auth | fido
          | tls | ipv | [sv] ) -? \d[\d.]* (?:id)?
      | 1password | 2fa | 0x[\da-f]+ | \d+ (?: st | nd | rd | th | [ap]m | bits? | chars? | % | \+ )
      | \d+ (?: [-/.:] \d+ )+ (?: T[\d:.]+Z? )? | \d+ (?=-[a-z])
    ) (?: - [a-z]+ \d{0,3} )*
    """,
    re.VERBOSE | re.IGNORECASE,
)
"""Dates, sizes and the names of standards, which turn up beside the word `password` and hold digits."""
_SLUG = re.compile(r"(?:(?:[A-Za-z][a-z]{0,14}+\d{0,3}+|[A-Z]{1,12}+\d{0,2}+|\d{1,8}+)(?:[-_/]|$))++")
_HUMP = re.compile(r"[A-Z]+[a-z]*")
_OF_CODE = re.compile("Password|Secret|Token|Key")
_DIGIT_FOR_LETTER = re.compile(r"[A-Za-z][01345]+[a-z]")
_PREFIXED_ID = re.compile(r"[a-z]{2,10}[_-]")
_SYMBOL_WITHIN = re.compile(r"[@#$%^&*+=!?~]\w|\w[@#$%^&*]")


def is_stand_in(value: str) -> bool:
    """It marks where a secret goes, or says where one is."""
    return bool(_STAND_IN.fullmatch(value) or _ADDRESS.fullmatch(value))


def is_slug(value: str) -> bool:
    """Words and short numbers, joined as in a page's address or a resource's name."""
    return bool(_SLUG.fullmatch(value))


def could_be_password(value: str) -> bool:
    """Not a plain word, a path, a URL or a code expression."""
    if len(value) < 4 or is_stand_in(value) or _TERM.fullmatch(value):
        return False
    if value.isalpha():  # Capitals are code's too, but code has them more sparsely, or starts small.
        humps = len(_HUMP.findall(value))
        return humps >= 3 and (len(value) < 4 * humps or (value[0].isupper() and not _OF_CODE.search(value)))
    if _CODE.fullmatch(value):
        return False
    return has_digit(value) or bool(_SYMBOL_WITHIN.search(value)) or value.count("-") >= 3


def could_be_key(value: str) -> bool:
    return len(value) >= 12 and could_be_password(value) and not (is_slug(value))


def is_unlike_a_name(value: str) -> bool:
    """`Office365` could be a password or a product. No product is called `Off1ce#365`."""
    if len(value) < 8 or not (has_digit(value) and could_be_password(value)) or "=" in value.rstrip("="):
        return False
    is_mixed = value not in (value.lower(), value.upper()) and not _OF_CODE.search(value)
    is_scattered = len(re.findall(r"\d+", value)) >= 2 and not is_slug(value) and "." not in value
    is_disguised = bool(_DIGIT_FOR_LETTER.search(value)) and not value.isalnum()
    has_symbol = any(map(str.isalpha, value)) and bool(_SYMBOL_WITHIN.search(value))
    return has_symbol or (is_mixed and (is_scattered or is_disguised) and "/" not in value)


def is_random(value: str) -> bool:
    """As a machine makes a key. Lower-case hex is left alone, since hashes and ids are written so too."""
    return len(value) >= 20 and is_unlike_a_name(value) and not _PREFIXED_ID.match(value)


def has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))
