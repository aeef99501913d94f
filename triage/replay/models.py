"""Sets and results are kept as JSON text: PostgreSQL's JSON would reorder their keys and refuse a NUL."""

import json
from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from evals import results, sets
from evals.scalars import option_text
from triage.harvest.models import Case
from triage.intake.models import User
from triage.projects.models import Member, Project, Target


class Document(models.Model):
    """A whole set in the format of a set file."""

    document = models.TextField()
    hash = models.CharField(max_length=64)
    size = models.PositiveIntegerField(help_text="How many cases it has.")

    class Meta:
        abstract = True

    @cached_property
    def content(self) -> sets.Set:
        return sets.Set.model_validate(json.loads(self.document))

    def case(self, key: str) -> sets.Case:
        """One case, without the cost of checking every store."""
        return sets.Case.model_validate(next(c for c in json.loads(self.document)["cases"] if c["id"] == key))

    def hold(self, content: sets.Set) -> None:
        self.document = json.dumps(content.as_dict(), ensure_ascii=False)
        self.hash, self.size = content.content_hash(), len(content.cases)
        self.content = content


class Set(Document):
    """A regression set as it is now. Runs use its versions."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="sets", db_index=False)
    name = models.CharField(max_length=100)
    changed = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="set_name_is_unique")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("replay:set", args=[self.project.slug, self.pk])


class Version(Document):
    """A set, frozen. Only erasure may change it."""

    set = models.ForeignKey(Set, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["set", "number"], name="version_number_is_unique")]

    def __str__(self) -> str:
        return f"{self.set}@{self.number}"


class RegressionCase(models.Model):
    """Where a set's case came from. It outlives the case's removal, since versions and runs still hold it."""

    set = models.ForeignKey(Set, models.CASCADE, related_name="origins", db_index=False)
    key = models.TextField(help_text="Its id in the set.")
    case = models.ForeignKey(Case, models.SET_NULL, null=True, related_name="regression_cases")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="regression_cases")
    neighbours = models.ManyToManyField(User, related_name="+", help_text="Others whose memories it holds.")
    removed = models.BooleanField(default=False, help_text="The set no longer has it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["set", "key"], name="one_origin_a_case")]


class TargetProfile(models.Model):
    """What replay knows of a registered target besides its address."""

    target = models.OneToOneField(Target, models.CASCADE, primary_key=True, related_name="profile")
    folder = models.TextField(blank=True, help_text="Where a Python target runs.")
    description: "models.JSONField[dict[str, Any]]" = models.JSONField(help_text="Its last `describe`.")


class Run(models.Model):
    """One replay of one version. It copies its target's settings, which may change or go."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    version = models.ForeignKey(Version, models.RESTRICT, related_name="runs")
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    target = models.ForeignKey(Target, models.SET_NULL, null=True, related_name="runs")
    address = models.TextField()
    folder = models.TextField(blank=True)
    token_variable = models.CharField(max_length=100, blank=True)
    timeout = models.FloatField()
    concurrency = models.PositiveSmallIntegerField(null=True, help_text="Null: the target's own default.")
    options: "models.JSONField[dict[str, Any]]" = models.JSONField(default=dict)
    repeats = models.PositiveSmallIntegerField(default=1)
    baseline = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    outside_baseline = models.TextField(blank=True, help_text="A baseline from a file, until the run ends.")
    created = models.DateTimeField(default=timezone.now)

    shares = models.PositiveSmallIntegerField(null=True, help_text="Into how many jobs it was divided.")
    description: "models.JSONField[dict[str, Any] | None]" = models.JSONField(null=True)
    revision = models.CharField(max_length=100, blank=True)

    finished = models.DateTimeField(null=True)
    gate = models.CharField(max_length=20, blank=True)
    totals: "models.JSONField[dict[str, int]]" = models.JSONField(default=dict)
    scorecard: "models.JSONField[dict[str, Any]]" = models.JSONField(default=dict)
    comparison: "models.JSONField[dict[str, Any] | None]" = models.JSONField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("replay:run", args=[self.project.slug, self.pk])

    @property
    def option_pairs(self) -> list[str]:
        return [f"{name}={option_text(value)}" for name, value in sorted(self.options.items())]


class Result(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="results", db_index=False)
    key = models.TextField(help_text="Its case's id in the set.")
    outcome = models.CharField(max_length=10)
    document = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_result_a_case")]

    @cached_property
    def content(self) -> results.Result:
        return results.Result.model_validate_json(self.document)


class Scope(models.Model):
    """A scratch scope that may exist on a run's target. The row goes once the scope is dropped."""

    name = models.CharField(max_length=40, primary_key=True)
    run = models.ForeignKey(Run, models.CASCADE, related_name="scopes")
    share = models.PositiveSmallIntegerField()
