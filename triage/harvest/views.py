"""Searching and reading conversations, and flagging an answer in one."""

from django import forms
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from evals.errors import Refused
from triage.harvest.flags import flag
from triage.intake.exchanges import load_transcripts
from triage.intake.models import Message
from triage.intake.values import storable
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Role

PAGE = 50
MESSAGES = 200


class FlagForm(forms.Form):
    note = forms.CharField(required=False, max_length=2000)
    expected = forms.CharField(required=False, max_length=2000)


@project_view(Role.VIEWER)
def conversation_list(request: ProjectRequest) -> HttpResponse:
    search = storable(request.GET.get("q", "")).strip()[:200]
    user, tenant = (storable(request.GET.get(name, "")) for name in ("user", "tenant"))
    no_tenant = forms.BooleanField().to_python(request.GET.get("no_tenant"))
    conversations = request.project.conversations.filter(
        Q(user__name=user) if user else Q(),
        Q(tenant=tenant) if tenant else Q(),
        Q(tenant="") if no_tenant else Q(),
    )
    matches = Q(*(Q(text__icontains=word) for word in search.split()))
    if search:
        said = Message.objects.filter(matches, conversation__project=request.project).values("conversation")
        conversations = conversations.filter(Q(pk__in=said) | Q(key=search) | Q(user__name=search))
    page = Paginator(conversations.select_related("user").order_by("-pk"), PAGE).get_page(
        request.GET.get("page")
    )
    shown = Message.objects.filter(
        matches if search else Q(role=Message.Role.USER), conversation__in=list(page)
    )
    first = {message.conversation_id: message for message in shown.order_by("-time", "-place")}
    rows = [(conversation, first.get(conversation.pk)) for conversation in page]
    context = {
        "page": page,
        "rows": rows,
        "search": search,
        "who": user,
        "tenant": tenant,
        "no_tenant": no_tenant,
    }
    return render(request, "harvest/conversations.html", context)


@project_view(Role.VIEWER)
def conversation(request: ProjectRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(request.project.conversations, pk=pk)
    transcript = load_transcripts([found.pk])[found.pk]
    exchanges = {exchange.answer.pk: exchange for exchange in transcript.exchanges}
    cases = {case.answer_id: case for case in found.cases.all()}
    turns = [(message, exchanges.get(message.pk), cases.get(message.pk)) for message in transcript.messages]
    page = Paginator(turns, MESSAGES).get_page(request.GET.get("page"))
    return render(request, "harvest/conversation.html", {"conversation": found, "page": page})


@project_view(Role.VIEWER)
def message(request: ProjectRequest, pk: int) -> HttpResponse:
    """Leads to the message's place in its conversation."""
    found = _message(request, pk)
    position = load_transcripts([found.conversation_id])[found.conversation_id].messages.index(found)
    url = reverse("harvest:conversation", args=[request.project.slug, found.conversation_id])
    return redirect(f"{url}?page={position // MESSAGES + 1}#m{pk}")


@project_view(Role.REVIEWER)
@require_POST
def flag_answer(request: ProjectRequest, pk: int) -> HttpResponse:
    answer, form = _message(request, pk), FlagForm(request.POST)
    if not form.is_valid():
        raise Refused("Keep the note and the expected answer to 2,000 characters each.")
    case = flag(answer=answer, member=request.member, **form.cleaned_data)
    return redirect("review:case", request.project.slug, case.pk)


def _message(request: ProjectRequest, pk: int) -> Message:
    return get_object_or_404(Message, conversation__project=request.project, pk=pk)
