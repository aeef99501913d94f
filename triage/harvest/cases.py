"""Keeps one case for each answer that has a signal."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q, QuerySet

from evals.hashing import hash64
from evals.text import fold
from triage.harvest.models import Case, Cases, Signal, Source
from triage.harvest.traces import FAINT, GRAVE
from triage.intake.bulk import delete, pages
from triage.intake.changes import Harvest
from triage.intake.exchanges import Exchange
from triage.intake.models import Conversation
from triage.jobs.queue import Work
from triage.projects.models import Project

MOST_SEARCHED = 2000
DESCRIBED = ["user", "question", "time", "week", "source", "urgent", "words"]


class Alert(Work):
    kind, lane, key = "alert", "webhook", "alert"


@dataclass
class Signalled:
    """An answer, and the signals that its events give it now."""

    conversation: Conversation
    exchange: Exchange
    signals: list[Signal] = field(default_factory=list)
    remarks: list[Signal] = field(default_factory=list)
    """Signals that join a case, but are no reason to open one."""


def reconcile(project: Project, whole: Collection[int], answers: Sequence[Signalled]) -> list[int]:
    """Makes the answers' cases follow their signals, and returns them. Runs in the caller's transaction.

    `whole` has the conversations all of whose answers are given.
    A case whose signals are all gone goes too, unless a member has worked on it. Status is never changed.
    """
    in_tails = [found.exchange.answer.pk for found in answers if found.conversation.pk not in whole]
    known: dict[int, Case] = {}
    wanted = [Q(conversation__in=page) for page in pages(whole)]
    for some in wanted + [Q(answer__in=page) for page in pages(in_tails)]:
        stored = Case.objects.filter(some).order_by("pk").select_for_update(no_key=True)
        known |= {case.answer_id: case for case in stored.prefetch_related("signals__message")}
    new: list[Case] = []
    kept: list[Case] = []
    new_signals: list[Signal] = []
    outdated: list[int] = []
    for found in answers:
        case = known.pop(found.exchange.answer.pk, None)
        had = list(case.signals.all()) if case else []
        flags = [signal for signal in had if signal.source == Source.MANUAL]
        if found.signals or flags:
            found.signals += found.remarks
        signals = found.signals + flags or (had if case and case.touched else [])
        if not signals:
            if case and not case.touched:  # A signal goes with its message, which may have been retracted.
                case.delete()
            continue
        case = case or Case(project=project, answer=found.exchange.answer, conversation=found.conversation)
        (kept if case.pk else new).append(case)
        describe(case, found.exchange, found.conversation, signals)
        if _contents(signals) != _contents(had):
            outdated += [signal.pk for signal in had if signal not in flags]
            for signal in found.signals:
                signal.case = case
            new_signals += found.signals

    # Those that are left are in conversations that turned out to be replay traffic.
    delete(Case, (case.pk for case in known.values() if not case.touched))
    delete(Signal, outdated)
    Case.objects.bulk_create(kept, update_conflicts=True, unique_fields=["id"], update_fields=DESCRIBED)
    Case.objects.bulk_create(new)
    Signal.objects.bulk_create(new_signals)
    if project.settings.webhook_url and any(case.urgent for case in new + kept):
        Alert().enqueue(project)
    return [case.pk for case in new + kept]


def suggest_again(project: Project, cases: QuerySet[Case]) -> None:
    cases.update(stale=True)
    Harvest().enqueue(project)


def let_go(cases: Cases) -> None:
    """Lets harvest withdraw those that nobody worked on, should they be left with no signal."""
    # The lock waits for a verdict that is being given, which the update's own condition then sees.
    touched = cases.filter(touched=True).locked()
    touched.exclude(pk__in=touched.worked_on()).update(touched=False)


def describe(case: Case, exchange: Exchange, conversation: Conversation, signals: Sequence[Signal]) -> None:
    answer = exchange.answer
    texts = [exchange.question.text if exchange.question else "", answer.text]
    for signal in signals:
        texts += [signal.message.text if signal.message else "", signal.text, signal.expected]
    case.user_id, case.question = conversation.user_id, exchange.question
    case.time = answer.moment
    case.week = conversation.project.week_of(case.time)
    reasons = [signal for signal in signals if signal.kind not in FAINT] or signals
    case.source = min((signal.source for signal in reasons), key=Source.values.index)
    case.urgent = any(signal.kind in GRAVE for signal in signals)
    case.lot = lot("draw", conversation, exchange)
    case.words = fold("\n".join(text[:MOST_SEARCHED] for text in texts if text))


def lot(purpose: str, conversation: Conversation, exchange: Exchange) -> float:
    """As good as random, but the same however often and in whatever order the events are sent."""
    return hash64(purpose, conversation.key, exchange.answer.identity) % 2**53 / 2**53


def _contents(signals: Sequence[Signal]) -> list[tuple[Any, ...]]:
    return sorted(
        (
            each.source,
            each.kind,
            each.rule,
            each.message_id or 0,
            each.memory,
            each.text,
            each.expected,
            each.spans,
        )
        for each in signals
    )
