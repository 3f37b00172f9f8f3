"""Finding the folders of a workspace that hold notes which are not read."""

from __future__ import annotations

import heapq
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..index.sources.notes import exclusion_test, note_sources
from ..memory.folders import memory_folders
from ..project import Project
from ..project.git import GitError, find_checkout
from ..project.settings.trust import objection
from ..store.walk import NOTE_SUFFIXES, find_any_case
from ..text.quoting import counted, one_line

DECISIONS, DOCS, MEMORIES, NOTES = "decision records", "documentation", "an agent's memory", "notes"
VAULT, LOGSEQ = "an Obsidian vault", "a Logseq graph"

MAX_ENTRIES = 30_000
_MAX_ENTRIES_A_FOLDER = 2_000
_DEEPEST_NAMED = 3
_MAX_HIDDEN = 100
_PROBLEMS_NAMED = 8

_NAMES = {
    DECISIONS: r"adrs?|rfcs?|(.*-)?decisions?(-records?|-logs?)?",
    MEMORIES: r"(.*-)?memor(y|ies)(-bank)?",
    DOCS: r"docs?|documentation|wiki|handbook",
    NOTES: r"(.*-)?(notes|journals?|diary)|daily|(dev|work)-?log|knowledge(-base)?|kb|zettelkasten|org-roam|meetings"
    r"|post-?mortems?|runbooks?|learnings|til",
}
# Other people's text, what a build makes, and text that is a program's input.
_NOT_OURS = (
    r"node-modules|bower-components|vendor(ed|s)?|(third|3rd)-?party|extern(al|als)?|deps|site-packages|pods|venv"
    r"|pycache|build|dist|target|out|site|coverage|tests?|test-?data|fixtures|snapshots|examples?|templates?|licen[cs]es"
    r"|changelog-d|changes|newsfragments|logseq"
)
# An agent's workspace keeps these for the preflight or for gptme itself.
_AGENT_FOLDERS = ("tasks", "lessons", "skills", "email", "messages", "people", "state")
_TOOL_MEMORIES = (".claude/memory", ".claude/agent-memory", ".cursor/memory", ".serena/memories", ".notes", ".memory")
# These hidden folders hold a tool's prompts, rules and templates, which are Markdown too.
_TOOL_FOLDERS = (
    r"git(hub|lab|ea|book)|forgejo|changesets?|vscode|idea|devcontainer|husky|obsidian|trash|(vite|vue)press|storybook"
    r"|agents?|claude(-plugin)?|codex|gemini|opencode|cursor|windsurf|continue|roo|kiro|serena|junie|clinerules|gptme"
    r"|amazonq|augment|kilocode|qwen|trae|factory|specify|bmad(-core)?"
)
_BOILERPLATE = (
    r"(readme.*|licen[cs]e.*|copying|notice|authors|change(log|s)|history|contributing|code.of.conduct|security|agents"
    r"|claude|gemini|memory|skill)\.\w+|(requirements.*|constraints|cmakelists|robots)\.txt"
)
_ATTACHMENTS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf", ".canvas", ".base", ".mp3", ".m4a", ".mp4")
_DATED = r"\d{4}[-_.]\d\d[-_.]\d\d"


class NoteFolder(NamedTuple):
    path: str
    """As `sources` takes it."""
    kind: str
    notes: int
    is_counted_whole: bool = True
    inner: tuple[NoteFolder, ...] = ()
    """The decision records in it, which can be read without the rest."""

    @property
    def name(self) -> str:
        return "this folder" if self.path == "." else f"{one_line(self.path, 200)}/"

    @property
    def amount(self) -> str:
        return ("" if self.is_counted_whole else "at least ") + counted(self.notes, "note")


class _Tally:
    """What a folder holds, with its subfolders."""

    def __init__(self, parts: tuple[str, ...], parent: _Tally | None) -> None:
        self.parts, self.parent = parts, parent
        self.name = _plain(parts[-1]) if parts else ""
        self.kind = next((kind for kind, names in _NAMES.items() if re.fullmatch(names, self.name)), "")
        self.is_in_named: bool = bool(self.kind or (parent and parent.is_in_named))
        self.children: list[_Tally] = []
        self.files: Counter[str] = Counter()

    def add(self, files: Counter[str]) -> None:
        tally: _Tally | None = self
        while tally:
            tally.files.update(files)
            tally = tally.parent

    @property
    def is_mostly_notes(self) -> bool:
        files = self.files
        written = files["note"] + files["dated"]
        return (written >= 2 or files["dated"] > 0) and written >= 4 * (files["other"] + files["text"])

    def as_folder(self, kind: str) -> NoteFolder:
        notes = sum(self.files[sort] for sort in ("note", "dated", "text", "boilerplate"))
        return NoteFolder("/".join(self.parts) or ".", kind, notes, not self.files["unseen"])


def unread_folders(project: Project) -> list[NoteFolder]:
    """The largest first. A home folder is no project, so what lies in it is left alone."""
    if project.environment.home.resolve().is_relative_to(project.workspace):
        return []
    walk = _Walk(project)
    top = walk.tally(())
    found = [top.as_folder(kind)] if (kind := _kind_of_whole(project, top)) else list(_folders_in(top))
    for name in _TOOL_MEMORIES:
        path = project.workspace / name
        if os.path.isdir(path) and not objection("sources", path, project.workspace):
            found.append(_Walk(project).tally(Path(name).parts).as_folder(NOTES if name == ".notes" else MEMORIES))
    known = {folder.path for folder in found}
    found += [folder for folder in _hidden_folders(project, walk.hidden) if folder.path not in known]
    return sorted((folder for folder in found if folder.notes), key=lambda folder: (-folder.notes, folder.path))


def unread_problems(project: Project) -> list[str]:
    folders = unread_folders(project)
    problems = [
        f"{folder.name} holds {folder.amount} that {'is' if folder.notes == 1 else 'are'} not read; "
        f'add "{one_line(folder.path, 200)}" to `sources`, as `gptme-ambient init` offers to, or `exclude` them'
        for folder in folders[:_PROBLEMS_NAMED]
    ]
    if rest := folders[_PROBLEMS_NAMED:]:
        more = counted(len(rest), "more folder")
        problems.append(f"the notes of {more} are not read; `gptme-ambient init` offers to add them to `sources`")
    return problems


def _hidden_folders(project: Project, hidden: list[tuple[str, ...]]) -> Iterator[NoteFolder]:
    """Only what git tracks is meant to be read by others. A tool's own folder may have notes in a subfolder."""
    allowed = [
        parts for parts in hidden if not objection("sources", project.workspace.joinpath(*parts), project.workspace)
    ]
    walk = _Walk(project)
    for parts, tracked in _tracked_under(project, allowed[:_MAX_HIDDEN]).items():
        tally, sorts = walk.tally(parts), Counter(_sort_of(name.rpartition("/")[2]) for name in tracked)
        written = sorts["note"] + sorts["dated"]
        if not re.fullmatch(_TOOL_FOLDERS, tally.name) and written >= max(1 if tally.kind else 2, sorts["other"]):
            yield tally.as_folder(tally.kind or NOTES)
            continue
        for folder in _folders_in(tally):
            if any(name.startswith(f"{folder.path}/") for name in tracked):
                yield folder


def _tracked_under(project: Project, folders: list[tuple[str, ...]]) -> dict[tuple[str, ...], list[str]]:
    """Map each folder to the files in it that git tracks, as paths from the workspace."""
    checkout = find_checkout(project.workspace, project.environment) if folders else None
    if checkout is None:
        return {}
    try:
        listing = checkout.run("-C", str(project.workspace), "ls-files", "-z", "--", *map("/".join, folders))
    except GitError:  # `status` reports this where it lists the commits.
        return {}
    names = os.fsdecode(listing).split("\0")
    tracked = {parts: [name for name in names if name.startswith("/".join(parts) + "/")] for parts in folders}
    return {parts: files for parts, files in tracked.items() if files}


def _plain(name: str) -> str:
    """`01 Daily Notes` and `daily_notes` are one name."""
    return re.sub(r"[\W_]+", "-", name.lower()).lstrip("0123456789" if re.match(r"\d+[\W_]", name) else "").strip("-")


def _kind_of_whole(project: Project, top: _Tally) -> str:
    def has(*names: str) -> bool:
        return any(find_any_case(project.workspace, name) for name in names)

    if has("tasks", "lessons") and has("journal", "knowledge"):  # an agent's workspace, even if Obsidian opens it
        return ""
    if not top.files["note"] + top.files["dated"]:
        return ""
    if top.kind == VAULT:
        return VAULT
    loose = top.files - sum((child.files for child in top.children), Counter[str]())
    is_agents = has("memory", "AGENTS.md")  # its loose files are in its prompt already
    return NOTES if top.is_mostly_notes and (loose["dated"] or (loose["note"] >= 3 and not is_agents)) else ""


def _folders_in(parent: _Tally) -> Iterator[NoteFolder]:
    for tally in parent.children:
        if parent.kind == LOGSEQ:
            if tally.name in ("journals", "pages"):
                yield tally.as_folder(LOGSEQ)
                continue
        elif tally.kind == LOGSEQ:
            yield from _folders_in(tally)
            continue
        if _holds_notes(tally):
            folder, inner = tally.as_folder(tally.kind or NOTES), tuple(_decisions_in(tally))
            is_only_a_shell = inner and sum(records.notes for records in inner) == folder.notes
            yield from inner if is_only_a_shell else [folder._replace(inner=inner)]
        elif len(tally.parts) < _DEEPEST_NAMED:
            yield from _folders_in(tally)


def _holds_notes(tally: _Tally) -> bool:
    """At the top a name is enough. Further down, `docs` is some package's and `notes` may be code."""
    files = tally.files
    written = files["note"] + files["dated"] + files["text"]
    if tally.kind == VAULT:
        return True
    if len(tally.parts) > 1:
        return tally.kind not in ("", DOCS) and written > files["other"]
    if tally.kind == MEMORIES and not files["other"]:
        return True
    return written > 0 if tally.kind else tally.is_mostly_notes


def _decisions_in(parent: _Tally) -> Iterator[NoteFolder]:
    for tally in parent.children:
        if tally.kind == DECISIONS and _holds_notes(tally):
            yield tally.as_folder(DECISIONS)
        elif len(tally.parts) < _DEEPEST_NAMED:
            yield from _decisions_in(tally)


class _Walk:
    """Looks at a bounded number of names: near the top first, and in folders that are named for notes."""

    def __init__(self, project: Project) -> None:
        self._workspace, self._left = project.workspace, MAX_ENTRIES
        self.hidden: list[tuple[str, ...]] = []
        """These are the hidden folders that it has passed by."""
        self._is_excluded = exclusion_test(project.settings.exclude) or (lambda path: False)
        read = [*(source.root for source in note_sources(project)), *(f.path for f in memory_folders(project))]
        self._read = {*map(str, read), *map(os.path.realpath, read)}
        self._scanned = {str(project.locate(pattern.partition("*")[0])) for _, pattern in project.settings.surfaces}

    def tally(self, parts: tuple[str, ...]) -> _Tally:
        top = _Tally(parts, None)
        pending = [(0, parts, top)] if self._enters(top) else []
        while pending:
            tally = heapq.heappop(pending)[2]
            tally.add(self._look_into(tally) if self._left > 0 else Counter(unseen=1))
            for child in tally.children:
                heapq.heappush(pending, (len(child.parts) - 2 * child.is_in_named, child.parts, child))
        return top

    def _enters(self, tally: _Tally) -> bool:
        path = str(self._workspace.joinpath(*tally.parts))
        return not (
            path in self._read
            or (tally.parts and path in self._scanned)
            or re.fullmatch(_NOT_OURS, tally.name)
            or (len(tally.parts) == 1 and tally.name in _AGENT_FOLDERS)
            or (tally.parts and self._is_excluded("/".join(tally.parts) + "/"))
        )

    def _look_into(self, tally: _Tally) -> Counter[str]:
        try:
            with os.scandir(self._workspace.joinpath(*tally.parts)) as listing:
                entries = {e.name: e.is_dir(follow_symlinks=False) for e in islice(listing, _MAX_ENTRIES_A_FOLDER)}
        except OSError:
            return Counter()
        self._left -= len(entries) + 10  # opening a folder costs more than a name does
        if entries.get(".obsidian"):
            tally.kind = VAULT
        elif entries.get("logseq") or (entries.get("journals") and entries.get("pages")):
            tally.kind = LOGSEQ
        is_another_project = ".git" in entries and tally.parts and not (tally.kind and len(tally.parts) == 1)
        if is_another_project or (tally.parts and "pyvenv.cfg" in entries):
            return Counter()
        files = Counter(unseen=int(len(entries) == _MAX_ENTRIES_A_FOLDER))
        for name, is_folder in sorted(entries.items()):
            if is_folder and name[0] == "." and name.isprintable() and len(tally.parts) < _DEEPEST_NAMED:
                self.hidden.append((*tally.parts, name))
            if name[0] == "." or (is_folder and not name.isprintable()):
                continue
            if not is_folder:
                sort = _sort_of(name)
                files["" if sort != "other" and self._is_excluded("/".join((*tally.parts, name))) else sort] += 1
            elif self._left <= 0:
                files["unseen"] += 1
            elif self._enters(child := _Tally((*tally.parts, name), tally)):
                tally.children.append(child)
        return files


def _sort_of(name: str) -> str:
    name = name.lower()
    if not name.endswith(NOTE_SUFFIXES):
        return "" if name.endswith(_ATTACHMENTS) or name.startswith("gptme.") else "other"
    if re.search(_DATED, name):
        return "dated"
    if re.fullmatch(_BOILERPLATE, name):
        return "boilerplate"
    return "text" if name.endswith(".txt") else "note"
