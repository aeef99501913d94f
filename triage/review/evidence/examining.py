"""From a case as plain values to its evidence."""

from triage.intake.history import History
from triage.review.evidence.extraction import explain_store
from triage.review.evidence.facts import settle
from triage.review.evidence.index import Library
from triage.review.evidence.lookup import Lookup
from triage.review.evidence.recalled import label_recalls, look_in_recalls
from triage.review.evidence.shapes import Choice, Evidence, Store
from triage.review.evidence.situation import Situation
from triage.review.evidence.stored import Similarity, look_in_store, make_reader
from triage.review.evidence.suggestions import conclude

_SHOWN = 5


def examine(
    situation: Situation,
    choice: Choice,
    history: History,
    library: Library,
    similarity: Similarity | None = None,
) -> Evidence:
    settled = settle(situation, choice, history, library)
    labels = label_recalls(situation, history)
    returned = [label for recall in labels for label in recall]
    reader = make_reader(settled, choice, library, (label.text for label in returned), similarity)
    stored = look_in_store(situation, reader, history, library, (one.held for one in returned if one.held))
    rankings = look_in_recalls(situation, labels, reader, stored.holder.fit if stored.holder else None)
    (extraction, retrieval, judgement), suggestion = conclude(Lookup(situation, settled, stored, rankings))
    near = [one for one in stored.sightings if one.fit.related or one.fit.overlap.pairs]
    return Evidence(
        time=situation.answer.time,
        question=situation.question and situation.question.shown(),
        answer=situation.answer.shown(),
        complaint=situation.correction or situation.comment,
        expected=situation.expected,
        choice=choice,
        fact=settled.fact,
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
