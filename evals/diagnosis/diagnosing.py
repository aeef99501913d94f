"""From a case as plain values to its evidence."""

from evals.diagnosis.evidence import Choice, Evidence, Store
from evals.diagnosis.extraction import explain_store
from evals.diagnosis.lookup import Lookup
from evals.diagnosis.recalled import label_recalls, look_in_recalls
from evals.diagnosis.retrieval import SLOW
from evals.diagnosis.shortcuts import NOT_ABOUT_MEMORY
from evals.diagnosis.steps import conclude
from evals.diagnosis.stored import Similarity, look_in_store, make_reader
from evals.history import History, State
from evals.reading.rules.facts import settle
from evals.reading.rules.index import Library
from evals.reading.situation import Situation

_SHOWN = 5


def examine(
    situation: Situation,
    choice: Choice,
    history: History,
    library: Library,
    similarity: Similarity | None = None,
) -> Evidence:
    labels = label_recalls(situation, history)
    returned = [label for recall in labels for label in recall]
    settled = settle(situation, choice, history, library, returned)
    reader = make_reader(settled, choice, library, (label.text for label in returned), similarity)
    behind = [held for one in returned for held in (one.held, one.deleted_input) if held]
    stored = look_in_store(situation, reader, history, library, behind)
    rankings = look_in_recalls(situation, labels, reader, stored.holder.fit if stored.holder else None)
    (extraction, retrieval, judgement), suggestion = conclude(Lookup(situation, settled, stored, rankings))
    came_back = {held.id for held in behind if held.state is State.DELETED}
    near = [
        one
        for one in stored.sightings
        if one.fit.related or one.fit.overlap.pairs or one.held.id in came_back
    ]
    near.sort(key=lambda one: one.held.id not in came_back)
    only_a_remark = suggestion.reason in (NOT_ABOUT_MEMORY.reason, SLOW.reason)
    return Evidence(
        time=situation.answer.time,
        question=situation.question and situation.question.shown(),
        answer=situation.answer.shown(),
        complaint=situation.correction or situation.comment,
        expected=situation.expected,
        choice=choice,
        fact=None if only_a_remark else settled.fact,
        candidates=tuple(settled.candidates),
        store=Store(size=stored.size, whole=stored.whole, why=explain_store(stored)[0]),
        memories=tuple(one.shown() for one in near[:_SHOWN]),
        refused=tuple(stored.refused[:_SHOWN]),
        too_late=tuple([*stored.too_late, *stored.undated][:_SHOWN]),
        recalls=tuple(ranking.shown() for ranking in rankings),
        extraction=extraction,
        retrieval=retrieval,
        judgement=judgement,
        suggestion=suggestion,
    )
