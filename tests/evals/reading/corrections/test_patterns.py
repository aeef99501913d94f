import pytest

from evals.reading.rules.corrections.patterns import Notation
from evals.reading.rules.corrections.words import Passage, Spelling


def matches(pattern, text):
    notation = Notation({"pet": "cat | dog\nguinea pig"}, gap=2)
    patterns = notation.read(pattern)
    passage = Passage(text, Spelling({}, (), ()).standard, notation.sieve)
    return [text[slice(*passage.as_typed(span))] for span in patterns.find(passage)]


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("my <pet>", "My guinea pig, my catalogue, my Dog", ["My guinea pig", "my Dog"]),
        ("a [big | small] cat", "a cat, a small cat, a red cat", ["a cat", "a small cat"]),
        ("a _ cat", "a cat, a red cat", ["a red cat"]),
        ("cat*", "catalogue scat", ["catalogue"]),
        ("*cat", "catalogue scat", ["scat"]),
        ("a ... z", "a b c z. a b c d z. a, z", ["a b c z"]),
        ("a ~ z", "a b, c z. a. z", ["a b, c z"]),
        ("not +", "not a cat, a dog", ["not a cat"]),
        ("^ no _", "No way, no cat and no dog", ["No way", "no cat"]),
        ("^^ no _", "No way, no cat", ["No way"]),
        ("_ cat $", "one cat sat, two cat", ["two cat"]),
        ("_ ?", "Yes. Really?!", ["Really"]),
        ("my !<pet> _", "my cat, my car", ["my car"]),
        ("déjà vu", "DEJA VU", ["DEJA VU"]),
        ("说 ... 吗", "我说过了吗", ["说过了吗"]),
    ],
)
def test_notation(pattern, text, expected):
    assert matches(pattern, text) == expected


@pytest.mark.parametrize("pattern", ["my (cat | dog", "my <bird>", "my cat]", "my !"])
def test_a_malformed_pattern_is_named_in_the_error(pattern):
    with pytest.raises(ValueError, match="Check the brackets and block names"):
        matches(pattern, "")
