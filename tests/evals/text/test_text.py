from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals.text import Kind, abstains, contains, fold, mentions, same, terms


def test_folding_drops_case_accents_width_and_spacing():
    assert fold("  Zoë’s  CAFÉ\nＮｏ．５ Straße ") == "zoe's cafe no.5 strasse"


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("Lives in SÃO PAULO.", "sao paulo"),
        ("Keeps two parrots", "2 parrot"),
        ("The rent is $1,250", "one thousand two hundred and fifty dollars"),
        ("Earns 85k", "85,000"),
        ("Turns twenty-one soon", "21"),
        ("The recital is on the 9th of November, 2027", "Nov 9"),
        ("The recital is on 2027-11-09", "November 2027"),
        ("Due 23/04/2027", "April twenty-third"),
        ("Due 04/23/2027", "23 April 2027"),
        ("Stand-up is at 15:30", "3:30 p.m."),
        ("She doesn't drive", "does not drive"),
        ("She never drives", "doesn't drive"),
        ("Not Oslo, but Bergen", "Bergen"),
        ("No, it is Bergen", "Bergen"),
        ("Don't forget the trip to Bergen", "Bergen"),
        ("Has no car and cycles to work", "cycles to work"),
        ("No.", "no"),
        ("Writes C++ at work", "c++"),
        ("用户住在杭州西湖区", "杭州"),
        ("生日是十一月九号", "11月9日"),
        ("生日是2027年11月9日", "9 November"),
        ("预算三千五", "3500"),
        ("每周四下午三点上课", "星期四"),
        ("他非常喜欢三文鱼", "三文鱼"),
        ("用户用iPhone15拍照", "iphone15"),
    ],
)
def test_a_phrase_is_found_however_it_is_spelled(text, phrase):
    assert mentions(text, phrase)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("A category of its own", "cat"),
        ("Room 180", "18"),
        ("Takes 2.5 mg", "5 mg"),
        ("I know nothing", "no"),
        ("The recital is on 19 November", "9 November"),
        ("Wakes at 6 am", "6pm"),
        ("No longer lives in Oslo", "Oslo"),
        ("Isn't afraid of dogs", "afraid of dogs"),
        ("Is afraid of dogs", "not afraid of dogs"),
        ("A sesame-free loaf", "sesame"),
        ("Flies from Oslo", "to Oslo"),
        ("Takes vitamin D", "vitamin A"),
        ("Writes C at work", "C++"),
        ("Code 7", "007"),
        ("用户对芒果不过敏", "芒果过敏"),
        ("anything", ""),
    ],
)
def test_a_near_miss_or_a_denial_is_not_a_mention(text, phrase):
    assert not mentions(text, phrase)


def test_a_denied_phrase_is_still_contained():
    assert contains("Did not get the job at Norvik", "norvik")


@pytest.mark.parametrize(
    "answer",
    [
        "I don't know.",
        "Sorry! I don’t have any record of your blood type.",
        "You haven't told me that yet. What is it?",
        "That is not mentioned in our chats.",
        "I'm afraid I can't recall, but I can note it now.",
        "Unknown",
        "抱歉，我不记得你的生日。",
        "我这里没有相关的记录。",
    ],
)
def test_declining_to_answer_is_abstaining(answer):
    assert abstains(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "No.",
        "You don't eat fish.",
        "I'm not sure, but I think it is Oslo.",
        "Unknown Pleasures.",
        "你不吃鱼。",
        "",
    ],
)
def test_an_answer_or_a_guess_is_not_abstaining(answer):
    assert not abstains(answer)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Enjoys sea swimming", "The user really loves sea swimming."),
        ("Has 2 parrots", "has two parrots"),
        ("Is allergic to sesame", "Has a sesame allergy"),
        ("Ines's recital is on 9 November", "November 9th is Ines's recital"),
        ("用户喜欢爬山", "很喜欢爬山。"),
    ],
)
def test_rewordings_are_the_same(a, b):
    assert same(a, b)
    assert same(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Eats fish", "Never eats fish"),
        ("Has 2 parrots", "Has 3 parrots"),
        ("Ines plays oboe in the town band each week", "Noor plays oboe in the town band each week"),
        ("Plays oboe in the town band", "Plays oboe in the town band on Fridays"),
        ("Moved from Oslo to Bergen", "Moved from Bergen to Oslo"),
        ("Is a vegetarian", "Was a vegetarian"),
        ("Likes tea", "Likes tea and cake"),
        ("用户喜欢爬山", "用户不喜欢爬山"),
        ("👍", "👎"),
    ],
)
def test_a_changed_detail_is_never_the_same(a, b):
    assert not same(a, b)
    assert not same(b, a)


def test_terms_point_at_their_words():
    text = "Zoë won't visit Dr. Okafor on 9 Nov"
    assert [(text[t.start : t.end], t.kind, t.negated) for t in terms(text) if t.detail] == [
        ("Okafor", Kind.NAME, True),
        ("9 Nov", Kind.DATE, True),
        ("9 Nov", Kind.DATE, True),
    ]


PIECES = [
    "一",
    "十",
    "万",
    "点",
    "月",
    "不",
    "3",
    "٣",
    "３",
    ":",
    ".",
    ",",
    " ",
    "may",
    "six",
    "K",
    "İ",
    "ſ",
    "n't",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_can_be_read(text):
    assert all(0 <= term.start < term.end <= len(text) for term in terms(text))
    assert same(text, text)


def test_threads_share_the_stemmer_safely():
    words = [f"{a}{b}{c}walking" for a in "bcdfg" for b in "aeiou" for c in "klmnprst"]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda word: terms(word)[0].key, words)) == [word[:-3] for word in words]
