"""A trace's row leaves out the text of each prompt that an event holds, or it would repeat the template."""

from collections.abc import Collection, Iterable

from triage.importers.traces.placing import Placed
from triage.importers.traces.spans import Span
from triage.intake.passages import joined, load_passages, marks_of
from triage.projects.models import Project


def shorten_prompts(spans: Iterable[Span], here: Placed) -> None:
    """In place."""
    stored = {event["text"] for event in here.events if event["type"] == "prompt"}
    for span in spans:
        if span.prompt and span.prompt in stored:
            span.prompt, span.passages = "", marks_of(span.prompt)


def restore_prompts(project: Project, spans: Collection[Span]) -> None:
    """In place."""
    passages = load_passages(project, (mark for span in spans for mark in span.passages))
    for span in spans:
        if span.passages:
            span.is_cut = span.is_cut or not passages.keys() >= set(span.passages)
            span.prompt, span.passages = joined(span.passages, passages), []
