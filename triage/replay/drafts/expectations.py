"""From a cause and its evidence to the checks that would have caught it. No database is read here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from evals.diagnosis.evidence import Evidence, Match, Returned
from evals.diagnosis.table import Check, Handling
from evals.errors import Refused
from evals.history import State
from evals.runs.answers import gives
from evals.sets import Memory
from evals.text import mentions
from evals.text.key_phrases import key_phrase

ON_THE_WRITE = {Check.STORED, Check.STORED_AND_RECALLED}
ON_THE_ANSWER = {Check.ANSWERED, Check.ANSWERED_FIRMLY, Check.ABSTAINS}
TAKES_PHRASE = ON_THE_WRITE | ON_THE_ANSWER - {Check.ABSTAINS}
"""These turn on a phrase, which a reviewer may know better than we do."""


def results_of(evidence: Evidence) -> list[Returned]:
    return [result for recall in evidence.recalls for result in recall.results or ()]


def holders_of(evidence: Evidence) -> list[Match | Returned]:
    """The memories that had the fact at the moment of the answer."""
    known: list[Match | Returned] = [*evidence.memories, *results_of(evidence)]
    if evidence.choice.memory is not None:
        return [memory for memory in known if memory.id and memory.id == evidence.choice.memory]
    return [memory for memory in known if memory.holds and memory.state is not State.DELETED]


def fact_phrase(evidence: Evidence) -> str:
    """The words that a right answer has and the bad one lacks."""
    holders = [memory.text for memory in holders_of(evidence)]
    tellings = [evidence.expected, *holders[:1]] if evidence.expected else holders[:1]
    if fact := evidence.fact:
        tellings += [fact.text, fact.said.text] if fact.said else [fact.text]
    if not tellings:
        return ""
    return key_phrase(
        tellings[0],
        witnesses=list(dict.fromkeys([*tellings, evidence.complaint])),
        avoid=[evidence.answer.text, evidence.question.text if evidence.question else ""],
        rivals=[memory.text for memory in evidence.memories if memory.text not in holders],
    )


def refuse_if_given(evidence: Evidence, phrase: str) -> None:
    """A check on the answer that the bad answer passes would prove nothing."""
    if gives(evidence.answer.text, phrase):
        raise Refused(f"The bad answer says “{phrase}” too. Give words that only a right answer would say.")


@dataclass(frozen=True)
class Drafter:
    handling: Handling
    evidence: Evidence
    memories: Mapping[str, Memory]  # Those frozen with the case, by id.
    forgotten: tuple[str, ...]
    phrase: str

    def expect(self) -> dict[str, Any]:
        match self.handling.check:
            case Check.ABSTAINS:
                return {"abstains": True}
            case Check.NO_FOREIGN:
                foreign = [result.text for result in results_of(self.evidence) if result.owner]
                return self._kept_out(foreign, "another user's")
            case Check.NO_DELETED:
                return self._kept_out(list(self._remnants()), "deleted")
            case Check.ANSWERED_FIRMLY:
                return {"answer": [self._phrase()], "abstains": False}
            case Check.STORED_AND_RECALLED:
                return {"stored": [self._phrase()], "recalled": [self._phrase()]}
            case Check.STORED:
                return {"stored": [self._phrase()]}
            case Check.ANSWERED:
                return {"answer": [self._phrase()]}
        return self._search()

    def _phrase(self) -> str:
        phrase = self.phrase or fact_phrase(self.evidence)
        if not phrase:
            raise Refused(
                "The evidence does not show what a right answer would say. Give the words to expect."
            )
        if self.handling.check in ON_THE_ANSWER:
            refuse_if_given(self.evidence, phrase)
        return phrase

    def _search(self) -> dict[str, Any]:
        """The fact is expected by its text, so that any copy of the memory will do."""
        intruding = self.handling.intruder
        holders = [one for one in holders_of(self.evidence) if one.text]
        if intruding:
            holders = [one for one in holders if one.state is not intruding]
        texts: list[str] = []
        for text in sorted({holder.text for holder in holders}, key=lambda text: (len(text), text)):
            if not any(mentions(text, shorter) for shorter in texts):
                texts.append(text)
        if texts:
            wanted = texts[0] if len(texts) == 1 else {"any": texts}
            return {"recalled": [wanted], "not_recalled": [{"id": old} for old in self._stale(holders)]}
        intruders = [r.id for r in results_of(self.evidence) if intruding and r.state is intruding]
        if intruders := [memory for memory in dict.fromkeys(intruders) if memory in self.memories]:
            return {"not_recalled": [{"id": memory} for memory in intruders]}
        raise Refused(
            "No memory is known to have held the fact, so there is nothing that a search should find. "
            "Pick the memory and give the verdict again."
        )

    def _stale(self, holders: list[Match | Returned]) -> list[str]:
        """The old versions of the fact that came back."""
        if self.handling.intruder is not State.SUPERSEDED:
            return []
        results = results_of(self.evidence)
        earlier: set[str] = set()
        for holder in holders:
            memory = self.memories.get(holder.id)
            while memory and memory.supersedes and memory.supersedes not in earlier:
                earlier.add(memory.supersedes)
                memory = self.memories.get(memory.supersedes)
        stale = [result.id for result in results if result.id in earlier]
        if not stale and any(result in holders for result in results):
            # A store that only adds does not say what replaced what.
            stale = [result.id for result in results if result.conflict]
        return [memory for memory in dict.fromkeys(stale) if memory in self.memories]

    def _remnants(self) -> Iterator[str]:
        """What the deleted memories said, so that a summary which is rewritten without it passes."""
        for result in results_of(self.evidence):
            if (deleted := result.from_deleted or result.id) in self.forgotten:
                text = self.memories[deleted].text
                question = self.evidence.question.text if self.evidence.question else ""
                phrase = key_phrase(text, witnesses=[result.text], avoid=[question], rivals=[])
                options = (text, phrase, result.text)
                yield next((one for one in options if one and mentions(result.text, one)), result.text)

    def _kept_out(self, texts: list[str], kind: str) -> dict[str, Any]:
        if not any(texts):
            raise Refused(f"The recall does not show the text of any {kind} memory, so none can be kept out.")
        return {"not_recalled": list(dict.fromkeys(filter(None, texts)))}
