import pytest

from evals.errors import Conflict
from tests.support.verdicts import judge
from triage.operations.configuring import configure
from triage.review.actions import comment, dismiss, reopen


@pytest.fixture
def everything(project, case, signed_in, with_token):
    """All that a member can be shown about the case, by where."""

    def read(member):
        client, api = signed_in(member), with_token(member)
        first = case.verdicts.values_list("pk", flat=True).first()
        pages = ["", "cases/", f"cases/{case.pk}/", f"cases/{case.pk}/?verdict={first}&do=adjudicate"]
        pages += [f"review/disputes/{case.pk}/", "review/agreement/", "cases/export.csv", "cases/export.json"]
        replies = {page: client.get(f"/p/default/{page}") for page in pages}
        replies["partial"] = client.get(f"/p/default/cases/{case.pk}/", headers={"HX-Request": "true"})
        replies |= {route: api.get(f"/api/v1/{route}") for route in ["cases", f"cases/{case.pk}"]}
        replies["claim"] = api.post("/api/v1/queue/claim")
        return {where: reply.getvalue().decode() for where, reply in replies.items()}

    return read


def where(shown, text):
    return {name for name, content in shown.items() if text in content}


def test_verdicts_and_comments_are_withheld_until_a_reviewer_gives_their_own(
    project, case, reviewer, admin, everything
):
    configure(project=project, changes={"reviews_per_case": 3})
    judge(case, reviewer, "misread", note="private-note")
    comment(case=case, member=reviewer, text="private-comment")
    before = everything(admin)
    assert where(before, "private-") == set()
    assert where(before, "misread") <= {name for name in before if f"/{case.pk}/" in name} | {
        "cases/",
        "partial",
    }
    assert where(before, "rui</strong>") == set()

    judge(case, admin)
    after = everything(admin)
    assert {"cases", "cases/export.csv", "cases/export.json"} <= where(after, "private-note")
    assert f"cases/{case.pk}/" in where(after, "private-comment")


def test_a_withheld_suggestion_shows_nowhere_until_the_verdict(
    project, case, reviewer, everything, signed_in
):
    configure(project=project, changes={"withhold_suggestion": True})
    reason = case.suggestion.evidence["suggestion"]["reason"]
    shown = everything(reviewer)
    assert (
        where(shown, reason)
        == where(shown, "badge retrieval suggested")
        == where(shown, "badge failed")
        == set()
    )
    assert where(shown, "below_cutoff") <= {name for name in shown if f"/{case.pk}/" in name} | {
        "cases/",
        "partial",
    }
    client = signed_in(reviewer)
    assert "cause" not in client.get(f"/p/default/cases/{case.pk}/").context["draft"]
    assert not client.get("/p/default/cases/?suggested=below_cutoff").context["rows"]

    assert not judge(case, reviewer, "ignored").saw_suggestion
    assert f"cases/{case.pk}/" in where(everything(reviewer), reason)


def test_dismissing_reveals_nothing_and_cannot_override_a_verdict(project, case, reviewer, admin, everything):
    configure(project=project, changes={"reviews_per_case": 2, "withhold_suggestion": True})
    comment(case=case, member=reviewer, text="private-comment")
    dismiss(case=case, member=admin)
    shown = everything(admin)
    assert where(shown, "private-") == where(shown, case.suggestion.evidence["suggestion"]["reason"]) == set()
    reopen(case=case, member=admin)
    judge(case, reviewer)
    with pytest.raises(Conflict):
        dismiss(case=case, member=admin)
