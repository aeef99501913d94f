"""A model-written instance with rows in every table, for backups and for the fixtures of a release."""

from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.support import traces
from tests.support.events import START, at, message, send, story
from tests.support.furnished import furnish
from triage.harvest.models import Ruling, Stranger
from triage.importers.uploads import accept_upload
from triage.jobs.sweeper import drain
from triage.notifications.models import ChannelState
from triage.privacy.erasure import request_erasure, subject_of
from triage.projects.credentials import create_token
from triage.projects.members import add_member, instance_owner
from triage.projects.models import Role
from triage.projects.projects import change_settings, project_named
from triage.reading.models import ModelState
from triage.replay.models import Scope
from triage.replay.whatif.probes import start_probe

PASSWORD = "a fictional password"
SAYINGS = ["我对花生过敏，请记住。", "Я живу в Казани.", "أسكن في عمّان", "京都に引っ越しました 🎋"]


def fill():
    """Returns a row for each word that comes before an id in a URL, and the admin's token."""
    project, other = project_named("default"), project_named("客服")
    instance_owner()
    admin = add_member(project=project, name="ada", role=Role.ADMIN)
    admin.set_password(PASSWORD)
    admin.save()
    reviewer = add_member(project=project, name="芮", role=Role.REVIEWER)
    rows = furnish(project, admin, reviewer)
    reviewer.identities.create(issuer="https://login.example", subject="248", email="rui@acme.example")
    project.domain_rules.create(domain="acme.example", role=Role.VIEWER)
    other.removals.create(member=reviewer)
    token = create_token(project=project, member=admin, label="A fixture's")

    said = [
        message("多语", "user", text, user="李雷", time=at(1, n + 0.000123)) for n, text in enumerate(SAYINGS)
    ]
    send(project, [*said, {"type": "message"}, *story("soon erased")], harvest=False)
    send(project, said, harvest=False)
    prompt = {"type": "prompt", "conversation": "多语", "user": "李雷", "time": at(1), "text": "请简短回答。"}
    send(project, [prompt], harvest=False)
    rows["conversations"] = project.conversations.get(key="多语")
    traces.post(
        Client(headers={"Authorization": f"Bearer {token}"}), traces.exchange("t", ["Γεια"], "Γεια σου")
    )
    case = rows["cases"]
    case.refresh_from_db()
    start_probe(case=case, target=project.targets.get(), memory="Is vegetarian", expected="vegetarian")
    drain(project)
    rows["erasures"] = request_erasure(subject=subject_of(project, tenant="", user="soon erased"))
    drain(project)

    run, fix = rows["runs"], rows["fixes"]
    project.fixes.filter(pk=fix.pk).update(before=run)
    project.runs.filter(pk=run.pk).update(fix=fix)  # Each names the other.
    fix.drafts.create(case=rows["review"], refusal="No memory is known to have held “素食”.")
    rows["sets"].origins.first().neighbours.add(rows["review"].user)
    rows["review"].review_states.create(
        member=reviewer, draft={"note": "要再看看"}, skipped=START + timedelta(days=20)
    )
    project.decisions.create(result=run.results.first(), digest="d" * 64, meets=True, member=reviewer)
    Stranger.objects.create(conversation=case.conversation, mark=1)
    Ruling.objects.create(message=case.question, is_correction=False)
    project.replies.create(key="k", message=case.answer, content='{"parts": []}')
    project.unread.create(conversation=case.conversation, priority=3, time=START, due=None)
    project.spendings.create(day=START.date(), requests=1, tokens=900)
    ModelState.objects.create(project=project, problem="The model's server answered 400.")
    project.picks.get_or_create(answer=case.answer, source="audit", week=case.week)
    Scope.objects.create(name="badcase-left-behind", target=project.targets.get())
    project.notices.get_or_create(about="2026-W21")
    project.told.create(member=admin, kind="dispute", about=case.pk, occasion=1)
    ChannelState.objects.create(project=project, failed=START, failure="A test failed.")
    project.reports.create(key="an old report", content={"周": 21})
    project.trace_names.get_or_create(role="tool", name="搜索", defaults={"seen": START})
    accept_upload(
        project=project, member=admin, file=SimpleUploadedFile("聊天.csv", "角色,内容\n".encode("gbk"))
    )

    change_settings(project=other, changes={"time_zone": "Asia/Shanghai"})
    send(other, story("韩梅梅"), harvest=False)
    other.jobs.update(due=START)  # Due on whatever day it is opened.
    project.jobs.create(kind="harvest", key="owed")
    return rows, token
