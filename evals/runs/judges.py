"""Judges decide whether a text says what a check looks for. A change in behaviour is a new version."""

from collections.abc import Callable
from dataclasses import dataclass

from evals import text
from evals.errors import SetError
from evals.runs.answers import gives
from evals.sets import JudgePin


@dataclass(frozen=True)
class Judge:
    pin: JudgePin
    mentions: Callable[[str, str], bool]
    reveals: Callable[[str, str], bool]  # Even in a denial, which is how forgotten things leak too.
    abstains: Callable[[str], bool]
    gives: Callable[[str, str], bool]  # An answer may also say it in another order.


TEXT_JUDGE = Judge(JudgePin(name="text", version="1"), text.mentions, text.contains, text.abstains, gives)
_JUDGES = {judge.pin: judge for judge in [TEXT_JUDGE]}


def judge_for(pin: JudgePin) -> Judge:
    if pin not in _JUDGES:
        raise SetError(f"judge: this release has no judge {pin}. It has {', '.join(map(str, _JUDGES))}.")
    return _JUDGES[pin]
