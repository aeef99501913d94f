"""Takes an erased user's cases and stores out of sets, their versions and their runs."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from evals import sets
from triage.harvest.models import Case
from triage.intake.tombstones import ERASED, Name
from triage.operations.erasure.subject import Subject
from triage.replay.models import Probe, RegressionCase, Result, Run, Set, Version
from triage.replay.runs import cancel_run
from triage.replay.sets import tombstone_name

_LISTS_OF_CASES = ("fixed", "broken", "flaky", "new_failures", "unmeasured")


@dataclass
class Removed:
    counts: Counter[str] = field(default_factory=Counter)
    names: set[Name] = field(default_factory=set)
    """Of the regression cases, to know them by if a file brings them back."""


def remove_regressions(subject: Subject, leaks: Collection[Case]) -> Removed:
    """Theirs is a case that was drafted from their traffic or from a leak of it, a copy of one in another
    set, and any case on a store that has their name. Runs in the caller's transaction.
    """
    project, users, removed = subject.project, subject.users, Removed()
    theirs = Q(user__in=users) | Q(neighbours__in=users) | Q(case__in=leaks)
    theirs |= Q(case__conversation__in=subject.conversations)
    origins = RegressionCase.objects.filter(theirs, set__project=project)
    drafted = set(origins.values_list("set", "key"))
    stores = _store_names(subject)

    for stored, document in _documents(project.sets.all()):
        for case in document.content.cases:
            if (stored.pk, case.id) in drafted or stores.intersection(case.store_names):
                removed.names.add(tombstone_name(case))
    for stored, document in _documents(project.sets.all()):
        before = document.content
        own = {key + suffix for pk, key in drafted if pk == stored.pk for suffix in ("", "-neighbour")}
        after = _without(before, removed.names, stores | own)
        if after == before:
            continue
        keys = {case.id for case in before.cases} - {case.id for case in after.cases}
        document.hold(after)
        if isinstance(document, Version):
            document.erased, document.erased_cases = timezone.now(), document.erased_cases + len(keys)
            removed.counts.update(set_versions=1)
            removed.counts.update(_remove_results(document, keys, _texts(before) - _texts(after)))
        document.save()
        stored.origins.filter(key__in=keys).delete()
        for run in project.runs.filter(version__set=stored).exclude(outside_baseline=""):
            _remove_from_baseline(run, keys)
    origins.delete()
    Probe.objects.filter(case__in=leaks).delete()
    removed.counts.update(regression_cases=len({name[1] for name in removed.names}))
    return removed


def _documents(all_sets: QuerySet[Set]) -> Iterator[tuple[Set, Set | Version]]:
    """One at a time, since each can be megabytes. The set's lock keeps it from being frozen meanwhile."""
    for stored in all_sets.select_for_update().iterator(1):
        yield stored, stored
        for version in stored.versions.select_for_update().iterator(1):
            yield stored, version


def _store_names(subject: Subject) -> set[str]:
    """A bare name is left out if a user of another tenant has it too."""
    users = list(subject.users.exclude(name="").values_list("name", flat=True)) or [subject.user] * bool(
        subject.user
    )
    others = subject.project.users.filter(name__in=subject.users.values("name")).exclude(
        tenant=subject.tenant
    )
    bare = set(users) - set(others.values_list("name", flat=True) if subject.tenant else ())
    return bare | {
        f"{subject.tenant}{slash}{name}" for name in users for slash in ("/", " / ") if subject.tenant
    }


def _without(content: sets.Set, names: Collection[Name], stores: set[str]) -> sets.Set:
    """A removed case's stores go with it, and with them any other case that needs one."""
    cases = [case for case in content.cases if tombstone_name(case) not in names]
    gone = [case for case in content.cases if tombstone_name(case) in names]
    still_used = {name for case in cases for name in case.store_names}
    stores = stores | ({name for case in gone for name in case.store_names} - still_used)
    stores |= {case.store for case in gone if case.store == case.id}
    return content.model_copy(
        update={
            "cases": tuple(case for case in cases if not stores.intersection(case.store_names)),
            "stores": {name: store for name, store in content.stores.items() if name not in stores},
        }
    )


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
    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: clean(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(clean, value))
        for text in texts if isinstance(value, str) else ():
            value = value.replace(text, ERASED)
        return value

    result.document = json.dumps(clean(json.loads(result.document)), ensure_ascii=False)
    result.save(update_fields=["document"])


def _remove_from_baseline(run: Run, keys: set[str]) -> None:
    baseline = json.loads(run.outside_baseline)
    baseline["results"] = {key: result for key, result in baseline["results"].items() if key not in keys}
    Run.objects.filter(pk=run.pk).exclude(outside_baseline="").update(outside_baseline=json.dumps(baseline))
