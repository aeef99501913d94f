"""Prints users' text so that a terminal shows it, and obeys none of it."""

import re
from typing import Any

from rich.console import Console
from rich.text import Text

# Control characters but tab and newline, and the marks that reorder a line.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class PlainConsole(Console):
    """Rich passes escape sequences through, and one can rewrite the screen or fill the clipboard."""

    def __init__(self, **options: Any) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, soft_wrap=True, **options)

    def render_str(self, text: str, **options: Any) -> Text:
        spelled_out = _CONTROL.sub(lambda control: ascii(control[0]).strip("'"), text)
        return super().render_str(spelled_out, **options)
