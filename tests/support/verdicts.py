from triage.review.causes import causes_of
from triage.review.steps import steps_to
from triage.review.verdicts import give_verdict


def judge(case, member, cause="below_cutoff", **options):
    steps = steps_to(causes_of(case.project)[cause].stage) if cause else {}
    return give_verdict(case=case, member=member, cause=cause, steps=steps, **options)
