"""OpenCode's SQLite database, which is read without ever making OpenCode wait."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..jsonl import Json, parse_line, string

_BUSY_SECONDS = 1.0


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def sessions(self) -> list[Json]:
        return self._rows("SELECT * FROM session")

    def session(self, id: str) -> Json:
        """Empty if there is none."""
        return next(iter(self._rows("SELECT * FROM session WHERE id = ?", id)), {})

    def activity(self, id: str) -> tuple[int, int]:
        """How many messages a session has, and when one last changed, in milliseconds."""
        [row] = self._rows("SELECT count(*) AS n, max(time_updated) AS at FROM message WHERE session_id = ?", id)
        return row["n"], row["at"] if isinstance(row["at"], int) else 0

    def messages(self, id: str, which: slice = slice(None)) -> Iterator[Json]:
        """In order, each with its `id` and its `parts`. Those that the user has undone are left out."""
        rows = self._rows("SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id", id)
        ids, undone = [row["id"] for row in rows], parse_line(string(self.session(id).get("revert"))).get("messageID")
        for message in ids[: ids.index(undone) if undone in ids else None][which]:
            parts = self._data("SELECT data FROM part WHERE message_id = ? ORDER BY id", message)
            for data in self._data("SELECT data FROM message WHERE id = ?", message):
                yield {**data, "id": message, "parts": parts}

    def last_summary(self, id: str) -> str:
        """The id of the message that the latest compaction wrote, or nothing."""
        query = """SELECT id, data FROM message WHERE session_id = ? AND data LIKE '%"summary":true%'"""
        rows = self._rows(f"{query} ORDER BY time_created DESC", id)
        return next((row["id"] for row in rows if parse_line(string(row["data"])).get("finish")), "")

    def _data(self, query: str, id: str) -> list[Json]:
        return [parse_line(string(row["data"])) for row in self._rows(query, id)]

    def _rows(self, query: str, *values: str) -> list[Json]:
        """All rows are fetched at once, since an open query would keep OpenCode from emptying its log."""
        cursor = self._connection.execute(query, values)
        return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor.fetchall()]


@contextmanager
def open_database(path: str) -> Iterator[Database]:
    """Raises OSError for any fault, as reading a file would."""
    has_log = False
    with suppress(OSError):
        has_log = os.path.getsize(f"{os.path.realpath(path)}-wal") > 0
    os.stat(path)
    # A reader of the write-ahead log blocks no writer. Without a log, `immutable` takes no lock and makes no file.
    address = f"{Path(path).absolute().as_uri()}?{'mode=ro' if has_log else 'mode=ro&immutable=1'}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=_BUSY_SECONDS)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield Database(connection)
    except sqlite3.Error as error:
        raise OSError(0, str(error), path) from None
