"""Carrying out the answers to `init`, and showing what they bring."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError, describe
from ..memory.team import Shared, share
from ..project import Project, open_project
from ..recall.block import Excerpt
from ..recall.recaller import Recalled
from ..text.quoting import one_line
from .host_checks import mend_host
from .offers import Answer, only_for_the_user, settings_for
from .switch import obstacles, project_file, switch_on, why_unwritable

_PROMPT_CHARS = 140
_PROMPT_WORDS = 3


class SetUp(NamedTuple):
    project: Project
    """With its new settings."""
    changed: list[Path]
    obstacles: list[str]
    """What keeps sessions from being briefed all the same."""
    to_do: list[str]
    failed_hosts: Sequence[str] = ()
    """Those that were accepted and could not be installed. `to_do` says why."""
    shared: Shared | None = None
    """What was moved into the repository, if the user asked for that."""


def set_up(project: Project, answers: Sequence[Answer], *, everywhere: bool = False) -> SetUp:
    settings, to_do = settings_for(project, answers), []
    if "sources" in settings and (outside := only_for_the_user(project)):
        to_do.append(
            f"`sources` was left as it is, since a project's file cannot name {outside[0]}. "
            f"To read all that you chose, set it to {settings.pop('sources')} where you set it now"
        )
    if everywhere and settings and (reason := why_unwritable(project, project_file(project))):
        to_do.append(f"{', '.join(settings)} could not be set: {reason}")
        settings = {}
    changed = switch_on(project, settings, everywhere=everywhere)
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
            installed = mend_host(project, host)
        except (AmbientError, OSError) as error:
            failed.append(host)
            to_do.append(f"{describe(error)}; then run `gptme-ambient install {host}`")
        else:
            changed += installed.changed
            to_do += installed.to_do
    return SetUp(project, changed, list(obstacles(project)), to_do, failed, shared)


def first_recall(newest: Sequence[Excerpt], recall: Callable[[str], Recalled]) -> tuple[str, str] | None:
    """A prompt in the words of one of these documents that recalls it, with the block that it gets."""
    for excerpt in newest:
        for prompt in _prompts_from(excerpt):
            recalled = recall(prompt)
            if recalled.is_from_prompt and any(found.path == excerpt.path for found in recalled.excerpts):
                return prompt, recalled.block
    return None


def _prompts_from(excerpt: Excerpt) -> Iterator[str]:
    """Its title, and then its first sentences, since a title may be a date or one word."""
    sentences = re.split(r"(?<=[.?!。])\s|\n", excerpt.excerpt)
    for text in [excerpt.title, *filter(str.strip, sentences)][:3]:
        prompt = one_line(text, _PROMPT_CHARS).strip("#>*-… ")
        # Scripts without spaces say as much in a few characters.
        if len(re.findall(r"[^\W\d_]+", prompt)) >= _PROMPT_WORDS or len(re.findall(r"[\u0e00-\ud7ff]", prompt)) > 5:
            yield prompt
