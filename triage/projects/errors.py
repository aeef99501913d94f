class Refused(Exception):
    """A request that cannot be met. The message tells the person who asked what to do instead."""

    status = 422


class Conflict(Refused):
    """The request was fine, but somebody or something else got there first."""

    status = 409


class Forbidden(Refused):
    status = 403
