import pytest

from evals.errors import Refused
from evals.sets.files import export_set, parse_set
from tests.evals.toy import MOVED
from triage.replay.sets import find_set, freeze, import_set, put_case, remove_case

OBOE = {"id": "oboe", "store": "omar", "question": "What do I play?", "expect": {"recalled": ["oboe"]}}


def test_a_version_keeps_its_content_when_the_set_changes(project, version):
    put_case(regression_set=version.set, case=OBOE, stores={})
    second = freeze(regression_set=version.set)
    assert (second.number, second.size, second.hash != version.hash) == (2, 4, True)
    assert export_set(find_set(project, "core@1").content) == export_set(parse_set(MOVED))


def test_the_same_content_makes_no_new_version(project, version):
    assert freeze(regression_set=version.set) == version
    assert import_set(project=project, content=parse_set(export_set(version.content))) == version


def test_an_import_keeps_the_edits_that_it_replaces(project, version):
    put_case(regression_set=version.set, case=OBOE, stores={})
    assert import_set(project=project, content=parse_set(MOVED)).number == 3
    assert find_set(project, "core@2").size == 4


def test_a_removed_case_takes_only_the_stores_that_nothing_else_uses(project, version):
    put_case(regression_set=version.set, case=OBOE, stores={})
    for key in ("oboe", "pet"):
        remove_case(regression_set=version.set, key=key)
    assert set(find_set(project, "core").content.stores) == {"ines", "chat"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"case": OBOE | {"id": "pet"}, "stores": {}}, "case id 'pet' is used 2 times"),
        ({"case": OBOE, "stores": {"ines": {"memories": ["Other"]}}}, "already has a store named 'ines'"),
        ({"case": OBOE, "stores": {}, "replacing": "pet"}, "keeps its id"),
    ],
)
def test_a_bad_edit_changes_nothing(project, version, change, message):
    with pytest.raises(Refused, match=message):
        put_case(regression_set=version.set, **change)
    assert find_set(project, "core").hash == version.hash


@pytest.mark.parametrize(("reference", "message"), [("nope", "It has: core"), ("core@9", "no version '9'")])
def test_an_unknown_set_says_what_there_is(project, version, reference, message):
    with pytest.raises(Refused, match=message):
        find_set(project, reference)
