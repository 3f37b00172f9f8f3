"""What is stored about each project: its origin, its checkouts and the folders in which it has been."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from ..store.database import Database


class KnownCheckout(NamedTuple):
    """A main checkout or a plain folder, as it was last seen."""

    id: str
    """This is empty for a plain folder, and where git's config could not be written."""
    location: str
    root: str
    origin: str
    is_plain: bool


class Place(NamedTuple):
    """The project that was last seen in a folder."""

    project: str
    since: float
    """This is 0 unless another project was there before."""
    is_plain: bool


class Registration(NamedTuple):
    name: str
    """The name of the project's data folder."""
    origin: str = ""
    """The origin that its checkouts have."""
    own_origin: str = ""
    """The same, unless another project had that origin first. It then keeps the one that it had before."""
    notice: str = ""
    """This says why it is kept apart from another project, until the user has been told."""
    checkouts: Sequence[KnownCheckout] = ()


def read_registrations(database: Database) -> list[Registration]:
    """Read every registration, starting with the one that changed last."""
    checkouts: dict[str, list[KnownCheckout]] = {}
    for name, *fields in database.rows("SELECT * FROM checkouts ORDER BY rowid"):
        checkouts.setdefault(name, []).append(KnownCheckout(*fields))
    rows = database.rows("SELECT name, origin, own_origin, notice FROM projects ORDER BY seen DESC")
    return [Registration(*row)._replace(checkouts=checkouts.get(row[0], [])) for row in rows]


def registration_of(database: Database, id: str, location: str, origin: str) -> Registration | None:
    """Find the project of a checkout that has not changed since it was registered. It lists only that checkout."""
    query = """
        SELECT name, projects.origin, own_origin, notice, root, is_plain FROM checkouts JOIN projects ON project = name
        WHERE id = ? AND location = ? AND checkouts.origin = ? AND projects.origin = checkouts.origin AND seen > 0
        ORDER BY seen DESC
    """
    for *fields, root, is_plain in database.rows(query, id, location, origin):
        return Registration(*fields)._replace(checkouts=[KnownCheckout(id, location, root, origin, is_plain)])
    return None


def write_registration(database: Database, registration: Registration) -> None:
    name, origin, own_origin, notice, checkouts = registration
    database.insert("projects", name, origin, own_origin, notice, time.time())
    database.run("DELETE FROM checkouts WHERE project = ?", name)
    for known in checkouts:
        database.insert("checkouts", name, *known)


def read_places(database: Database) -> dict[str, Place]:
    return {path: Place(*fields) for path, *fields in database.rows("SELECT * FROM places")}
