"""The one type for every number that is shown: a value, its sample size and a status."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

Status = Literal["ok", "insufficient_data", "not_collected"]


@dataclass(frozen=True)
class Figure:
    """The value is None unless the status is `ok`; `need` then says what would give one."""

    value: float | None
    n: int
    status: Status = "ok"
    need: str | None = None

    @classmethod
    def of(cls, value: float | None, n: int, *, minimum: int = 1) -> Self:
        if value is None or n < minimum:
            return cls(None, n, "insufficient_data", f"a sample of at least {minimum}")
        return cls(value, n)

    @classmethod
    def rate(cls, hits: float, n: int, *, minimum: int = 1) -> Self:
        return cls.of(hits / n if n else None, n, minimum=minimum)

    @classmethod
    def not_collected(cls, need: str) -> Self:
        return cls(None, 0, "not_collected", need)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
