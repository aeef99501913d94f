from typing import Any

from triage.intake.models import Feedback, Message, Recall, Snapshot, Write
from triage.jobs import sweeper
from triage.projects.models import Project


def status_of(project: Project) -> dict[str, Any]:
    # Read first: if nothing was pending then, the counts below already include all that work.
    jobs = sweeper.counts(project)
    imports = project.imports.all()
    return {
        "messages": Message.objects.filter(origin__in=imports).count(),
        "recalls": Recall.objects.filter(origin__in=imports).count(),
        "writes": Write.objects.filter(origin__in=imports).count(),
        "snapshots": Snapshot.objects.filter(origin__in=imports).count(),
        "feedback": Feedback.objects.filter(origin__in=imports).count(),
        "cases": project.cases.count(),
        "jobs": jobs,
    }
