"""What is stored about each project: its origin, its checkouts and the places where it has been."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import AmbientError, describe
from ..settings.environment import Environment
from ..storage import locked, read_versioned, write_versioned
from ..walk import names_in
from .folders import checksum

VERSION = 2
"""Release 0.2.0 wrote version 1, in `identities/`. Those files are read and never changed."""

_WRONG_SHAPE = (KeyError, TypeError, ValueError, AttributeError, RecursionError)


class KnownCheckout(NamedTuple):
    """A main checkout or a plain folder, as it was last seen."""

    id: str
    """Empty for a plain folder, and where git's config could not be written."""
    location: str
    root: str
    origin: str
    is_plain: bool


class Place(NamedTuple):
    """A folder, and a period in which it held the project."""

    path: str
    since: float
    """0 if no other project is known to have been there before."""
    seen: float
    until: float | None = None
    is_plain: bool = False


class OldEvidence(NamedTuple):
    """What version 1 knew of a repository, which had no id."""

    remotes: list[str]
    """All of them, with no word of which was the origin."""
    commits: list[str]
    """The newest first."""


class Registration(NamedTuple):
    name: str
    """The name of the project's data folder."""
    origin: str = ""
    checkouts: Sequence[KnownCheckout] = ()
    places: Sequence[Place] = ()
    workspaces: Sequence[str] = ()
    """Those that may have a cache."""
    merged_into: str = ""
    was_copied: bool = False
    """Whether a checkout took a copy of all its data along, and it has not been used since."""
    notice: str = ""
    """Why it was kept apart from another project."""
    notice_time: float = 0
    old_evidence: OldEvidence | None = None
    damage: str = ""
    """Why its file cannot be read. Such a file is never overwritten."""

    @property
    def seen(self) -> float:
        return max((place.seen for place in self.places), default=0)


def changing_registry(environment: Environment, wait: float) -> AbstractContextManager[None]:
    return locked(_folder(environment) / "lock", wait)


def read_registrations(environment: Environment) -> list[Registration]:
    """All of them, the last seen first."""
    names, old_names = (
        [name.removesuffix(".json") for name in names_in(folder) if name.endswith(".json")]
        for folder in (_folder(environment), _old_folder(environment))
    )
    found = [_read(environment, name) for name in names]
    found += [_read_version_1(environment, name) for name in sorted(set(old_names) - set(names))]
    return sorted(filter(None, found), key=lambda registration: -registration.seen)


def last_registration_at(environment: Environment, location: str) -> Registration | None:
    """A shortcut that saves reading them all. The caller checks that it still fits."""
    with suppress(AmbientError, OSError, *_WRONG_SHAPE):
        fields = read_versioned(_shortcut(environment, location), VERSION)
        if fields["location"] == location:
            return _read(environment, fields["name"])
    return None


def write_shortcut(environment: Environment, location: str, name: str) -> None:
    write_versioned(_shortcut(environment, location), VERSION, {"location": location, "name": name}, durable=False)


def write_registration(environment: Environment, registration: Registration) -> None:
    fields = registration._asdict()
    del fields["name"], fields["old_evidence"], fields["damage"]
    fields["checkouts"] = [known._asdict() for known in registration.checkouts]
    fields["places"] = [place._asdict() for place in registration.places]
    write_versioned(_folder(environment) / f"{registration.name}.json", VERSION, fields)


def _folder(environment: Environment) -> Path:
    return environment.data_folder / "registry"


def _old_folder(environment: Environment) -> Path:
    return environment.data_folder / "identities"


def _shortcut(environment: Environment, location: str) -> Path:
    return _folder(environment) / "at" / f"{checksum(location)}.json"


def _read(environment: Environment, name: str) -> Registration | None:
    path = _folder(environment) / f"{name}.json"
    try:
        fields = read_versioned(path, VERSION)
        if not fields:
            return None
        return Registration(
            name,
            origin=str(fields["origin"]),
            checkouts=[KnownCheckout(**_checked(known, KnownCheckout)) for known in fields["checkouts"]],
            places=[Place(**_checked(place, Place)) for place in fields["places"]],
            workspaces=list(map(str, fields["workspaces"])),
            merged_into=str(fields["merged_into"]),
            was_copied=bool(fields["was_copied"]),
            notice=str(fields["notice"]),
            notice_time=float(fields["notice_time"]),
        )
    except (AmbientError, OSError) as error:
        return Registration(name, damage=describe(error))
    except _WRONG_SHAPE:
        return Registration(name, damage=f"{path} lacks a field or has a wrong one; repair or remove it")


def _checked(fields: dict[str, Any], shape: type) -> dict[str, Any]:
    """The fields, if each has the type that the class gives it. A whole number passes for a float."""
    for name, kind in shape.__annotations__.items():
        if not isinstance(0.0 if type(fields[name]) is int else fields[name], kind):
            raise TypeError(name)
    return fields


def _read_version_1(environment: Environment, name: str) -> Registration | None:
    """The data folder of one that cannot be read is found by its path, like one of release 0.1.0."""
    with suppress(AmbientError, OSError, *_WRONG_SHAPE):
        fields = read_versioned(_old_folder(environment) / f"{name}.json", 1)
        root, git_folder, seen = str(fields["root"]), str(fields["git_folder"]), float(fields["seen"])
        if not root:  # another project has adopted it
            return Registration(name)
        places = [
            Place(
                str(old["path"]), float(old["since"]), seen, old["until"] and float(old["until"]), bool(old["is_plain"])
            )
            for old in fields["stays"]
            if not old["is_nested"]
        ]
        evidence = OldEvidence(list(map(str, fields["remotes"])), list(map(str, fields["commits"])))
        known = KnownCheckout("", git_folder or root, root, "", is_plain=not git_folder)
        return Registration(name, "", [known], places, old_evidence=evidence if git_folder else None)
    return None
