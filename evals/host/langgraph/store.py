"""A LangGraph store. A scope is one exact namespace."""

import atexit
import json
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from ...errors import TargetError
from ..project import Resolve
from ..scratch import SCRATCH_SCOPE, refuse_live_scope
from ..settings import LangGraphSettings
from .postgres import create_schema, drop_schema, in_schema

Row = dict[str, Any]
Items = list[Any]

_FIRST_LISTING = 1000


def open_store(settings: LangGraphSettings, resolve: Resolve) -> "LangGraphTarget":
    from langgraph.store.base import BaseStore
    from langgraph.store.memory import InMemoryStore

    index = settings.index
    if index and ".py:" in str(index.get("embed")):
        index = index | {"embed": resolve(index["embed"])}
    if settings.store:
        store = resolve(settings.store)
        store = store() if callable(store) else store
    elif settings.url:
        from langgraph.store.postgres import PostgresStore

        store = PostgresStore.from_conn_string(settings.url, index=index)
    else:
        store = InMemoryStore(index=index)
    if isinstance(store, AbstractContextManager) and not isinstance(store, BaseStore):
        opened = ExitStack()
        atexit.register(opened.close)
        store = opened.enter_context(store)
    if not isinstance(store, BaseStore):
        raise TargetError(f"{settings.store} is not a LangGraph store, or a function that makes one")
    # An in-memory store lives in one process, and one call at a time keeps a run in one task.
    concurrency = 1 if isinstance(store, InMemoryStore) else settings.concurrency or 1
    postgres = sys.modules.get("langgraph.store.postgres")  # An app with another store may not have it.
    has_schemas = postgres is not None and isinstance(store, postgres.PostgresStore)
    return LangGraphTarget(store, settings, concurrency, has_schemas)


@dataclass(frozen=True)
class LangGraphTarget:
    store: Any
    settings: LangGraphSettings
    concurrency: int
    has_schemas: bool

    def describe(self) -> Row:
        # With no index a query is silently ignored, and the order of the results is no rank.
        can_search = bool(getattr(self.store, "index_config", True))
        return {
            "name": "langgraph",
            "version": version("langgraph"),
            "capabilities": ["seed", "list", "forget", "drop"] + ["search"] * can_search,
            "concurrency": self.concurrency,
            "k": self.settings.k,
            "options": [{"name": "floor", "help": "Leave out results that score less."}],
        }

    def seed(self, scope: str, memories: Sequence[Row]) -> None:
        """Only the text is stored, since an index may embed the whole value."""
        refuse_live_scope("seed", scope)
        if self.has_schemas:
            create_schema(self.store, scope)
        for memory in memories:
            value = memory["text"]
            for key in reversed(self.settings.text.split(".")):
                value = {key: value}
            with self._store_of(scope) as store:
                store.put(self._namespace(scope), memory["id"], value)

    def search(self, scope: str, query: str, k: int, options: Row) -> Row:
        if unknown := sorted(options.keys() - {"k", "floor"}):
            raise TargetError(f"this adapter has no option {unknown[0]!r}; it has k and floor")
        namespace, limit = self._namespace(scope), k
        # PostgreSQL pages a semantic search wrongly, so to see further we ask again from the start.
        while True:
            items = self._ask(scope, query=query, limit=limit)
            if len(own := _exactly_in(namespace, items)) >= k or len(items) < limit:
                break
            limit *= 4
        if own and all(item.score is None for item in own):
            raise TargetError(
                "the store gave no scores, so it ignored the query; "
                f"check that `text`, which is {self.settings.text!r}, is among its index's fields"
            )
        if (floor := options.get("floor")) is not None:
            own = [item for item in own if item.score is not None and item.score >= floor]
        return {"results": [self._memory(item) for item in own[:k]]}

    def list(self, scope: str) -> Row:
        return {"memories": [self._memory(item) for item in self._items(scope)]}

    def forget(self, scope: str, ids: Sequence[str]) -> None:
        refuse_live_scope("forget", scope)
        with self._store_of(scope) as store:
            for key in ids:
                store.delete(self._namespace(scope), key)

    def drop(self, scope: str) -> None:
        refuse_live_scope("drop", scope)
        if self.has_schemas:
            drop_schema(self.store, scope)
        self.forget(scope, [item.key for item in self._items(scope)])

    def _items(self, scope: str) -> Items:
        """In one reply. Pages lose items: they are ordered only by a time, which writes share and change."""
        limit = _FIRST_LISTING
        while len(items := self._ask(scope, limit=limit)) >= limit:
            limit *= 4
        return _exactly_in(self._namespace(scope), items)

    def _ask(self, scope: str, **fields: Any) -> Items:
        with self._store_of(scope) as store:
            return [*store.search(self._namespace(scope), refresh_ttl=False, **fields)]

    def _store_of(self, scope: str) -> AbstractContextManager[Any]:
        is_apart = self.has_schemas and SCRATCH_SCOPE.fullmatch(scope)
        return in_schema(self.store, scope) if is_apart else nullcontext(self.store)

    def _namespace(self, scope: str) -> tuple[str, ...]:
        settings = self.settings
        if not scope.strip():
            raise TargetError("an empty scope would stand for every user")
        if "." in scope and settings.dot is None:
            raise TargetError("a namespace cannot hold a dot; set `dot` to what your app writes in its place")
        scope = scope.replace(".", settings.dot or "")
        parts = scope.split(settings.separator) if settings.separator else [scope]
        return tuple(
            label.replace("{scope}", part)
            for label in settings.namespace
            for part in (parts if label == "{scope}" else [scope])
        )

    def _memory(self, item: Any) -> Row:
        value = item.value
        for key in self.settings.text.split("."):
            if not isinstance(value, dict) or key not in value:
                raise TargetError(
                    f"a memory has nothing under {self.settings.text!r}; set `text` to the path of its "
                    f"text (its keys are {', '.join(item.value)})"
                )
            value = value[key]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return {"id": item.key, "text": text, "score": item.score, "time": item.updated_at.isoformat()}


def _exactly_in(namespace: tuple[str, ...], items: Items) -> Items:
    """A search is by prefix: it takes in child namespaces, and in some versions `u10` for `u1`."""
    return [item for item in items if tuple(item.namespace) == namespace]
