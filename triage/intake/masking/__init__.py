"""Takes credentials, card numbers and, if asked, e-mail addresses and phone numbers out of what is sent.

No pattern backtracks without bound, so time is linear in the text.
"""

import json
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from triage.intake.masking import looks
from triage.intake.masking.labelled import KEY, PASSWORD, SHORT, labelled
from triage.intake.masking.personal import CARD, is_card, without_cards, without_emails, without_phones
from triage.intake.masking.shaped import shaped
from triage.intake.payloads import decoded
from triage.intake.values import MOST_NESTING
from triage.projects.settings import ProjectSettings
from triage.projects.texts import Text

SECRET = "[secret]"

_USUAL = ProjectSettings()
_ESCAPE = re.compile(r"\\[nrt]")
_PARTED = re.compile(r"(\\[nrt])\n")
_SECRET_NAME = re.compile(
    rf"""(?: (?P<doubtful> token | (?<![a-z])pass | (?-i:_KEY) )
           | {PASSWORD} | {SHORT} | {KEY} | authorization | cookie ) $""",
    re.VERBOSE | re.IGNORECASE,
)
_ID_NAME = re.compile(
    r"(?i: ^ | [\W_] ) (?i: u?u?ids? | ref | order | invoice | tracking | serial | ts | timestamp )"
    r"(?: _no | _number )? $ | [a-z] (?: Ids? | ID ) $",
    re.VERBOSE,
)


def without_secrets(text: str) -> str:
    kept, done = [], 0
    for start, end in sorted([*shaped(text), *labelled(text)]):
        if start >= done:
            kept += [text[done:start], SECRET]
        done = max(done, end)
    return "".join(kept) + text[done:]


def _is_secret(value: Any, *, is_sure: bool) -> bool:
    """Of a value in metadata. `token` is doubtful, since `time_to_first_token` ends in it too."""
    if not isinstance(value, str):
        return is_sure and type(value) in (int, float)
    if is_sure:
        return bool(value) and not looks.is_stand_in(value)
    return len(value) >= 6 and looks.could_be_password(value)


def secretless(value: Any) -> Any:
    """What a span's id may be made from. A span is known by its id alone, so no setting may change that."""
    return Masker(_USUAL).data(value)


@cache
def declared_names() -> tuple[set[str], set[str]]:
    """Those that are free-form, and all that hold text. A snapshot's memories are rows, and so no field."""
    names = {field.name for text in (Text.SENT, Text.ECHO) for field in text.fields()}
    return {field.name for field in Text.ECHO.fields() if field.is_json}, names | {"memories"}


class Masker:
    def __init__(self, settings: ProjectSettings) -> None:
        self._hides_secrets = settings.mask_secrets
        self._steps: list[Callable[[str], str]] = (
            [without_secrets, without_cards] if settings.mask_secrets else []
        )
        self._steps += [without_emails] * settings.mask_emails + [without_phones] * settings.mask_phones
        self._free_form, self._names = declared_names()
        # A text is masked for its id and again for its event, and a log of requests repeats its history.
        self.text = lru_cache(1024)(self._text)

    def _text(self, text: str) -> str:
        for step in self._steps:
            text = step(text)
        if self._steps and _ESCAPE.search(text):
            # In JSON, the letter of a line break would pass for the start of the secret after it.
            text = _ESCAPE.sub("\\g<0>\n", text)
            for step in self._steps:
                text = step(text)
            text = _PARTED.sub(r"\1", text)
        return text

    def record(self, value: Any) -> Any:
        """An event before it is parsed. Ids stay, since events are joined by them."""
        return self._fields(value) if self._steps else value

    def data(self, value: Any) -> Any:
        """What an id may be made from. A value may be stored whole or in parts, so it is masked both ways."""
        whole = self._scalar(value)
        if not (self._steps and isinstance(inner := decoded(value), dict | list)):
            return whole
        parts = self._metadata(inner)
        written = json.dumps(parts, ensure_ascii=False, default=str)
        return whole if (masked := self.text(written)) == written and parts == inner else masked

    def _fields(self, value: Any, depth: int = 0) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict) and depth < 3:
            return value | {
                name: self._metadata(item) if name in self._free_form else self._fields(item, depth + 1)
                for name, item in value.items()
                if name in self._names
            }
        if isinstance(value, list) and depth < 3:
            return [self._fields(item, depth + 1) for item in value]
        return self._scalar(value)

    def _metadata(self, value: Any, depth: int = 0, name: str = "") -> Any:
        """`name` is the one that it stands under, or a further one that makes a secret of all below it."""
        secret = _SECRET_NAME.search(name) if self._hides_secrets else None
        if isinstance(value, dict) and depth <= MOST_NESTING:
            return {
                key: self._metadata(item, depth + 1, name if secret else str(key))
                for key, item in value.items()
            }
        if isinstance(value, list) and depth <= MOST_NESTING:
            return [self._metadata(item, depth + 1, name) for item in value]
        if secret and _is_secret(value, is_sure=not secret["doubtful"]):
            return SECRET
        is_id = _ID_NAME.search(name) and str(value).replace("-", "").removesuffix(".0").isdigit()
        return value if is_id else self._scalar(value)

    def _scalar(self, value: Any) -> Any:
        """A spreadsheet turns a message that is only a card's number into a number."""
        if isinstance(value, str):
            return self.text(value)
        is_long = isinstance(value, int | float) and 10**12 <= value < 10**19 and value % 1 == 0
        return CARD if is_long and self._hides_secrets and is_card([str(int(value))]) else value
