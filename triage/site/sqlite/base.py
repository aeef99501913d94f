"""Django's SQLite backend, with files that the machine's other accounts cannot read.

The data folder keeps them out only if we made it. SQLite would make its files readable by all.
"""

import stat
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Connection:
        connection: Connection = super().get_new_connection(conn_params)
        for ending in ("", "-wal", "-shm"):
            path = Path(f"{self.settings_dict['NAME']}{ending}")
            with suppress(OSError):  # It may be gone, on a read-only disk, or another account's.
                mode = stat.S_IMODE(path.stat().st_mode)
                if mode & stat.S_IRWXO:  # A file that is shared with a group alone was meant to be.
                    path.chmod(mode & stat.S_IRWXU)
        return connection
