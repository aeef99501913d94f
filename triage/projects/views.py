"""The settings pages for members and tokens."""

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from triage.projects import credentials, members
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Member, Role, Token


class MemberForm(forms.Form):
    name = forms.CharField(max_length=100)
    role = forms.TypedChoiceField(choices=Role, coerce=Role, initial=Role.REVIEWER)


class TokenForm(forms.Form):
    label = forms.CharField(label="What it is for", max_length=100, required=False)
    scope = forms.ChoiceField(label="It can", choices={"send": "Only send events", "member": "Act as me"})


@project_view(Role.ADMIN)
def member_list(request: ProjectRequest) -> HttpResponse:
    form = MemberForm(request.POST or None)
    if not form.is_valid():
        return _members_page(request, form)
    member = members.add_member(project=request.project, by=request.member, **form.cleaned_data)
    if member.has_usable_password() or not members.may_reset(request.member, member):
        if member.has_usable_password():
            messages.success(request, f"{member} already has an account, and can now open this project.")
        else:
            messages.warning(
                request, f"{member} is added, but is also invited elsewhere. Ask the owner for their link."
            )
        return redirect("projects:members", request.project.slug)
    return _members_page(request, MemberForm(), invited=member)


@project_view(Role.ADMIN)
@require_POST
def change_member(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.memberships, pk=pk).member
    action, role = request.POST.get("action"), request.POST.get("role")
    if action == "link":
        return _members_page(request, MemberForm(), invited=member)
    if action == "remove":
        members.remove_member(project=request.project, member=member, by=request.member)
        messages.success(request, f"{member} is no longer a member.")
    elif role in Role.values:
        members.add_member(project=request.project, name=member.name, role=Role(role), by=request.member)
        messages.success(request, f"{member} now has the {role} role.")
    return redirect("projects:members", request.project.slug)


def _members_page(request: ProjectRequest, form: MemberForm, invited: Member | None = None) -> HttpResponse:
    memberships = request.project.memberships.select_related("member").order_by("member__name")
    context = {"form": form, "memberships": memberships, "roles": Role.choices, "invited": invited}
    if invited:
        path = members.password_link(project=request.project, member=invited, by=request.member)
        context["link"] = request.build_absolute_uri(path)
    return render(request, "projects/members.html", context)


@project_view(Role.VIEWER)
def token_list(request: ProjectRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if not request.membership.is_admin:
        form.fields["scope"] = forms.ChoiceField(label="It can", choices={"member": "Act as me"})
    if form.is_valid():
        member = request.member if form.cleaned_data["scope"] == "member" else None
        secret = credentials.create_token(
            project=request.project, member=member, label=form.cleaned_data["label"], by=request.member
        )
    return render(
        request, "projects/tokens.html", {"form": form, "secret": secret, "tokens": _tokens(request)}
    )


@project_view(Role.VIEWER)
@require_POST
def revoke_token(request: ProjectRequest, pk: int) -> HttpResponse:
    credentials.revoke_token(token=get_object_or_404(_tokens(request), pk=pk), by=request.member)
    messages.success(request, "The token is revoked.")
    return redirect("projects:tokens", request.project.slug)


def _tokens(request: ProjectRequest) -> QuerySet[Token]:
    tokens = request.project.tokens.filter(revoked=None).select_related("member").order_by("-pk")
    return tokens if request.membership.is_admin else tokens.filter(member=request.member)
