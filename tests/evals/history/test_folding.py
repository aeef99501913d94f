import random
from datetime import UTC, datetime, timedelta

import pytest

from evals.hashing import fingerprint
from evals.history import LATEST, Gap, History, SnapshotRecord, State, WriteRecord, fold_store, label_results


def day(n):
    return None if n is None else datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=n)


def write(n, op, memory, text="", **fields):
    return WriteRecord(memory, text, day(n), fingerprint(text), op=op, **fields)


def listed(memory, text, n=None, **fields):
    return write(n, "listed", memory, text, **fields)


def snapshot(n, *memories, **fields):
    return SnapshotRecord(day(n), listed=memories, **fields)


def history(*events, shared=None, **fields):
    return History(fold_store(events), shared and fold_store(shared, shared=True), **fields)


def states(known, n):
    return {held.id: (held.text, held.state) for held in known.store(day(n))}


LIFE = [
    snapshot(0, listed("car", "Drives a van")),
    write(1, "add", "home", "Lives in Oslo"),
    write(2, "add", "offer", "Has a trial plan", valid_from=day(4), valid_to=day(6)),
    write(3, "update", "car", "Drives a hatchback"),
    write(5, "add", "home2", "Lives in Bergen", supersedes="home"),
    write(7, "delete", "car", requested=True),
    write(8, "reject", "pin", "PIN is 4471"),
]


@pytest.mark.parametrize("seed", range(5))
def test_the_store_at_each_moment_does_not_depend_on_arrival(seed):
    known = history(*random.Random(seed).sample(LIFE, len(LIFE)))
    assert states(known, 2) == {
        "car": ("Drives a van", State.LIVE),
        "home": ("Lives in Oslo", State.LIVE),
        "offer": ("Has a trial plan", State.NOT_YET_VALID),
    }
    assert states(known, 9) == {
        "car": ("Drives a hatchback", State.DELETED),
        "home": ("Lives in Oslo", State.SUPERSEDED),
        "home2": ("Lives in Bergen", State.LIVE),
        "offer": ("Has a trial plan", State.EXPIRED),
    }
    assert [known.size(day(n)) for n in range(-1, 9)] == [0, 1, 2, 2, 2, 3, 3, 2, 1, 1]
    assert [refusal.text for refusal in known.own.refusals] == ["PIN is 4471"]


def test_a_replacement_takes_over_only_when_it_becomes_valid():
    known = history(
        write(1, "add", "a", "Rent is 900"),
        write(2, "add", "b", "Rent is 950", supersedes="a", valid_from=day(9)),
    )
    assert [known.with_id("a")[0].at(day(n)).state for n in (5, 9)] == [State.LIVE, State.SUPERSEDED]


def test_what_a_complete_snapshot_lacks_is_gone_by_then_and_uncertain_before():
    known = history(write(1, "add", "a", "Keeps bees"), snapshot(5))
    assert not known.with_id("a")[0].at(day(3)).certain
    assert known.with_id("a")[0].at(day(5)).state is State.DELETED
    assert not known.with_id("a")[0].at(day(5)).version.requested


@pytest.mark.parametrize("fields", [{"complete": False}, {"trimmed": True}])
def test_a_partial_snapshot_proves_no_absence(fields):
    known = history(write(1, "add", "a", "Keeps bees"), snapshot(5, **fields))
    assert known.with_id("a")[0].at(day(6)).state is State.LIVE
    assert known.gap(day(6)) is Gap.NO_SNAPSHOT


def test_an_expired_memory_left_out_of_a_snapshot_was_not_deleted():
    known = history(write(1, "add", "a", "On leave", valid_to=day(3)), snapshot(5))
    assert known.with_id("a")[0].at(day(6)).state is State.EXPIRED


def test_a_later_snapshot_dates_only_the_memories_that_carry_a_time():
    known = history(snapshot(9, listed("a", "Keeps bees", 2), listed("b", "Rows"), writes_follow=False))
    assert states(known, 5) == {"a": ("Keeps bees", State.LIVE)}


def test_a_listed_creation_time_does_not_backdate_a_later_wording():
    known = history(write(1, "add", "a", "Has one hive"), snapshot(9, listed("a", "Has four hives", 1)))
    assert known.with_id("a")[0].at(day(5)).text == "Has one hive"
    assert not known.with_id("a")[0].at(day(5)).certain


def test_repeated_snapshots_add_no_versions():
    known = history(write(1, "add", "a", "Rows"), *(snapshot(n, listed("a", "Rows")) for n in (2, 3)))
    assert len(known.own.memories["a"].versions) == 1


@pytest.mark.parametrize(
    ("known", "gap"),
    [
        (history(write(1, "add", "a", "Rows")), Gap.NO_SNAPSHOT),
        (history(every_write_reported=True), None),
        (history(snapshot(1)), None),
        (history(snapshot(9)), Gap.NO_SNAPSHOT),
        (history(snapshot(1, writes_follow=False), snapshot(9, writes_follow=False)), Gap.NO_SNAPSHOT),
        (history(snapshot(1), snapshot(2, writes_follow=False)), None),
        (history(snapshot(1), shared=[write(1, "add", "a", "Opens at 9")]), Gap.NO_SHARED_SNAPSHOT),
        (history(snapshot(1), shared=[snapshot(1)]), None),
        (history(snapshot(1), write(2, "add", "a", "Rows and", trimmed=True)), Gap.TRIMMED),
        (history(snapshot(1), write(2, "add", "a")), Gap.TRIMMED),
        (history(snapshot(1), write(2, "add", "a"), write(3, "delete", "a")), None),
    ],
)
def test_when_a_store_is_known_whole(known, gap):
    assert known.gap(day(5)) is gap


def test_untimed_writes_count_only_in_the_latest_store():
    known = history(
        write(None, "add", "a", "Rows"), write(1, "add", "b", "Sings"), write(None, "delete", "b")
    )
    assert [(held.id, held.certain) for held in known.store(day(5))] == [("b", False)]
    assert {held.id: held.state for held in known.store(LATEST)} == {"a": State.LIVE, "b": State.DELETED}


def test_an_untimed_add_does_not_undo_a_timed_delete():
    known = history(write(None, "add", "a", "Rows"), write(3, "delete", "a"))
    assert states(known, 4) == {"a": ("Rows", State.DELETED)}
    assert known.size(LATEST) == 0


def test_a_delete_may_name_its_memory_by_text():
    known = history(write(1, "add", "a", "Rows"), write(2, "delete", "made-from-text", "rows"))
    assert states(known, 3) == {"a": ("Rows", State.DELETED)}


def labels(known, *results, n=9):
    return label_results(results, known, day(n), tenant="acme", user="ines")


def test_results_are_labelled_by_id_or_text():
    found = labels(
        history(*LIFE), {"id": "home"}, {"text": "has a TRIAL plan"}, {"id": "home2"}, {"id": "new"}
    )
    assert [(one.id, one.state, one.ghost) for one in found] == [
        ("home", State.SUPERSEDED, True),
        ("offer", State.EXPIRED, True),
        ("home2", State.LIVE, False),
        ("new", None, False),
    ]
    assert found[0].text == "Lives in Oslo"


def test_a_replaced_wording_is_a_ghost_though_its_id_lives():
    assert labels(history(*LIFE), {"id": "car", "text": "Drives a van"}, n=4)[0].state is State.SUPERSEDED


def test_a_text_that_was_deleted_and_stored_again_is_live():
    known = history(write(1, "add", "a", "Rows"), write(2, "delete", "a"), write(3, "add", "b", "Rows"))
    assert labels(known, {"text": "Rows"})[0].id == "b"


def test_with_no_time_a_result_has_its_text_and_no_state():
    (label,) = labels(history(*LIFE), {"id": "home"}, n=None)
    assert (label.text, label.state) == ("Lives in Oslo", None)


def test_only_a_stated_and_different_owner_is_someone_else():
    owners = [{}, {"user": "ines"}, {"tenant": "acme"}, {"user": "noor"}, {"tenant": "zeta", "user": "ines"}]
    found = labels(history(), *({"text": "Rows"} | owner for owner in owners))
    assert [one.owner for one in found] == ["", "", "", "noor", "zeta / ines"]


def test_a_duplicate_points_at_the_first_of_its_kind():
    texts = ["Keeps 2 hives", "Keeps 3 hives", "The user keeps two hives.", "keeps 2 hives"]
    assert [one.duplicate_of for one in labels(history(), *({"text": t} for t in texts))] == [
        None,
        None,
        1,
        1,
    ]


@pytest.mark.parametrize("requested", [True, False])
def test_derivation_from_a_deleted_memory_is_followed_through_a_cycle(requested):
    known = history(
        write(1, "add", "a", "Sees a therapist"),
        write(2, "add", "b", "Weekly note", derived_from=["a", "c"]),
        write(3, "add", "c", "Profile", derived_from=["b"]),
        write(4, "delete", "a", requested=requested),
    )
    (label,) = labels(known, {"id": "c"})
    assert (label.deleted_input.id, label.survives_deletion) == ("a", requested)
    assert [held.id for held in known.derivatives("a", day(9))] == ["b", "c"]


def test_a_summary_rewritten_after_the_deletion_is_clean():
    known = history(
        write(1, "add", "a", "Sees a therapist"),
        write(2, "add", "b", "Rows; in therapy", derived_from=["a"]),
        write(3, "delete", "a", requested=True),
        write(4, "update", "b", "Rows"),
    )
    assert [labels(known, {"id": "b"}, n=n)[0].survives_deletion for n in (3, 4)] == [True, False]


def test_the_clients_placeholder_leaves_a_gap_and_is_no_memory():
    placeholder = snapshot(
        2, listed("client-unlisted", "(Kept)", unlisted=True), complete=False, trimmed=True
    )
    known = history(snapshot(0, listed("car", "Drives a van")), placeholder, snapshot(4))
    assert [known.size(moment) for moment in (day(1), day(3), day(5), LATEST)] == [1, 1, 0, 0]
    assert list(states(known, 3)) == ["car"]
    assert [known.gap(day(n)) for n in (1, 3, 5)] == [None, Gap.TRIMMED, Gap.TRIMMED]
