import random

import krippendorff
import pytest
from django.utils.html import strip_tags

from tests.support.events import send, story
from tests.support.verdicts import judge
from triage.operations.configuring import configure
from triage.review.agreement import Tally, agreement_of, alpha


@pytest.mark.parametrize("seed", range(20))
def test_alpha_matches_an_independent_library(seed):
    chance, raters = random.Random(seed), 2 + seed % 3
    truths = [chance.randrange(4) for _ in range(40)]
    table = [
        [
            float("nan") if chance.random() < 0.2 else truth if chance.random() < 0.7 else chance.randrange(4)
            for truth in truths
        ]
        for _ in range(raters)
    ]
    units = [[label for label in unit if label == label] for unit in zip(*table, strict=True)]
    expected = krippendorff.alpha(reliability_data=table, level_of_measurement="nominal")
    assert alpha(units).value == pytest.approx(expected)


@pytest.mark.parametrize("units", [[["a", "b"]] * 9, [["a", "a"]] * 30, [["a"], ["b"]] * 30])
def test_alpha_says_what_it_needs_instead_of_giving_a_number(units):
    figure = alpha(units)
    assert (figure.value, figure.status) == (None, "insufficient_data")
    assert figure.need


def test_agreement_counts_blind_verdicts_by_stage_and_by_cause(project, reviewer, teammate, signed_in):
    configure(project=project, changes={"reviews_per_case": 2})
    send(project, [event for user in "abcd" for event in story(user)])
    first, second, third, still_open = project.cases.order_by("pk")
    for case, cause in [(first, "below_cutoff"), (second, "below_floor"), (third, "ignored")]:
        judge(case, reviewer, "below_cutoff")
        configure(project=project, changes={"withhold_suggestion": True})
        judge(case, teammate, cause)
        configure(project=project, changes={"withhold_suggestion": False})
    judge(third, teammate, "below_cutoff")  # Talked round: it was not independent.
    judge(still_open, reviewer)

    found = agreement_of(project.cases.all())
    assert (found.stage.reviewers, found.cause.reviewers) == (Tally(2, 3), Tally(1, 3))
    assert (found.cause.suggestion_seen, found.cause.suggestion_unseen) == (Tally(3, 3), Tally(1, 3))
    assert dict(found.confused) == {("below_cutoff", "below_floor"): 1, ("below_cutoff", "ignored"): 1}
    assert "Agreed on 2 of 3" in strip_tags(signed_in(reviewer).get("/p/default/review/agreement/").text)
