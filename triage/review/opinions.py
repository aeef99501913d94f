"""An optional model's second opinion on an unsure suggestion. It is shown beside it, never merged."""

from collections.abc import Iterable
from typing import Any

from evals.diagnosis.evidence import Evidence
from evals.hashing import hash64
from evals.reading.model import ChatError
from triage.harvest.models import Case
from triage.intake.values import storable
from triage.jobs.models import Job
from triage.jobs.queue import Work
from triage.projects.models import Project
from triage.review.causes import causes_of
from triage.review.models import Stage, Suggestion

MOST_SENT = 2000
INSTRUCTIONS = """An assistant with long-term memory gave an answer that may be bad. Find the cause.
Take three steps in order: did the store hold the fact, did the search return it, did the answer use it?
The first step that failed decides. If the store is not known whole, a missing memory proves nothing.
Reply with only {"cause": KEY, "reason": ONE PLAIN SENTENCE}. Use null for the cause if the evidence
cannot tell. The keys:"""


class AskOpinion(Work):
    kind, lane, key = "opinion", "model", "opinion:{case}"
    case: int


def request_opinions(project: Project, suggestions: Iterable[Suggestion]) -> None:
    if project.settings.second_opinion and project.settings.model:
        for suggestion in suggestions:
            if not suggestion.sure:
                AskOpinion(suggestion.case_id).enqueue(project)


def ask_opinion(job: Job, work: AskOpinion) -> None:
    model = job.project.settings.model
    unsure = Suggestion.objects.filter(case=work.case, case__status=Case.Status.OPEN, sure=False)
    suggestion = unsure.first()
    if not (suggestion and model and job.project.settings.second_opinion):
        return
    sent = what_is_sent(Evidence.model_validate(suggestion.evidence))
    asked = str(hash64(model.name, sent))
    if suggestion.opinion and suggestion.opinion["asked"] == asked:
        return

    causes = {key: cause for key, cause in causes_of(job.project).items() if not cause.retired}
    table = "".join(f"\n{key} ({cause.stage}): {cause.title}" for key, cause in causes.items())
    reply = model.ask(INSTRUCTIONS + table, sent)
    key = reply.get("cause", "")
    if key is not None and str(key) not in causes:
        raise ChatError("The model named no cause from the attribution table.")
    unsure.update(
        opinion={
            "asked": asked,
            "model": model.name,
            "stage": causes[key].stage if key else Stage.UNKNOWN,
            "cause": key or "",
            "reason": storable(str(reply.get("reason", "")))[:500],
        }
    )


def what_is_sent(evidence: Evidence) -> dict[str, Any]:
    """The settings page describes this. Change the two together."""
    fact = evidence.fact
    return {
        "question": evidence.question and evidence.question.text[:MOST_SENT],
        "answer": evidence.answer.text[:MOST_SENT],
        "complaint": evidence.complaint[:MOST_SENT],
        "fact": fact and fact.text[:MOST_SENT],
        "said_earlier": fact and fact.said and fact.said.text[:MOST_SENT],
        "store_known_whole": evidence.store.whole,
        "best_matching_memories": [
            {"text": memory.text[:MOST_SENT], "state": memory.state} for memory in evidence.memories
        ],
        "recalls": [
            recall.results
            and [{"text": result.text[:MOST_SENT], "in_prompt": result.injected} for result in recall.results]
            for recall in evidence.recalls
        ],
    }
