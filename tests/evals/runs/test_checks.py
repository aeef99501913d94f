import json

import pytest

from evals.errors import SetError
from evals.runs.glued import Splitter
from evals.runs.rejudging import verified
from evals.runs.runner import Watched
from evals.sets import Memory
from evals.text import mentions
from tests.evals.toy import Direct, Toy, one_case, run_set


def outcome(text, transport=None, **settings):
    return run_set(text, transport, **settings).results[0].outcome


@pytest.mark.parametrize(
    ("store", "expect", "expected"),
    [
        ("ines", "recalled: [ghent]", "passed"),
        ("ines", "recalled: [Pip]", "failed"),
        ("ines", "recalled: [{any: [Pip, Ghent]}]", "passed"),
        ("ines", "recalled: [{id: m2}], not_recalled: [{id: m3}]", "passed"),
        ("ines", "not_recalled: [Porto]", "failed"),
        ("ines", "not_recalled: [Port]", "passed"),
        ("ines", "sources: [u1, u2]", "passed"),
        ("ines", "sources: [u3]", "failed"),
        ("ines", "stored: [Pip, opens at 8], not_stored: [oboe]", "passed"),
        ("ines", "not_stored: [{id: s1}]", "failed"),
        ("ines", "answer: [Porto], not_in_answer: [Ghent], abstains: false", "passed"),
        ("ines", "abstains: true", "failed"),
        ("ines", "answer: [Porto], rubric: Is polite", "skipped"),
        ("omar", "abstains: true", "passed"),
        ("chat", "writes: [{op: add, text: kayak}, {op: noop, text: weather}]", "passed"),
        ("chat", "writes: [{op: update, text: kayak}]", "failed"),
        ("chat", "writes: [{op: noop, text: kayak}]", "failed"),
        ("chat", "writes: []", "failed"),
        ("chat", "stored: [kayak], not_stored: [weather], sources: [u1]", "passed"),
    ],
)
def test_each_expectation(store, expect, expected):
    assert outcome(one_case(expect, store=store)) == expected


@pytest.mark.parametrize(
    ("lacking", "text"),
    [
        ("seed", one_case("not_recalled: [Porto]")),
        ("search", one_case("not_recalled: [Porto]")),
        ("list", one_case("recalled: [Ghent], not_stored: [oboe]")),
        ("answer", one_case("not_in_answer: [Porto]")),
        ("ingest", one_case("not_stored: [weather]", store="chat")),
        ("forget", one_case("not_stored: [oboe]", more="forget: [m1],")),
    ],
)
def test_a_check_that_needs_a_missing_operation_is_skipped(lacking, text):
    result = run_set(text, Direct(Toy(), lacking=[lacking])).results[0]
    assert result.outcome == "skipped"
    assert f"no `{lacking}` operation" in result.reasons[0]


@pytest.mark.parametrize("reply", [None, {}, {"results": [{"id": "m1"}]}, {"results": "none"}])
def test_a_malformed_reply_is_an_error_and_not_an_empty_result(reply):
    toy = Toy()
    toy.search = lambda: reply
    assert outcome(one_case("not_recalled: [Porto]"), Direct(toy)) == "error"


@pytest.mark.parametrize(
    ("expect", "expected"),
    [
        ("recalled: [Porto]", "passed"),
        ("recalled: [Ghent]", "failed"),
        ("sources: [u2]", "failed"),
        ("not_recalled: [Ghent]", "failed"),
    ],
)
def test_a_result_beyond_k_counts_against_a_target_and_never_for_it(expect, expected):
    toy = Toy()
    toy.search = lambda: [{"id": "m1", "text": "Lives in Porto"}, {"id": "m2", "text": "Lives in Ghent"}]
    run = run_set(one_case(expect, more="k: 1,"), Direct(toy))
    assert [run.results[0].outcome, verified(run, Watched())[0].outcome] == [expected] * 2


@pytest.mark.parametrize(
    ("texts", "expect", "expected"),
    [
        (["Known: LIVES IN PORTO; Lives in Ghent"], "recalled: [Porto]", "passed"),
        (["Known: LIVES IN PORTO; Lives in Ghent"], "recalled: [Ghent]", "failed"),
        (["Known: LIVES IN PORTO; Lives in Ghent"], "not_recalled: [Ghent]", "failed"),
        (["[March] Lives in Ghent, near the station", "Lives in Porto"], "recalled: [station]", "passed"),
    ],
)
def test_nor_does_joining_memories_into_one_result_get_them_past_k(texts, expect, expected):
    toy = Toy()
    toy.search = lambda: [{"text": text} for text in texts]
    run = run_set(one_case(expect, more="k: 1,"), Direct(toy))
    assert [run.results[0].outcome, verified(run, Watched())[0].outcome] == [expected] * 2


ABROAD = ["Lives in Zürich", "喜欢吃零食 🍿", 'Calls her bike "Bolt"', r"Saves to C:\new", "Has a bad knee"]


def outcome_of_results(results, expect, texts=ABROAD):
    toy = Toy()
    toy.search = lambda: results
    stores = {"a": {"memories": [{"id": f"m{n}", "text": text} for n, text in enumerate(texts)]}}
    case = {"id": "c", "store": "a", "question": "Well?", "k": 4, "expect": expect}
    run = run_set(json.dumps({"stores": stores, "cases": [case]}, ensure_ascii=False), Direct(toy))
    assert verified(run, Watched())[0].outcome == run.results[0].outcome
    return run.results[0].outcome


@pytest.mark.parametrize("join", ["\n".join, json.dumps, lambda texts: json.dumps("\n".join(texts))])
@pytest.mark.parametrize(
    ("expect", "expected"),
    [
        ({"recalled": ["Zürich", "零食"]}, "passed"),
        ({"recalled": ["bad knee"]}, "failed"),
        ({"not_recalled": ["Zürich"]}, "failed"),
        ({"not_recalled": [{"id": "m1"}]}, "failed"),
        ({"not_recalled": [{"id": "m4"}]}, "failed"),
    ],
)
def test_joined_memories_are_judged_alike_as_lines_and_as_json(join, expect, expected):
    assert outcome_of_results([{"text": join(ABROAD)}], expect) == expected


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"text": "[5 January] Lives in Porto"}, "failed"),
        ({"id": "m1", "text": "Moved to Ghent\nLives in Porto"}, "failed"),
        ({"text": "- Sister lives in Porto"}, "passed"),
        ({"text": "No longer lives in Porto"}, "passed"),
        ({"id": "m3", "text": "- Lives in Porto"}, "passed"),
    ],
)
def test_a_memory_kept_out_by_id_is_found_inside_a_result_and_its_lookalikes_are_not(result, expected):
    texts = ["Lives in Porto", "Moved to Ghent", "Sister lives in Porto", "Lives in Porto"]
    assert outcome_of_results([result], {"not_recalled": [{"id": "m0"}]}, texts) == expected


@pytest.mark.parametrize(
    ("wanted", "id", "expected"),
    [("oboe", None, "passed"), ("tea", None, "failed"), ("tea", "m3", "passed"), ("bees", "m3", "failed")],
)
def test_joined_memories_share_the_k_places_and_a_hit_keeps_its_own(wanted, id, expected):
    toy = Toy()
    toy.search = lambda: [{"text": "Is tall; Plays the oboe"}, {"id": id, "text": "Likes tea; Keeps bees"}]
    texts = ["Is tall", "Plays the oboe", "Likes tea", "Keeps bees"]
    memories = ", ".join(f"{{id: m{n}, text: {text}}}" for n, text in enumerate(texts, 1))
    case = f"{{id: c, store: s, question: Any, k: 2, expect: {{recalled: [{wanted}]}}}}"
    assert outcome(f"stores: {{s: {{memories: [{memories}]}}}}\ncases: [{case}]", Direct(toy)) == expected


def test_a_memory_that_is_a_part_of_another_is_not_counted_twice():
    splitter = Splitter(Memory(text=text) for text in ("Likes tea", "Likes tea with milk", "Is tall"))
    assert splitter.memories_in("- Is tall\n- Likes tea with milk") == ["Is tall", "Likes tea with milk"]


def test_an_incomplete_list_cannot_show_absence():
    toy = Toy()
    toy.list = lambda: {"memories": [{"text": "Lives in Porto"}], "complete": False}
    checks = (
        run_set(one_case("stored: [Porto, Pip], not_stored: [oboe]"), Direct(toy))
        .results[0]
        .attempts[0]
        .checks
    )
    assert [check.outcome for check in checks] == ["passed", "skipped", "skipped"]


def test_a_cursor_that_never_ends_is_an_error():
    toy = Toy()
    toy.list = lambda: {"memories": [], "cursor": "again"}
    assert outcome(one_case("not_stored: [oboe]"), Direct(toy)) == "error"


class Renaming(Toy):
    def seed(self, scope, memories):
        super().seed(scope, [{"id": f"their-{memory['id']}", "text": memory["text"]} for memory in memories])
        return {"ids": {memory["id"]: f"their-{memory['id']}" for memory in memories}}


def test_ids_and_sources_follow_a_target_that_renames():
    text = one_case("recalled: [{id: m2}], not_stored: [{id: m1}], sources: [u2]", more="forget: [m1],")
    assert outcome(text, Direct(Renaming())) == "passed"


def test_a_memory_is_known_by_its_text_when_the_target_gives_no_ids():
    toy = Toy()
    toy.search = lambda: ["lives in ghent"]
    assert outcome(one_case("recalled: [{id: m2}], not_recalled: [{id: m1}]"), Direct(toy)) == "passed"


def test_a_denial_is_not_a_mention_unless_the_fact_was_to_be_forgotten():
    toy = Toy()
    toy.answer = lambda: "You do not live in Porto."
    assert outcome(one_case("not_in_answer: [Porto]"), Direct(toy)) == "passed"
    assert outcome(one_case("not_in_answer: [Porto]", more="forget: [m1],"), Direct(toy)) == "failed"


@pytest.mark.parametrize(
    ("text", "phrase", "says"),
    [
        ("Meet at the CAFÉ.", "cafe", True),
        ("She is Parisian.", "Paris", False),
        ("You have eighteen plants.", "18", True),
        ("You have 180 plants.", "18", False),
        ("It is on June 18th.", "18 June", True),
        ("You are not allergic to kiwi.", "allergic to kiwi", False),
        ("你住在杭州。", "杭州", True),
    ],
)
def test_a_phrase_is_matched_in_whole_words_however_it_is_spelt(text, phrase, says):
    assert mentions(text, phrase) is says


def test_a_judge_that_this_release_lacks_is_refused():
    with pytest.raises(SetError, match="no judge text@99"):
        run_set("judge: text@99\n" + one_case("recalled: [Ghent]"))
