"""Copies of an erased user's words that do not sit in their own rows, and namesakes' that must stay."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evals.sets.files import build_set
from tests.support.erasing import MARKS, case_of, erase, hers, leak
from tests.support.events import at, message, send, story, work
from tests.support.files import json_lines
from tests.support.remains import tables_with
from tests.support.traces import exchange, pairs, post
from tests.support.verdicts import judge
from triage.harvest.flags import flag
from triage.importers.uploads import accept_upload, confirm_upload
from triage.intake.models import Listing, Message, Recall, Write
from triage.privacy.erasure.receipt import receipt_of
from triage.privacy.erasure.subject import unnamer
from triage.replay.drafts import add_case
from triage.replay.sets import import_set
from triage.review.actions import comment
from triage.review.models import ReviewState

pytestmark = pytest.mark.django_db(transaction=True)

UUID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
SECRET = "Keeps a quokka, and has talked about it on nearly every one of the days since it came to stay."


def write(text, user="zelda", **fields):
    return {"type": "write", "user": user, "op": "add", "text": text, "time": at(1), **fields}


def recall(conversation, *results, **fields):
    return {"type": "recall", "conversation": conversation, "results": results, "time": at(20), **fields}


def upload(project, member, name, content):
    file = SimpleUploadedFile(name, content.encode())
    confirm_upload(origin=accept_upload(project=project, member=member, file=file))


def noted(trace, attributes, text="Hello quokka", user=""):
    spans = exchange(trace, [text], "Hello", user=user, session=trace)
    spans[1]["attributes"] += pairs(attributes)
    return spans


def test_a_marker_in_every_route_that_takes_text_is_gone_from_the_whole_database(
    project, admin, reviewer, with_token, signed_in
):
    marked = {"metadata": {"note": "quokka"}, "release": "quokka", "time": at(15)}
    own = {"conversation": "quokka", "user": "zelda", **marked}
    theirs = {"memory": SECRET, "user_id": "zelda", "metadata": {"topic": "quokka"}}
    leaked = leak(text=SECRET)
    leaked[1] |= {"metadata": {"snippet": "a quokka, and"}, "error": f"Cannot rank: {SECRET}"}
    leaked[2] |= {"text": f"A dog. {SECRET}", "metadata": {"prompt": f"Memories: {SECRET}"}}
    events = [
        *hers(),
        *story("jo"),
        *leaked,
        message("jo/leak", "system", f"You know this. {SECRET}", time=at(14, -1)),
        message("quokka", "assistant", "quokka", id="quokka", name="quokka", **marked),
        {"type": "recall", "query": "quokka", "error": "quokka", "results": ["quokka"], **own},
        {"type": "feedback", "rating": "down", "comment": "quokka", "expected": "quokka", **own},
        write("quokka", memory="quokka", reason="quokka", kind="quokka", **marked),
        recall("jo/other", "Has a dog", user="jo", metadata={"plan": "pro", "dropped": [theirs]}),
        message("jo/other", "user", "You never listen", metadata={"raw": json.dumps({"hits": [theirs]})}),
        message("unnamed", "user", "Hello quokka", metadata={"user_id": "zelda"}),
    ]
    api = with_token()
    assert api.post("/api/v1/events", events, content_type="application/json").json()["rejected"] == []
    post(api, noted("a", {"metadata": json.dumps({"user_id": "zelda"})}))
    post(api, noted("b", {"langfuse.trace.metadata.user_id": "zelda"}))
    post(api, noted("c", {"metadata.user_id": "zelda"}))
    upload(project, admin, "zelda.csv", "user,question,answer,my quokka\nzelda,Hi quokka,Hi,zq\n")
    chat = {"user": "zelda", "messages": [{"role": "user", "content": "A quokka"}]}
    upload(project, admin, "chats.jsonl", json_lines([chat]))
    for phrase in ("I am vegetarian. Quokka", "you never listen", "nobody said this"):
        signed_in(admin).post("/p/default/settings/rules/", {"text": phrase, "kind": "told"})
    work(project)
    case = case_of(project, "jo/leak")
    flag(answer=case.answer, member=reviewer, note=f"It said: {SECRET}", expected=f"Not {SECRET}")
    work(project)
    case.refresh_from_db()
    judge(case, admin, "wrong_user", note=SECRET)
    comment(case=case, member=admin, text=SECRET)
    ReviewState.objects.update_or_create(case=case, member=reviewer, defaults={"choice": {"fact": SECRET}})
    add_case(case=case)
    assert {"Case", "Import", "OwnPhrase", "Signal", "Trace", "Verdict"} <= tables_with("quokka")

    erase(project)

    assert tables_with(*MARKS) == set()
    assert [phrase.text for phrase in project.phrases.all()] == ["you never listen", "nobody said this"]
    assert Recall.objects.get(conversation__key="jo/other").metadata == {
        "plan": "pro",
        "dropped": ["[erased]"],
    }
    assert Message.objects.filter(conversation__user__name="jo").count() == 9
    assert "which pets" in case_of(project, "jo/leak").words
    assert signed_in(admin).get(f"/p/default/cases/{case.pk}/").status_code == 200

    api.post("/api/v1/events", events, content_type="application/json")
    api.post(
        "/api/v1/events", [one | {"time": at(30)} for one in events[-3:-1]], content_type="application/json"
    )
    assert tables_with(*MARKS) == set()


def test_metadata_names_a_traces_user_only_if_no_span_does(project, with_token):
    owner = {"metadata": json.dumps({"user_id": "zelda", "tenant_id": "acme"})}
    post(with_token(), [*noted("hers", owner), *noted("jos", owner, "Hello", user="jo")])
    owners = project.conversations.values_list("key", "tenant", "user__name")
    assert set(owners) == {("hers", "acme", "zelda"), ("jos", "", "jo")}


def test_a_leak_that_names_no_owner_goes_by_its_memory_id_unless_it_may_be_anothers(project):
    stored = [
        write("Keeps a quokka", memory=UUID),
        write("Feeds a quokka", memory="m7"),
        *(write("Has a dog", user, memory="pet") for user in ("zelda", "kim")),
        write("Likes tea", memory="m8"),
    ]
    gone = [{"id": UUID, "text": "Has got a quokka"}, {"id": "m7", "text": "Feeds a quokka"}]
    kept = [{"id": "pet", "text": "Has a dog"}, {"id": "m7", "text": "Rides a bike"}, {"text": "Likes tea"}]
    send(
        project, [*stored, recall("c", *gone, *kept, user="jo"), message("c", "assistant", "Hi", time=at(21))]
    )
    erase(project)
    assert Recall.objects.get().results == [{"text": "[erased]"}] * 2 + kept
    assert not tables_with(UUID, *MARKS)


def test_a_later_leak_to_another_tenant_is_known_by_its_memory_and_a_newcomers_own_is_not(project):
    send(
        project,
        [write("Keeps a quokka", memory=UUID, tenant="acme"), write("Has a dog", memory="m1", tenant="acme")],
    )
    erase(project, tenant="acme")
    dog, cat = ({"id": "m1", "text": f"Has a {pet}", "user": "zelda"} for pet in ("dog", "cat"))
    send(project, [recall("c", {"id": UUID, "text": "A quokka"}, dog, cat, user="jo", tenant="globex")])
    send(project, [recall("d", dog, user="zelda", tenant="initech")])
    texts = [[one["text"] for one in found.results] for found in Recall.objects.order_by("pk")]
    assert texts == [["[erased]", "[erased]", "Has a cat"], ["Has a dog"]]


@pytest.mark.parametrize("user", ["zelda", None])
def test_what_left_out_the_tenant_goes_if_an_id_ties_it_and_the_rest_is_named(project, user):
    cited = [{"conversation": key, "message": "s"} for key in ("cited", "unnamed")]
    listed = [{"id": UUID, "text": "Keeps a quokka"}, {"id": "m1", "text": "Has a dog"}]
    events = [
        write("Keeps a quokka", memory=UUID, tenant="acme", sources=cited),
        write("Likes tea", memory="m1", tenant="acme"),
        write("Keeps a second quokka", memory=UUID, op="update"),
        write("Has a dog", memory="m1"),
        {"type": "snapshot", "user": "zelda", "time": at(2), "complete": True, "memories": listed},
        message("cited", "user", "My quokka", id="s", user="zelda"),
        message("unnamed", "user", "My quokka", id="s"),
        message("served", "user", "And my quokka?", user="zelda"),
        recall("served", {"id": UUID}),
        message("apart", "user", "Hello", user="zelda"),
    ]
    send(project, events)
    receipt = receipt_of(erase(project, user, "acme"))
    assert [[row.text for row in model.objects.all()] for model in (Message, Write, Listing)] == [
        ["Hello"],
        ["Has a dog"],
        ["Has a dog"],
    ]
    assert "It may be another user's, so it is kept. If it is theirs" in " ".join(receipt.out_of_reach)
    send(project, events)
    assert not tables_with("quokka")


def test_a_write_that_two_namesakes_conversations_fit_is_kept(project):
    chats = [message("1", "user", "Hi", user="zelda", tenant=tenant) for tenant in ("acme", "globex")]
    send(project, [*chats, write("Has a dog", sources=[{"conversation": "1", "message": "s"}])])
    receipt = receipt_of(erase(project, tenant="acme"))
    assert Write.objects.get().text == "Has a dog"
    assert "the same id in another tenant" in " ".join(receipt.out_of_reach)


def test_a_copy_with_a_new_case_and_a_changed_store_goes_by_the_ids_in_it(project):
    send(project, [*hers(), *story("jo")])
    stores = {
        "a": {"memories": [{"id": "m1", "text": "Is vegetarian quokka"}, {"id": "new", "text": "Likes tea"}]},
        "b": {"messages": [{"id": "s", "text": "I am vegetarian, so no meat for dinner. quokka"}]},
        "c": {"memories": [{"id": "m1", "text": "Is vegetarian"}]},
    }
    cases = [
        {"id": name, "store": name, "question": "Food?", "expect": {"recalled": "Is"}} for name in stores
    ]
    import_set(project=project, content=build_set({"name": "copy", "stores": stores, "cases": cases}))
    erase(project)
    assert [case.id for case in project.sets.get().content.cases] == ["c"]
    assert not tables_with(*MARKS)


@pytest.mark.parametrize(
    ("names", "text", "left"),
    [
        (["李雷"], "这是李雷的记忆", "这是[erased]的记忆"),
        (["zelda"], "这是Zelda的, not Zeldas", "这是[erased]的, not Zeldas"),
        (["erased", ""], "[erased] erased", "[erased] [erased]"),
    ],
)
def test_a_name_is_taken_out_of_any_script(names, text, left):
    assert unnamer(names)(text) == left
