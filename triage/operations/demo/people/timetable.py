"""When the conversations happen. Only their times depend on today's date, never their order."""

from datetime import UTC, datetime, timedelta

WEEKS = 12
_DAY_STARTS = timedelta(hours=7)
_DAY_LENGTH = timedelta(hours=14)
_SHORTEST_WEEK = timedelta(days=2)


def mondays(now: datetime) -> list[datetime]:
    """The start of each week. One that is too young to hold a week's traffic is left out."""
    latest = now.astimezone(UTC) - _SHORTEST_WEEK
    monday = latest.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=latest.weekday())
    return [monday - timedelta(weeks=ago) for ago in reversed(range(WEEKS))]


def starts(monday: datetime, now: datetime, count: int) -> list[datetime]:
    """Evenly spaced daytime moments in that week, with room after each for a conversation before `now`."""
    days, today = divmod(min(now - monday, timedelta(weeks=1)), timedelta(days=1))
    daytime = days * _DAY_LENGTH + min(max(today - _DAY_STARTS, timedelta()), _DAY_LENGTH)
    step = timedelta(seconds=daytime.total_seconds() // count)
    places = (divmod(step * place, _DAY_LENGTH) for place in range(count))
    return [monday + timedelta(days=day) + _DAY_STARTS + hour for day, hour in places]
