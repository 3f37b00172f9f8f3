"""Finding the folders of a workspace that hold notes which are not read."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..index.sources.notes import NoteSource, exclusion_test, note_sources
from ..memory.folders import memory_folders
from ..project import Project
from ..project.git import GitError, find_checkout
from ..project.settings.trust import objection
from ..store.walk import NOTE_SUFFIXES, find_any_case, names_in
from ..text.dates import date_in_path
from ..text.quoting import counted, one_line

_MAX_DEPTH = 3
_FILES_SAMPLED = 1_000

_DOCS = r"docs?|documentation|wiki|handbook"
_NOTES = (
    r"adrs?|rfcs?|(.*-)?decisions?(-records?|-logs?)?|(.*-)?memor(y|ies)(-bank)?|(.*-)?(notes|journals?|diary)|daily"
    r"|(dev|work)-?log|knowledge(-base)?|kb|zettelkasten|org-roam|meetings|post-?mortems?|runbooks?|learnings|til"
)
# Other people's text, what a build makes, and text that is a program's input.
_NOT_OURS = (
    r"node-modules|bower-components|vendor(ed|s)?|(third|3rd)-?party|extern(al|als)?|deps|site-packages|pods|venv"
    r"|pycache|build|dist|target|out|site|coverage|tests?|test-?data|fixtures|snapshots|examples?|templates?|licen[cs]es"
    r"|changelog-d|changes|newsfragments|logseq"
)
# An agent's workspace keeps these for the preflight or for gptme itself.
_AGENT_FOLDERS = ("tasks", "lessons", "skills", "email", "messages", "people", "state")
# These hidden folders are offered even if git does not track them.
_TOOL_MEMORIES = (".claude/memory", ".claude/agent-memory", ".cursor/memory", ".serena/memories", ".notes", ".memory")
# These hidden folders hold a tool's prompts, rules and templates, which are Markdown too.
_TOOL_FOLDERS = (
    r"git(hub|lab|ea|book)|forgejo|changesets?|vscode|idea|devcontainer|husky|obsidian|trash|(vite|vue)press|storybook"
    r"|agents?|claude(-plugin)?|codex|gemini|opencode|cursor|windsurf|continue|roo|kiro|serena|junie|clinerules|gptme"
    r"|amazonq|augment|kilocode|qwen|trae|factory|specify|bmad(-core)?"
)
_BOILERPLATE = (
    r"(readme.*|licen[cs]e.*|copying|notice|authors|change(log|s)|history|contributing|code.of.conduct|security|agents"
    r"|claude|gemini|memory|skill)\.\w+|(requirements.*|constraints|cmakelists|robots)\.txt|gptme\..*"
)
_ATTACHMENTS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf", ".canvas", ".base", ".mp3", ".m4a", ".mp4")


class NoteFolder(NamedTuple):
    path: str
    """This is the folder as `sources` takes it."""
    notes: int

    @property
    def name(self) -> str:
        return "this folder" if self.path == "." else f"{one_line(self.path, 200)}/"


def note_folder(project: Project, folder: Path) -> NoteFolder:
    """Count the notes that would be read in a folder."""
    source = NoteSource(project, folder.name.lower(), folder, project.boundary_of(folder))
    return NoteFolder(project.shown(folder), sum(len(notes) for _, notes in source.listing({})))


def unread_folders(project: Project) -> list[NoteFolder]:
    """List them, the largest first. A home folder is no project, so what lies in it is left alone."""
    workspace = project.workspace
    if project.environment.home.resolve().is_relative_to(workspace):
        return []
    search = _Search(project)
    paths = [*search.under(workspace), *filter(search.may_offer, (workspace / name for name in _TOOL_MEMORIES))]
    is_read_whole = any(source.root == workspace for source in note_sources(project))
    if is_read_whole or _is_notebook(workspace):
        paths = [path for path in paths if "/." in f"/{project.shown(path)}"]  # The whole leaves out hidden folders.
        if not is_read_whole:
            paths.append(workspace)
    found = {note_folder(project, path) for path in paths}
    return sorted((folder for folder in found if folder.notes), key=lambda folder: (-folder.notes, folder.path))


def unread_problems(project: Project) -> list[str]:
    return [
        f"{folder.name} holds {counted(folder.notes, 'note')} that {'is' if folder.notes == 1 else 'are'} not read; "
        f'add "{one_line(folder.path, 200)}" to `sources`, as `gptme-ambient init` offers to, or `exclude` them'
        for folder in unread_folders(project)
    ]


class _Search:
    def __init__(self, project: Project) -> None:
        self._project, self._is_excluded = project, exclusion_test(project.settings.exclude)
        self._known = {
            *(source.root for source in note_sources(project)),
            *(folder.path for folder in memory_folders(project)),
            *(project.locate(pattern.partition("*")[0]) for _, pattern in project.settings.surfaces),
            *(path for name in _AGENT_FOLDERS for path in find_any_case(project.workspace, name)),
        }

    def under(self, parent: Path) -> Iterator[Path]:
        """Yield the outermost folders of notes."""
        depth = len(parent.relative_to(self._project.workspace).parts) + 1
        for folder in filter(self.may_offer, (parent / name for name in names_in(parent))):
            if folder.name.startswith(".") and not self._is_tracked(folder):
                continue
            if _holds_notes(folder, depth):
                yield folder
            elif depth < _MAX_DEPTH and not os.path.exists(folder / ".git"):
                yield from self.under(folder)

    def may_offer(self, folder: Path) -> bool:
        if (
            not os.path.isdir(folder)
            or os.path.islink(folder)
            or folder in self._known
            or not folder.name.isprintable()
        ):
            return False
        return not (
            re.fullmatch(_NOT_OURS, _plain(folder.name))
            or os.path.exists(folder / "pyvenv.cfg")
            or self._is_excluded(f"{self._project.shown(folder)}/")
            or objection("sources", folder, self._project.workspace)
        )

    def _is_tracked(self, folder: Path) -> bool:
        """Of the hidden folders, only those that git tracks are meant to be read by others."""
        checkout = find_checkout(self._project.workspace, self._project.environment)
        with suppress(GitError):  # `status` reports this where it lists the commits.
            return bool(checkout and checkout.run("ls-files", "--", str(folder)))
        return False


def _is_notebook(workspace: Path) -> bool:
    """Whether the whole workspace is a folder of notes. An agent's is not, even if Obsidian opens it."""
    names = {name.lower() for name in names_in(workspace)}
    if names & {"tasks", "lessons"} and names & {"journal", "knowledge"}:
        return False
    loose = Counter(map(_kind_of, names))
    is_agents = names & {"memory", "agents.md"}  # Its loose files are in its prompt already.
    has_loose_notes = loose["dated"] or (loose["note"] >= 3 and not is_agents)
    return ".obsidian" in names or bool(has_loose_notes and _is_mostly_notes(_sample(workspace), 4))


def _holds_notes(folder: Path, depth: int) -> bool:
    """At the top, a name or the content is enough. Further down, `docs` is some package's and `notes` may be code."""
    name = _plain(folder.name)
    is_in_logseq = name in ("journals", "pages") and os.path.isdir(folder.with_name("logseq"))
    if is_in_logseq or os.path.isdir(folder / ".obsidian"):
        return True
    if re.fullmatch(_NOTES, name) or (depth == 1 and re.fullmatch(_DOCS, name)):
        files = _sample(folder)
        if "memor" in name and not files["other"]:  # A MEMORY.md is enough.
            return True
        return files["note"] + files["dated"] + files["text"] > (files["other"] if depth > 1 else 0)
    if os.path.exists(folder / ".git") or os.path.isdir(folder / "logseq"):
        return False
    if folder.name.startswith("."):
        return not re.fullmatch(_TOOL_FOLDERS, name) and _is_mostly_notes(_sample(folder), 1)
    return depth == 1 and _is_mostly_notes(_sample(folder), 4)


def _is_mostly_notes(files: Counter[str], notes_to_each_other_file: int) -> bool:
    notes, others = files["note"] + files["dated"], files["other"] + files["text"]
    return (notes >= 2 or files["dated"] > 0) and notes >= notes_to_each_other_file * others


def _sample(folder: Path) -> Counter[str]:
    """Count the kinds of the first files that are found under a folder."""

    def names() -> Iterator[str]:
        for _, folders, files in os.walk(folder):
            folders[:] = sorted(f for f in folders if f[0] != "." and not re.fullmatch(_NOT_OURS, _plain(f)))
            yield from files

    return Counter(map(_kind_of, islice(names(), _FILES_SAMPLED)))


def _kind_of(file_name: str) -> str:
    name = file_name.lower()
    if name.startswith(".") or name.endswith(_ATTACHMENTS) or re.fullmatch(_BOILERPLATE, name):
        return "ignored"
    if not name.endswith(NOTE_SUFFIXES):
        return "other"
    if date_in_path(name):
        return "dated"
    return "text" if name.endswith(".txt") else "note"


def _plain(name: str) -> str:
    """`01 Daily Notes` and `daily_notes` are one name."""
    return re.sub(r"^\d+-", "", re.sub(r"[\W_]+", "-", name.lower()).strip("-"))
