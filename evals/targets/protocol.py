"""The operations that a target offers, and its replies checked into plain values."""

import re
import secrets
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Protocol, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, PositiveInt, ValidationError, model_validator

from evals.errors import TargetError, first_problem
from evals.scalars import Text
from evals.sets import Many, Message, MessageId, Store

_SCRATCH_SCOPE = re.compile(r"badcase-[0-9a-f]{32}")
_MOST_PAGES = 10_000


def new_scope() -> str:
    return f"badcase-{secrets.token_hex(16)}"


class Transport(Protocol):
    """How requests reach one kind of target. It is called from several threads at once."""

    default_concurrency: int

    def call(self, operation: str, request: dict[str, Any]) -> Any:
        """The decoded reply, within a timeout, or a `TargetError`."""

    def close(self) -> None: ...


class Reply(BaseModel):
    """Targets may say more than we read, and null means absent."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if value is not None}
        return data


class Option(Reply):
    name: str
    default: Any = None
    help: str = ""
    choices: tuple[Text, ...] = ()


class Description(Reply):
    name: Text = ""
    version: Text = ""
    capabilities: tuple[str, ...]
    options: tuple[Option, ...] = ()
    concurrency: PositiveInt | None = None  # The most calls that it can take at once.


class Found(Reply):
    """A memory that a target returned or listed."""

    id: Text | None = None
    text: Text
    score: float | None = None
    sources: Many[MessageId] | None = None


class Written(Reply):
    op: Annotated[str, BeforeValidator(lambda op: str(op).lower())]
    text: Text = ""


Memories = tuple[Annotated[Found, BeforeValidator(lambda m: {"text": m} if isinstance(m, str) else m)], ...]


class Listing(Reply):
    memories: Memories
    complete: bool = True


class Answer(Reply):
    answer: Text
    results: Memories | None = None


class _Page(Listing):
    cursor: Any = None


class _Seeded(Reply):
    ids: dict[Text, Text] = {}


class _Ingested(Reply):
    writes: tuple[Written, ...] | None = None


class _Searched(Reply):
    results: Memories


R = TypeVar("R", bound=Reply)


class Target:
    """A memory system behind the protocol. Close it, or use it in a `with` block."""

    def __init__(self, transport: Transport, *, concurrency: int | None = None) -> None:
        self._transport = transport
        try:
            self.description = _checked(Description, "describe", transport.call("describe", {}))
        except BaseException:
            transport.close()
            raise
        most = self.description.concurrency
        asked = concurrency or most or transport.default_concurrency
        self.concurrency = min(asked, most or asked)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.close()

    def can(self, operation: str) -> bool:
        return operation in self.description.capabilities

    def seed(self, scope: str, store: Store) -> dict[str, str]:
        """Store memories as they are. Returns the target's ids for ours, where it renames them."""
        memories = [memory.as_dict() for memory in store.memories]
        memories += [memory.as_dict() | {"shared": True} for memory in store.shared]
        return _checked(_Seeded, "seed", self._change("seed", scope, memories=memories)).ids

    def ingest(self, scope: str, messages: Sequence[Message]) -> tuple[Written, ...] | None:
        turns = [{"time": None, **message.as_dict()} for message in messages]
        return _checked(_Ingested, "ingest", self._change("ingest", scope, messages=turns)).writes

    def forget(self, scope: str, ids: Sequence[str]) -> None:
        self._change("forget", scope, ids=list(ids))

    def drop(self, scope: str) -> None:
        self._change("drop", scope)

    def search(
        self, scope: str, query: str, *, k: int, time: str | None, options: Mapping[str, Any]
    ) -> tuple[Found, ...]:
        reply = self._call("search", scope=scope, query=query, k=k, time=time, options=dict(options))
        return _checked(_Searched, "search", _under("results", reply)).results

    def answer(
        self,
        scope: str,
        question: str,
        *,
        history: Sequence[Message],
        time: str | None,
        options: Mapping[str, Any],
    ) -> Answer:
        turns = [message.as_dict() for message in history]
        reply = self._call(
            "answer", scope=scope, question=question, history=turns, time=time, options=dict(options)
        )
        return _checked(Answer, "answer", _under("answer", reply))

    def listing(self, scope: str) -> Listing:
        """Every page of a scope's memories."""
        memories: list[Found] = []
        cursor = None
        for _ in range(_MOST_PAGES):
            page = _checked(_Page, "list", _under("memories", self._call("list", scope=scope, cursor=cursor)))
            memories += page.memories
            if page.cursor in (None, ""):
                return Listing(memories=tuple(memories), complete=page.complete)
            if page.cursor == cursor:
                break
            cursor = page.cursor
        raise TargetError("list: the cursor never ends; the last page must give a null cursor")

    def _change(self, operation: str, scope: str, **fields: Any) -> Any:
        # Some systems read an empty or wildcard scope as "every user".
        if not _SCRATCH_SCOPE.fullmatch(scope):
            raise TargetError(f"{operation}: refusing to change {scope!r}, which is not a scratch scope")
        reply = self._call(operation, scope=scope, **fields)
        return reply if isinstance(reply, dict) else {}

    def _call(self, operation: str, **request: Any) -> Any:
        return self._transport.call(operation, request)


def _under(key: str, reply: Any) -> Any:
    """A reply may be its one required value, bare."""
    return reply if isinstance(reply, dict) else {key: reply}


def _checked(shape: type[R], operation: str, reply: Any) -> R:
    try:
        return shape.model_validate(reply)
    except ValidationError as error:
        raise TargetError(f"{operation}: the reply breaks the protocol ({first_problem(error)})") from error
