import pytest

from evals.reading.rules.complaints import read_complaint


@pytest.mark.parametrize(
    ("complaint", "statements"),
    [
        ("Haven't I already told you that I’m left-handed?", ["I'm left-handed"]),
        ("As I said in our last chat, we sail on May 3, 2027.", ["we sail on May 3, 2027"]),
        ("I believe I may have mentioned that I don't drive.", ["I don't drive"]),
        ("Don't you remember? My doctor told me to avoid salt.", ["My doctor told me to avoid salt"]),
        ("For the third time: pears, plums, and figs", ["pears, plums, and figs"]),
        ("Wrong. It's Bergen, not Oslo. Why do you keep doing this?", ["It's Bergen", "not Oslo"]),
        ("I never said Oslo, I live in Bergen.", ["I live in Bergen"]),
        ("我明明跟你说过好几次了，我不会开车。", ["我不会开车"]),
        ("你是不是忘了我住在厦门？", ["我住在厦门"]),
        ("说过好几次了，我不会开车。", ["我不会开车"]),
        ("It should have known that I row on Sundays.", ["I row on Sundays"]),
        ("The user had said that the loft is rented.", ["the loft is rented"]),
        ("Outdated, the deposit is 400 now.", ["the deposit is 400 now"]),
        ("Je t'ai déjà dit que je suis gaucher.", ["je suis gaucher"]),
    ],
)
def test_the_fact_is_what_is_left_of_a_complaint(complaint, statements):
    assert read_complaint(complaint)[:2] == (statements, "stated")


@pytest.mark.parametrize(
    "complaint",
    [
        "I've explained this so many times!",
        "Seriously? You asked me that yesterday.",
        "We went over this two weeks ago.",
        "How could you forget?",
        "Go and read what I told you.",
        "我不是已经说过了吗？",
        "Ya te lo dije.",
    ],
)
def test_a_bare_complaint_leaves_nothing(complaint):
    assert read_complaint(complaint) == ([], "stated", True)


@pytest.mark.parametrize(
    ("complaint", "statements", "stance"),
    [
        ("I asked you last week to forget about my divorce.", ["my divorce"], "forgotten"),
        ("You were supposed to delete that.", [], "forgotten"),
        ("You promised you'd erased it.", [], "forgotten"),
        ("I thought you had deleted my address.", ["my address"], "forgotten"),
        ("我让你忘掉那次手术了。", ["那次手术了"], "forgotten"),
        ("I never mentioned a boat.", ["a boat"], "denied"),
        ("Where did you get that from? I don't own a boat.", ["I don't own a boat"], "denied"),
        ("我从来没说过我有船。", ["我有船"], "denied"),
    ],
)
def test_a_complaint_may_disown_a_fact(complaint, statements, stance):
    assert read_complaint(complaint)[:2] == (statements, stance)


def test_words_thrown_back_from_the_answer_are_no_part_of_the_fact():
    complaint = read_complaint("Night porter?! I run the kitchen.", "As a night porter, nap early.")
    assert complaint.statements == ["I run the kitchen"]
