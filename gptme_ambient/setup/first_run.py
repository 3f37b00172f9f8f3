"""Carrying out the answers to `init`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, describe
from ..hosts.registry import hook_hosts, host_named
from ..memory.team import Shared, share
from ..project import Project, open_project
from ..project.settings.trust import objection
from .hosts import install, installations, installed_in
from .offers import Answer, settings_for
from .switch import obstacles, project_file, switch_on, why_unwritable


class SetUp(NamedTuple):
    project: Project
    """This is the project with its new settings."""
    changed: list[Path]
    obstacles: list[str]
    """These keep sessions from being briefed all the same."""
    to_do: list[str]
    failed_hosts: list[str]
    """These hosts were accepted and could not be installed. `to_do` says why."""
    shared: Shared | None
    """This is what was moved into the repository, if the user asked for that."""


def set_up(project: Project, answers: Sequence[Answer], *, everywhere: bool = False, learn_with: str = "") -> SetUp:
    settings, to_do = settings_for(project, answers), []
    outside = [s for s in project.settings.sources if objection("sources", project.locate(s), project.workspace)]
    if "sources" in settings and outside:
        to_do.append(
            f"`sources` was left as it is, since a project's file cannot name {outside[0]}. "
            f"To read all that you chose, set it to {settings.pop('sources')} where you set it now"
        )
    if everywhere and settings and (reason := why_unwritable(project, project_file(project))):
        to_do.append(f"{', '.join(settings)} could not be set: {reason}")
        settings = {}
    changed = switch_on(project, settings, everywhere=everywhere, learn_with=learn_with)
    project = open_project(project.workspace, project.environment)
    for name in settings:
        if project.environment.get(variable := f"GPTME_AMBIENT_{name.upper()}"):
            to_do.append(f"{variable} in the environment overrides your answers; unset it")
    shared = None
    if any(is_accepted and offer.kind == "team" for offer, is_accepted in answers):
        try:
            shared = share(project)
        except (AmbientError, OSError) as error:
            to_do.append(f"{describe(error)}; then run `gptme-ambient init --team`")
        else:
            changed += shared.changed
            to_do.append(f"Read what is in {project.shown(shared.folder)}/, and commit it")
    failed = []
    for host in (offer.name for offer, is_accepted in answers if is_accepted and offer.kind in ("host", "repair")):
        try:
            outdated = [one.in_project for one in installations(project, host) if not one.is_current]
            for in_project in outdated or [False]:
                installed = install(project, host, in_project=in_project)
                changed += installed.changed
                to_do += (step for step in installed.to_do if step not in to_do)
        except (AmbientError, OSError) as error:
            failed.append(host)
            to_do.append(f"{describe(error)}; then run `gptme-ambient install {host}`")
    if not _has_an_agent(project):
        to_do.append(
            "No agent will be told anything yet: gptme has not been used here, and no other agent has our hooks. "
            f"Start `gptme`, or run `gptme-ambient install HOST` for one of {', '.join(hook_hosts())}"
        )
    return SetUp(project, changed, list(obstacles(project)), to_do, failed, shared)


def _has_an_agent(project: Project) -> bool:
    uses_gptme = host_named("gptme").home(project.environment).is_dir()
    return uses_gptme or any(installed_in(project, host) for host in hook_hosts())
