"""Giving, revising and undoing verdicts, and what they make of a case."""

from collections.abc import Mapping, Sequence

from django.db import transaction
from django.utils import timezone

from triage.harvest.models import Case
from triage.projects.errors import Conflict, Forbidden, Refused
from triage.projects.members import membership_of
from triage.projects.models import Member, Project
from triage.review import seats
from triage.review.causes import causes_of, wording_of
from triage.review.models import Activity, Cause, Seat, Stage, Verdict
from triage.review.steps import check_steps
from triage.review.suggestions import suggestion_of

MOST_NOTE = 10_000


def give_verdict(
    *,
    case: Case,
    member: Member,
    steps: Mapping[str, str],
    cause: str | None,
    note: str = "",
    adjudicates: bool = False,
    drawn: bool = False,
    is_demo: bool = False,
) -> Verdict:
    """Records the member's verdict, in place of any earlier one. No cause means unknown."""
    row = _cause(case.project, cause) if cause else None
    stage = row.stage if row else Stage.UNKNOWN
    check_steps(steps, stage)
    if len(note) > MOST_NOTE:
        raise Refused(f"A note holds at most {MOST_NOTE:,} characters.")
    suggestion = suggestion_of(case)

    with transaction.atomic():
        seats.lock(case)
        history = list(case.verdicts.all())
        mine = [verdict for verdict in history if verdict.member_id == member.pk]
        earlier = next((each for each in mine if not each.replaced and each.adjudicates == adjudicates), None)
        if adjudicates:
            _check_adjudicator(case, member, history)
        elif not earlier and not seats.has_room(case, member):
            raise Conflict(_why_no_room(case))

        now = timezone.now()
        replaced = case.verdicts.filter(replaced=None, adjudicates=adjudicates)
        (replaced if adjudicates else replaced.filter(member=member)).update(replaced=now)
        seat, _ = Seat.objects.get_or_create(case=case, member=member)
        evidence = seat.evidence or suggestion.evidence
        verdict = case.verdicts.create(
            member=member,
            steps=dict(steps),
            stage=stage,
            cause=cause or "",
            note=note,
            wording=wording_of(row) if row else {},
            evidence=evidence,
            suggested_stage=evidence["suggestion"]["stage"],
            suggested_cause=evidence["suggestion"].get("cause") or "",
            saw_suggestion=bool(mine) or adjudicates or not case.project.settings.withhold_suggestion,
            blind=not adjudicates and (not mine or len(mine) == len(history)),
            drawn=not adjudicates and (drawn or seat.drawn or bool(earlier and earlier.drawn)),
            adjudicates=adjudicates,
            is_demo=is_demo,
            created=now,
        )
        Seat.objects.filter(pk=seat.pk).update(until=None, skipped=None, draft={}, evidence=None)
        settle(case)
    return verdict


@transaction.atomic
def undo_verdict(*, verdict: Verdict) -> None:
    """Withdraws it, restores the one that it replaced, and gives it back to its member as a draft."""
    case, member = verdict.case, verdict.member
    seats.lock(case)
    if not case.verdicts.filter(pk=verdict.pk, replaced=None).update(replaced=timezone.now()):
        raise Conflict("That verdict has already been replaced.")
    case.verdicts.filter(replaced=verdict.created).update(replaced=None)
    case.activities.create(member=member, kind=Activity.Kind.UNDID)
    settle(case)
    seats.hold(case=case, member=member)
    seats.save_draft(case=case, member=member, draft=draft_of(verdict))


def draft_of(verdict: Verdict) -> dict[str, str]:
    return {**verdict.steps, "cause": verdict.cause or Stage.UNKNOWN, "note": verdict.note}


def deciding(verdicts: Sequence[Verdict]) -> Verdict | None:
    """Of an attributed case's verdicts, the one that its attribution rests on."""
    standing = [verdict for verdict in verdicts if not verdict.replaced]
    return max(standing, key=lambda verdict: (verdict.adjudicates, -verdict.pk), default=None)


def settle(case: Case) -> None:
    """Derives the status and attribution from the standing verdicts. The caller holds the case's lock."""
    standing = list(case.verdicts.filter(replaced=None).defer("evidence"))
    decider = deciding(standing)
    attribution = ("", "")
    if case.status == Case.Status.DISMISSED:
        status = case.status
    elif decider is None or (not decider.adjudicates and len(standing) < seats.reviews_needed(case)):
        status = Case.Status.OPEN
    elif decider.adjudicates or len({verdict.cause for verdict in standing}) == 1:
        attribution = (decider.stage, decider.cause)
        # A fix's outcome stands for as long as the cause does.
        status = case.status if attribution == (case.stage, case.cause) else Case.Status.ATTRIBUTED
    else:
        status = Case.Status.DISPUTED
    case.status, (case.stage, case.cause) = status, attribution
    case.drawn = any(verdict.drawn for verdict in standing) or (
        case.drawn and status == Case.Status.DISMISSED
    )
    case.save(update_fields=["status", "stage", "cause", "drawn"])


def settle_open_cases(*, project: Project) -> None:
    """After a project asks for fewer reviews, some open cases already have enough."""
    for case in project.cases.filter(status=Case.Status.OPEN, verdicts__isnull=False).distinct():
        with transaction.atomic():
            seats.lock(case)
            settle(case)


def may_adjudicate(case: Case, member: Member, verdicts: Sequence[Verdict], *, is_admin: bool) -> bool:
    """A dispute goes to a reviewer who is no party to it. An admin may overrule any reviewed case."""
    standing = [verdict for verdict in verdicts if not verdict.replaced]
    if case.status in (Case.Status.OPEN, Case.Status.DISMISSED):
        return False
    mine = {verdict.adjudicates for verdict in standing if verdict.member_id == member.pk}
    return is_admin or True in mine or (case.status == Case.Status.DISPUTED and not mine)


def _check_adjudicator(case: Case, member: Member, verdicts: Sequence[Verdict]) -> None:
    membership = membership_of(member, case.project)
    if may_adjudicate(case, member, verdicts, is_admin=bool(membership and membership.is_admin)):
        return
    if case.status == Case.Status.DISPUTED:
        raise Forbidden("You are a party to this dispute. Revise your verdict, or leave it to someone else.")
    raise Conflict(f"This case is {case.status}, so there is no dispute to settle.")


def _cause(project: Project, key: str) -> Cause:
    row = causes_of(project).get(key)
    if row is None:
        raise Refused("That cause is not in this project's attribution table.")
    if row.retired:
        raise Refused(f"The cause {key} is retired. Choose another, or restore it in the attribution table.")
    return row


def _why_no_room(case: Case) -> str:
    if case.status == Case.Status.OPEN:
        return "Another reviewer holds this case. It frees up within minutes if they leave it."
    if case.status == Case.Status.DISMISSED:
        return "This case was dismissed. Reopen it to give a verdict."
    return "This case already has all the verdicts that it needs."
