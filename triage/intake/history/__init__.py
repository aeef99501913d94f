"""Any user's store at any moment, from the writes and snapshots that were reported.

`triage.intake.history.loading` reads them from the database. Everything named here is pure.
"""

from triage.intake.history.folding import fold_store
from triage.intake.history.labels import Label, label_results
from triage.intake.history.memories import LATEST, Held, Memory, State, Version
from triage.intake.history.records import Record, SnapshotRecord
from triage.intake.history.stores import Gap, History, StoreHistory

__all__ = [
    "LATEST",
    "Gap",
    "Held",
    "History",
    "Label",
    "Memory",
    "Record",
    "SnapshotRecord",
    "State",
    "StoreHistory",
    "Version",
    "fold_store",
    "label_results",
]
