import random
from collections import Counter

import pytest
from scipy import stats

from triage.reports.shares import Draw, Stratum, is_clearly_more
from triage.reports.statistics import rise, step_up, wilson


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


def test_each_source_is_weighed_by_its_size():
    loud = Stratum(undecided=990, drawn=Counter({"": 8, "a": 2}))
    quiet = Stratum(undecided=2, drawn=Counter(b=8))
    draw = Draw([loud, quiet], {"a", "b"})
    assert draw.share("a").value == pytest.approx(200 / 210)
    assert (draw.hidden("a"), draw.hidden("b")) == (198, 2)
    low, high = draw.interval("a")
    assert high - low > 0.5  # Two heavy cases are not ten cases' worth of evidence.


def test_the_interval_covers_the_true_share_about_as_often_as_it_says():
    chance, covered = random.Random(0), 0
    sources = [["a"] * 30 + ["b"] * 70 + [""] * 200, ["a"] * 45 + ["b"] * 15]
    for _ in range(400):
        strata = [
            Stratum(len(cases) - n, Counter(chance.sample(cases, n)))
            for cases, n in zip(sources, (36, 14), strict=True)
        ]
        low, high = Draw(strata, {"a", "b"}).interval("a")
        covered += low <= 75 / 160 <= high
    assert covered / 400 >= 0.93


def test_close_piles_cannot_be_told_apart():
    assert [is_clearly_more(*counts) for counts in [(12, 3), (5, 0), (7, 5), (3, 0), (4, 4)]] == [
        True,
        True,
        False,
        False,
        False,
    ]
