"""mem0 as a library, from the `mem0` extra."""

import logging
import os
import threading
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evals.errors import TargetError
from evals.targets.adapters.mem0_target import Mem0Target, Rows
from evals.targets.adapters.settings import Mem0Settings, Resolve

_THREAD_SAFE_STORES = {"pgvector": 4}
# mem0 builds a model's client even if it never calls one.
_UNUSED_MODEL = {"provider": "openai", "config": {"api_key": "unused"}}


def open_library(settings: Mem0Settings, resolve: Resolve) -> Mem0Target:
    # mem0 reads these as it is imported.
    os.environ["MEM0_TELEMETRY"] = "False"
    if settings.folder:
        os.environ["MEM0_DIR"] = str(Path(settings.folder).expanduser().resolve())
    try:
        import mem0
    except ImportError as error:
        raise TargetError(f"install badcase with its [mem0] extra ({error})") from error

    if settings.config is None:
        memory, has_model = resolve(settings.memory), True
        memory = memory() if callable(memory) else memory
        if not isinstance(memory, mem0.Memory):
            raise TargetError(f"{settings.memory} is not a mem0 Memory, or a function that makes one")
    else:
        has_model = "llm" in settings.config or bool(os.environ.get("OPENAI_API_KEY"))
        memory = _configured(mem0.Memory, settings.config | ({} if has_model else {"llm": _UNUSED_MODEL}))
    return Mem0Target(
        _Library(memory),
        name="mem0",
        version=version("mem0ai"),
        concurrency=_concurrency(memory.config.vector_store, settings.concurrency),
        infer=settings.infer,
        can_ingest=has_model or not settings.infer,
    )


def _configured(memory_class: Any, config: dict[str, Any]) -> Any:
    if config.get("llm", {}).get("config", {}).get("openai_base_url"):
        os.environ.pop("OPENROUTER_API_KEY", None)  # With it set, mem0 ignores the configured URL.
    try:
        return memory_class.from_config(config)
    except RuntimeError as error:
        if "already accessed" not in str(error):
            raise
        raise TargetError(
            "another process has mem0's local Qdrant folder open, and only one can. "
            "Stop it, use a copy of the folder, or run Qdrant as a server."
        ) from error


def _concurrency(store: Any, asked: int | None) -> int:
    is_local = store.provider == "qdrant" and not (store.config.url or store.config.host)
    if is_local or store.provider == "faiss":
        return 1  # These corrupt themselves under threads, whatever the file asks for.
    return asked or _THREAD_SAFE_STORES.get(store.provider, 1)


class _Complaints(logging.Handler):
    """The errors that mem0 logs in this thread and then carries on from."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage())


class _Library:
    most_listed: int | None = None

    def __init__(self, memory: Any) -> None:
        self._memory = memory

    def add(self, messages: Rows, **fields: Any) -> Rows:
        """A model's reply that mem0 cannot parse would otherwise look like nothing to keep."""
        logger, complaints = logging.getLogger("mem0"), _Complaints()
        logger.addHandler(complaints)
        try:
            rows: Rows = self._memory.add(messages, **fields)["results"]
        finally:
            logger.removeHandler(complaints)
        if complaints.messages and not rows:
            raise TargetError(f"mem0 stored nothing, after this error: {complaints.messages[0]}")
        return rows

    def search(self, query: str, **fields: Any) -> Rows:
        rerank = self._memory.reranker is not None  # A configured reranker is used only when asked for.
        return list(self._memory.search(query, rerank=rerank, **fields)["results"])

    def get_all(self, user: str, top_k: int) -> Rows:
        listed = self._memory.get_all(filters={"user_id": user}, top_k=top_k, show_expired=True)
        return list(listed["results"])

    def history(self, memory: str) -> Rows:
        return list(self._memory.history(memory))

    def delete(self, memory: str) -> None:
        self._memory.delete(memory)
