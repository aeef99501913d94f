"""Follows a project's changed conversations, and opens their cases."""

import time
from collections.abc import Sequence
from functools import cache, partial

from django.db.models import Q

from triage.harvest import finding
from triage.harvest.cases import Found, reconcile
from triage.harvest.corrections import Phrasebook
from triage.harvest.models import Cursor
from triage.intake.exchanges import Transcript, load_transcripts
from triage.intake.ledger import request_harvest
from triage.intake.models import Conversation, Message
from triage.jobs.isolation import isolate
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import enqueue
from triage.projects.models import Project

PAGE = 200
TURN_SECONDS = 5
HISTORY = 300


def harvest_again(*, project: Project) -> None:
    """Goes over all of a project's history, after a change to what counts as a signal."""
    enqueue("harvest", project=project, payload={"restart": True}, key="restart", lane="cases")


def harvest(job: Job) -> None:
    project = job.project
    if "conversation" in job.payload:
        conversations = list(project.conversations.filter(pk=job.payload["conversation"]))
        answers = _examine(project, conversations)
        with holding(job):
            reconcile(project, [conversation.pk for conversation in conversations], answers)
        return

    cursor, _ = Cursor.objects.get_or_create(project=project)
    if job.payload.get("restart"):
        cursor.revision = cursor.conversation = 0
    deadline = time.monotonic() + TURN_SECONDS
    while page := _after(cursor):
        cursor.revision, cursor.conversation = page[-1].revision, page[-1].pk
        answers, failed = isolate(partial(_examine, project), page)
        with holding(job):
            reconcile(project, [each.pk for each in page if each not in failed], answers)
            for conversation in failed:
                enqueue("harvest", project=project, payload={"conversation": conversation.pk}, lane="cases")
            cursor.save()
            if time.monotonic() > deadline:  # Lets the suggestions, which share the lane, keep up.
                request_harvest(project)
                return


def _after(cursor: Cursor) -> list[Conversation]:
    unread = cursor.project.conversations.filter(revision__gte=cursor.revision).exclude(
        Q(revision=cursor.revision, pk__lte=cursor.conversation)
    )
    return list(unread.select_related("user").order_by("revision", "pk")[:PAGE])


def _examine(project: Project, conversations: Sequence[Conversation]) -> list[Found]:
    transcripts = load_transcripts([conversation.pk for conversation in conversations])
    return [found for each in conversations for found in _answers(each, transcripts[each.pk])]


def _answers(conversation: Conversation, transcript: Transcript) -> list[Found]:
    answers = {exchange.answer.pk: Found(conversation, exchange) for exchange in transcript.exchanges}
    history = cache(partial(said_before, conversation))
    for answer, signal in finding.corrections(transcript, history=history, phrasebook=Phrasebook()):
        answers[answer].signals.append(signal)
    for found in answers.values():
        if down := finding.thumbs_down(found.exchange):
            found.signals.append(down)
    return list(answers.values())


def said_before(conversation: Conversation) -> list[str]:
    """What its user said in their earlier conversations, oldest first."""
    if conversation.user_id is None or conversation.started is None:
        return []
    said = Message.objects.filter(
        conversation__user=conversation.user_id, role=Message.Role.USER, time__lt=conversation.started
    )
    return list(said.order_by("-time", "-place").values_list("text", flat=True)[:HISTORY])[::-1]
