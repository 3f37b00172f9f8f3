"""Storing who and where a project is, and moving data when two projects turn out to be one, or one to be two."""

import os
import shlex
import time
from contextlib import suppress
from pathlib import Path

from ..errors import AmbientError
from ..settings.environment import Environment
from .checkout import CheckoutInfo, checkout_at, has_git, upwards
from .cleanup import remove_cache, remove_old_caches
from .folders import cache_folders, data_folders, has_memory, workspace_cache
from .git import GitError, find_checkout
from .git_config import ID_KEY
from .listing import lies_in
from .merging import Merged, copy_into, merge
from .places import updated_places
from .project import Project
from .recognition import checkout_around, found_again, new_registration, recognise, recognise_quickly
from .registry import KnownCheckout, Registration, read_registrations, write_registration, write_shortcut

_CLONES_KEPT_PER_PATH = 10


def store_identity(project: Project, wait: float) -> None:
    """The caller holds the registry's lock. Data moves before anything is stored, so this can be cut short."""
    environment, identity = project.environment, project.identity
    if not project.workspace.is_dir():
        raise AmbientError(f"the workspace {project.workspace} is gone")
    checkout = checkout_around(project.workspace, environment)
    registrations = read_registrations(environment)
    own, *same = recognise(checkout, environment, registrations)
    for found in filter(None, (own, recognise_quickly(checkout, environment))):
        if found.damage:
            raise AmbientError(found.damage)
    identity.update(checkout, own)
    present = identity.present_folders()

    changed = []
    if own.origin != checkout.origin:
        if staying := _staying(own, checkout, environment):
            target = same.pop(0) if same else new_registration(checkout, registrations)
            own, left_behind = _split(own, staying, target, checkout, present, environment, wait)
            changed.append(left_behind)
        elif same and same[0].checkouts:  # the project that had this origin first keeps its folder
            own, same = same[0], [own, *same[1:]]
    for other in [*same, *_taken_in(own, checkout, registrations, environment)]:
        merge_data(other.name, own.name, environment, wait)
        own = united(own, other)
        changed.append(Registration(other.name, merged_into=own.name))

    names = {own.name, *(each.name for each in changed)}
    others = [each for each in registrations if each.name not in names]
    # Any other with this origin has left it, and must not be taken for this project while its disk is away.
    changed += [each._replace(origin="") for each in others if checkout.origin and each.origin == checkout.origin]
    others += changed
    notice = _notice(own, checkout, others, environment)
    if notice and notice != own.notice:
        own = own._replace(notice=notice, notice_time=time.time())
    with_id = _with_own_id(checkout, others, environment)
    own = own._replace(
        origin=checkout.origin,
        checkouts=_checkouts(own, checkout, with_id.id, environment),
        places=updated_places(own, checkout, present, others, environment),
        workspaces=_workspaces(own, project),
        was_copied=False,
    )
    for registration in (own, *changed):
        write_registration(environment, registration)
    write_shortcut(environment, checkout.location, own.name)
    identity.update(with_id, own)
    remove_old_caches(environment)


def merge_data(source: str, target: str, environment: Environment, wait: float) -> Merged | None:
    """None if the source has no data folder."""
    folders = data_folders(environment)
    remove_cache(cache_folders(environment) / source)
    if not os.path.isdir(folders / source):
        return None
    return merge(folders / source, folders / target, environment.data_folder / "adopted", wait)


def united(own: Registration, other: Registration) -> Registration:
    """What was known by its path alone is not carried over, or the next folder at that path would join the project."""
    checkouts = [known for known in other.checkouts if known.id or (known.origin and known.origin == own.origin)]
    places = list(dict.fromkeys([*own.places, *other.places]))
    return own._replace(checkouts=[*checkouts, *own.checkouts], places=places, notice="")


def _is_same(known: KnownCheckout, checkout: CheckoutInfo) -> bool:
    if known.id:
        return (known.id, known.location) == (checkout.id, checkout.location)
    return os.path.realpath(known.location) == checkout.location or known.root == str(checkout.root)


def _staying(own: Registration, checkout: CheckoutInfo, environment: Environment) -> list[KnownCheckout]:
    """The project's other checkouts that do not have this one's origin."""
    # Otherwise this checkout was away while the project's origin changed.
    is_renamed = not any(_is_same(known, checkout) and known.origin == checkout.origin for known in own.checkouts)
    others = {known: found_again(known, environment) for known in own.checkouts if not _is_same(known, checkout)}
    has_twin = any(there and there.id == checkout.id and there.origin != checkout.origin for there in others.values())
    staying = []
    for known, there in others.items():
        if there:
            goes_along = there.origin == checkout.origin
        else:  # a missing checkout with the same id is most likely this one before a move
            goes_along = known.id == checkout.id and not has_twin and (is_renamed or known.origin == checkout.origin)
        if not goes_along:
            staying.append(known)
    return staying


def _split(
    shared: Registration,
    staying: list[KnownCheckout],
    target: Registration,
    checkout: CheckoutInfo,
    present: list[str],
    environment: Environment,
    wait: float,
) -> tuple[Registration, Registration]:
    """The checkout leaves for the target with a copy of the data, so that neither side loses anything."""
    folders = data_folders(environment)
    if os.path.isdir(folders / shared.name):
        copy_into(folders / shared.name, folders / target.name, wait)
    leaving = [known for known in shared.checkouts if known not in staying]
    paths = {*present, *(known.root for known in leaving)}
    places = [place for place in shared.places if any(map(Path(place.path).is_relative_to, paths))]
    target = united(target, Registration(shared.name, checkouts=leaving, places=places))
    if neighbour := next((known.root for known in staying if found_again(known, environment)), None):
        notice = (
            f"this checkout and {neighbour} have different origins now, so they are two projects, each with a copy "
            "of what they shared; if they are one, give both the same origin"
        )
        target = target._replace(notice=notice, notice_time=time.time())
    kept_places = [place for place in shared.places if place not in places]
    return target, shared._replace(checkouts=staying, places=kept_places, was_copied=True)


def _taken_in(
    own: Registration, checkout: CheckoutInfo, registrations: list[Registration], environment: Environment
) -> list[Registration]:
    """The plain folders without memories that this repository was made around, and data written after a merge."""
    found = []
    for other in registrations:
        folder = data_folders(environment) / other.name
        if other.merged_into == own.name:
            if os.path.isdir(folder):
                found.append(other)
        elif other.name != own.name and checkout.git_folder and other.checkouts and other.checkouts[-1].is_plain:
            path = Path(other.checkouts[-1].root)
            is_inside = path.is_relative_to(checkout.folder) and os.path.isdir(path)
            if is_inside and lies_in(path, checkout.folder, environment) and not has_memory(folder):
                found.append(other)
    return found


def _notice(own: Registration, checkout: CheckoutInfo, others: list[Registration], environment: Environment) -> str:
    """What to tell the user if this may be part of another project, and is kept apart."""
    if not has_git(checkout.folder):
        if repository := next(filter(has_git, upwards(checkout.folder, environment.home)), None):
            return (
                f"this folder had memories before {repository} became a repository, so it is a project of its own; "
                f"`adopt {shlex.quote(str(checkout.folder))}` in that repository joins them"
            )
    elif checkout.id and not own.checkouts:
        for other in others:
            paths = [known.root for known in other.checkouts if known.id == checkout.id]
            is_missing = paths and not any(found_again(known, environment) for known in other.checkouts)
            if is_missing and has_memory(data_folders(environment) / other.name):
                return (
                    f"this checkout came from {paths[-1]} but has another origin, so it starts with no memories; "
                    f"if it was moved and not copied, `adopt {shlex.quote(paths[-1])}` takes them over"
                )
    return ""


def _with_own_id(checkout: CheckoutInfo, others: list[Registration], environment: Environment) -> CheckoutInfo:
    """Give it a new id if it has none, or has another project's. Where none can be written, it goes without."""
    is_borrowed = any(known.id == checkout.id for other in others for known in other.checkouts)
    if not checkout.git_folder or (checkout.id and not is_borrowed):
        return checkout
    config, git = checkout.git_folder / "config", find_checkout(checkout.folder, environment)
    with suppress(GitError, OSError):
        if git and _may_replace(config):
            git.run("config", "--file", str(config), "--replace-all", ID_KEY, os.urandom(16).hex())
    return checkout._replace(id=checkout_at(checkout.folder, environment).id)


def _may_replace(config: Path) -> bool:
    """git would follow a link to any file, ignore a read-only mode, and make another user's file ours."""
    is_ours = not hasattr(os, "geteuid") or config.stat().st_uid == os.geteuid()
    is_writable = all(path.stat().st_mode & 0o200 and os.access(path, os.W_OK) for path in (config, config.parent))
    return is_ours and is_writable and not config.is_symlink()


def _checkouts(own: Registration, checkout: CheckoutInfo, id: str, environment: Environment) -> list[KnownCheckout]:
    """The project's checkouts, with this one last."""
    root = str(checkout.root)
    for known in own.checkouts:
        # A separate git folder does not name its main checkout, so the first that was seen stands while it exists.
        if _is_same(known, checkout) and known.root != known.location and found_again(known, environment):
            root = known.root
    others = [known for known in own.checkouts if not _is_same(known, checkout)]
    too_old = [known for known in others if known.location == checkout.location][:-_CLONES_KEPT_PER_PATH]
    this = KnownCheckout(id, checkout.location, root, checkout.origin, is_plain=checkout.git_folder is None)
    return [*(known for known in others if known not in too_old), this]


def _workspaces(own: Registration, project: Project) -> list[str]:
    shared = cache_folders(project.environment) / own.name
    cached = (path for path in own.workspaces if os.path.isdir(path) or workspace_cache(shared, Path(path)).is_dir())
    return sorted({*cached, str(project.workspace), str(project.main_workspace)})
