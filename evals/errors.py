"""What can go wrong around a replay, each with a message meant for the person who ran it."""

from pydantic import ValidationError


class EvalsError(Exception):
    """The base of this package's errors."""


class SetError(EvalsError):
    """A set cannot be read or replayed as written."""


class RunError(EvalsError):
    """A saved run cannot be read, or a run's settings make no sense."""


class TargetError(EvalsError):
    """A target could not be reached, or gave no usable reply. Never evidence about its memory."""


class Unreachable(TargetError):
    """A well-formed URL gave no description. The fault may pass, so a replay reports it as inconclusive."""


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
