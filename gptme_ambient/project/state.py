"""Opening the user's database, which takes in the state of earlier releases when it is created."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ..errors import AmbientError
from ..store.database import FILE_NAME, NOT_IMPORTED, OLD_FILES, Database, empty_database, transaction
from ..store.files import remove_path
from .settings.environment import Environment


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
    """Import what is left of an earlier release in a data folder. Raises if a file of decisions cannot be read."""
    from .migration import import_project

    import_project(database, environment, project)
    for (problem,) in database.rows("SELECT value FROM state WHERE project = ? AND key = ?", project, NOT_IMPORTED):
        raise AmbientError(json.loads(problem))


def _populate(environment: Environment, imported: list[bool], database: Database) -> None:
    from .migration import import_earlier_releases  # It runs once in a user's life, and hooks must start quickly.

    import_earlier_releases(database, environment)
    imported.append(True)
