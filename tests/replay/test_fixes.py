from importlib import import_module

import pytest
from django.apps import apps

from evals.sets.files import parse_document, parse_set
from tests.evals.toy import MOVED
from tests.support.events import send, story, work
from tests.support.tabs import Tab
from tests.support.verdicts import judge
from triage.operations.configuring import configure
from triage.privacy.erasure import request_erasure, subject_of
from triage.replay.drafts import add_case
from triage.replay.sets import import_set, put_case, remove_case
from triage.replay.targets import Reach, register_target
from triage.review.verdicts import undo_verdict

HOME = "/p/default/"
PILE = {"cause": "below_cutoff", "week": "2026-W21"}

# It returns the first k memories, or with `newest` the last. A file beside it stands for its code changing.
SHELF = """
import pathlib

class Shelf:
    stores = {}

    def seed(self, scope, memories):
        self.stores[scope] = memories

    def search(self, scope, k, options):
        if pathlib.Path("broken").exists():
            return []
        return self.stores[scope][:: -1 if options.get("newest") else 1][:k]

    def drop(self, scope):
        self.stores.pop(scope, None)
"""


@pytest.fixture
def client(signed_in, reviewer):
    return signed_in(reviewer)


@pytest.fixture
def fix(project, client, reviewer, tmp_path):
    (tmp_path / "shelf.py").write_text(SHELF)
    register_target(project=project, name="shelf", reach=Reach("shelf.py:Shelf", str(tmp_path)))
    send(project, [*story("ines"), *story("jo"), *story("unreviewed"), *story("later", day=21)])
    for case in project.cases.exclude(user__name="unreviewed"):
        judge(case, reviewer)
    client.post(f"{HOME}fixes/new/", PILE)
    work(project)
    fix = project.fixes.get()
    guard = parse_document("{id: guard, store: s, k: 1, question: Hobbies, expect: {recalled: [oboe]}}")
    put_case(regression_set=fix.set, case=guard, stores={"s": {"memories": ["Plays the oboe", "Has a cat"]}})
    return fix


@pytest.fixture
def replay(project, client, fix):
    def step(name, options=""):
        url = f"{HOME}replays/new/" if name == "later" else fix.get_absolute_url()
        client.post(url, {"step": name, "repeats": 1, "other": options})
        work(project)
        fix.refresh_from_db()
        return fix.state

    return step


def statuses(fix):
    return set(fix.cases.values_list("status", flat=True))


def test_a_fix_holds_its_piles_attributed_cases_as_open_tests(project, client, fix):
    assert {case.user.name for case in fix.cases.all()} == {"ines", "jo"}
    assert [fix.set.case(test.key).open for test in fix.tests()] == [True, True]
    assert client.post(f"{HOME}fixes/new/", PILE).url == fix.get_absolute_url()
    client.post(f"{HOME}fixes/new/", {"cause": "below_cutoff", "since": "2026-05-25", "until": "2026-05-25"})
    assert [case.user.name for case in project.fixes.get(week=None).cases.all()] == ["later"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cause": "not_memory"}, "pile of memory faults"),
        ({"cause": "ignored"}, "no attributed case left"),
        ({"week": "soon"}, "such as 2026-W51"),
    ],
)
def test_a_pile_that_is_none_is_refused(project, client, change, message):
    assert message in client.post(f"{HOME}fixes/new/", PILE | change, follow=True).text
    assert not project.fixes.exists()


def test_a_case_that_is_open_again_is_on_no_page_for_the_blind(
    project, signed_in, admin, reviewer, fix, replay
):
    assert (replay("before"), replay("after", "newest=true")) == ("reproduced", "unverified")
    case = fix.cases.get(user__name="jo")
    configure(project=project, changes={"reviews_per_case": 2})
    undo_verdict(verdict=case.verdicts.get())
    judge(case, admin)
    key, tests = fix.tests().get(case=case).key, fix.set.get_absolute_url()
    signed_in(admin).post(f"{tests}rename/", {"replacements": "dinner = supper"})
    for url in (fix.get_absolute_url(), fix.after.get_absolute_url(), tests, f"{tests}diff/"):
        blind = signed_in(reviewer).get(url).text
        assert (key in blind, f"/cases/{case.pk}/" in blind, "open again" in blind) == (False, False, True), (
            url
        )
        assert key in signed_in(admin).get(url).text
    editor = f"{tests}case/?id={key}"
    assert "Give your verdict on it first" in signed_in(reviewer).get(editor, follow=True).text
    assert "below_cutoff" in signed_in(admin).get(editor).text


def test_a_change_that_breaks_another_case_is_not_verified_and_a_sound_one_is(project, client, fix, replay):
    assert replay("after", "k=2") == "started"
    assert replay("before") == "reproduced"
    assert replay("after", "newest=true") == "unverified"
    assert "Broken by the change: 1 case" in client.get(fix.get_absolute_url()).text
    assert statuses(fix) == {"attributed"}

    assert replay("after", "k=2") == "verified"
    assert statuses(fix) == {"fixed"}
    assert not any(case.open for case in project.sets.get().content.cases)
    assert fix.after.version == fix.before.version
    assert "things differ" not in client.get(fix.get_absolute_url()).text
    client.post(f"{fix.get_absolute_url()}edit/", {"action": "discard"})
    assert "Verified" in client.get(f"{HOME}fixes/").text


def test_cases_that_never_failed_prove_nothing(fix, replay):
    assert replay("before", "k=2") == "started"
    assert replay("after", "k=2") == "unverified"


def test_two_changes_at_once_are_warned_of(client, fix, replay):
    replay("before")
    replay("after", "k=2 newest=true")
    assert "2 things differ" in client.get(fix.get_absolute_url()).text


def test_a_case_that_the_change_misses_can_be_left_out(project, client, fix, replay):
    hard = fix.tests().last()
    case = fix.set.case(hard.key).as_dict() | {"expect": {"recalled": ["tofu"]}}
    put_case(regression_set=fix.set, case=case, stores={}, replacing=hard.key)
    replay("before")
    assert replay("after", "k=2") == "unverified"
    client.post(f"{fix.get_absolute_url()}edit/", {"action": "leave_out", "case": hard.case_id})
    assert (project.fixes.get().state, statuses(fix)) == ("verified", {"fixed"})
    assert project.cases.get(pk=hard.case_id).status == "attributed"
    assert project.sets.get().case(hard.key).open


def test_a_case_regresses_under_the_settings_that_it_passed_with(fix, replay, tmp_path):
    replay("before")
    replay("after", "k=2")
    (tmp_path / "broken").touch()
    assert (replay("later", "k=2"), statuses(fix)) == ("regressed", {"regressed"})
    (tmp_path / "broken").unlink()
    assert replay("later", "k=9") == "regressed"
    assert (replay("later", "k=2"), statuses(fix)) == ("verified", {"fixed"})


def test_an_experiment_counts_only_if_a_member_says_so(project, client, fix, replay):
    replay("before")
    replay("after", "k=2")
    assert replay("later") == "verified"
    url = project.runs.first().get_absolute_url()
    assert "2 fixed cases fail" in client.get(url).text
    client.post(f"{url}regressed/")
    assert (project.fixes.get().state, statuses(fix)) == ("regressed", {"regressed"})


def test_a_fix_whose_tests_are_gone_is_not_verified_until_they_are_back(project, client, fix, replay):
    replay("before")
    replay("after", "k=2")
    proven, one = project.sets.get().content, fix.tests().first()
    remove_case(regression_set=fix.set, key=one.key)
    assert "nothing guards it" in client.get(fix.get_absolute_url()).text
    import_set(project=project, content=parse_set(MOVED))
    for url in (fix.get_absolute_url(), f"{HOME}fixes/"):
        page = client.get(url).text
        assert ("Verified</span>" in page, "Verified on" in page) == (False, False)
        assert "Tests removed" in page

    project.fixes.update(state="verified")  # As the first release left it.
    import_module("triage.replay.migrations.0002_uploaded_versions_and_untested_fixes").mark_untested(
        apps, None
    )
    assert project.fixes.get().state == "untested"

    import_set(project=project, content=proven)
    assert project.fixes.get().state == "verified"


@pytest.mark.django_db(transaction=True)
def test_a_fix_whose_tests_were_erased_is_not_verified(project, client, fix, replay):
    replay("before")
    replay("after", "k=2")
    for case in list(fix.cases.select_related("user")):
        request_erasure(
            subject=subject_of(project, tenant=case.user.tenant, user=case.user.name), member=None
        )
    work(project)
    assert "Tests removed" in client.get(fix.get_absolute_url()).text


def test_a_fixed_case_that_is_added_again_guards_the_build(project, fix, replay):
    replay("before")
    replay("after", "k=2")
    import_set(project=project, content=parse_set(MOVED))
    test = add_case(case=fix.cases.first())
    assert (project.fixes.get().state, project.sets.get().case(test.key).open) == ("verified", False)


def test_a_stale_tab_does_not_replace_a_teammates_run(project, client, fix, replay):
    stale = Tab(client, fix.get_absolute_url(), "step")
    replay("before")
    assert "was not started" in stale.submit().text
    assert project.runs.count() == 1
    stale = Tab(client, fix.get_absolute_url(), "step")
    replay("after", "k=2")
    assert "no replay was started" in stale.submit().text


def test_a_stale_tab_does_not_undo_a_renaming(project, client, fix, replay):
    replay("before")
    url = fix.get_absolute_url()
    untouched, renaming, menu = Tab(client, url, "step"), Tab(client, url, "step"), Tab(client, url, "name")
    menu.submit(action="rename", name="Raise k")
    asked = renaming.submit(name="Rerank")
    assert ("named this fix “Raise k”" in asked.text, asked["name"]) == (True, "Rerank")
    assert "named this fix" in menu.submit(action="rename", name="Other").text
    untouched.submit()
    assert (project.fixes.get().name, project.runs.count()) == ("Raise k", 2)
