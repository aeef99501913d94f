"""Card numbers, e-mail addresses and phone numbers."""

import re

CARD, EMAIL, PHONE = "[card number]", "[e-mail]", "[phone]"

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
_OTHER_NUMBER = re.compile(
    r"""
    (?<![a-z]) (?: id | order | tracking | invoice | ref(?:erence)? | serial | imei | ticket | 订单号 | 单号 )
    (?: [ _](?:number|no\.?) )? (?: [ ]is )? [\s"':=#：是]{0,4} $
    """,
    re.VERBOSE | re.IGNORECASE,
)


def without_cards(text: str) -> str:
    return _DIGITS.sub(_card_among, text) if _FOUR_DIGITS.search(text) else text


def _card_among(found: re.Match[str]) -> str:
    """An expiry date or a second card may follow with only a space between, so each group may start one."""
    if _OTHER_NUMBER.search(found.string, max(0, found.start() - 30), found.start()):
        return found[0]
    parts, kept, start = re.split(r"(\D+)", found[0]), [], 0
    while start < len(parts):
        ends = range(start + 1, min(start + 10, len(parts) + 1), 2)
        end = next((end for end in ends if is_card(parts[start:end:2])), None)
        kept += [CARD if end else parts[start], *parts[(after := end or start + 1) : after + 1]]
        start = after + 1
    return "".join(kept)


def is_card(groups: list[str]) -> bool:
    """Written whole or from a group of four on, in an issuer's range, and with a right check digit."""
    number = "".join(groups)
    if not 13 <= len(number) <= 19 or (len(groups) > 1 and len(groups[0]) != 4):
        return False
    digits = [int(digit) for digit in number]
    luhn = sum(digits[-1::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return luhn % 10 == 0 and bool(_ISSUED.fullmatch("".join(map(str, digits))))


def without_emails(text: str) -> str:
    return _EMAIL.sub(EMAIL, text) if "@" in text else text


def without_phones(text: str) -> str:
    return _PHONE.sub(PHONE, text)
