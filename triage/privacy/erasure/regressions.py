"""Takes an erased user's cases and stores out of sets, their versions and their runs."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from django.db.models import Q, QuerySet
from django.utils import timezone

from evals import sets
from evals.hashing import fingerprint
from evals.runs.checks import quoted
from triage.harvest.models import Case
from triage.intake.leaks import memory_name
from triage.intake.models import Erasure, Message
from triage.intake.tombstones import ERASED, Tombstones
from triage.privacy.erasure.copies import Lineage, follow
from triage.privacy.erasure.declared import throughout
from triage.privacy.erasure.subject import Subject
from triage.replay.models import Probe, RegressionCase, Result, Run, Set, Version
from triage.replay.runs import cancel_run

_LISTS_OF_CASES = ("fixed", "broken", "flaky", "new_failures", "unmeasured")


def remove_regressions(erasure: Erasure, subject: Subject, leaks: Collection[Case]) -> None:
    """Theirs is a case that was drafted from their traffic or from a leak of it, a copy of one in another
    set, and any case on a store that has their name, or one of their memories or messages. Runs in the
    caller's transaction.
    """
    project, users = subject.project, subject.users
    theirs = Q(user__in=users) | Q(neighbours__in=users) | Q(case__in=leaks)
    theirs |= Q(case__conversation__in=subject.conversations)
    origins = RegressionCase.objects.filter(theirs, set__project=project)
    drafted = set(origins.values_list("set", "key"))
    stores, said = _store_names(subject), _said_only_by(subject)
    # A store that was drafted from another user, or is named after one, is that user's whatever it holds.
    others = {name for user in project.users.exclude(pk__in=users) for name in (user.name, str(user))}
    foreign = RegressionCase.objects.filter(set__project=project, user__isnull=False).exclude(theirs)
    others.update(foreign.values_list("key", flat=True))

    lineages: dict[int, Lineage] = {}
    for stored, document in _documents(project.sets.all()):
        if stored.pk not in lineages:
            lineages[stored.pk] = Lineage({key for pk, key in drafted if pk == stored.pk}, set(stores))
        lineages[stored.pk].read(document.content)
        lineages[stored.pk].stores.update(
            name
            for name, store in document.content.stores.items()
            if name not in others and _holds_theirs(subject, store, said)
        )
    names = follow(lineages.values(), {key for _, key in drafted}, subject.known)
    Tombstones.of(project).add(erasure.pk, names)  # To know them by, if a file brings them back.
    gone = set[str]()
    for stored, document in _documents(project.sets.filter(pk__in=lineages)):
        before = document.content
        after = lineages[stored.pk].without_theirs(before)
        if after == before:
            continue
        keys = {case.id for case in before.cases} - {case.id for case in after.cases}
        gone |= keys
        document.hold(after)
        if isinstance(document, Version):
            document.erased, document.erased_cases = timezone.now(), document.erased_cases + len(keys)
            erasure.count(set_versions=1, **_remove_results(document, keys, _texts(before) - _texts(after)))
        document.save()
        stored.origins.filter(key__in=keys).delete()
        for run in project.runs.filter(version__set=stored).exclude(outside_baseline=""):
            _remove_from_baseline(run, keys)
    origins.delete()
    Probe.objects.filter(case__in=leaks).delete()
    erasure.count(regression_cases=len(gone))


def _documents(all_sets: QuerySet[Set]) -> Iterator[tuple[Set, Set | Version]]:
    """One at a time, since each can be megabytes. The set's lock keeps it from being frozen meanwhile."""
    for stored in all_sets.select_for_update().iterator(1):
        yield stored, stored
        for version in stored.versions.select_for_update().iterator(1):
            yield stored, version


def _store_names(subject: Subject) -> set[str]:
    """A bare name is left out if a user of another tenant has it too."""
    users = subject.user_ids
    bare = users - set(subject.namesakes.values_list("name", flat=True) if subject.tenant else ())
    return bare | {
        f"{subject.tenant}{slash}{name}" for name in users for slash in ("/", " / ") if subject.tenant
    }


def _said_only_by(subject: Subject) -> set[tuple[str, int]]:
    """The id and the fingerprint of each of their messages, unless another user has one just like it."""
    if not subject.project.sets.exists():
        return set()
    spoken = Message.objects.filter(conversation__project=subject.project, role=Message.Role.USER)
    spoken = spoken.only("key", "identity", "text")
    theirs = spoken.filter(conversation__in=subject.conversations)
    alike = spoken.filter(text__in=theirs.values("text")).exclude(conversation__in=subject.conversations)
    own, shared = (
        {(one.public_id, fingerprint(one.text)) for one in rows.iterator()} for rows in (theirs, alike)
    )
    return own - shared


def _holds_theirs(subject: Subject, store: sets.Store, said: set[tuple[str, int]]) -> bool:
    has_memory = any(subject.known(memory_name("", one.id, one.text)) for one in store.seeds)
    return has_memory or any((one.id, fingerprint(one.text)) in said for one in store.messages)


def _texts(content: sets.Set) -> set[str]:
    return {memory.text for store in content.stores.values() for memory in store.seeds}


def _remove_results(version: Version, keys: set[str], texts: set[str]) -> Counter[str]:
    """A finished run keeps its totals, its scorecard and its gate, which name nobody."""
    counts = Counter[str]()
    version.sweeps.all().delete()
    for run in version.runs.select_for_update():
        if run.is_running:
            cancel_run(run=run)
            counts.update(cancelled_runs=1)
        elif run.comparison:
            lists = {
                name: [key for key in run.comparison[name] if key not in keys] for name in _LISTS_OF_CASES
            }
            Run.objects.filter(pk=run.pk).update(comparison=run.comparison | lists)
        counts.update(runs=1)
        run.results.filter(key__in=keys).delete()
        for result in run.results.iterator():
            if leaked := texts.intersection(_seen(result)):
                _blank(result, leaked)
    return counts


def _seen(result: Result) -> Iterator[str]:
    """A target that leaks between scopes shows one store's memories to another's case."""
    for seen in (attempt.seen for attempt in result.content.attempts):
        yield from (found.text for found in seen.results or ())
        yield from (found.text for found in (seen.listing.memories if seen.listing else ()))


def _blank(result: Result, texts: Iterable[str]) -> None:
    def clean(value: str) -> str:
        for text in texts:
            value = value.replace(text, ERASED).replace(quoted(text), quoted(ERASED))
        return value

    result.document = json.dumps(throughout(clean)(json.loads(result.document)), ensure_ascii=False)
    result.save(update_fields=["document"])


def _remove_from_baseline(run: Run, keys: set[str]) -> None:
    baseline = json.loads(run.outside_baseline)
    baseline["results"] = {key: result for key, result in baseline["results"].items() if key not in keys}
    Run.objects.filter(pk=run.pk).exclude(outside_baseline="").update(outside_baseline=json.dumps(baseline))
