import random
from collections import Counter
from itertools import permutations
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from evals.statistics import rise, step_up, wilson
from triage.reports.shares import Decided, Estimate, Stratum, is_clearly_more


@pytest.mark.parametrize(("hits", "n"), [(0, 5), (12, 20), (20, 20), (3, 1000)])
def test_the_interval_matches_scipy(hits, n):
    assert wilson(hits, n) == pytest.approx(tuple(stats.binomtest(hits, n).proportion_ci(method="wilson")))


def test_a_rise_between_two_samples_is_the_root_of_chi_squared():
    expected = stats.chi2_contingency([[10, 90], [30, 50]], correction=False).statistic
    assert rise([(10, 100), (30, 80)]) ** 2 == pytest.approx(expected)


def test_a_step_is_the_root_of_the_likelihood_ratio_and_calm_about_a_small_recent_sample():
    expected = stats.chi2_contingency([[3, 147], [5, 15]], correction=False, lambda_="log-likelihood")
    assert step_up((3, 150), (5, 20)) ** 2 == pytest.approx(expected.statistic)
    assert step_up((3, 150), (5, 20)) < 4 < rise([(3, 150), (5, 20)])
    assert step_up((5, 20), (3, 150)) < 0


def drawn(**causes):
    return [Decided(True, cause.strip("_"), cases) for cause, cases in causes.items()]


def by_hand(**causes):
    return [each._replace(is_drawn=False) for each in drawn(**causes)]


def reviewed(cases, steps, chance):
    """A step is a number of cases for the queue to draw, or a cause and how many of it people pick out."""
    left, decided = chance.sample(cases, len(cases)), []
    for step in steps:
        if isinstance(step, int):
            decided += [Decided(True, left.pop()) for _ in range(min(step, len(left)))]
        else:
            cause, count = step[0], min(step[1], left.count(step[0]))
            decided += [Decided(False, cause)] * count
            left = list((Counter(left) - Counter({cause: count})).elements())
            chance.shuffle(left)
    return Stratum(len(left), decided)


FAULTS = ["a", "b"]
CAUSES = st.sampled_from(["a", "b", "not_memory", ""])


def test_each_source_is_weighed_by_its_size():
    estimate = Estimate([Stratum(990, drawn(_=8, a=2)), Stratum(2, drawn(b=8))], FAULTS)
    assert estimate.share("a").value == pytest.approx(200 / 210)
    assert (estimate.likely("a"), estimate.likely("b")) == (200, 10)
    low, high = estimate.interval("a")
    assert high - low > 0.5  # Two heavy cases are not ten cases' worth of evidence.
    assert not is_clearly_more(estimate.worth("a"), estimate.worth("b"))


@given(st.lists(st.lists(st.builds(Decided, st.booleans(), CAUSES, st.integers(1, 50))), max_size=3))
@settings(max_examples=50)
def test_shares_are_exact_when_all_are_decided_however_they_were(histories):
    counts = Counter(each.cause for history in histories for each in history for _ in range(each.cases))
    estimate = Estimate([Stratum(0, history) for history in histories], FAULTS)
    share = counts["a"] / faults if (faults := counts["a"] + counts["b"]) else None
    assert estimate.share("a").value == share
    assert estimate.interval("a") == (None if share is None else (share, share))


@given(st.lists(CAUSES, max_size=9), st.lists(CAUSES, min_size=2, max_size=5), st.integers(1, 4))
@settings(max_examples=40)
def test_over_every_possible_draw_a_piles_size_is_unbiased_whatever_people_picked_first(picked, rest, count):
    count, other = min(count, len(rest)), Stratum(5, drawn(b=5))
    sizes = []
    for draw in permutations(rest, count):
        decided = [Decided(False, cause) for cause in picked] + [Decided(True, cause) for cause in draw]
        sizes.append(Estimate([Stratum(len(rest) - count, decided), other], FAULTS).likely("a"))
    assert fmean(sizes) == pytest.approx((picked + rest).count("a"))


@pytest.mark.parametrize(
    ("steps", "most_bias"),
    [
        ([30], 0.015),
        ([("a", 25), 30], 0.015),
        ([30, ("a", 15)], 0.015),
        ([30, ("", 60), ("b", 20)], 0.015),
        ([10, ("a", 10), 10, ("b", 20), 10], 0.015),
        ([30, ("a", 99)], 0.04),  # None is left, and an estimate cannot fall below that to even out.
    ],
)
def test_in_any_order_of_drawing_and_picking_the_share_is_right_on_average_and_in_its_interval(
    steps, most_bias
):
    chance, truth = random.Random(0), 95 / 210
    sources = [["a"] * 50 + ["b"] * 100 + [""] * 100, ["a"] * 45 + ["b"] * 15]
    estimates = [
        Estimate([reviewed(sources[0], steps, chance), reviewed(sources[1], [14], chance)], FAULTS)
        for _ in range(300)
    ]
    assert fmean(each.share("a").value for each in estimates) == pytest.approx(truth, abs=most_bias)
    intervals = [each.interval("a") for each in estimates]
    assert fmean(low <= truth <= high for low, high in intervals) >= 0.94
    assert fmean(high - low for low, high in intervals) < 0.45


def test_cases_that_no_draw_speaks_for_widen_the_interval_and_too_many_leave_no_share():
    decided = Stratum(0, drawn(a=6, b=4))
    estimate = Estimate([decided, Stratum(10)], FAULTS)
    assert (estimate.share("a").value, estimate.interval("a"), estimate.unseen) == (0.6, (0.3, 0.8), 10)
    assert Estimate([decided, Stratum(11)], FAULTS).share("a").status == "insufficient_data"
    assert Estimate([Stratum(500, by_hand(a=40))], FAULTS).share("a").status == "insufficient_data"
    assert Estimate([decided, Stratum(500, drawn(b=1))], FAULTS).likely("b") == 5


def test_a_draw_that_met_no_fault_does_not_make_the_picked_ones_certain():
    estimate = Estimate([Stratum(1000, by_hand(a=40) + drawn(_=10))], FAULTS)
    assert estimate.share("a").value == 1
    assert estimate.interval("a")[0] < 0.2


def test_close_piles_cannot_be_told_apart():
    assert [is_clearly_more(*counts) for counts in [(12, 3), (5, 0), (7, 5), (3, 0), (4, 4)]] == [
        True,
        True,
        False,
        False,
        False,
    ]
