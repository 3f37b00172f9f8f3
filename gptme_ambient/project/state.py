"""Opening the user's database, which takes in the state of earlier releases when it is created."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ..store.database import FILE_NAME, NOT_IMPORTED, Database, empty_database, transaction
from ..store.files import remove_path
from .settings.environment import Environment

OLD_FILES = "old files"
"""This kind of state lists the files that have been imported and are still to be removed."""


@contextmanager
def open_database(environment: Environment, wait: float, *, write: bool = False) -> Iterator[Database]:
    """Open one transaction. Reading creates nothing for a user who has stored nothing."""
    folder = environment.data_folder
    if not (write or os.path.exists(folder)):
        with empty_database() as database:
            yield database
        return
    imported: list[bool] = []
    with transaction(folder / FILE_NAME, wait, partial(_populate, environment, imported), write=write) as database:
        yield database
    if imported:
        remove_imported_files(environment, wait)


def remove_imported_files(environment: Environment, wait: float) -> None:
    """Remove the files of earlier releases once their import is committed. After a kill, a later call finishes."""
    with open_database(environment, wait) as database:
        paths = database.read_state("", OLD_FILES)
    if paths:
        for path in paths:
            remove_path(path)
        with open_database(environment, wait, write=True) as database:
            database.run("DELETE FROM state WHERE kind = ?", OLD_FILES)


def finish_import(database: Database, environment: Environment, project: str) -> None:
    """Import a project's files that could not be read before. Raises if one has not been repaired or removed."""
    for (kind,) in database.rows("SELECT kind FROM state WHERE project = ? AND key = ?", project, NOT_IMPORTED):
        from .migration import import_repaired

        import_repaired(database, environment, project, kind)


def _populate(environment: Environment, imported: list[bool], database: Database) -> None:
    from .migration import import_earlier_releases  # It runs once in a user's life, and hooks must start quickly.

    for path in import_earlier_releases(database, environment):
        database.set_state("", OLD_FILES, str(path), True)
    imported.append(True)
