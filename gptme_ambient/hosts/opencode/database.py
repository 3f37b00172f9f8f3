"""OpenCode's SQLite database, which is read without ever making OpenCode wait."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..jsonl import Json, parse_line, seconds_of_milliseconds, string

_BUSY_SECONDS = 1.0


class Database:
    """Versions 1 and 2 keep their tables in one file. An upgrade copies the sessions and leaves the old tables."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        found = self._rows("SELECT name FROM sqlite_master WHERE name IN ('session', 'session_v2') ORDER BY name")
        self._session_tables = [row["name"] for row in found] or ["session"]

    def sessions(self, where: str = "", *values: str) -> list[Json]:
        """Each with `is_v2`. A session that both versions hold is read from the one that changed it last."""
        rows = [
            {**row, "is_v2": table == "session_v2"}
            for table in self._session_tables
            for row in self._rows(f"SELECT * FROM {table} {where}", *values)
        ]
        rows.sort(key=lambda row: seconds_of_milliseconds(row.get("time_updated")))
        return list({row.get("id"): row for row in rows}.values())

    def session(self, id: str) -> Json:
        """Empty if there is none."""
        return next(iter(self.sessions("WHERE id = ?", id)), {})

    def activity(self, session: Json) -> tuple[int, int]:
        """How many messages a session has, and when one last changed, in milliseconds."""
        query = f"SELECT count(*) AS n, max(time_updated) AS at FROM {_messages_of(session)}"
        [row] = self._rows(query, session["id"])
        return row["n"], row["at"] if isinstance(row["at"], int) else 0

    def messages(self, session: Json, which: slice) -> Iterator[Json]:
        """In order, each with its `role` and its `parts`. Those that the user has undone are left out."""
        order = "seq" if session["is_v2"] else "time_created, id"
        ids = [
            row["id"] for row in self._rows(f"SELECT id FROM {_messages_of(session)} ORDER BY {order}", session["id"])
        ]
        undone = parse_line(string(session.get("revert"))).get("messageID")
        for id in ids[: ids.index(undone) if undone in ids else None][which]:
            for row in self._rows(f"SELECT * FROM {_messages_of(session)} AND id = ?", session["id"], id):
                data = _data(row)
                if session["is_v2"]:
                    parts = data.get("content") or [{"type": "text", "text": data.get("text")}]
                    yield {**data, "role": row.get("type"), "parts": parts}
                else:
                    rows = self._rows("SELECT data FROM part WHERE message_id = ? ORDER BY id", id)
                    yield {**data, "parts": list(map(_data, rows))}

    def last_summary(self, session: Json) -> str:
        """The id of the message that the latest compaction wrote, or nothing."""
        is_summary = "type = 'compaction'" if session["is_v2"] else """data LIKE '%"summary":true%'"""
        query = f"SELECT id, data FROM {_messages_of(session)} AND {is_summary} ORDER BY time_created DESC"
        found = {row["id"]: _data(row) for row in self._rows(query, session["id"])}
        return next((id for id, data in found.items() if data.get("finish") or data.get("status") == "completed"), "")

    def _rows(self, query: str, *values: str) -> list[Json]:
        """All rows are fetched at once, since an open query would keep OpenCode from emptying its log."""
        cursor = self._connection.execute(query, values)
        return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor.fetchall()]


def _messages_of(session: Json) -> str:
    """The table and the condition that select its messages."""
    return f"{'session_message' if session['is_v2'] else 'message'} WHERE session_id = ?"


def _data(row: Json) -> Json:
    return parse_line(string(row.get("data")))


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
