from datetime import timedelta

import pytest
from django.utils import timezone

from evals.errors import Conflict
from tests.support.events import work
from triage.cli.targets import reach_for
from triage.jobs import leases
from triage.jobs.models import Heartbeat
from triage.replay.models import Scope
from triage.replay.runs import jobs_of, start_run
from triage.replay.targets import Reach, register_target
from triage.replay.whatif import experiments, sweeps

TARGETS, NEW = "/p/default/settings/targets/", "/p/default/replays/new/"


def test_a_run_that_waits_says_what_for(project, version, target, reviewer, signed_in):
    client, sweep = signed_in(reviewer), sweeps.start_sweep(source=version, target=target)
    run = start_run(source=version, reach=Reach.of(target))
    url = run.get_absolute_url()
    assert "No worker has been seen" in client.get(url).text
    Heartbeat.objects.create(time=timezone.now())
    project.jobs.update(due=timezone.now() + timedelta(minutes=1))
    assert "Waiting for" not in client.get(url).text
    project.jobs.update(due=timezone.now() - timedelta(seconds=5))
    assert "Waiting for a free worker" in client.get(url).text
    job = leases.claim(experiments.jobs_of(sweep).get().pk, by_worker=True)
    page = client.get(url).text
    assert (f"Waiting for sweep {sweep.pk}," in page, sweep.get_absolute_url() in page) == (True, True)
    assert "Waiting" not in client.get(sweep.get_absolute_url()).text
    leases.release(job, error="It tripped.")
    assert "try again after this: It tripped." in client.get(sweep.get_absolute_url()).text
    leases.claim(jobs_of(run).get().pk, by_worker=True)
    later = start_run(source=version, reach=Reach.of(target))
    assert f"Waiting for run {run.pk}," in client.get(later.get_absolute_url()).text


def test_a_sweep_that_has_not_begun_is_cancelled(project, version, target, reviewer, signed_in):
    client, sweep = signed_in(reviewer), sweeps.start_sweep(source=version, target=target)
    assert "Cancel this sweep" in client.get(sweep.get_absolute_url()).text
    assert "<h2>Cancelled" in client.post(sweep.get_absolute_url() + "cancel/", follow=True).text
    assert not experiments.jobs_of(sweep).exists()
    with pytest.raises(Conflict, match="already ended"):
        sweeps.cancel_sweep(sweep=sweep)


def test_a_sweep_at_work_stops_at_its_next_result_and_drops_its_scopes(project, version, target, monkeypatch):
    sweep, search, taken = sweeps.start_sweep(source=version, target=target), sweeps.Sweeper.search, []

    def cancelled_meanwhile(*arguments):
        sweeps.cancel_sweep(sweep=sweep)
        for item in search(*arguments):
            taken.append(item)
            yield item

    monkeypatch.setattr(sweeps.Sweeper, "search", cancelled_meanwhile)
    work(project)
    sweep.refresh_from_db()
    assert (sweep.is_cancelled, len(taken), Scope.objects.count()) == (True, 1, 0)


def test_a_target_keeps_its_timeout_and_a_run_may_have_another(project, version, target, admin, signed_in):
    client = signed_in(admin)
    client.post(TARGETS, {"timeout_of": "toy", "timeout": "300"})
    for wrong in ("0", "NaN", "soon", ""):
        client.post(TARGETS, {"timeout_of": "toy", "timeout": wrong})
    register_target(project=project, name="toy", reach=Reach.of(target))
    given = dict.fromkeys(["concurrency", "timeout", "token_variable", "python"])
    assert reach_for("toy", "default", **given).timeout == 300
    for timeout in ("", "-1", "900"):
        client.post(NEW, {"repeats": 1, "timeout": timeout})
    assert [run.timeout for run in project.runs.all()] == [900, 300]
    work(project)
    assert client.get(NEW).context["form"]["timeout"].value() == "900"
