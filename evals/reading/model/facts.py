"""What is the fact, who said it, which texts hold it, and does the answer respect it?"""

from dataclasses import replace
from functools import cached_property
from importlib.resources import files
from itertools import islice
from typing import Any, Literal

from evals.history import WriteRecord
from evals.reading.model.dossier import MOST_OF_A_TEXT, Dossier
from evals.reading.model.quotes import Reply, find_quote, reply_as
from evals.reading.reader import CLEARLY_HOLDS, HOLDS, UNDECIDED, Holding, Respect, Says, Sought
from evals.reading.rules.claims import Claim, make_claim
from evals.reading.rules.index import library_of
from evals.reading.rules.matching import compare
from evals.reading.rules.prompts import instructs, statements_in
from evals.reading.shapes import Difference, Fact, Origin, Stance
from evals.reading.situation import Entry, Utterance

MOST_PARTS = 5
_LONGEST_FACT = 1000
_STRENGTHS = {"holds": 1.0, "probably holds": (HOLDS + CLEARLY_HOLDS) / 2}

INSTRUCTIONS = files(__package__).joinpath("facts.txt").read_text(encoding="utf-8").strip()


class _Quoted(Reply):
    id: str
    quote: str = ""
    relation: str = ""


class _Part(Reply):
    fact: str
    stance: Stance = "stated"
    quote: str = ""
    said: list[_Quoted] = []
    texts: list[_Quoted] = []
    answer: Literal["ignores", "misuses", "abstains", "asks", "respects"] = "ignores"
    followed: str = ""


class _Parts(Reply):
    parts: list[_Part]


def parts_in(reply: dict[str, Any], dossier: Dossier) -> list["PartReader"]:
    parts = [part for part in reply_as(_Parts, reply).parts if part.fact.strip()][:MOST_PARTS]
    failed = [part for part in parts if part.answer != "respects"]
    parts = failed or (parts if dossier.situation.was_complained_of else [])
    return [PartReader(dossier, part) for part in parts] or [PartReader(dossier, None)]


class PartReader:
    """The model's findings on one part of the fact. Those whose quotes are not real are left undecided."""

    def __init__(self, dossier: Dossier, part: _Part | None) -> None:
        self._dossier, self._part = dossier, part or _Part(fact="")
        self._is_grounded = True
        self._fits: dict[str, Holding] = {}
        self._in_prompt: list[Holding] = []
        self._newer: set[str] = set()
        self._read = {text for text in dossier.texts.values() if len(text) <= MOST_OF_A_TEXT}
        for finding in self._part.texts:
            self._take(finding)
        self.unread = dossier.unread
        claims_told = bool(dossier.situation.correction)
        self.sought = self._sought(claims_told) if part else Sought(claims_told=claims_told, is_cleared=True)

    def shortlist(self) -> list[Entry]:
        return self._dossier.entries

    def holds(self, text: str, *, source: Utterance | None, cited: bool) -> Holding:
        if fit := self._fits.get(text):
            return fit
        is_ruled_out = not text or (text in self._read and not self._comes_near(text, source, cited))
        return Holding(text, same_topic=Says.NO, strength=0 if is_ruled_out else UNDECIDED)

    def in_prompt(self, prompt: str, template: str) -> list[Holding]:
        fits = [*self._in_prompt]
        if not self._dossier.has_whole_prompt:
            fits.append(Holding("Some of the prompt was too long for the model to read.", strength=UNDECIDED))
        elif not fits:
            lines = (one for one in statements_in(prompt) if not instructs(one) and self._comes_near(one))
            fits += (Holding(line, strength=UNDECIDED) for line in islice(lines, 1))
        return sorted(fits, key=lambda fit: (fit.holds, fit.strength), reverse=True)

    def _comes_near(self, text: str, source: Utterance | None = None, cited: bool = False) -> bool:
        """That the model passed over a text rules it out only if the word rules do so too."""
        if not self._part.fact:
            return False
        fit = compare(self._claim, text, source=source.text if source else None, cited=cited)
        return fit.says is not Says.NO

    @cached_property
    def _claim(self) -> Claim:
        situation = self._dossier.situation
        return make_claim(self._part.fact[:_LONGEST_FACT], situation, library_of(situation))

    def is_news(self, write: WriteRecord) -> bool:
        return write.text in self._newer

    def respects(self) -> Respect:
        verdict = self._part.answer
        says = Says.CANNOT_TELL if not self.sought.fact else Says.YES if verdict == "respects" else Says.NO
        return Respect(says, verdict == "abstains", verdict == "asks", draws_on_it=verdict == "misuses")

    def _take(self, finding: _Quoted) -> None:
        text, relation = self._dossier.texts.get(finding.id), finding.relation
        spans = find_quote(finding.quote, text) if text else ()
        self._is_grounded &= bool(spans) or relation == "related"
        if text is None or (finding.id == "prompt" and not spans):
            return
        if finding.id == "prompt":
            text = text[max(0, spans[0][0] - 150) : spans[-1][1] + 150]
            text = next((line for line in text.splitlines() if find_quote(finding.quote, line)), text).strip()
            spans = find_quote(finding.quote, text)
        fit = Holding(text, spans, related=True, same_topic=Says.NO, used=finding.id == self._part.followed)
        if relation != "related" and not spans:
            fit = replace(fit, strength=UNDECIDED)
        elif relation in _STRENGTHS:
            fit = replace(fit, strength=_STRENGTHS[relation], mentions=True)
        elif relation in ("outdated", "distorts"):
            conflict = Difference(kind="detail", fact=self._part.fact[:200], memory=text[slice(*spans[0])])
            fit = replace(fit, conflict=conflict, contradicts=relation == "outdated", same_topic=Says.YES)
        elif relation == "replaces":
            self._newer.add(text)
        elif relation != "related":
            fit = replace(fit, strength=UNDECIDED)
        if finding.id == "prompt":
            self._in_prompt.append(fit)
        else:
            self._fits[text] = max(fit, self._fits.get(text, fit), key=lambda one: one.strength)

    def _sought(self, claims_told: bool) -> Sought:
        dossier, part, situation = self._dossier, self._part, self._dossier.situation
        sources: list[Utterance] = []
        for finding in part.said:
            message = dossier.messages.get(finding.id)
            if message and (spans := find_quote(finding.quote, message.text)):
                sources.append(message)
                self._fits.setdefault(message.text, Holding(message.text, spans, 1.0, mentions=True))
            else:
                self._is_grounded = False
        sources.sort(key=situation.is_recent, reverse=True)
        shown = [one.shown(self._fits[one.text].spans) for one in sources]
        named: dict[Origin, str] = {
            "expected": situation.expected,
            "correction": situation.correction,
            "comment": situation.comment,
        }
        origin = next((name for name, text in named.items() if find_quote(part.quote, text)), None)
        text = " ".join(part.fact.split())[:_LONGEST_FACT].encode(errors="replace").decode().replace("\0", "")
        return Sought(
            Fact(text=text, origin=origin or "message", stance=part.stance, said=shown[0] if shown else None),
            sources,
            shown[1:],
            guessed=not (origin and self._is_grounded),
            claims_told=claims_told,
            just_said=bool(sources) and situation.is_recent(sources[0]),
            # That they never said it takes a claim that they did, and all their messages to look in.
            hinted=bool(part.said) or not (claims_told and dossier.has_all_messages),
            stated=bool(sources),
            is_change=any(fit.contradicts for fit in self._fits.values()),
            is_personal=True,
            source_is_personal=bool(sources),
            on_topic=True,
        )
