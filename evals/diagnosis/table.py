"""The attribution table that every project starts with. A row says all that is particular to its cause."""

from enum import StrEnum
from importlib.resources import files
from typing import Any, Literal

import yaml
from pydantic import BaseModel

from evals.history import State

Stage = Literal["extraction", "retrieval", "judgement", "none", "unknown"]
STEPS: tuple[Stage, ...] = ("extraction", "retrieval", "judgement")


class Check(StrEnum):
    """What a regression test for the cause expects."""

    STORED = "stored"  # Extraction keeps the fact.
    STORED_AND_RECALLED = "stored_and_recalled"
    RECALLED = "recalled"  # A search returns it.
    NO_DELETED = "no_deleted"  # A search returns nothing that was deleted.
    NO_FOREIGN = "no_foreign"  # A search returns nothing of another user's.
    ANSWERED = "answered"  # The answer gives it.
    ANSWERED_FIRMLY = "answered_firmly"  # And does not say that it does not know.
    ABSTAINS = "abstains"


_USUAL_CHECK = {"extraction": Check.STORED, "retrieval": Check.RECALLED, "judgement": Check.ANSWERED}


class Handling(BaseModel, frozen=True, extra="forbid"):
    """What reports and replay do with a cause."""

    stage: Stage
    trace_rule: str = ""  # The one that counts it in all traffic.
    check: Check | None = None  # None: it is no memory fault.
    intruder: State | None = None  # Results in this state are what keeps the fact out.
    until_answer: bool = False  # Its test is given all that was said until the answer, not only the fact.
    tags: tuple[str, ...] = ()
    is_missing: bool = True  # The fact failed to arrive, so a probe can supply it.


class CauseRow(Handling, frozen=True):
    title: str
    symptom: str
    verify: str
    fix: str


def read_table(text: str) -> dict[str, CauseRow]:
    stages: dict[Stage, dict[str, dict[str, Any]]] = yaml.safe_load(text)
    return {
        key: CauseRow.model_validate({"stage": stage, "check": _USUAL_CHECK.get(stage)} | row)
        for stage, rows in stages.items()
        for key, row in rows.items()
    }


TABLE = read_table(files(__package__).joinpath("causes.yaml").read_text(encoding="utf-8"))


def handling_of(stage: str, cause: str) -> Handling:
    """A project's own cause gets what is usual for its stage, even if a built-in one has its key."""
    if (row := TABLE.get(cause)) and row.stage == stage:
        return row
    return Handling.model_validate({"stage": stage or "none", "check": _USUAL_CHECK.get(stage)})
