"""Switching ambient memory on, in a file that is one person's own."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import StringIO
from pathlib import Path

from ..errors import AmbientError, UnreadableError
from ..project import Project
from ..project.git import GitError, find_checkout
from ..project.project import MASTER_SWITCH
from ..project.settings.layers import PLUGIN_NAME, Layer, read_layers, read_switch
from ..store.walk import OUTSIDE, is_within
from ..text.decoding import read_utf8
from ..text.values import texts_of
from .editing import Texts, edit_files, refusing
from .toml_text import Key, with_values

LOCAL_NAME = "gptme.local.toml"

# A team's file and an operator's, each with the personal file that overrides it.
_OVERRIDDEN_BY = {"gptme.toml": LOCAL_NAME, "config.runtime.toml": "config.local.toml"}


def project_file(project: Project) -> Path:
    """Name the file for this person's settings. A worktree's go to the main checkout, which outlasts it."""
    workspace = project.main_workspace if _follows_main_checkout(project) else project.workspace
    for folder in (workspace, workspace / ".github"):
        if (folder / "gptme.toml").exists():
            return folder / LOCAL_NAME
    is_in_git = project.identity.checkout.git_folder or os.path.lexists(workspace / ".git")
    if is_in_git or os.path.lexists(workspace / LOCAL_NAME) or workspace == project.environment.home.resolve():
        return workspace / LOCAL_NAME
    # Outside git there is no team, and it takes a gptme.toml to find the workspace from a subfolder.
    return workspace / "gptme.toml"


def _follows_main_checkout(project: Project) -> bool:
    """A worktree does not if it has settings of its own, since they would override what is written there."""
    folders = (project.workspace, project.workspace / ".github")
    own = (layer for layer in _file_layers(project) if Path(layer.origin).parent in folders)
    has_own = any(layer.table("plugin", PLUGIN_NAME) or read_switch(MASTER_SWITCH, [layer], []).origin for layer in own)
    return project.main_workspace.is_dir() and not has_own


def why_unwritable(project: Project, path: Path) -> str:
    """Return nothing if the file may be changed."""
    is_projects = path.name.startswith("gptme.")
    workspace = path.parent.parent if path.parent.name == ".github" else path.parent
    if is_projects and not is_within(path, workspace):
        return f"{path} is {OUTSIDE}, so it is not read"
    if is_projects and _is_listed(project, Path(os.path.realpath(path)), "--cached"):
        return f"{path} is tracked by git, so your choices would become everyone's"
    return f"{path} is read-only" if os.path.exists(path) and not os.access(path, os.W_OK) else ""


def switch_on(
    project: Project, settings: Mapping[str, object], *, everywhere: bool = False, learn_with: str = ""
) -> list[Path]:
    """Set the switch, and these of `[plugin.ambient]` for this project alone. Return the files that changed.

    `learn_with` goes into the user's own config, since no project's file may set it.
    """
    changes: defaultdict[Path, dict[Key, object]] = defaultdict(dict)
    layers, users_file = _file_layers(project), project.environment.home / ".config/gptme/config.local.toml"
    if not read_switch(MASTER_SWITCH, [layer for layer in layers if layer.is_trusted or not everywhere], []).value:
        changes[users_file if everywhere else project_file(project)]["env", MASTER_SWITCH] = "true"
    if learn_with:
        changes[users_file]["plugin", PLUGIN_NAME, "learn_with"] = learn_with
    for name, value in settings.items():
        changes[project_file(project)]["plugin", PLUGIN_NAME, name] = value
    for layer in layers:
        if layer.origin == project.left_out_by:
            listing = Path(layer.origin)
            own = listing.with_name(_OVERRIDDEN_BY.get(listing.name, listing.name))
            if not why_unwritable(project, own):
                changes[own]["plugins", "enabled"] = [*texts_of(layer.table("plugins")["enabled"]), PLUGIN_NAME]
    for path in changes:
        if reason := why_unwritable(project, path):
            way_out = "" if everywhere else "; `gptme-ambient init --global` can do without it"
            raise AmbientError(f"{reason}. Nothing was changed{way_out}")

    def plan(texts: Texts) -> Texts:
        edited = {}
        for path, text in texts.items():
            with refusing(path):
                edited[path] = with_values(text or "", changes[path])
        return edited

    changed = edit_files(list(changes), plan)
    return changed + _keep_out_of_git(project, changed)


def obstacles(project: Project) -> Iterator[str]:
    """Say what still keeps sessions from being briefed. The project must have been opened after `switch_on`."""
    if not project.enabled.value:
        is_file = any(project.enabled.origin.endswith(layer.origin) for layer in _file_layers(project))
        way_out = "run `gptme-ambient init` without --global" if is_file else "remove it there"
        yield f"{project.enabled.origin} still switches it off; {way_out}"
    elif origin := _off_in_dotenv(project):
        yield f"{origin} switches it off wherever gptme loads that file; remove it there"
    if project.left_out_by:
        yield f'[plugins] enabled in {project.left_out_by} leaves this plugin out; add "{PLUGIN_NAME}" to that list'


def _file_layers(project: Project) -> list[Layer]:
    """Read only the files, since a variable may be set for this one command."""
    layers = read_layers(project.workspace, project.environment, {}, [], project.main_workspace)
    return [layer for layer in layers if layer.origin.endswith(".toml")]


def _off_in_dotenv(project: Project) -> str:
    from dotenv import dotenv_values

    path = project.workspace / ".env"
    with suppress(UnreadableError):
        variables = dotenv_values(stream=StringIO(read_utf8(path)), interpolate=False)
        switch = read_switch(MASTER_SWITCH, [Layer(str(path), {"env": dict(variables)}, False)], [])
        return switch.origin if switch.value is False else ""
    return ""


def _is_listed(project: Project, path: Path, *which: str) -> bool:
    checkout = find_checkout(path.parent, project.environment)
    with suppress(GitError):
        return bool(checkout and checkout.run("ls-files", *which, "--", str(path)))
    return False


def _keep_out_of_git(project: Project, paths: list[Path]) -> list[Path]:
    """Use this clone's own list, since .gitignore is the team's."""
    git_folder = project.identity.checkout.git_folder
    local = [path for path in paths if path.name == LOCAL_NAME]
    if not (git_folder and local and _is_listed(project, local[0], "--others", "--exclude-standard")):
        return []
    path = git_folder / "info/exclude"
    path.parent.mkdir(exist_ok=True)
    with open(path, "a+b") as file:
        file.seek(0)
        is_ended = file.read()[-1:] in (b"", b"\n")
        file.write((b"" if is_ended else b"\n") + f"{LOCAL_NAME}\n".encode())
    return [path]
