"""The log of what each conversation was given, with its redacted text."""

import json
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from ..project import Project
from ..store.database import Database
from ..text.items import Item

VERSION = 2
MOST_ENTRIES = 20_000
"""A project's older entries are dropped."""
SESSION_DAYS = 90
"""A conversation that is resumed after longer than this is briefed again."""

LogEntry = dict[str, Any]


def add_entry(database: Database, project: str, fields: Mapping[str, object]) -> int:
    """Returns the entry's id, under which its items are stored."""
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    return database.insert("log", None, project, now, json.dumps({"version": VERSION, "time": now, **fields}))


def read_entries(project: Project, since: date | None = None) -> list[LogEntry]:
    """Read the log, the oldest entry first. Each has its `id`, but not its items."""
    name, query = (
        project.data_folder.name,
        "SELECT id, fields FROM log WHERE project = ? AND time >= ? ORDER BY time, id",
    )
    with project.database() as database:
        return [{"id": id, **json.loads(fields)} for id, fields in database.rows(query, name, str(since or ""))]


def read_items(project: Project, entries: list[LogEntry]) -> dict[int, list[Item]]:
    """Read what was given at each of some entries, by the entry's id. What has been erased since is missing."""
    items: dict[int, list[Item]] = {entry["id"]: [] for entry in entries}
    name, query = (
        project.data_folder.name,
        "SELECT entry, fields FROM items WHERE project = ? AND entry >= ? ORDER BY rowid",
    )
    with project.database() as database:
        for entry, fields in database.rows(query, name, min(items, default=None)):
            if entry in items:
                items[entry].append(Item.from_json(json.loads(fields)))
    return items


def last_session_day(project: Project) -> date | None:
    name = project.data_folder.name
    with project.database() as database:
        rows = database.rows("SELECT time FROM log WHERE project = ? ORDER BY id DESC LIMIT 1", name)
    return date.fromisoformat(rows[0][0][:10]) if rows else None


def drop_old_entries(project: Project) -> None:
    """Drop the log's oldest entries, and the state of conversations that have not been resumed for a long time."""
    name, long_ago = project.data_folder.name, datetime.now().timestamp() - SESSION_DAYS * 86_400
    with project.database(write=True) as database:
        oldest = "SELECT id FROM log WHERE project = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
        database.run(f"DELETE FROM log WHERE id IN ({oldest})", name, MOST_ENTRIES)
        database.run("DELETE FROM sessions WHERE project = ? AND updated < ?", name, long_ago)
        database.run(
            """
            DELETE FROM items WHERE project = ? AND NOT EXISTS (SELECT 1 FROM log WHERE id = entry)
            AND (project, host, session) NOT IN (SELECT project, host, session FROM sessions)
            """,
            name,
        )
