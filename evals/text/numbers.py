"""Numbers in digits, English words or Chinese numerals, brought to one spelling."""

import re
from decimal import Decimal

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_SMALL_ORDINAL = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_UNITS = {word: n for words in (_SMALL, _SMALL_ORDINAL) for n, word in enumerate(words.split())}
_DECADES = {word: 20 + 10 * n for n, word in enumerate(_TENS.split())} | {"twentieth": 20, "thirtieth": 30}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "k": 1000}
_CHINESE_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_CHINESE_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}

_ONE_TO_NINE = "|".join(word for word, n in _UNITS.items() if 0 < n < 10)
BELOW_HUNDRED = rf"(?:(?:{'|'.join(_DECADES)})(?:[- ](?:{_ONE_TO_NINE}))?|{'|'.join(_UNITS)})(?![a-z])"
_SCALE = r"(?:hundred|thousand|million|billion)(?![a-z])"
ENGLISH = rf"(?:{BELOW_HUNDRED}|{_SCALE})(?: {_SCALE}(?: (?:and )?{BELOW_HUNDRED})?){{0,4}}"
CHINESE = "[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,15}"
DIGITS = (
    r"(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,40})(?:\.\d{1,20})?"
    rf"(?:(?:st|nd|rd|th|k)(?![a-z])| {_SCALE}|[百千万亿])?"
)
FIRST_WORDS = frozenset(_UNITS | _DECADES | _SCALES) - {"k"}


def spell(number: str) -> str:
    """Plain digits for lower-case text that matches DIGITS, ENGLISH or CHINESE."""
    if digits := re.match(r"[\d,.]+", number):
        suffix = number[digits.end() :].strip()
        plain = digits[0].replace(",", "")
        if len(plain) > 15 or re.fullmatch(r"0\d{2,}", plain):
            return plain  # An identifier: its zeros count.
        value = Decimal(plain) * (_SCALES | _CHINESE_SCALES).get(suffix, 1)
        return f"{value.normalize():f}"
    return str(_english(number) if number.isascii() else _chinese(number))


def _english(number: str) -> int:
    total = group = 0
    for word in re.findall("[a-z]+", number):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += _UNITS.get(word, 0) + _DECADES.get(word, 0)
    return total + group


def _chinese(number: str) -> int:
    if all(numeral in _CHINESE_DIGITS for numeral in number):
        return int("".join(str(_CHINESE_DIGITS[numeral]) for numeral in number))
    total = group = digit = 0
    for numeral in number:
        if numeral in _CHINESE_DIGITS:
            digit = _CHINESE_DIGITS[numeral]
        elif (scale := _CHINESE_SCALES[numeral]) < 10**4:
            group, digit = group + (digit or 1) * scale, 0
        else:
            total, group, digit = total + (group + digit) * scale, 0, 0
    # A last bare digit takes the next scale down: 三千五 is 3,500.
    return total + group + digit * (_CHINESE_SCALES.get(number[-2:-1], 10) // 10)
