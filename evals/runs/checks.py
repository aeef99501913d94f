"""A case's expectations, held against what the target gave back. Nothing here calls a target.

This is the judge that `TEXT_JUDGE` pins. A change in what it accepts needs a new version there.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evals.reading.model.chat import ChatError
from evals.runs.answers import brings_up, gives, is_empty
from evals.runs.facts import holds_fact
from evals.runs.facts.rivals import answers_otherwise
from evals.runs.glued import Splitter, readings
from evals.runs.results import CheckResult, Observation, Outcome
from evals.runs.rubrics import RubricJudge
from evals.sets import Case, Expect, ExpectedWrite, Memory, Wanted
from evals.targets.protocol import Found, ReportedWrite, StoreListing
from evals.text import contains, fold, mentions
from evals.text.assertions import asserted, spoken
from evals.text.stances import Stance, stance_of

# The part of an observation that each expectation is held against.
EVIDENCE = {
    "stored": "listing",
    "not_stored": "listing",
    "writes": "writes",
    "recalled": "results",
    "not_recalled": "results",
    "sources": "results",
    "answer": "answer",
    "not_in_answer": "answer",
    "abstains": "answer",
    "rubric": "answer",
}
_CHANGES = ("add", "update", "delete")
_QUOTED = 120
_NO_MODEL = (
    "a rubric needs a model judge: give --model-url and --model-name, "
    "or set BADCASE_MODEL_URL and BADCASE_MODEL_NAME"
)

Expected = Wanted | ExpectedWrite | str | bool | None


class _Finding(NamedTuple):
    holds: bool | None  # None: what came back cannot say.
    detail: str
    ranks: tuple[int, ...] = ()


def _expectations(expect: Expect) -> Iterator[tuple[str, Expected]]:
    """One pair for each check. `writes: []` is the single check ("writes", None)."""
    for key in EVIDENCE:
        value = getattr(expect, key)
        if value == ():
            if key == "writes":
                yield key, None
        elif isinstance(value, tuple):
            yield from ((key, item) for item in value)
        elif value is not None:
            yield key, value


def _label(expected: Expected) -> str:
    if isinstance(expected, bool):
        return "yes" if expected else "no"
    return "nothing" if expected is None else str(expected)


def labelled(expect: Expect) -> list[tuple[str, str]]:
    return [(key, _label(expected)) for key, expected in _expectations(expect)]


def evidence_needed(expect: Expect) -> set[str]:
    return {EVIDENCE[key] for key, _ in _expectations(expect)}


@dataclass(frozen=True)
class Checker:
    case: Case
    seeds: Mapping[str, Memory]  # By id: the case's store, and its neighbours'.
    rubrics: RubricJudge | None = None

    def check(self, seen: Observation) -> tuple[CheckResult, ...]:
        return tuple(self._check(key, expected, seen) for key, expected in _expectations(self.case.expect))

    @cached_property
    def _splitter(self) -> Splitter:
        return Splitter(self.seeds.values())

    def _check(self, key: str, expected: Expected, seen: Observation) -> CheckResult:
        ranks: tuple[int, ...] = ()
        rubrics = self.rubrics if key == "rubric" else None
        if gap := seen.gaps.get(EVIDENCE[key]):
            outcome, detail = gap.outcome, gap.reason
        elif EVIDENCE[key] == "answer" and is_empty(seen.answer or ""):
            outcome, detail = Outcome.ERROR, "the target's answer is empty, or holds only reasoning"
        elif rubrics:
            outcome, detail = self._graded(rubrics, str(expected), seen.answer or "")
        else:
            holds, detail, ranks = self._find(key, expected, seen)
            outcome = Outcome.SKIPPED if holds is None else Outcome.PASSED if holds else Outcome.FAILED
        return CheckResult(
            key=key,
            expected=_label(expected),
            outcome=outcome,
            detail=detail,
            ranks=ranks,
            judge=rubrics.version if rubrics else "",
        )

    def _graded(self, rubrics: RubricJudge, rubric: str, answer: str) -> tuple[Outcome, str]:
        try:
            meets, reason = rubrics.grade(rubric=rubric, question=self.case.question, answer=answer)
        except ChatError as error:
            return Outcome.ERROR, str(error)
        return Outcome.PASSED if meets else Outcome.FAILED, reason

    def _find(self, key: str, expected: Expected, seen: Observation) -> _Finding:
        wish, answer = not key.startswith("not_"), seen.answer or ""
        match EVIDENCE[key], expected:
            case "listing", Wanted() as wanted if seen.listing:
                return self._in_store(wanted, seen.listing, wish)
            case "results", Wanted() as wanted:
                found = self._in_results(wanted, seen.results or (), wish)
                return self._among_the_first(seen, wanted, found) if wish else found
            case "results", str(source):
                return _within(seen.overran, self._cited(source, seen.results or ()))
            case "writes", ExpectedWrite() | None as write:
                return self._written(write, seen.writes or ())
            case "answer", Wanted() as wanted:
                return self._in_answer(wanted, answer, wish)
            case "answer", bool(should):
                stance = stance_of(answer, self.case.question)
                return _Finding(stance is (Stance.ABSTAINS if should else Stance.ANSWERS), stance.value)
        return _Finding(None, _NO_MODEL)

    def _in_answer(self, wanted: Wanted, answer: str, wish: bool) -> _Finding:
        phrases = self._phrases(wanted)
        if wanted.fact:
            said = self._says(asserted(spoken(answer), question=self.case.question), wanted, wish)
        elif wish:
            said = any(gives(answer, phrase, self.case.question) for phrase in phrases)
            if not said and any(mentions(answer, phrase) for phrase in phrases):
                return _Finding(False, "the answer mentions it, but does not assert it")
            if said and self._answers_otherwise(answer, phrases):
                return _Finding(False, "the answer mentions it, but answers the question otherwise")
        else:
            said = any((contains if self.case.forget else brings_up)(answer, phrase) for phrase in phrases)
        return _Finding(said == wish, "the answer says it" if said else "the answer does not say it")

    def _answers_otherwise(self, answer: str, phrases: Sequence[str]) -> bool:
        question = self.case.question
        expected = [phrase for wanted in self.case.expect.answer for phrase in self._phrases(wanted)]
        given = (phrase for phrase in phrases if gives(answer, phrase, question))
        return all(answers_otherwise(answer, question, phrase, expected) for phrase in given)

    def _in_store(self, wanted: Wanted, listing: StoreListing, wish: bool) -> _Finding:
        for memory in listing.memories:
            if self._is(memory, wanted, wish):
                return _Finding(wish, f"stored as {quoted(memory.text)}")
        if not listing.complete:
            return _Finding(None, "not listed, but the target says that its list is incomplete")
        return _Finding(not wish, f"not among the {len(listing.memories)} stored")

    def _in_results(self, wanted: Wanted, results: Sequence[Found], wish: bool) -> _Finding:
        ranks = tuple(rank for rank, found in enumerate(results, 1) if self._is(found, wanted, wish))
        if not ranks:
            return _Finding(not wish, f"not among the {len(results)} returned")
        return _Finding(wish, f"returned at rank {ranks[0]}: {quoted(results[ranks[0] - 1].text)}", ranks)

    def _among_the_first(self, seen: Observation, wanted: Wanted, found: _Finding) -> _Finding:
        k, found = seen.overran, _within(seen.overran, found)
        if not (k and found.holds):
            return found
        room = k
        for result in (seen.results or ())[:k]:
            memories = self._splitter.memories_in(result.text)
            # A hit that comes with its neighbours names itself by its id, and counts whatever they take up.
            seed = self.seeds.get(result.id or "")
            own = [seed.text] if seed and seed.text in memories else []
            first = result.model_copy(update={"text": "\n".join([*own, *memories[:room]])})
            if self._is(first if len(memories) > room else result, wanted, True):
                return found
            room = max(0, room - max(1, len(memories)))
        return _Finding(False, f"only beyond the {k} asked for: the target joins memories into one result")

    def _cited(self, source: str, results: Sequence[Found]) -> _Finding:
        cited = [self._sources_of(found) for found in results]
        if ranks := tuple(rank for rank, sources in enumerate(cited, 1) if source in (sources or ())):
            return _Finding(True, f"behind the result at rank {ranks[0]}", ranks)
        if results and all(sources is None for sources in cited):
            return _Finding(None, "the target's results do not name their sources")
        return _Finding(False, f"behind none of the {len(results)} returned")

    def _written(self, write: ExpectedWrite | None, writes: Sequence[ReportedWrite]) -> _Finding:
        phrase = write.text if write else None
        about = [made for made in writes if not phrase or mentions(made.text, phrase)]
        if write and (same := [made for made in about if made.op == write.op]):
            return _Finding(True, f"it made {same[0].op} {quoted(same[0].text)}")
        if changes := [made for made in about if made.op in _CHANGES]:
            return _Finding(False, f"it made {changes[0].op} {quoted(changes[0].text)}")
        # Most systems report a no-op by reporting nothing.
        return _Finding(write is None or write.op == "noop", "it made no such write")

    def _sources_of(self, found: Found) -> tuple[str, ...] | None:
        if found.sources:
            return found.sources
        same = (seed for seed in self.seeds.values() if seed.text == found.text)
        seed = self.seeds.get(found.id or "") or next(same, None)
        return seed.sources if seed else found.sources

    def _is(self, found: Found, wanted: Wanted, wish: bool) -> bool:
        if not wanted.id:
            return any(self._says(text, wanted, wish) for text in readings(found.text))
        if not wish and wanted.id in self.seeds and self._carries(found, self.seeds[wanted.id]):
            return True
        if found.id in self.seeds or wanted.id not in self.seeds:
            return found.id == wanted.id
        return fold(found.text) == fold(self.seeds[wanted.id].text)  # The target keeps ids of its own.

    def _carries(self, found: Found, seed: Memory) -> bool:
        """Whether a result has the memory inside it: joined to others, or behind a date or a bullet."""
        sought, own = fold(seed.text), self.seeds.get(found.id or "")
        texts = [text for text in readings(found.text) if sought in fold(text)]
        if not texts or (own and fold(own.text) == sought):  # Only its id tells a copy from the memory.
            return False
        inside = [fold(text) for text in self._splitter.memories_in(found.text)]
        return sought in inside and (len(inside) > 1 or any(mentions(text, seed.text) for text in texts))

    def _says(self, text: str, wanted: Wanted, wish: bool) -> bool:
        if wanted.fact:
            return any(holds_fact(text, fact) for fact in wanted.fact)
        # Forgotten things leak even in a denial.
        says = contains if self.case.forget and not wish else mentions
        return any(says(text, phrase) for phrase in self._phrases(wanted))

    def _phrases(self, wanted: Wanted) -> tuple[str, ...]:
        seed = self.seeds.get(wanted.id or "")
        return (seed.text,) if seed else wanted.phrases


def _within(k: int | None, found: _Finding) -> _Finding:
    """Or a search could pass by returning its whole store."""
    if k and found.ranks and found.ranks[0] > k:
        detail = f"only at rank {found.ranks[0]}: the target returned more than the {k} asked for"
        return _Finding(False, detail, found.ranks)
    return found


def quoted(text: str) -> str:
    """A memory as a check's detail gives it, which for a long one is only its start."""
    return f"“{text[:_QUOTED]}{'…' if len(text) > _QUOTED else ''}”"
