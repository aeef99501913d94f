"""Takes out the harvest phrases that were copied from an erased user's words."""

from collections.abc import Iterable

from evals.reading.rules.corrections.phrases import literal_reading, occurrences
from triage.harvest.models import OwnPhrase
from triage.intake.models import Feedback, Message
from triage.privacy.erasure.subject import Subject


def phrases_only_they_said(subject: Subject) -> set[OwnPhrase]:
    """One that another user has said too is nobody's own. The rest bear on no other user's case."""
    project, theirs = subject.project, subject.conversations
    if not (phrases := set(project.phrases.all())):
        return phrases
    said = _found(phrases, Message.objects.filter(conversation__in=theirs).values_list("text", flat=True))
    for texts in Feedback.objects.filter(conversation__in=theirs).values_list("comment", "expected"):
        said |= _found(phrases, texts)
    others = Message.objects.filter(conversation__project=project, role=Message.Role.USER)
    texts_of_others = others.exclude(conversation__in=theirs).values_list("text", flat=True)
    return said - _found(said, texts_of_others.iterator()) if said else said


def _found(phrases: set[OwnPhrase], texts: Iterable[str]) -> set[OwnPhrase]:
    missing = set(phrases)
    for turn in map(literal_reading, texts):
        missing = {phrase for phrase in missing if not any(occurrences(phrase.text, turn))}
        if not missing:
            break
    return phrases - missing
