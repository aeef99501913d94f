import pytest

from triage.site import planner


@pytest.mark.one_mode
def test_sqlite_does_not_read_a_whole_project_to_find_a_few_rows(project):
    few = [
        project.cases.filter(pk__in=range(50), status="open"),
        project.cases.filter(urgent=True, status="open"),
        project.conversations.filter(pk__in=range(100)),
        project.measurements.filter(conversation__user=1),
    ]
    planner.inform()
    assert [plan for rows in few if "(project_id=?)" in (plan := rows.explain())] == []
