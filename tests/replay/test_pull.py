import shutil
from datetime import datetime

import pytest
from django.utils import timezone

from evals.errors import Refused
from evals.targets import Target
from tests.evals.toy import Direct, Toy
from tests.support.direct import target_over
from tests.support.events import at, message, send
from tests.support.mem0 import app_memory, library_over, mem0_config, on_disk
from triage.intake.histories import load_history
from triage.intake.models import Snapshot, Write
from triage.replay.pull import Shortfall, pull, users_to_pull


@pytest.fixture
def config(tmp_path):
    with mem0_config() as scripted:
        yield on_disk(scripted, tmp_path, "qdrant")


def pulled(project, target, *names, tenant=None):
    return pull(project=project, target=target, users=users_to_pull(project, names, tenant))


def toy_with(**scopes):
    system = Toy()
    system.scopes = scopes
    return Target(Direct(system, lacking=["history"]))


def states(project, moment, name="ines"):
    history = load_history(project, project.users.get(name=name))
    return {held.text: held.state for held in history.store(moment)}


def test_mem0s_past_is_recovered_without_a_change_to_it(project, config):
    memory = app_memory(config)

    def add(text, user="ines", **fields):
        return memory.add(text, user_id=user, infer=False, metadata={"created_at": at()}, **fields)[
            "results"
        ][0]["id"]

    city, cat, unseen, theirs = (
        add("Lives in Porto"),
        add("Has a cat"),
        add("Rows"),
        add("Sings", user="omar"),
    )
    add("Staying in Oslo", expiration_date="2026-05-10")
    memory.update(city, "Lives in Ghent")
    memory.delete(cat)
    memory.delete(unseen)
    recall = {"type": "recall", "conversation": "c", "user": "ines", "results": [{"id": cat}, {"id": theirs}]}
    send(project, [recall], harvest=False)

    target = target_over(library_over(config))
    first = pulled(project, target)
    assert {name for name, _ in target._transport.calls} == {"list", "history"}
    assert states(project, datetime.fromisoformat(at(30))) == {
        "Lives in Porto": "live",
        "Has a cat": "live",
        "Staying in Oslo": "expired",
    }
    assert states(project, timezone.now()) == {
        "Lives in Ghent": "live",
        "Has a cat": "deleted",
        "Staying in Oslo": "expired",
    }
    assert [*first.gaps] == [Shortfall.DELETED, Shortfall.VANISHED]
    assert not Snapshot.objects.get().writes_follow

    again = pulled(project, target).receipt
    assert (first.receipt.accepted, again.accepted, again.duplicates, again.rejected) == (6, 0, 6, [])
    memory.update(city, "Lives in Lille")
    assert pulled(project, target).receipt.accepted == 2
    assert Write.objects.count() == 6


def test_a_store_with_no_history_gives_a_snapshot_each_time_that_it_differs(project):
    cat, dog = {"id": "1", "text": "Has a cat"}, {"text": "Has a dog"}
    results = [pulled(project, toy_with(ines=held), "ines") for held in ([cat], [cat], [cat, dog], [cat])]
    assert [result.receipt.accepted for result in results] == [1, 0, 1, 1]
    assert [*results[2].gaps] == [Shortfall.NO_IDS, Shortfall.NO_HISTORY]
    assert states(project, timezone.now()) == {"Has a cat": "live", "Has a dog": "deleted"}


def test_a_scope_that_lists_nothing_deletes_nothing(project):
    pulled(project, toy_with(ines=[{"id": "1", "text": "Has a cat"}]), "ines")
    assert pulled(project, toy_with()).gaps[Shortfall.EMPTY] == ["ines"]
    assert states(project, timezone.now()) == {"Has a cat": "live"}


def test_no_user_gets_anothers_memories(project):
    owners = [("acme", "ines"), ("zenith", "ines"), ("acme", "*")]
    send(project, [message(f"{t}/{u}", "user", "Hi", tenant=t, user=u) for t, u in owners], harvest=False)
    held = [{"id": "1", "text": "Has a cat"}]
    result = pulled(project, toy_with(ines=held, **{"*": held}), tenant="acme")
    assert dict(result.gaps) == {Shortfall.UNREAD: ["acme / *"], Shortfall.AMBIGUOUS: ["acme / ines"]}
    assert not Snapshot.objects.exists()

    project.stored_settings = {"live_scope": "{tenant}:{user}"}
    project.save()
    pulled(type(project).objects.get(), toy_with(**{"acme:ines": held}), "ines")
    assert str(Snapshot.objects.get().user) == "acme / ines"


def test_with_nobody_to_read_it_says_what_to_do(project):
    with pytest.raises(Refused, match="--user"):
        pulled(project, toy_with())


@pytest.mark.one_mode
def test_the_commands_pull_and_sweep(instance, folder):
    (folder / "live.py").write_text(
        "from toy import Toy\nlive = Toy()\nlive.seed('ines', [{'id': 'm1', 'text': 'Has a cat'}])"
    )
    (folder / "questions.csv").write_text("question,expected,memories\nWhich pets?,cat,Has a cat\n")
    shutil.rmtree(folder / "home", ignore_errors=True)
    swept = instance.json("sweep", "questions.csv", "--target", "live.py:live", "--k", 1)
    assert (swept["points"][0]["evidence_recall"], swept["advice"]["lever"]) == (1, "none")
    assert not (folder / "home").exists()
    report = instance.json("pull", "live.py:live", "--user", "ines")
    assert (report["accepted"], report["not_recovered"][0]["id"]) == (1, "no_history")
