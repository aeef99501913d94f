"""A finished run, arranged for its page."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator

from evals import results, sets
from evals.comparison import Comparison
from evals.narration import sections, verdict_in_words
from evals.scorecard import DIMENSIONS, Measure
from triage.replay.models import RegressionCase, Run

_ROWS_A_PAGE = 50
_ROWS_OPENED = 3


@dataclass(frozen=True)
class Row:
    section: str
    section_size: int
    case: sets.Case
    result: results.Result
    before: results.Result | None
    origin: RegressionCase | None
    usual_fix: str
    is_opened: bool


@dataclass(frozen=True)
class Score:
    measure: Measure
    n: int
    need: str
    value: str = ""
    before: str = ""
    move: str = ""  # "up" or "down", where both were measured and they differ.
    is_gain: bool = False


@dataclass(frozen=True)
class Report:
    comparison: Comparison | None
    verdict: str
    page: Page[tuple[str, results.Result]]
    rows: list[Row]
    scorecard: dict[str, list[Score]]
    unmeasured: list[Score]
    left_behind: int


def report_of(run: Run, *, page: str | None) -> Report:
    comparison = Comparison.model_validate(run.comparison) if run.comparison else None
    cases = {case.id: case for case in run.version.content.cases}
    by_case = {row.key: row.content for row in run.results.all()}
    grouped = sections([by_case[key] for key in cases], comparison)
    shown = Paginator(
        [(title, one) for title, some in grouped.items() for one in some], _ROWS_A_PAGE
    ).get_page(page)

    keys = [result.id for _, result in shown]
    before = (
        {row.key: row.content for row in run.baseline.results.filter(key__in=keys)} if run.baseline else {}
    )
    origins = {one.key: one for one in run.version.set.origins.filter(key__in=keys)}
    fixes = dict(run.project.causes.values_list("key", "fix"))
    rows = [
        Row(
            section=title,
            section_size=len(grouped[title]),
            case=cases[result.id],
            result=result,
            before=before.get(result.id),
            origin=origins.get(result.id),
            usual_fix=next((fixes[tag] for tag in cases[result.id].tags if tag in fixes), ""),
            is_opened=title == next(iter(grouped)) != "Passed" and place < _ROWS_OPENED,
        )
        for place, (title, result) in enumerate(shown)
    ]
    earlier = run.baseline.scorecard if run.baseline else {}
    scores = {
        dimension: [
            _score(one, run.scorecard[one.name], earlier) for one in measures if one.name in run.scorecard
        ]
        for dimension, measures in DIMENSIONS.items()
    }
    return Report(
        comparison=comparison,
        verdict=verdict_in_words(comparison) if comparison else "",
        page=shown,
        rows=rows,
        scorecard={name: found for name, some in scores.items() if (found := [s for s in some if s.value])},
        unmeasured=[score for some in scores.values() for score in some if not score.value],
        left_behind=run.scopes.count(),
    )


def _score(measure: Measure, figure: dict[str, Any], earlier: dict[str, Any]) -> Score:
    now, then = figure["value"], earlier.get(measure.name, {}).get("value")
    value, before = ("" if one is None else measure.show(one) for one in (now, then))
    move = ""
    # Latency differs between any two runs, so its moves are not marked.
    if value and before and value != before and measure.unit != "ms":
        move = "up" if now > then else "down"
    return Score(
        measure, figure["n"], figure["need"], value, before, move, (move == "down") == measure.lower_is_better
    )
