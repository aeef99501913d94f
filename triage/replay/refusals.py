from collections.abc import Iterator
from contextlib import contextmanager

from evals.errors import EvalsError
from triage.projects.errors import Refused


@contextmanager
def refusing() -> Iterator[None]:
    """Turns the errors of `evals` into refusals, which pages and commands know how to show."""
    try:
        yield
    except EvalsError as error:
        raise Refused(str(error)) from error
