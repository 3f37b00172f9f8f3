"""`sync_folder = ""` in any of a project's folders keeps the whole project from being synced in the background."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from pathlib import Path

from ..project import Project
from ..settings.layers import opts_out_of_sync


def opted_out_in(project: Project, before: Sequence[str]) -> list[str]:
    """The folders whose settings say so. Deleting a clone is not removing the line, so then the last answer stands."""
    tops = project.identity.checkout.folder, project.root
    around = (folder for start in (project.workspace, project.main_workspace) for folder in (start, *start.parents))
    folders = {folder for folder in around if any(map(folder.is_relative_to, tops))}
    known = {*project.places(), *map(Path, (*project.identity.registration.workspaces, *before))}
    # Another project may have taken the place of a checkout.
    folders |= {folder for folder in known if os.path.isdir(folder) and project.owns(str(folder), time.time())}
    found = sorted(str(folder) for folder in folders if opts_out_of_sync(folder))
    return found if found or folders & set(map(Path, before)) else list(before)
