import math

import pytest

from tests.evals.toy import MOVED, Direct, Toy, one_case, run_set


def values(text, *names, **settings):
    scorecard = run_set(text, **settings).scorecard
    return [scorecard[name].value for name in names]


def test_ranking_figures():
    figures = values(one_case("recalled: [Ghent, Pip]"), "recall_at_k", "precision_at_k", "mrr", "ndcg")
    second = 1 / math.log2(3)
    assert figures == pytest.approx([0.5, 0.5, 0.5, second / (1 + second)])


def test_a_larger_budget_passes_the_check_and_costs_tokens_but_leaves_recall_at_the_sets_k():
    narrow, wide = (run_set(one_case("recalled: [Pip]"), options={"k": k}) for k in (2, 4))
    assert (wide.results[0].outcome, wide.scorecard["recall_at_k"].value) == ("passed", 0)
    assert wide.scorecard["tokens_per_question"].value > narrow.scorecard["tokens_per_question"].value


def test_recency_is_read_from_what_supersedes_what():
    names = "current_state", "past_state", "superseded_kept_out"
    assert values(MOVED, *names) == [1, 1, 0]
    assert values(MOVED, *names, options={"recency": True}) == [1, 0, 1]


def test_the_two_sides_of_abstention_are_apart():
    names = "abstains_when_it_should", "answers_when_it_can"
    assert values(one_case("abstains: true"), *names) == [0, None]
    assert values(one_case("answer: [Ghent]"), *names) == [None, 1]


def test_write_path_and_deletion():
    text = one_case("stored: [kayak, canoe], recalled: [kayak], not_stored: [weather]", store="chat")
    assert values(text, "state_recall", "reachability", "over_extraction") == [0.5, 1, 0]
    assert values(one_case("not_stored: [Pip]", more="forget: [m3],"), "deletion_thoroughness") == [1]


def test_sources_that_do_not_exist_are_counted():
    toy = Toy()
    toy.search = lambda: [{"text": "a", "sources": ["u1", "u9"]}, {"text": "b"}]
    names = "sources_named", "sources_invented", "evidence_recall"
    assert values(one_case("sources: [u1, u2]"), *names, transport=Direct(toy)) == [0.5, 0.5, 0.5]


def test_errors_are_not_zeros_and_repeats_are_not_cases():
    toy = Toy()
    toy.search = lambda: None
    assert run_set(MOVED, Direct(toy)).scorecard["recall_at_k"].status == "not_collected"
    assert run_set(MOVED, repeats=3).scorecard["recall_at_k"].n == 3
