import pytest
from django.utils import timezone

from evals.errors import Refused
from evals.sets.files import build_set
from evals.targets.protocol import new_scope
from tests.evals.toy import MOVED, run_set
from tests.support.events import work
from triage.jobs import leases
from triage.replay.runs import ReplayPart, cancel_run, jobs_of, judge_again, record_of, start_run, wait_for
from triage.replay.sets import import_set, put_case
from triage.replay.targets import Reach, register_target


def finished(source, reach, **settings):
    run = start_run(source=source, reach=reach, **settings)
    wait_for(run)
    return run


def many(count):
    cases = [
        {"id": f"c{n}", "store": f"s{n}", "question": "Pets?", "expect": {"recalled": ["Pip"]}}
        for n in range(count)
    ]
    return build_set(
        {"name": "many", "stores": {case["store"]: {"memories": ["Pip"]} for case in cases}, "cases": cases}
    )


def test_a_stored_run_agrees_with_a_local_one(version, target):
    before = finished(version, Reach.of(target))
    after = finished(version.set, Reach.of(target), options={"recency": True}, baseline=before)
    local = run_set(MOVED, options={"recency": True}, baseline=run_set(MOVED))
    assert record_of(after).comparison == local.comparison
    assert (after.gate, after.totals["passed"], after.description["name"]) == ("fail", 2, "toy")
    assert not after.scopes.exists()


def test_a_saved_run_can_be_the_baseline_and_is_not_kept(version, target):
    run = finished(version, Reach.of(target), options={"recency": True}, baseline=run_set(MOVED))
    assert (run.comparison["fixed"], run.outside_baseline) == (["city"], "")


def test_in_team_mode_a_run_is_spread_over_jobs(project, folder, settings, monkeypatch):
    settings.EMBEDDED = False
    monkeypatch.setattr("triage.jobs.queue.hint", lambda job: None)
    run = finished(
        import_set(project=project, content=many(9)), Reach("toy.py:Toy", str(folder), concurrency=3)
    )
    assert (run.parts, run.totals["passed"], jobs_of(run).count()) == (3, 9, 0)


def test_results_and_scopes_are_written_in_batches(project, target, django_assert_max_num_queries):
    run = start_run(source=import_set(project=project, content=many(300)), reach=Reach.of(target))
    with django_assert_max_num_queries(150):
        work(project)
    assert run.results.count() == 300


def test_a_target_that_has_gone_errs_every_case(version, target, folder):
    (folder / "toy.py").unlink()
    run = finished(version, Reach.of(target))
    assert (run.gate, run.totals["errors"]) == ("inconclusive", 3)
    assert "there is no file toy.py" in record_of(run).results[0].reasons[0]


def test_an_unfinished_run_is_no_baseline(version, target):
    running = start_run(source=version, reach=Reach.of(target))
    with pytest.raises(Refused, match="has not finished"):
        start_run(source=version, reach=Reach.of(target), baseline=running)


def test_a_url_with_a_secret_is_never_stored(project, version):
    reach = Reach("https://me:sesame@memory.invalid/v1")
    with pytest.raises(Refused, match="--token-variable"):
        register_target(project=project, name="remote", reach=reach)
    with pytest.raises(Refused, match="--token-variable"):
        start_run(source=version, reach=reach)


def test_a_cancelled_run_has_no_gate_and_its_scopes_are_swept_until_they_go(project, version, target, folder):
    run = start_run(source=version, reach=Reach.of(target))
    run.scopes.create(name=new_scope())
    (folder / "toy.py").rename(folder / "away.py")
    cancel_run(run=run)
    work(project)
    assert (run.scopes.count(), run.results.count()) == (1, 0)
    (folder / "away.py").rename(folder / "toy.py")
    project.jobs.update(due=timezone.now())
    work(project)
    assert (run.scopes.count(), project.jobs.count()) == (0, 0)
    run.refresh_from_db()
    with pytest.raises(Refused, match="was cancelled"):
        record_of(run)


def test_a_run_waits_while_another_still_has_parts_on_its_target(version, target):
    first, second = (start_run(source=version, reach=Reach.of(target)) for _ in range(2))
    ReplayPart(first.address, first.pk, 1).enqueue(first.project)
    leases.run(jobs_of(second).get().pk)
    assert (second.results.count(), jobs_of(second).count()) == (0, 1)


def test_a_run_is_judged_again_without_its_target(version, target, folder):
    run = finished(version, Reach.of(target))
    (folder / "toy.py").unlink()
    pet = version.case("pet").as_dict() | {"expect": {"recalled": ["Rex"]}}
    put_case(regression_set=version.set, case=pet, stores={}, replacing="pet")
    again = judge_again(run=run)
    wait_for(again)
    assert [one.results.get(key="pet").outcome for one in (run, again)] == ["passed", "failed"]
    assert again.totals["errors"] == 0


def test_a_part_at_work_stops_when_its_run_is_cancelled(project, target, monkeypatch):
    run = start_run(source=import_set(project=project, content=many(20)), reach=Reach.of(target))

    def cancelling(stream):
        yield [next(stream)]
        cancel_run(run=run)
        yield from ([result] for result in stream)

    monkeypatch.setattr("triage.replay.parts._batches", cancelling)
    work(project)
    assert (run.results.count(), run.scopes.count(), project.runs.get().finished) == (1, 0, None)
