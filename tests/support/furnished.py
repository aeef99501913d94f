"""A project with one of everything, and markup in every field that a user or a member can fill."""

from tests.support.events import at, message, send, story, work
from tests.support.verdicts import judge
from triage.jobs.queue import enqueue
from triage.projects.credentials import create_token
from triage.replay.drafts import add_case
from triage.replay.fixes import start_fix
from triage.replay.runs import start_run
from triage.replay.targets import Reach, register_target
from triage.replay.whatif.sweeps import start_sweep
from triage.review.actions import comment

MARKUP = "<script>alert(1)</script>{{ 7|add:7 }}'\""
TEXTS = {"text", "query", "expected", "comment", "user", "tenant"}


def marked_up(value):
    if isinstance(value, list):
        return [marked_up(item) for item in value]
    if isinstance(value, dict):
        return {key: f"{item} {MARKUP}" if key in TEXTS else marked_up(item) for key, item in value.items()}
    return value


def furnish(project, admin, reviewer):
    """The rows, by the word that comes before their id in a URL."""
    rating = {
        "type": "feedback",
        "conversation": "ines/now",
        "rating": "down",
        "comment": "No",
        "time": at(15),
    }
    events = [*story("ines", tenant="acme"), rating, *story("jo", complaint="feedback")]
    send(project, [*marked_up(events), message(MARKUP, MARKUP, MARKUP)])
    case, still_open = project.cases.order_by("conversation__key")
    judge(case, admin, note=MARKUP)
    comment(case=case, member=admin, text=MARKUP)
    project.causes.filter(key="below_cutoff").update(title=MARKUP, fix=MARKUP)

    regression_set = add_case(case=case).set
    target = register_target(
        project=project, name="demo", reach=Reach("triage.operations.demo.target:target")
    )
    run = start_run(source=regression_set, reach=Reach.of(target))
    sweep = start_sweep(source=regression_set, target=target)
    work(project)
    enqueue("harvest", project=project)
    create_token(project=project, label=MARKUP)
    return {
        **dict.fromkeys(["cases", "add", "disputes"], case),
        "review": still_open,
        "causes": project.causes.get(key="below_cutoff"),
        "conversations": case.conversation,
        "fixes": start_fix(project=project, cause=case.cause, cases=[case]),
        "imports": project.imports.get(),
        "jobs": project.jobs.get(),
        "members": reviewer.memberships.get(),
        "messages": case.answer,
        "phrases": project.phrases.create(text=MARKUP, kind="told"),
        "runs": run,
        "sets": regression_set,
        "sweeps": sweep,
        "tokens": project.tokens.get(),
        "users": case.user,
    }
