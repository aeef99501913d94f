from datetime import datetime

from evals.history import State, label_results
from tests.support.events import at, send
from triage.intake.histories import Histories, load_history, load_recalled

NOW = datetime.fromisoformat(at(9))


def write(day, op, memory="", text="", user="ines", **fields):
    owner = {"tenant": "acme", "user": user}
    return {"type": "write", **owner, "op": op, "memory": memory, "text": text, "time": at(day), **fields}


def snapshot(day, memories, user="ines"):
    listed = [{"id": name, "text": text} for name, text in memories.items()]
    return {
        "type": "snapshot",
        "tenant": "acme",
        "user": user,
        "time": at(day),
        "complete": True,
        "memories": listed,
    }


def life(user):
    return [
        snapshot(0, {"gone": "Rows", "kept": "Sings"}, user),
        snapshot(1, {"kept": "Sings"}, user),
        write(2, "add", "old", "Lives in Oslo", user),
        write(3, "add", "new", "Lives in Bergen", user, supersedes="old"),
        write(3, "add", "secret", "Sees a therapist", user),
        write(4, "add", "note", "Weekly note", user, derived_from=["secret"]),
        write(4, "add", "profile", "Profile", user, derived_from=["note"]),
        write(5, "delete", text="Sees a therapist", user=user, requested=True),
        write(6, "add", "unrelated", "Keeps bees", user),
    ]


SHARED = [write(1, "add", "hours", "Opens at 9", user="", valid_to=at(4))]
RESULTS = [{"id": "gone"}, {"id": "kept"}, {"text": "lives in oslo"}, {"id": "profile"}, {"id": "hours"}]


def described(history, user):
    labels = label_results(RESULTS, history, NOW, tenant=user.tenant, user=user.name)
    return [(label.id, label.state, label.survives_deletion) for label in labels]


def test_a_history_is_read_once_until_either_store_changes(project, django_assert_num_queries):
    send(project, life("ines") + SHARED, harvest=False)
    user = project.users.get(name="ines")
    assert load_history(project, user).size(NOW) == 5
    with django_assert_num_queries(1):
        load_history(project, user)
    send(project, [write(7, "add", "desk", "Desk 4 is free", user="")], harvest=False)
    assert load_history(project, user).size(NOW) == 6
    assert load_history(project, project.users.get(name="")).size(NOW) == 1


def test_many_histories_are_read_ahead_and_each_is_as_if_read_alone(
    project, django_assert_max_num_queries, monkeypatch
):
    monkeypatch.setattr("triage.intake.histories._STORES_AT_ONCE", 10)
    hoard = [write(6, "add", f"m{n}", f"Owns stamp {n}", "user3") for n in range(300)]
    send(project, [*(event for n in range(19) for event in life(f"user{n}")), *hoard, *SHARED], harvest=False)
    users = list(project.users.order_by("name"))
    with django_assert_max_num_queries(2 * 6 + 3):  # Two batches, and the hoard.
        histories = Histories(project, users)
        read = [histories.of(user) for user in users]
    assert [history.size(NOW) for history in read].count(305) == 1
    for user, history in zip(users, read, strict=True):
        alone = load_history(project, user)
        assert (history.size(NOW), history.gap(NOW)) == (alone.size(NOW), alone.gap(NOW))
        assert described(history, user) == described(alone, user)
    assert histories.of(users[1]).size(NOW) == 5  # Going back costs a query, and is right.


def test_recalled_memories_alone_are_labelled_as_in_the_whole_history(project, django_assert_max_num_queries):
    send(project, [event for n in range(20) for event in life(f"user{n}")] + SHARED, harvest=False)
    users = list(project.users.exclude(name=""))
    with django_assert_max_num_queries(14):
        histories = load_recalled(project, dict.fromkeys(users, RESULTS))
    for user in users:
        assert "unrelated" not in histories[user].own.memories
        assert described(histories[user], user) == described(load_history(project, user), user)
    assert described(histories[users[0]], users[0]) == [
        ("gone", State.DELETED, True),
        ("kept", State.LIVE, False),
        ("old", State.SUPERSEDED, False),
        ("profile", State.LIVE, True),
        ("hours", State.EXPIRED, False),
    ]
