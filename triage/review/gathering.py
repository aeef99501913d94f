"""Reads what a case's evidence is drawn from. This is the only module here that uses the database."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from weakref import WeakKeyDictionary

from django.db.models import Count, F, Sum

from evals.diagnosis.diagnosing import examine
from evals.diagnosis.evidence import Choice, Evidence, Search
from evals.history import History, StoreHistory
from evals.reading.rules.embeddings import Unavailable, load_embedder
from evals.reading.rules.index import Library, MessageIndex, StoreIndex
from evals.reading.situation import Recalled, Situation, Utterance
from triage.harvest.models import Case, Signal, Source
from triage.intake.exchanges import Transcript, load_transcripts
from triage.intake.histories import load_history
from triage.intake.models import Message, Recall, User
from triage.projects.models import Project

_UNCHANGED = Choice()
_BATCH = 200
# An index lasts as long as the cached history that it was built from.
_INDEXES: WeakKeyDictionary[StoreHistory, StoreIndex] = WeakKeyDictionary()


def gather(case: Case, choice: Choice = _UNCHANGED) -> Evidence:
    return next(_gather([case], choice))[1]


def gather_all(cases: Sequence[Case]) -> Iterator[tuple[Case, Evidence]]:
    """For cases of one project, in no set order. It shares queries among them."""
    by_user = sorted(cases, key=lambda case: case.user_id or 0)
    for start in range(0, len(by_user), _BATCH):
        yield from _gather(by_user[start : start + _BATCH], _UNCHANGED)


def _gather(cases: Sequence[Case], choice: Choice) -> Iterator[tuple[Case, Evidence]]:
    project = cases[0].project
    similarity, notice = None, ""
    if project.settings.semantic:
        try:
            similarity = load_embedder().similarity
        except Unavailable as problem:
            notice = str(problem)
    transcripts = load_transcripts({case.conversation_id for case in cases})
    signals: dict[int, list[Signal]] = defaultdict(list)
    for signal in Signal.objects.filter(case__in=cases):
        signals[signal.case_id].append(signal)
    keys = dict(project.conversations.filter(pk__in=transcripts).values_list("pk", "key"))
    users = User.objects.filter(pk__in={case.user_id for case in cases if case.user_id}).annotate(
        talks=Count("conversations"), revisions=Sum("conversations__revision")
    )
    known = {user.pk: (user, (user.talks, user.revisions)) for user in users}
    last: tuple[int | None, History, Library] | None = None
    for case in cases:
        transcript, key = transcripts[case.conversation_id], keys[case.conversation_id]
        situation = _situation(case, transcript, key, signals[case.pk])
        if case.user_id in known:
            user, stamp = known[case.user_id]
            situation = replace(situation, tenant=user.tenant, user=user.name)
            if last is None or last[0] != user.pk:
                last = user.pk, *_past(project, user, stamp)
            _, history, library = last
        else:
            said = [_utterance(one, key) for one in transcript.messages if one.role == Message.Role.USER]
            history, library = History(), Library(MessageIndex(said), [])
        evidence = examine(situation, choice, history, library, similarity)
        yield case, evidence.model_copy(update={"notice": notice}) if notice else evidence


def _past(project: Project, user: User, stamp: object) -> tuple[History, Library]:
    history = load_history(project, user)
    stores = [_INDEXES.get(part) or _INDEXES.setdefault(part, StoreIndex(part)) for part in history.parts]
    return history, Library(_messages(project.created, user.pk, stamp), stores)


@lru_cache(maxsize=16)
def _messages(created: datetime, user: int, stamp: object) -> MessageIndex:
    """All that the user said, oldest first. `stamp` changes whenever one of their conversations does."""
    rows = (
        Message.objects.filter(conversation__user=user, role=Message.Role.USER)
        .order_by(F("time").asc(nulls_first=True), "place")
        .annotate(conversation_key=F("conversation__key"))
        .defer("metadata")
    )
    said = [_utterance(row, row.conversation_key) for row in rows.iterator()]
    return MessageIndex(said)


def _situation(case: Case, transcript: Transcript, conversation: str, signals: list[Signal]) -> Situation:
    exchange = transcript.exchange(case.answer_id)
    messages = {message.pk: message for message in transcript.messages}
    corrections = [one for one in signals if one.source == Source.CORRECTION and one.message_id in messages]
    complaints = [one for one in signals if one.source in (Source.FEEDBACK, Source.MANUAL)]
    return Situation(
        answer=_utterance(exchange.answer, conversation),
        question=_utterance(exchange.question, conversation) if exchange.question else None,
        turns_before={pk: exchange.position - position for position, pk in enumerate(messages)},
        recalls=[_recalled(recall) for recall in exchange.recalls],
        correction="\n".join(
            messages[pk].text for pk in dict.fromkeys(s.message_id for s in corrections) if pk
        ),
        correction_kind=corrections[0].kind if corrections else "",
        comment=next((one.text for one in complaints if one.text), ""),
        expected=next((one.expected for one in complaints if one.expected), ""),
        disliked=bool(complaints),
        edited=next((one.memory for one in signals if one.source == Source.EDIT), ""),
        traced=[one.kind for one in signals if one.source == Source.TRACE],
    )


def _utterance(message: Message, conversation: str) -> Utterance:
    return Utterance(
        message.pk,
        message.public_id,
        conversation,
        message.text,
        message.time,
        message.name,
        message.seq,
        message.place,
        message.trimmed,
    )


def _recalled(recall: Recall) -> Recalled:
    search = Search(
        query=recall.query,
        k=recall.k,
        floor=recall.floor,
        floor_dropped=recall.floor_dropped,
        latency_ms=recall.latency_ms,
        skipped=recall.skipped,
        error=recall.error,
    )
    return Recalled(search, recall.results, recall.time, recall.trimmed, recall.store_size)
