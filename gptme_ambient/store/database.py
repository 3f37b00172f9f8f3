"""The SQLite database that holds all state except memories, their earlier versions and records."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ..errors import AmbientError
from .files import create_private_file

VERSION = 1
FILE_NAME = "state.db"
NOT_IMPORTED = "\nnot imported"
"""In a kind of state, this key says why an earlier release's file of that kind could not be read."""
OLD_FILES = "old files"
"""This kind of state lists the files that have been imported and are still to be removed."""

# A `project` column holds the name of a project's data folder.
_SCHEMA = """
CREATE TABLE projects (name TEXT PRIMARY KEY, origin TEXT, own_origin TEXT, notice TEXT, seen REAL);
CREATE TABLE checkouts (project TEXT, id TEXT, location TEXT, root TEXT, origin TEXT, is_plain INTEGER);
CREATE TABLE places (path TEXT PRIMARY KEY, project TEXT, since REAL, is_plain INTEGER);
CREATE TABLE claims (host TEXT, name TEXT, project TEXT, transcript TEXT, PRIMARY KEY (host, name, project));
CREATE TABLE state (project TEXT, kind TEXT, key TEXT, value TEXT, PRIMARY KEY (project, kind, key));
CREATE TABLE sessions (
    project TEXT, host TEXT, session TEXT, updated REAL, state TEXT, PRIMARY KEY (project, host, session)
);
CREATE TABLE log (id INTEGER PRIMARY KEY, project TEXT, time TEXT, fields TEXT);
CREATE INDEX log_by_project ON log (project, id);
CREATE TABLE items (
    project TEXT, host TEXT, session TEXT, entry INTEGER, turn INTEGER, standing TEXT, origin TEXT, fields TEXT
);
CREATE INDEX items_by_session ON items (project, host, session);
CREATE TABLE memory_folders (folder TEXT PRIMARY KEY, reader TEXT, watched TEXT);
CREATE TABLE memories (folder TEXT, file TEXT, stamp INTEGER, fields TEXT, PRIMARY KEY (folder, file));
CREATE TABLE cues (
    folder TEXT, file TEXT, key TEXT, needle TEXT, kind TEXT, text TEXT, is_from_text INTEGER, sentence TEXT
);
CREATE INDEX cues_by_key ON cues (folder, kind, key, needle);
CREATE INDEX cues_by_file ON cues (folder, file)
"""


class DatabaseError(AmbientError):
    """The database cannot be used now. Nothing in it has been changed."""


class LockedError(DatabaseError):
    """Another process held the database for longer than the caller would wait."""


class Database:
    """One connection. Text that is not valid Unicode, such as some paths, is stored as bytes."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def run(self, statement: str, *values: object) -> int:
        """Run a statement, and return the id of the row that it inserted, if any."""
        return self._connection.execute(statement, tuple(map(_storable, values))).lastrowid or 0

    def rows(self, query: str, *values: object) -> list[Any]:
        found = self._connection.execute(query, tuple(map(_storable, values)))
        return [tuple(map(_as_given, row)) for row in found]

    def insert(self, table: str, *values: object) -> int:
        """Add a row with a value for each column. It replaces a row that has the same key."""
        return self.run(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(values))})", *values)

    def read_state(self, project: str, kind: str) -> dict[str, Any]:
        """Read one kind of small state, such as a project's dismissals, in the order in which it was stored."""
        query = "SELECT key, value FROM state WHERE project = ? AND kind = ? ORDER BY rowid"
        return {key: json.loads(value) for key, value in self.rows(query, project, kind)}

    def set_state(self, project: str, kind: str, key: str, value: object) -> None:
        """Store a JSON value under a key. `None` deletes the key."""
        if value is None:
            self.run("DELETE FROM state WHERE project = ? AND kind = ? AND key = ?", project, kind, key)
        else:
            self.insert("state", project, kind, key, json.dumps(value))

    def check(self, *, write: bool) -> None:
        """Raise if a page is damaged. With `write`, also store one, which shows whether the disk is full."""
        if (verdict := self.rows("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise sqlite3.DatabaseError(verdict)
        if write:
            self.run(f"PRAGMA user_version = {VERSION}")

    @property
    def version(self) -> int:
        return int(self.rows("PRAGMA user_version")[0][0])


@contextmanager
def transaction(path: Path, wait: float, populate: Callable[[Database], None], *, write: bool) -> Iterator[Database]:
    """Open the database for one transaction, which is committed if the block ends without an error.

    `populate` fills a new database, in the transaction that creates its tables. A lock is awaited for `wait` seconds.
    """
    try:
        if not os.path.exists(path):
            create_private_file(path)
        # The default rollback journal is kept, since a write-ahead log does not work in a home on a network drive.
        with closing(sqlite3.connect(path, wait, isolation_level=None)) as connection:
            database = Database(connection)
            database.run("PRAGMA secure_delete = ON")
            if database.version != VERSION:
                _create(database, path, populate)
            database.run("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database
            database.run("COMMIT")
    except sqlite3.Error as error:
        raise _explained(error, path) from error


@contextmanager
def empty_database() -> Iterator[Database]:
    """Open a database that is only in memory."""
    with closing(sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)) as connection:
        connection.executescript(_SCHEMA)
        yield Database(connection)


def changes_between(before: Mapping[str, object], after: Mapping[str, object]) -> dict[str, object]:
    """List the keys of some state that have changed, with `None` for each that is gone."""
    return {key: after.get(key) for key in {**before, **after} if before.get(key) != after.get(key)}


def _create(database: Database, path: Path, populate: Callable[[Database], None]) -> None:
    if database.version > VERSION:
        raise DatabaseError(f"{path} has format {database.version}; upgrade gptme-ambient to use it")
    database.run("BEGIN IMMEDIATE")
    if database.version == 0:  # Another process may have created it meanwhile.
        for statement in _SCHEMA.split(";"):
            database.run(statement)
        populate(database)
        database.run(f"PRAGMA user_version = {VERSION}")
    database.run("COMMIT")


def _explained(error: sqlite3.Error, path: Path) -> DatabaseError:
    if "locked" in str(error):
        return LockedError(f"{path} is locked by another process")
    if "disk is full" in str(error) or "I/O" in str(error):
        return DatabaseError(f"{path} cannot be written ({error}); check whether its disk is full")
    if isinstance(error, sqlite3.OperationalError) and "no such" not in str(error):
        return DatabaseError(f"{path} cannot be used ({error})")
    return DatabaseError(
        f"{path} is damaged ({error}); restore it from a backup, or move it away to start a new one, "
        "which keeps your memories and records but not what you had forgotten or dismissed"
    )


def _storable(value: object) -> object:
    if isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return value.encode(errors="surrogatepass")
    return value


def _as_given(value: object) -> object:
    return value.decode(errors="surrogatepass") if isinstance(value, bytes) else value
