import pytest

from tests.support.events import send, story


@pytest.fixture
def case(project):
    """Its fact was stored, and ranked below the cut-off."""
    send(project, story())
    return project.cases.get()
