"""One project's Prometheus metrics. They are read from rows, so every web process gives the same."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.db.models import Count, Sum
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from triage.harvest.models import Case
from triage.jobs import sweeper
from triage.jobs.vitals import Problem, vitals
from triage.projects.models import Project

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def exposition(project: Project) -> bytes:
    return generate_latest(_Collector(project))


@dataclass(frozen=True)
class _Collector:
    project: Project

    def collect(self) -> Iterator[Metric]:
        yield self._events()
        yield from self._cases()
        yield from self._work()

    def _events(self) -> Metric:
        # Imports keep these counts, so no table of events is read.
        sums = self.project.imports.aggregate(
            accepted=Sum("accepted"), duplicate=Sum("duplicates"), rejected=Sum("rejected")
        )
        family = CounterMetricFamily("badcase_events", "Events received.", labels=["project", "outcome"])
        for outcome, count in sums.items():
            family.add_metric([self.project.slug, outcome], count or 0)
        return family

    def _cases(self) -> Iterator[Metric]:
        counts = dict.fromkeys(Case.Status.values, 0)
        counts.update(self.project.cases.values_list("status").annotate(count=Count("*")))
        yield self._gauges("cases", "Cases stored.", "status", counts)

    def _work(self) -> Iterator[Metric]:
        found = vitals(self.project)
        problems = {problem.value: int(problem in found.problems) for problem in Problem}
        yield self._gauges("problem", "1 while the problem lasts.", "name", problems)
        yield self._gauges("jobs", "Jobs owed.", "state", sweeper.counts(self.project))
        if found.queue_age is not None:
            meaning = "How long the oldest job that could start has waited."
            yield self._gauge("queue_age_seconds", meaning, found.queue_age.total_seconds())
        if found.heartbeat_age is not None:
            meaning = "Time since a worker last swept."
            yield self._gauge("heartbeat_age_seconds", meaning, found.heartbeat_age.total_seconds())
        if found.free_bytes is not None:
            yield self._gauge("disk_free_bytes", "Free space beside the data folder.", found.free_bytes)

    def _gauge(self, name: str, meaning: str, value: float) -> Metric:
        family = GaugeMetricFamily(f"badcase_{name}", meaning, labels=["project"])
        family.add_metric([self.project.slug], value)
        return family

    def _gauges(self, name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
        family = GaugeMetricFamily(f"badcase_{name}", meaning, labels=["project", label])
        for key, value in values.items():
            family.add_metric([self.project.slug, key], value)
        return family
