"""Recording who a project is, and giving it the data of one that is gone."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import AmbientError
from ..settings.environment import Environment
from ..walk import is_git_folder, names_in
from .checkout import Checkout, has_git, nested_checkouts
from .fingerprints import Stamp, activity, departure, remotes_of, some_commits, stamp_of
from .project import Project
from .recognition import Identity, cache_name, identify, is_clone_of, is_standing, released_names
from .registry import (
    HASH_CHARS,
    Record,
    Stay,
    changing_records,
    data_folders,
    is_worth_keeping,
    project_id,
    read_record,
    read_records,
    readable,
    write_record,
)
from .stays import current_stays

if TYPE_CHECKING:
    from .merging import Merged


class Orphan(NamedTuple):
    name: str
    folder: Path
    former_path: Path | None
    memories: int


def register(project: Project) -> None:
    """Record who and where the project is. Without a record, it is known by its path alone."""
    with suppress(AmbientError, OSError):
        if _is_recorded(project.identity.checkout, project.identity.record, project.workspace):
            return
        stored = read_record(project.environment, project.identity.record.name)
        if not stored or not _is_recorded(project.identity.checkout, stored, project.workspace):
            with changing_records(project.environment):
                _record(project)


def _is_recorded(checkout: Checkout, record: Record, workspace: Path) -> bool:
    return (
        (record.root, record.git_folder) == (str(checkout.root), str(checkout.git_folder or ""))
        and str(workspace) in record.caches
        and record.activity == activity(checkout.git_folder)
        and record.stamp == _stamp(checkout, record)
    )


def _stamp(checkout: Checkout, record: Record) -> Stamp:
    stamp = stamp_of(checkout)
    return stamp if checkout.folder == checkout.root else stamp._replace(link=record.stamp.link)


def _record(project: Project) -> Record:
    environment = project.environment
    if not project.workspace.is_dir():
        raise AmbientError(f"the workspace {project.workspace} is gone")
    identity = identify(project.workspace, environment)
    (checkout, old), git = identity, identity.checkout.git_folder
    others = [record for record in read_records(environment) if record.name != old.name]
    stamp, remotes = _stamp(checkout, old), remotes_of(git) if git else []
    caches = {
        path: name
        for path, name in old.caches.items()
        if os.path.isdir(path) or os.path.isdir(environment.cache_folder / "projects" / name)
    }
    record = old._replace(
        root=str(checkout.root),
        git_folder=str(git or ""),
        stamp=stamp,
        original=_original(old, checkout, stamp, remotes),
        activity=activity(git),
        commits=(some_commits(git, environment) or old.commits) if git else [],
        remotes=remotes,
        seen=time.time(),
        stays=_with_nested(current_stays(identity, others), checkout),
        caches=caches | {str(project.workspace): cache_name(identity, project.workspace)},
    )
    write_record(environment, record)
    if old.root in ("", old.git_folder) or checkout.root != checkout.folder:
        _unite_released(identity, others, environment)
    return record


def _original(old: Record, checkout: Checkout, stamp: Stamp, remotes: list[str]) -> Stamp | None:
    """A copy or a clone may have stepped in while the repository itself had only moved."""
    if not old.git_folder or (old.original and old.original.is_same(stamp)):
        return None
    is_sure = old.stamp.is_same(stamp) or (old.root == str(checkout.root) and set(remotes) & set(old.remotes))
    return old.original if is_sure else old.stamp


def _with_nested(stays: list[Stay], checkout: Checkout) -> list[Stay]:
    """Noted here too, since a nested repository may leave before we are ever run in it."""
    known = {stay.path for stay in stays if stay.until is None}
    found = map(str, nested_checkouts(checkout.folder) if checkout.git_folder else ())
    ended = {stay.path: stay.until for stay in stays if stay.until}
    return [*stays, *(Stay(path, ended.get(path, 0), is_nested=True) for path in found if path not in known)]


def _unite_released(identity: Identity, others: list[Record], environment: Environment) -> None:
    """Release 0.1.0 gave some repositories two data folders: one for the main checkout, one for the worktrees."""
    taken = {identity.record.name, *(record.name for record in others)}
    for name in released_names(identity.checkout):
        if name not in taken and os.path.isdir(data_folders(environment) / name):
            _merge(name, identity.record.name, environment)


def _merge(source: str, target: str, environment: Environment) -> Merged:
    from .merging import merge

    folders = data_folders(environment)
    return merge(folders / source, folders / target, environment.data_folder / "adopted")


def orphans(project: Project) -> list[Orphan]:
    """The data folders worth keeping whose project is gone or cannot be found, the likeliest to be this one's first."""
    environment, git = project.environment, project.identity.checkout.git_folder
    records = {record.name: record for record in read_records(environment)}
    ranked = []
    for name in names_in(data_folders(environment)):
        folder, record = data_folders(environment) / name, records.get(name)
        if folder == project.data_folder or not is_worth_keeping(folder):
            continue
        path = _last_path(name, record, project)
        if not _is_living(name, record, path, environment):
            from .merging import files_in, is_memory

            is_related = bool(record and git and is_clone_of(record, git, environment))
            is_namesake = name[: -HASH_CHARS - 1].endswith(f"-{readable(project.root.name)}")
            is_neighbour = name.startswith(readable(project.root.parent))
            likelihood = (is_related, path == project.root, is_namesake, is_neighbour, folder.stat().st_mtime)
            ranked.append((likelihood, Orphan(name, folder, path, sum(map(is_memory, files_in(folder))))))
    return [orphan for _, orphan in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _last_path(name: str, record: Record | None, project: Project) -> Path | None:
    """A folder with no record is named after its path, which can be found again while it exists."""
    if record and record.root:
        return Path(record.root)
    spelled = name[: -HASH_CHARS - 1]
    # A long path has lost its start, so look on from each folder above this project as well.
    starts = [(Path(project.root.anchor), spelled)]
    starts += [
        (parent, spelled[at:])
        for parent in project.root.parents
        for at in range(1, len(spelled))
        if spelled[at - 1] == "-" and f"{readable(parent)}-".endswith(spelled[:at])
    ]
    return next((path for start in starts for path in _spelling(*start) if project_id(path) == name), None)


def _spelling(folder: Path, rest: str) -> Iterator[Path]:
    """The folders under this one whose sanitised path goes on with `rest`."""
    if not rest:
        yield folder
    for name in names_in(folder):
        part = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")
        if not part or f"{rest}-".startswith(f"{part}-"):
            inner = folder / name
            if os.path.isdir(inner) and not os.path.islink(inner):
                yield from _spelling(inner, rest[len(part) :].lstrip("-"))


def _is_living(name: str, record: Record | None, path: Path | None, environment: Environment) -> bool:
    """Whether work in some folder still leads to this data."""
    if path is None or not os.path.isdir(path):
        return False
    if is_git_folder(path):
        return record is None or is_standing(record)
    return identify(path, environment).record.name == name


def adopt(project: Project, name_or_former_path: str) -> Merged:
    """Give the project an orphan's data and its conversations."""
    environment = project.environment
    with changing_records(environment):
        records = {record.name: record for record in read_records(environment)}
        name, path = _chosen(project, name_or_former_path, records)
        record = _record(project)
        if not os.path.isdir(data_folders(environment) / name):
            raise AmbientError(f"{name} is this project's own data")
        merged = _merge(name, record.name, environment)
        if old := records.get(name):
            stays = [stay._replace(until=stay.until or departure(Path(stay.path))) for stay in old.stays]
        else:
            stays = [Stay(str(path), 0, departure(path))] if path else []
        write_record(environment, record._replace(stays=[*record.stays, *stays]))
        if old:
            write_record(environment, Record(name, "", "", Stamp(0, []), caches=old.caches))
    return merged


def _chosen(project: Project, given: str, records: dict[str, Record]) -> tuple[str, Path | None]:
    environment = project.environment
    stored = names_in(data_folders(environment))
    path = Path(os.path.realpath(project.workspace / environment.expand(given.replace("\0", ""))))
    found: dict[str, Path | None]
    if (name := path.name if path.parent == data_folders(environment).resolve() else given) in stored:
        found = {name: _last_path(name, records.get(name), project)}
    else:
        found = {name: path for name, record in records.items() if record.root == str(path) and name in stored}
        if (name := project_id(path)) in stored and name not in records:
            found[name] = path
    if not found:
        raise AmbientError(f"no data is kept under the name or former path {given!r}")
    found.pop(project.data_folder.name, None)
    if not found:
        raise AmbientError(f"{given!r} is this project's own data")
    free = {
        name: place
        for name, place in found.items()
        if _is_inside(place, project) or not _is_living(name, records.get(name), place, environment)
    }
    if not free:
        raise AmbientError(f"{given!r} belongs to the project that is still at {next(iter(found.values()))}")
    if len(free) > 1:
        raise AmbientError(f"more than one project was at {path}; name one of {', '.join(free)}")
    return next(iter(free.items()))


def _is_inside(place: Path | None, project: Project) -> bool:
    """Whether it is a plain folder that this repository was made around."""
    above = next((folder for folder in (place, *place.parents) if has_git(folder)), None) if place else None
    return above == project.identity.checkout.folder != place
