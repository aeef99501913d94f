"""Any user's store at any moment, from the writes and snapshots that were reported."""

from evals.history.folding import fold_store
from evals.history.labels import Label, label_results, owner_name
from evals.history.memories import LATEST, Held, MemoryHistory, MemoryVersion, State
from evals.history.records import SnapshotRecord, WriteRecord
from evals.history.stores import Gap, History, StoreHistory

__all__ = [
    "LATEST",
    "Gap",
    "Held",
    "History",
    "Label",
    "MemoryHistory",
    "MemoryVersion",
    "SnapshotRecord",
    "State",
    "StoreHistory",
    "WriteRecord",
    "fold_store",
    "label_results",
    "owner_name",
]
