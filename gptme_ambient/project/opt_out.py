"""`sync_folder = ""` or `learn_with = ""` in any of a project's folders turns that off for the whole project."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import AmbientError
from ..store.files import read_versioned
from .folders import MARKER, MARKER_VERSION
from .places import Ownership
from .project import Project
from .settings.layers import opts_out


def opted_out_in(project: Project, setting: str, before: Sequence[str]) -> list[str]:
    """The folders whose settings say so. Deleting a clone is not removing the line, so then the last answer stands."""
    tops = project.identity.checkout.folder, project.root
    around = (folder for start in (project.workspace, project.main_workspace) for folder in (start, *start.parents))
    folders = {folder for folder in around if any(map(folder.is_relative_to, tops))}
    known = {*project.places(), *map(Path, (*_used_workspaces(project), *before))}
    owner = Ownership(project, "")
    # Another project may have taken the place of a checkout.
    folders |= {folder for folder in known if os.path.isdir(folder) and owner.owns(str(folder), time.time())}
    found = sorted(str(folder) for folder in folders if opts_out(folder, setting))
    return found if found or folders & set(map(Path, before)) else list(before)


def _used_workspaces(project: Project) -> Iterator[str]:
    for marker in project.cache_folder.parent.glob(f"*/{MARKER}"):
        with suppress(AmbientError, KeyError):
            yield read_versioned(marker, MARKER_VERSION)["workspace"]
