"""Takes an erased user out of others' data: recalls that leaked their memories, and shared memories."""

import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from evals.diagnosis.evidence import Evidence, Returned
from triage.harvest.cases import describe
from triage.harvest.models import Case, Measurement, Signal
from triage.intake.changes import Change
from triage.intake.exchanges import load_transcripts
from triage.intake.leaks import blanked, is_unique, without_memories
from triage.intake.models import Conversation, Feedback, Listing, Message, Recall, Snapshot, Write
from triage.intake.tombstones import ERASED
from triage.privacy.erasure.subject import Subject, unnamer
from triage.review.models import Activity, ReviewState, Suggestion, Verdict

Clean = Callable[[str], str]
EventModel = type[Message | Recall | Feedback | Write | Snapshot]

_TYPED = {"note", "comment", "fact"}
_QUOTE = re.compile("(?<=“)([^“”]+?)…?(?=”)")


def leaking_recalls(subject: Subject) -> list[int]:
    """Others' recalls that hold one of their memories."""
    others = Recall.objects.filter(conversation__project=subject.project).exclude(
        conversation__in=subject.conversations
    )
    return [
        pk
        for pk, results, tenant in others.values_list("pk", "results", "conversation__tenant").iterator()
        if any(subject.owns(result, tenant) for result in results or ())
    ]


def copies_in_metadata(subject: Subject) -> list[tuple[EventModel, int, Any]]:
    """Others' events whose metadata holds one of their memories, each with what is left of it."""
    found: list[tuple[EventModel, int, Any]] = []
    for model in (Message, Recall, Feedback, Write, Snapshot):
        is_stored = model in (Write, Snapshot)
        of, theirs = ("user", subject.users) if is_stored else ("conversation", subject.conversations)
        rows = model.objects.filter(metadata__isnull=False, **{f"{of}__project": subject.project})
        others = rows.exclude(**{f"{of}__in": theirs}).values_list("pk", "metadata", f"{of}__tenant")
        for pk, metadata, tenant in others.iterator():
            if (kept := without_memories(metadata, partial(subject.owns, tenant=tenant))) != metadata:
                found.append((model, pk, kept))
    return found


def blank_leaks(subject: Subject, recall: Recall) -> list[Case] | None:
    """The cases that showed their memory, or None if the recall held nothing of theirs after all."""
    conversation = recall.conversation
    leaked = [result for result in recall.results or [] if subject.owns(result, conversation.tenant)]
    if not leaked:
        return None
    texts = {result["text"] for result in leaked if "text" in result}
    ids = {result["id"] for result in leaked if "id" in result}
    named = [one for one in leaked if one.get("tenant") or one.get("user")]
    owners = {" / ".join(filter(None, [one.get("tenant"), one.get("user") or "shared"])) for one in named}
    ownerless = {(one.get("id", ""), one.get("text", "")) for one in leaked if one not in named}
    quotes = {*texts, *(text.rstrip(".。") for text in texts), *filter(is_unique, ids)}
    unquoted = unnamer(quotes)
    clean = unnamer({*quotes, *owners, subject.name, *(one.get("user", "") for one in leaked)})

    recall.results = [blanked(result) if result in leaked else result for result in recall.results or []]
    recall.metadata, recall.error = None, clean(recall.error)  # Metadata often has the store's whole reply.
    recall.save(update_fields=["results", "metadata", "error"])
    for measurement in Measurement.objects.filter(recall=recall):
        measurement.memories = [memory for memory in measurement.memories if memory not in ids]
        measurement.save(update_fields=["memories"])
    was_repeated = _unquote_events(conversation, unquoted)

    def is_leak(result: Returned) -> bool:
        return result.owner in owners or any(
            result.id == memory and text in ("", result.text) for memory, text in ownerless
        )

    cases = conversation.cases.all()
    change = partial(_without_leak, is_leak=is_leak, texts=texts, unquoted=unquoted, clean=clean)
    changed = _rewrite_evidence(cases, change)
    Signal.objects.filter(case__in=cases, memory__in=ids, kind__in=["wrong_user", "duplicates"]).update(
        memory=""
    )
    Suggestion.objects.filter(case__in=changed, memory__in=ids).update(memory="")
    Suggestion.objects.filter(case__in=changed).update(opinion=None)
    _clean_notes(cases, clean)
    transcript = load_transcripts([conversation.pk])[conversation.pk]
    for case in cases.all():
        if signals := list(case.signals.all()):
            describe(case, transcript.exchange(case.answer_id), conversation, signals)
            case.save(update_fields=["words"])
    return list(cases) if was_repeated else changed


def _unquote_events(conversation: Conversation, unquoted: Clean) -> bool:
    """A prompt or an answer may repeat a memory word for word. The other user's own words stay."""
    was_repeated = False
    for message in conversation.messages.exclude(role=Message.Role.USER):
        if (text := unquoted(message.text)) != message.text:
            conversation.messages.filter(pk=message.pk).update(text=text)
            was_repeated = True
    for model in (Message, Recall, Feedback):
        rows = model.objects.filter(conversation=conversation, metadata__isnull=False)
        for pk, metadata in rows.values_list("pk", "metadata"):
            if (kept := _cleaned(metadata, unquoted)) != metadata:
                rows.filter(pk=pk).update(metadata=kept)
    return was_repeated


def _cleaned(value: Any, clean: Clean) -> Any:
    if isinstance(value, dict):
        return {name: _cleaned(item, clean) for name, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, clean) for item in value]
    return clean(value) if isinstance(value, str) else value


def _without_leak(
    evidence: Evidence,
    *,
    is_leak: Callable[[Returned], bool],
    texts: Collection[str],
    unquoted: Clean,
    clean: Clean,
) -> Evidence:
    secrets = [" ".join(text.split()) for text in texts]
    changes: dict[str, Any] = {"complaint": clean(evidence.complaint), "expected": clean(evidence.expected)}
    changes["choice"] = evidence.choice.model_copy(update={"fact": clean(evidence.choice.fact)})
    fact, is_reworded = evidence.fact, any(new != getattr(evidence, name) for name, new in changes.items())
    forgotten: dict[str, Any] = {}
    # A fact is cut from a complaint, so it can be a piece of their memory. So can the words in a conflict.
    if fact and is_reworded and fact.origin in ("comment", "expected", "reviewer"):
        secrets.append(" ".join(fact.text.split()))
        changes["fact"], forgotten = fact.model_copy(update={"text": ERASED}), {"conflict": None}
        changes["memories"] = tuple(one.model_copy(update=forgotten) for one in evidence.memories)
    if (answer := unquoted(evidence.answer.text)) != evidence.answer.text:
        changes["answer"] = evidence.answer.model_copy(update={"text": answer, "spans": ()})

    def shown(result: Returned) -> Returned:
        if not is_leak(result):
            return result.model_copy(update=forgotten)
        owner = result.owner and ERASED
        return Returned(
            text=ERASED, owner=owner, rank=result.rank, score=result.score, injected=result.injected
        )

    changes["recalls"] = tuple(
        search.model_copy(
            update={
                "results": search.results and tuple(map(shown, search.results)),
                "error": clean(search.error),
            }
        )
        for search in evidence.recalls
    )
    if evidence.model_copy(update=changes) == evidence:
        return evidence

    def retold(sentence: str) -> str:
        """A sentence of ours quotes only the start of a long text."""
        return clean(
            _QUOTE.sub(lambda it: ERASED if any(it[1] in one for one in secrets) else it[0], sentence)
        )

    for name, step in evidence.steps.items():
        changes[name] = step.model_copy(update={"summary": retold(step.summary)})
    suggestion = evidence.suggestion
    leaks = {one.id for search in evidence.recalls for one in search.results or () if is_leak(one)}
    memory = None if suggestion.memory in leaks else suggestion.memory
    changes["suggestion"] = suggestion.model_copy(
        update={"reason": retold(suggestion.reason), "need": retold(suggestion.need), "memory": memory}
    )
    return evidence.model_copy(update=changes)


def _clean_notes(cases: QuerySet[Case], clean: Clean) -> None:
    for verdict in Verdict.objects.filter(case__in=cases).exclude(note=""):
        Verdict.objects.filter(pk=verdict.pk).update(note=clean(verdict.note))
    for activity in Activity.objects.filter(case__in=cases).exclude(kind=Activity.Kind.ASSIGNED):
        Activity.objects.filter(pk=activity.pk).update(text=clean(activity.text))
    for review_state in ReviewState.objects.filter(case__in=cases):
        typed = {
            column: {name: _cleaned(one, clean) if name in _TYPED else one for name, one in kept.items()}
            for column, kept in (("draft", review_state.draft), ("choice", review_state.choice))
        }
        ReviewState.objects.filter(pk=review_state.pk).update(**typed)
    for signal in Signal.objects.filter(case__in=cases, kind="flagged"):
        Signal.objects.filter(pk=signal.pk).update(text=clean(signal.text), expected=clean(signal.expected))


def unlink_shared(subject: Subject, change: Change) -> int:
    """A tenant's shared memories stay, but no longer point to the user's conversations. Says how many did."""
    project = subject.project
    if not (subject.user and (shared := project.users.filter(tenant=subject.tenant, name="").first())):
        return 0
    theirs = subject.conversations.values("key")
    others = project.conversations.filter(tenant=subject.tenant, key__in=theirs).exclude(
        user__name=subject.user
    )
    keys = set(theirs.exclude(key__in=others.values("key")).values_list("key", flat=True))
    memories = set(shared.writes.filter(conversation__in=keys).values_list("memory", flat=True))
    shared.writes.filter(conversation__in=keys).update(conversation="")
    for model in (Write, Listing):
        for pk, memory, sources in model.objects.filter(~Q(sources=[]), user=shared).values_list(
            "pk", "memory", "sources"
        ):
            if (kept := [one for one in sources if one["conversation"] not in keys]) != sources:
                model.objects.filter(pk=pk).update(sources=kept)
                memories.add(memory)

    def without_sources(evidence: Evidence) -> Evidence:
        matches = [
            match.model_copy(
                update={"sources": tuple(s for s in match.sources if s.conversation not in keys)}
            )
            for match in evidence.memories
        ]
        return evidence.model_copy(update={"memories": tuple(matches)})

    if memories:
        change.to_stores([shared])
        _rewrite_evidence(project.cases.filter(user__tenant=subject.tenant), without_sources)
    return len(memories)


def _rewrite_evidence(cases: QuerySet[Case], change: Callable[[Evidence], Evidence]) -> list[Case]:
    """Wherever these cases keep evidence. Returns those whose evidence changed."""
    changed = set()
    for model in (Suggestion, ReviewState, Verdict):
        marks = {"erased": timezone.now()} if model is Verdict else {}
        rows = model.objects.filter(case__in=cases, evidence__isnull=False)
        for pk, case, stored in rows.values_list("pk", "case", "evidence").iterator():
            before = Evidence.model_validate(stored)
            if (after := change(before)) != before:
                rows.filter(pk=pk).update(
                    evidence=after.model_dump(mode="json", exclude_defaults=True), **marks
                )
                changed.add(case)
    return list(Case.objects.filter(pk__in=changed))
