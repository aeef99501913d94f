"""Asking for an erasure, its receipt, and undoing an import."""

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from evals.errors import Refused
from triage.intake.models import Message, Write
from triage.privacy.erasure import jobs_of, lift, request_erasure, subject_of
from triage.privacy.erasure.receipt import NOBODY, receipt_of
from triage.privacy.erasure.subject import Subject
from triage.privacy.undoing import plan_undo, request_undo
from triage.projects import audit
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Role


class SubjectForm(forms.Form):
    user = forms.CharField(required=False, strip=False)
    tenant = forms.CharField(required=False, strip=False)


@project_view(Role.ADMIN)
def erase(request: ProjectRequest) -> HttpResponse:
    """Shows what would go, and erases once the id has been typed again."""
    form, subject, error = SubjectForm(request.POST or request.GET), None, ""
    try:
        if form.is_valid():
            ids = form.cleaned_data
            subject = subject_of(request.project, tenant=ids["tenant"], user=ids["user"] or None)
    except Refused as refusal:
        error = str(refusal)
    if subject and "again" in request.POST:
        if request.POST["again"].strip() == subject.name.strip():
            erasure = request_erasure(subject=subject, member=request.member)
            return redirect("privacy:erasure", request.project.slug, erasure.pk)
        error = "That is not the same id. Nothing was erased."
    context = {"form": form, "subject": subject, "error": error, "counts": subject and _counts(subject)}
    return render(request, "privacy/erase.html", context)


def _counts(subject: Subject) -> dict[str, int]:
    conversations = subject.conversations
    return ({} if subject.user else {"Users": subject.users.exclude(name="").count()}) | {
        "Conversations": conversations.count(),
        "Messages": Message.objects.filter(conversation__in=conversations).count(),
        "Writes": Write.objects.filter(user__in=subject.users).count(),
        "Cases": subject.project.cases.filter(conversation__in=conversations).count(),
    }


@project_view(Role.ADMIN)
def erasure(request: ProjectRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(request.project.erasures, pk=pk)
    if "lift" in request.POST:
        lift(erasure=found, member=request.member)
        return redirect("privacy:erasure", request.project.slug, pk)
    if request.htmx:
        return HttpResponseClientRefresh() if found.finished else HttpResponse(status=204)
    job = jobs_of(found).exclude(error="").first()
    context = {"erasure": found, "receipt": receipt_of(found), "holdup": job and job.error, "nobody": NOBODY}
    return render(request, "privacy/erasure.html", context)


@project_view(Role.ADMIN)
def undo_import(request: ProjectRequest, pk: int) -> HttpResponse:
    origin = get_object_or_404(request.project.imports, pk=pk)
    if "undo" in request.POST:
        with transaction.atomic():
            request_undo(origin=origin)
            audit.record(
                "undid an import", project=request.project, member=request.member, detail=f"import {pk}"
            )
        return redirect("importers:import", request.project.slug, pk)
    return render(request, "privacy/undo.html", {"import": origin, "plan": plan_undo(origin)})
