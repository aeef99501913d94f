"""A finished run, arranged for its page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from pydantic import TypeAdapter

from evals import sets
from evals.figures import Figure
from evals.runs import results
from evals.runs.comparison import Comparison
from evals.runs.summaries.narration import sections, verdict_in_words
from evals.runs.tradeoffs import ScorecardRow, scores
from triage.projects.models import Member
from triage.replay.blindness import withheld_tests
from triage.replay.decisions import ReadAnswer, answers_to_read
from triage.replay.models import RegressionCase, Run
from triage.replay.runs import record_of

_ROWS_A_PAGE = 50
_ROWS_OPENED = 3
_CHANGES = ("Broken", "Failing after a fix", "Fixed")
_SCORECARD = TypeAdapter(dict[str, Figure])


@dataclass(frozen=True)
class ResultRow:
    section: str
    case: sets.Case
    result: results.CaseResult
    before: results.CaseResult | None
    origin: RegressionCase | None
    usual_fix: str
    is_opened: bool
    answers: list[ReadAnswer]


@dataclass(frozen=True)
class Section:
    title: str
    size: int
    rows: list[ResultRow]


def report_of(run: Run, *, page: str | None, member: Member | None = None) -> dict[str, Any]:
    comparison = Comparison.model_validate(run.comparison) if run.comparison else None
    by_case = {row.key: row.content for row in run.results.all()}
    hidden = withheld_tests(run.version.set_id, member) & by_case.keys()
    ordered = [by_case[case.id] for case in run.version.content.cases if case.id not in hidden]
    grouped = sections(ordered, comparison)
    listed = [(title, one.id) for title, some in grouped.items() for one in some]
    shown = Paginator(listed, _ROWS_A_PAGE).get_page(page)
    rows = rows_of(run, list(shown))
    parts = [
        Section(title, len(grouped[title]), [row for row in rows if row.section == title])
        for title in dict.fromkeys(row.section for row in rows)
    ]
    figures = _scores(run)
    return {
        "comparison": comparison,
        "verdict": verdict_in_words(comparison) if comparison else "",
        "page": shown,
        "withheld": len(hidden),
        "changes": [part for part in parts if part.title in _CHANGES],
        "others": [part for part in parts if part.title not in _CHANGES],
        "squeezed": squeezed(run),
        "scorecard": {name: kept for name, some in figures.items() if (kept := [s for s in some if s.value])},
        "unmeasured": [score for some in figures.values() for score in some if not score.value],
        "left_behind": run.scopes.count(),
    }


def rows_of(run: Run, listed: Sequence[tuple[str, str]]) -> list[ResultRow]:
    """Each of `listed` is a section's title and a case's id. The first few start open, unless they passed."""
    keys = [key for _, key in listed]
    cases = {case.id: case for case in run.version.content.cases}
    now = {row.key: row.content for row in run.results.filter(key__in=keys)}
    before = _compared_with(run, keys)
    origins = {one.key: one for one in run.version.set.origins.filter(key__in=keys)}
    fixes = dict(run.project.causes.values_list("key", "fix"))
    return [
        ResultRow(
            section=title,
            case=cases[key],
            result=now[key],
            before=before.get(key),
            origin=origins.get(key),
            usual_fix=next((fixes[tag] for tag in cases[key].tags if tag in fixes), ""),
            is_opened=title == listed[0][0] != "Passed" and place < _ROWS_OPENED,
            answers=answers_to_read(run.project, cases[key], now[key]),
        )
        for place, (title, key) in enumerate(listed)
    ]


def _compared_with(run: Run, keys: Sequence[str]) -> Mapping[str, results.CaseResult]:
    if not run.baseline:
        return {}
    if run.baseline.judge != run.judge:
        return run.baseline.judged_today(*keys)
    return {row.key: row.content for row in run.baseline.results.filter(key__in=keys)}


def squeezed(run: Run) -> list[ScorecardRow]:
    return [score for some in _scores(run).values() for score in some if score.is_loss]


def _scores(run: Run) -> dict[str, list[ScorecardRow]]:
    if run.baseline and run.baseline.judge != run.judge:
        earlier = record_of(run.baseline).up_to_date().scorecard
    else:
        earlier = _SCORECARD.validate_python(run.baseline.scorecard if run.baseline else {})
    return scores(_SCORECARD.validate_python(run.scorecard), earlier)
