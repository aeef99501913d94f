import pytest
from django.apps import apps
from django.db import models

from tests.support.erasing import erase, hers, leak
from tests.support.events import message, send
from tests.support.remains import tables_with
from triage.harvest.models import Case
from triage.intake import masking
from triage.intake.models import Conversation, Import, Message, Recall, User
from triage.privacy.erasure.declared import link
from triage.projects.texts import Text
from triage.review.models import Suggestion

REACHED_FROM = {
    Text.SENT: [Conversation, User],
    Text.ECHO: [Conversation, User],
    Text.NOTE: [Case, Import],
    Text.EVIDENCE: [Case],
}


def test_every_text_or_json_field_says_what_it_holds():
    declared = {(field.model, field.name) for text in Text for field in text.fields()}
    assert not [
        f"Wrap {field} in a member of triage.projects.texts.Text."
        for model in apps.get_models()
        if model.__module__.startswith("triage.")
        for field in model._meta.fields
        if isinstance(field, models.TextField | models.JSONField | models.BinaryField)
        and (model, field.name) not in declared
    ]


@pytest.mark.parametrize("text", REACHED_FROM)
def test_an_erasure_can_reach_each_field_by_its_rule(text):
    for model, name, *_ in text.fields():
        assert any(link(model, owner) for owner in REACHED_FROM[text]), f"{model.__name__}.{name}"


UNCACHED = masking.declared_names.__wrapped__


def declare(monkeypatch, text, attribute):
    monkeypatch.setitem(vars(attribute.field), "holds", None)  # So that it is taken back afterwards.
    text(attribute.field)
    monkeypatch.setattr(masking, "declared_names", UNCACHED)


def test_declaring_a_field_is_enough_to_have_it_masked(project, monkeypatch):
    send(project, [message("before", "user", "Hi", name="password: marmot77")])
    declare(monkeypatch, Text.SENT, Message.name)
    send(project, [message("after", "user", "Hi", name="password: marmot77")])
    names = Message.objects.order_by("pk").values_list("name", flat=True)
    assert list(names) == ["password: marmot77", "password: [secret]"]


def test_declaring_a_field_is_enough_to_have_a_leak_taken_out_of_it(transactional_db, project, monkeypatch):
    send(project, [*hers(), *leak()])
    for text, attribute in ((Text.ECHO, Recall.release), (Text.NOTE, Suggestion.memory)):
        declare(monkeypatch, text, attribute)
        attribute.field.model.objects.update(**{attribute.field.name: "It said: Keeps a quokka"})
    erase(project)
    assert tables_with("quokka") == set()
    assert Recall.objects.get().release == Suggestion.objects.get().memory == "It said: [erased]"
