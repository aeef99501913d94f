"""Pages outside any project: signing in, passwords, and choosing a project."""

from typing import cast

from django import forms
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evals.errors import Refused
from triage.projects import audit, throttling
from triage.projects.credentials import find_link, spend_link
from triage.projects.models import Link, Member
from triage.projects.projects import create_project, projects_of

TEMPLATE = "projects/form.html"

sign_in = LoginView.as_view(
    template_name=TEMPLATE,
    extra_context={
        "heading": "Sign in",
        "action": "Sign in",
        "advice": "No password? Ask an admin for a link. If you run the server, use the one that it printed.",
    },
)


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="One project for each assistant or environment.")


@login_required
def home(request: HttpRequest) -> HttpResponse:
    member = cast(Member, request.user)
    if project := projects_of(member).first():
        return redirect("week", project.slug)
    if member.is_owner:
        return redirect("new_project")
    return render(request, TEMPLATE, {"heading": "No projects yet", "advice": "Ask an admin to add you."})


def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    link = find_link(secret)
    if link is None:
        return _spent(request)
    form = None
    if link.purpose == Link.Purpose.PASSWORD:
        form = _plain(SetPasswordForm(link.member, request.POST or None))
        if not form.is_valid():
            heading = f"Choose a password, {link.member}"
            return render(request, TEMPLATE, {"heading": heading, "form": form, "action": "Save and sign in"})
    if request.method == "HEAD":  # Link checkers must not use it up.
        return HttpResponse()
    if not spend_link(link=link):
        return _spent(request)
    if form:
        _save_password(form)
        if link.project:
            audit.record("chose a password", project=link.project, member=link.member, detail="by a link")
    throttling.unlock(member=link.member)
    login(request, link.member, backend="django.contrib.auth.backends.ModelBackend")
    return redirect("week", link.project.slug) if link.project else redirect("home")


def _spent(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        messages.info(
            request, f"That link has been used or has expired. You are signed in as {request.user}."
        )
        return redirect("home")
    advice = "Ask an admin for a new one. If you run the server, use: badcase member reset owner"
    return render(request, TEMPLATE, {"heading": "This link no longer works", "advice": advice}, status=410)


@login_required
def password(request: HttpRequest) -> HttpResponse:
    member = cast(Member, request.user)
    form_class = PasswordChangeForm if member.has_usable_password() else SetPasswordForm
    form = _plain(form_class(member, request.POST or None))
    if form.is_valid():
        update_session_auth_hash(request, _save_password(form))
        messages.success(request, "Your password is changed, and your other sessions are signed out.")
        return redirect("home")
    return render(request, TEMPLATE, {"heading": "Change your password", "form": form, "action": "Save"})


@transaction.atomic
def _save_password(form: "SetPasswordForm[Member]") -> Member:
    """An unused link would be a way round the new password."""
    member = form.save()
    member.links.all().delete()
    return member


def _plain(form: "SetPasswordForm[Member]") -> "SetPasswordForm[Member]":
    form.fields["new_password1"].help_text = "At least 10 characters, and not a common one."
    form.fields["new_password2"].label, form.fields["new_password2"].help_text = "The same again", ""
    return form


@login_required
def new_project(request: HttpRequest) -> HttpResponse:
    member = cast(Member, request.user)
    if not member.is_owner:
        raise PermissionDenied("Only the owner of this instance can create projects.")
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect("importers:data", create_project(name=form.cleaned_data["name"], by=member).slug)
        except Refused as refusal:
            form.add_error("name", str(refusal))
    return render(request, TEMPLATE, {"heading": "New project", "form": form, "action": "Create project"})
