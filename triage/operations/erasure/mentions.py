"""Takes an erased user out of others' data: recalls that leaked their memories, and shared memories."""

from collections.abc import Callable, Collection

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from triage.harvest.models import Case, Signal
from triage.intake.leaks import blanked
from triage.intake.models import Listing, Recall, Write
from triage.intake.tombstones import ERASED
from triage.operations.erasure.subject import Subject, unnamer
from triage.review.evidence.shapes import Evidence, Result
from triage.review.models import Activity, Seat, Suggestion, Verdict


def leaking_recalls(subject: Subject) -> list[int]:
    """Others' recalls that hold one of their memories."""
    others = Recall.objects.filter(conversation__project=subject.project).exclude(
        conversation__in=subject.conversations
    )
    # A tenant may have too many users to search for each.
    naming = subject.in_json("json") | (Q() if subject.user else Q(json__contains='"user": '))
    suspects = others.alias(json=Cast("results", TextField())).filter(naming)
    return [
        pk
        for pk, results, tenant in suspects.values_list("pk", "results", "conversation__tenant").iterator()
        if any(subject.owns(result, tenant) for result in results or ())
    ]


def blank_leaks(subject: Subject, recall: Recall) -> list[Case] | None:
    """The cases that showed the recall, or None if it held nothing of theirs after all."""
    tenant, conversation = recall.conversation.tenant, recall.conversation
    leaked = [result for result in recall.results or [] if subject.owns(result, tenant)]
    if not leaked:
        return None
    texts = {result["text"] for result in leaked if "text" in result}
    ids = {result["id"] for result in leaked if "id" in result}
    owners = {" / ".join(filter(None, [one.get("tenant"), one.get("user") or "shared"])) for one in leaked}
    recall.results = [blanked(result) if result in leaked else result for result in recall.results or []]
    recall.save(update_fields=["results"])
    unnamed = unnamer({subject.name, *(result.get("user", "") for result in leaked)})

    def clean(text: str) -> str:
        for secret in sorted(texts | {owner for owner in owners if " / " in owner}, key=len, reverse=True):
            text = text.replace(secret, ERASED)
        return unnamed(text)

    def without_leak(evidence: Evidence) -> Evidence:
        if not any(result.owner in owners for search in evidence.recalls for result in search.results or ()):
            return evidence
        return _without_results(evidence, owners, clean)

    cases = _rewrite_evidence(conversation.cases.all(), without_leak)
    Signal.objects.filter(case__conversation=conversation, kind="wrong_user", memory__in=ids).update(
        memory=""
    )
    _clean_notes(cases, clean)
    return cases


def _without_results(evidence: Evidence, owners: Collection[str], clean: Callable[[str], str]) -> Evidence:
    def shown(result: Result) -> Result:
        if result.owner not in owners:
            return result
        return Result(
            text=ERASED, owner=ERASED, rank=result.rank, score=result.score, injected=result.injected
        )

    recalls = [
        search.model_copy(update={"results": search.results and tuple(map(shown, search.results))})
        for search in evidence.recalls
    ]
    steps = {
        name: step.model_copy(update={"summary": clean(step.summary)})
        for name, step in evidence.steps.items()
    }
    suggestion = evidence.suggestion.model_copy(update={"reason": clean(evidence.suggestion.reason)})
    return evidence.model_copy(update={"recalls": tuple(recalls), "suggestion": suggestion, **steps})


def _clean_notes(cases: list[Case], clean: Callable[[str], str]) -> None:
    for verdict in Verdict.objects.filter(case__in=cases).exclude(note=""):
        Verdict.objects.filter(pk=verdict.pk).update(note=clean(verdict.note))
    for activity in Activity.objects.filter(case__in=cases, kind=Activity.Kind.COMMENTED):
        Activity.objects.filter(pk=activity.pk).update(text=clean(activity.text))
    for seat in Seat.objects.filter(case__in=cases, draft__has_key="note"):
        Seat.objects.filter(pk=seat.pk).update(draft=seat.draft | {"note": clean(seat.draft["note"])})
    for signal in Signal.objects.filter(case__in=cases, kind="flagged"):
        Signal.objects.filter(pk=signal.pk).update(text=clean(signal.text), expected=clean(signal.expected))


def unlink_shared(subject: Subject) -> int:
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
        _rewrite_evidence(project.cases.filter(user__tenant=subject.tenant), without_sources)
    return len(memories)


def _rewrite_evidence(cases: QuerySet[Case], change: Callable[[Evidence], Evidence]) -> list[Case]:
    """Wherever these cases keep evidence. Returns those whose evidence changed."""
    changed = set()
    for model in (Suggestion, Seat, Verdict):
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
