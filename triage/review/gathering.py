"""Reads a case's record from the database, and has it diagnosed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db.models import F, Min, OuterRef

from evals.diagnosis.diagnosing import diagnose
from evals.diagnosis.evidence import Evidence
from evals.reading.model.reader import NotAskedYet
from evals.reading.rules.embeddings import Unavailable, load_embedder
from evals.reading.rules.reader import WordRules
from evals.reading.shapes import Choice
from evals.reading.situation import Prompted, Recalled, Situation, Utterances
from triage.harvest.models import Case, Signal, Source
from triage.harvest.strangers import name_owners
from triage.intake.changes import WHOLE, Since
from triage.intake.exchanges import Transcript, in_order
from triage.intake.histories import Histories
from triage.intake.models import Message, Prompt, User
from triage.intake.passages import texts_of
from triage.intake.tails import TURNS_BEFORE, load_tails
from triage.projects.models import Project
from triage.reading.replies import reader_of
from triage.review.said import Sayings, utterance

_UNCHANGED = Choice()
_BATCH = 200
_RECALL_FIELDS = attrgetter(*Recalled._fields)


def gather(case: Case, choice: Choice = _UNCHANGED) -> Evidence:
    return next(_gather([case], choice))[1]


def gather_all(cases: Sequence[Case]) -> Iterator[tuple[Case, Evidence]]:
    """For cases of one project, in no set order. It shares queries among them."""
    by_user = sorted(cases, key=lambda case: case.user_id or 0)
    for start in range(0, len(by_user), _BATCH):
        yield from _gather(by_user[start : start + _BATCH], _UNCHANGED)


def _gather(cases: Sequence[Case], choice: Choice) -> Iterator[tuple[Case, Evidence]]:
    project = cases[0].project
    rules, model, notice = WordRules(), reader_of(project), ""
    if project.settings.semantic:
        try:
            rules = WordRules(load_embedder().similarity)
        except Unavailable as problem:
            notice = str(problem)
    for case, situation in situations_of(cases, choice):
        asks = model if situation.is_for_a_model else None
        try:
            evidence = diagnose(situation, asks or rules)
        except NotAskedYet:
            evidence = diagnose(situation, rules).model_copy(update={"awaits_model": True})
        yield case, evidence.model_copy(update={"notice": notice}) if not evidence.read_by else evidence


def situations_of(cases: Sequence[Case], choice: Choice = _UNCHANGED) -> Iterator[tuple[Case, Situation]]:
    """For cases of one project. Those of one user share queries if they stand together."""
    if not cases:
        return
    project = cases[0].project
    transcripts = _transcripts(cases)
    prompts = _prompts(project, cases, transcripts)
    signals: dict[int, list[Signal]] = defaultdict(list)
    for signal in Signal.objects.filter(case__in=cases):
        signals[signal.case_id].append(signal)
    if any(case.urgent for case in cases):
        name_owners(transcripts)
    keys = dict(project.conversations.filter(pk__in=transcripts).values_list("pk", "key"))
    in_turn = dict.fromkeys(case.user_id for case in cases if case.user_id)
    users = User.objects.in_bulk(in_turn)
    histories = Histories(project, [users[pk] for pk in in_turn if pk in users])
    sayings = Sayings(project, users)
    for user_id, theirs in groupby(cases, lambda case: case.user_id or 0):
        past: dict[str, Any] = {}
        if user := users.get(user_id):
            past = {"tenant": user.tenant, "user": user.name, "history": histories.of(user)}
            past["said"] = sayings.of(user.pk)
        for case in theirs:
            transcript, key = transcripts[case.conversation_id], keys[case.conversation_id]
            situation = _situation(case, transcript, key, signals[case.pk])
            if not user:  # This conversation is all that is known of them.
                spoken = (one for one in transcript.messages if one.role == Message.Role.USER)
                past["said"] = Utterances([utterance(one, key) for one in spoken])
            yield case, replace(situation, prompt=prompts.get(case.pk), choice=choice, **past)


def prompt_of(case: Case) -> Prompted | None:
    return _prompts(case.project, [case], _transcripts([case])).get(case.pk)


def _transcripts(cases: Sequence[Case]) -> dict[int, Transcript]:
    """Of a long conversation: from before its first case here, with all the turns that a prompt held."""
    answers = Message.objects.filter(pk__in=[case.answer_id for case in cases]).values_list("conversation")
    since = {pk: Since(place) for pk, place in answers.annotate(Min("place"))}
    since |= {case.conversation_id: WHOLE for case in cases if not case.user_id}
    tails = load_tails(since, prompts=True)
    prompts = (
        one for tail in tails.values() if tail.skipped for each in tail.exchanges for one in each.prompts
    )
    longest = max((prompt.history or 0 for prompt in prompts), default=0) + 1
    return load_tails(since, prompts=True, turns_before=longest) if longest > TURNS_BEFORE else tails


def _prompts(
    project: Project, cases: Sequence[Case], transcripts: dict[int, Transcript]
) -> dict[int, Prompted]:
    """By the case's pk. An answer's prompts are parts of one, which is whole if one of them says so."""
    exchanges = {case: transcripts[case.conversation_id].exchange(case.answer_id) for case in cases}
    firsts = _first_prompts({case.user_id for case in cases if case.user_id and exchanges[case].prompts})
    own = [prompt for exchange in exchanges.values() for prompt in exchange.prompts]
    texts = texts_of(project, [*own, *firsts.values()])
    found = {}
    for case, exchange in exchanges.items():
        if parts := in_order(exchange.prompts):
            history = max((one.history for one in parts if one.history is not None), default=None)
            before = transcripts[case.conversation_id].messages[: max(0, exchange.position - 1)]
            first = firsts.get(case.user_id or 0)
            found[case.pk] = Prompted(
                "\n\n".join(filter(None, map(texts.get, parts))),
                is_whole=not all(one.trimmed for one in parts),
                history=history,
                turns="\n".join(one.text for one in before[-history:]) if history else "",
                first=texts[first] if first and first not in parts else "",
                first_time=first.time if first else None,
            )
    return found


def _first_prompts(users: Collection[int]) -> dict[int, Prompt]:
    theirs = Prompt.objects.filter(conversation__user=OuterRef("pk")).exclude(time=None)
    firsts = User.objects.filter(pk__in=users).values(first=theirs.order_by("time", "place").values("pk")[:1])
    rows = Prompt.objects.filter(pk__in=firsts).annotate(owner=F("conversation__user")).defer("metadata")
    return {row.owner: row for row in rows}


def _situation(case: Case, transcript: Transcript, conversation: str, signals: list[Signal]) -> Situation:
    exchange = transcript.exchange(case.answer_id)
    messages = {message.pk: message for message in transcript.messages}
    corrections = [one for one in signals if one.source == Source.CORRECTION and one.message_id in messages]
    complaints = [one for one in signals if one.source in (Source.FEEDBACK, Source.MANUAL)]
    return Situation(
        answer=utterance(exchange.answer, conversation),
        question=utterance(exchange.question, conversation) if exchange.question else None,
        turns_before={pk: exchange.position - position for position, pk in enumerate(messages)},
        turns_unlisted=transcript.skipped and exchange.position + transcript.skipped,
        recalls=[Recalled(*_RECALL_FIELDS(recall)) for recall in exchange.recalls],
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
