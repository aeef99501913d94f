"""Cases whose signal says little or nothing about the fact. The stories are model-written."""

import pytest

from evals.history import State
from tests.support.events import at, message, send
from tests.support.stories import Plot, Story, case_of
from triage.review.gathering import gather

BOAT = Plot(
    "I keep a boat at Lake Orta.",
    "Keeps a boat at Lake Orta",
    "",
    "What could I do on Sunday?",
    "Take your boat out on Lake Orta.",
    "",
)
HOME = Plot("I live in Ghent.", "Lives in Ghent", "", "Find me a barber.", "Which city are you in?", "")
SUM = HOME._replace(question="What is nine times twelve?", answer="It makes 108.")
BARE = "I have told you this already!"


@pytest.fixture
def evidence(project):
    def look_up(story, **signal):
        send(project, story.events)
        return gather(case_of(project, story, **signal))

    return look_up


def also_says(story, *texts, day=15):
    for text in texts:
        story.events.append(message(f"aside/{day}", "user", text, time=at(day), **story.owner))
    return story


@pytest.mark.parametrize("complaint", ["You told me you had erased that.", "I asked you to forget it.", ""])
@pytest.mark.parametrize("returned", ["m", "sum"])
def test_deleted_content_that_came_back_is_the_fact(evidence, returned, complaint):
    story = Story(BOAT).say().write().write("sum", "Weekends: sailing", day=12, derived_from=["m"])
    found = evidence(
        story.write(op="delete", day=20, requested=True).recall(returned).answer(complaint=complaint)
    )
    assert (found.fact.text, found.fact.stance, found.fact.said.id) == (BOAT.memory, "forgotten", "s")
    assert (found.memories[0].id, found.memories[0].state) == ("m", State.DELETED)
    assert found.suggestion.cause == "incomplete_cascade"


def test_the_answer_shows_which_deleted_memory_is_meant_when_no_result_does(evidence):
    story = Story(BOAT).say().write().write(op="delete", day=20, requested=True).recall("f0")
    assert evidence(story.answer(complaint="I asked you to forget it.")).fact.text == BOAT.memory


@pytest.mark.parametrize("ending", [{"complaint": BARE}, {"comment": ""}])
def test_no_fact_is_better_than_an_unrelated_one(evidence, ending):
    story = also_says(Story(SUM).say().write(), "I am vegan.", "I am vegan!", "My aunt has a farm.")
    found = evidence(story.recall("f0").answer(**ending))
    assert (found.fact, found.suggestion.stage) == (None, "unknown")
    assert sum("vegan" in said.text for said in found.candidates) == 1


def test_earlier_questions_are_not_offered_as_the_fact(evidence):
    story = also_says(Story(HOME).say(), "Is Ghent a good place to live?").recall("f0")
    found = evidence(story.answer(complaint="I told you I live in Ghent."))
    assert found.fact.said.id == "s"
    assert not [said for said in found.candidates if said.text.endswith("?")]


@pytest.mark.parametrize(("went_back", "cause"), [(False, "not_memory"), (True, "not_updated")])
def test_a_fact_that_the_users_own_news_replaced_was_not_wrongly_deleted(evidence, went_back, cause):
    story = also_says(Story(HOME).say().write(), "We moved to Lille.")
    story.write("new", "Lives in Lille", day=15, supersedes="m")
    if went_back:
        also_says(story, "I live in Ghent again.", day=25)
    found = evidence(story.recall("new").answer(complaint="I told you I live in Ghent."))
    assert found.suggestion.cause == cause


def test_a_comment_that_states_a_fact_in_new_words_is_about_memory(evidence):
    plot = Plot("核桃我碰不得，一吃就起疹子。", "", "", "下午吃点什么？", "来块核桃蛋糕。", "")
    found = evidence(Story(plot).say().recall("f0").answer(comment="我对核桃过敏"))
    assert found.suggestion.cause == "not_written"


@pytest.mark.parametrize(
    ("plot", "results", "kind", "ending", "cause"),
    [
        (HOME, (), "empty", {"complaint": ""}, "below_floor"),
        (SUM, (), "empty", {"complaint": ""}, None),
        (SUM, (), "empty", {"comment": "Rather curt"}, "not_memory"),
        (SUM, ("f0",), "weak", {"complaint": ""}, None),
        (SUM, ("f0",), "slow", {"comment": "That took ages"}, "slow_recall"),
        (SUM, ("f0",), "slow", {"comment": "Rather curt"}, "not_memory"),
    ],
)
def test_a_trace_rule_explains_only_what_it_can(evidence, plot, results, kind, ending, cause):
    found = evidence(Story(plot).recall(*results).answer(**ending), source="trace", kind=kind)
    assert (found.suggestion.cause, found.suggestion.sure) == (cause, False)
    assert found.fact is None


def test_a_slow_search_does_not_explain_a_forgotten_fact(evidence):
    story = Story(HOME).say().recall("f0", latency_ms=60_000).answer(complaint=BARE)
    assert evidence(story).suggestion.cause == "not_written"


@pytest.mark.parametrize(("said", "cause"), [(True, "not_memory"), (False, "written_wrong")])
def test_a_memory_that_the_user_deleted_is_wrong_only_if_they_never_said_it(evidence, said, cause):
    story = (Story(BOAT).say() if said else Story(BOAT)).write().recall("m").answer(complaint="")
    found = evidence(story.write(op="delete", day=30, requested=True), source="edit", memory="m")
    assert found.suggestion.cause == cause


@pytest.mark.parametrize(
    ("said", "memory", "complaint"),
    [
        ("I apply retinol daily.", "Uses retinol", "I told you I use retinol daily."),
        ("Our flat's in the block named Osprey.", "Home building: Osprey", "I told you the block is Osprey."),
    ],
)
def test_a_memory_holds_the_fact_without_its_incidental_words(evidence, said, memory, complaint):
    plot = Plot(said, memory, "", "Which block needs the parcel?", "Leave it anywhere.", complaint)
    assert evidence(Story(plot).say().write().recall("f0", "f1", "f2").answer()).suggestion.memory == "m"
