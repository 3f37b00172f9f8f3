"""Recall over all that a project has: notes, memories and conversations."""

from __future__ import annotations

import os

from ..memory.folders import memory_folders
from ..recall.engine import Engine, Recalled, Request
from ..recall.history import History
from ..recall.library import Library
from ..recall.query import opening_attempts
from ..recall.sources import note_sources
from ..settings import Project

QUERY_VARIABLE = "GPTME_AMBIENT_QUERY"


def open_library(project: Project) -> Library:
    sources = note_sources(project)
    for folder in memory_folders(project):
        if os.path.isdir(folder.path):
            from .memory_source import MemorySource

            sources.append(MemorySource(project, folder))
    return Library(project, sources)


def launcher_query() -> str:
    """The bare task, if whatever started the session passed one."""
    return os.environ.get(QUERY_VARIABLE, "").strip()


def opening_request(project: Project, history: History) -> Request:
    return Request(project.settings.max_results, project.settings.max_tokens, is_overexposed=history.is_overexposed)


def preview(library: Library, prompt: str, history: History | None = None) -> Recalled:
    """What a session that opened with this prompt would recall. Nothing is recorded."""
    project = library.project
    history = history or History.load(project.data_folder)
    return Engine(library).recall(opening_attempts(project, prompt, history), opening_request(project, history))
