"""Puts every source to a batch of conversations. It only reads, so it runs outside any transaction."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from django.utils import timezone

from evals.history import History
from evals.host.scratch import SCRATCH_SCOPE
from triage.harvest import complaints, traces
from triage.harvest.cases import Signalled
from triage.harvest.measuring import Measurer
from triage.harvest.models import Measurement, Pick, Signal, Source, Stranger
from triage.harvest.phrases import phrasebook_of
from triage.harvest.strangers import find_strangers
from triage.intake.bulk import pages
from triage.intake.changes import EDIT_WINDOW, Since
from triage.intake.exchanges import Exchange, Transcript
from triage.intake.histories import load_recalled, sharers_of
from triage.intake.models import Conversation, Recall, StoredResult, User
from triage.intake.storing import horizon_of
from triage.intake.tails import ANSWERS_BEFORE, load_tails
from triage.projects.models import Project
from triage.reading.models import Unread


@dataclass
class Examined:
    conversation: Conversation
    is_whole: bool = True
    answers: list[Signalled] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)
    strangers: list[Stranger] = field(default_factory=list)
    unread: Unread | None = None


def is_replay(*names: str) -> bool:
    """An instrumented target reports our replays like any traffic, under the scope that we gave it."""
    return any(SCRATCH_SCOPE.search(name) for name in names)


def examine(project: Project, parts: Sequence[tuple[Conversation, Since]]) -> list[Examined]:
    """Of each conversation, it reads the part that changed."""
    since = {conversation.pk: part for conversation, part in parts}
    batch = {one.pk: Examined(one) for one, _ in parts}
    real = [one for one, _ in parts if not is_replay(one.key, one.tenant, str(one.user or ""))]
    again = []
    for examined in _examine(project, real, load_tails({one.pk: since[one.pk] for one in real})):
        batch[examined.conversation.pk] = examined
        edited = (one for one in examined.answers if any(s.source == Source.EDIT for s in one.signals))
        # An earlier answer may have had that edit until now.
        if not examined.is_whole and (found := next(edited, None)):
            since[examined.conversation.pk] |= Since(
                found.exchange.answer.place, found.exchange.answer.moment - EDIT_WINDOW
            )
            again.append(examined.conversation)
    if again:
        tails = load_tails({one.pk: since[one.pk] for one in again})
        batch |= {examined.conversation.pk: examined for examined in _examine(project, again, tails)}
    return list(batch.values())


def _examine(
    project: Project, conversations: Sequence[Conversation], transcripts: Mapping[int, Transcript]
) -> Iterator[Examined]:
    histories = _histories(project, conversations, transcripts)
    strangers = find_strangers(project, conversations, transcripts, histories)
    answers = (exchange.answer.pk for one in transcripts.values() for exchange in one.exchanges)
    picked = (Pick.objects.filter(answer__in=page).values_list("answer", "source") for page in pages(answers))
    picks = set(chain.from_iterable(picked))
    rulings = complaints.rulings_in(project, transcripts.values())
    phrasebook, horizon = phrasebook_of(project.phrases.all()), horizon_of(project)

    for conversation in conversations:
        transcript = transcripts[conversation.pk]
        examined = Examined(
            conversation, not transcript.skipped, strangers=strangers.get(conversation.pk, [])
        )
        if horizon:
            transcript = transcript.since(horizon)
        said = defaultdict(list)
        for found in complaints.corrections(conversation, transcript, phrasebook, rulings):
            said[found.answer].append(found.signal())
        if project.settings.has_reader and complaints.has_unread_turns(transcript, rulings):
            time, turns = conversation.ended or timezone.now(), Unread.Priority.TURNS
            examined.unread = Unread(project=project, conversation=conversation, priority=turns, time=time)
        _read(transcript, histories.get(conversation.user_id), said, picks, examined)
        yield examined


def _read(
    transcript: Transcript,
    history: History | None,
    corrections: Mapping[int, list[Signal]],
    picks: set[tuple[int, str]],
    examined: Examined,
) -> None:
    conversation, at = examined.conversation, transcript.recalled_at
    measurer = Measurer(conversation, history, transcript.skipped)
    edits: dict[object, tuple[Signalled, Signal]] = {}
    leading = [exchange for exchange in transcript.exchanges if exchange.position < transcript.first]
    for exchange in leading[-ANSWERS_BEFORE:]:
        measurer.answer(exchange)
    strays = [recall for recall in transcript.stray_recalls if at[recall.pk] >= transcript.first]
    wanted: list[Recall | Exchange] = [*strays, *transcript.exchanges[len(leading) :]]
    for one in sorted(wanted, key=lambda one: at[one.pk] if isinstance(one, Recall) else one.position):
        if isinstance(one, Recall):
            examined.measurements.append(measurer.stray(one, at[one.pk]))
            continue
        pk, seen, down = one.answer.pk, measurer.answer(one), complaints.thumbs_down(one)
        found = Signalled(conversation, one, [*corrections.get(pk, []), *([down] if down else [])])
        seen.measurements[0].corrected, seen.measurements[0].disliked = pk in corrections, bool(down)
        for rule, memory in seen.rules.items():
            opens = rule in traces.GRAVE or (pk, Source.TRACE) in picks
            signal = Signal(source=Source.TRACE, kind=rule, rule=f"trace.{rule}", memory=memory)
            (found.signals if opens else found.remarks).append(signal)
        if (pk, Source.AUDIT) in picks:
            found.signals.append(Signal(source=Source.AUDIT, kind="random", rule="audit.random"))
        # An edit is about the last answer that recalled the memory, so later ones overwrite earlier ones.
        edits |= {edit: (found, signal) for edit, signal in traces.edits(one.answer, seen.labels)}
        examined.answers.append(found)
        examined.measurements += seen.measurements
    for found, signal in edits.values():
        found.signals.append(signal)


def _histories(
    project: Project, conversations: Sequence[Conversation], transcripts: Mapping[int, Transcript]
) -> dict[int | None, History]:
    """Of the recalled memories only, for each user of whose store anything was reported."""
    results: dict[User, list[StoredResult]] = defaultdict(list)
    sharing = sharers_of(project, (one.user for one in conversations if one.user and not one.user.revision))
    for conversation in conversations:
        transcript, user = transcripts[conversation.pk], conversation.user
        if user and (user.revision or user.tenant in sharing):
            served = [recall for exchange in transcript.exchanges for recall in exchange.recalls]
            for recall in served + transcript.stray_recalls:
                results[user] += recall.results or []
    return {user.pk: history for user, history in load_recalled(project, results).items()}
