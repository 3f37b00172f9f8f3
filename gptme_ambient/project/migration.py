"""Finding the data that earlier releases kept for a checkout, which carried no id then."""

import os
import re

from ..settings.environment import Environment
from .checkout import CheckoutInfo, checkout_at_root
from .folders import data_folders, name_for_path
from .git import GitError, find_checkout
from .git_config import ORIGIN_KEY, read_config
from .registry import OldEvidence, Registration


def from_release_0_1(
    checkout: CheckoutInfo, environment: Environment, registrations: list[Registration]
) -> list[Registration]:
    """Its folders are named after a path, and nothing else says whose they are.

    The worktrees of a git folder that is not called `.git` had a second one, named after that folder.
    """
    paths = [checkout.root]
    if checkout.git_folder and checkout.git_folder.name != ".git":
        paths.append(checkout.git_folder)
    taken = {registration.name for registration in registrations}
    names = (name for name in dict.fromkeys(map(name_for_path, paths)) if name not in taken)
    return [Registration(name, checkout.origin) for name in names if os.path.isdir(data_folders(environment) / name)]


def from_release_0_2(
    checkout: CheckoutInfo, environment: Environment, registrations: list[Registration], *, is_known: bool
) -> list[Registration]:
    """Those of this repository, the one made at its own path first. That release gave each clone its own."""
    old = [(each, each.old_evidence) for each in registrations if each.old_evidence]
    if not old or not checkout.git_folder:
        return []
    found = []
    if not is_known:
        here = (each for each, evidence in old if _is_at(each, checkout) and _fits(evidence, checkout, environment))
        if own := next(here, None):
            found.append(own)
    spellings = _origin_spellings(checkout)
    for registration, evidence in old:
        if checkout.origin:
            is_candidate = not spellings.isdisjoint(evidence.remotes)
        else:
            is_candidate = not (is_known or found or evidence.remotes)
        if not is_candidate or registration in found:
            continue
        there = checkout_at_root(registration.checkouts[0].root, environment)
        if there and there.git_folder and _fits(evidence, there, environment):
            if checkout.origin and there.origin == checkout.origin:
                found.append(registration)
        elif _fits_after_a_move(evidence, checkout, environment):
            found.append(registration._replace(checkouts=[]))
    return [
        each._replace(
            origin=checkout.origin,
            checkouts=[known._replace(origin=checkout.origin) for known in each.checkouts],
            old_evidence=None,
        )
        for each in found
    ]


def _is_at(registration: Registration, checkout: CheckoutInfo) -> bool:
    known = registration.checkouts[0]
    return os.path.realpath(known.location) == checkout.location or known.root == str(checkout.root)


def _fits(evidence: OldEvidence, checkout: CheckoutInfo, environment: Environment) -> bool:
    """Whether the repository that is now at the stored path is the one that was there."""
    if not (checkout.origin and evidence.remotes):
        return not evidence.commits or _has_any(evidence.commits, checkout, environment) is not False
    if _origin_spellings(checkout).isdisjoint(evidence.remotes):
        return False
    # Its origin may be what the other called `upstream`.
    has_all_remotes = len(evidence.remotes) == 1 or set(evidence.remotes) <= _remotes(checkout, ".url")
    return has_all_remotes or _has_any(evidence.commits[:1], checkout, environment) is not False


def _fits_after_a_move(evidence: OldEvidence, checkout: CheckoutInfo, environment: Environment) -> bool:
    if len(evidence.remotes) == 1:
        return not evidence.commits or bool(_has_any(evidence.commits, checkout, environment))
    return bool(_has_any(evidence.commits[:1], checkout, environment))


def _origin_spellings(checkout: CheckoutInfo) -> set[str]:
    return {checkout.origin, *_remotes(checkout, ORIGIN_KEY)}


def _remotes(checkout: CheckoutInfo, key_ending: str) -> set[str]:
    """The URLs under some keys of git's config, spelled as release 0.2.0 stored them."""
    config = read_config(checkout.git_folder / "config") if checkout.git_folder else {}
    urls = (url for key, values in config.items() if key.endswith(key_ending) for url in values)
    bare = (re.sub(r"^(\w[\w+]*://)?(.*@)?", "", url.partition("?")[0]) if ":" in url else url for url in urls)
    return {re.sub(r":(\d+/)?/*", "/", url).rstrip("/").removesuffix(".git").rstrip("/").lower() for url in bare}


def _has_any(commits: list[str], checkout: CheckoutInfo, environment: Environment) -> bool | None:
    """None if git cannot tell."""
    git = find_checkout(checkout.folder, environment)
    if git is None or git.folder != checkout.folder:
        return None
    try:
        return b" commit " in git.run("cat-file", "--batch-check", given="".join(f"{commit}\n" for commit in commits))
    except GitError:
        # A partial clone fails on a commit that it lacks, since it may not fetch it.
        return None
