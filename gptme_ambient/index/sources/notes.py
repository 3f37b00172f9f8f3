"""Folders of notes."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from fnmatch import translate
from functools import cached_property
from itertools import islice
from pathlib import Path

from ...errors import UnreadableError
from ...project import Project
from ...store.walk import NOTE_SUFFIXES, Listing, find_any_case, is_within, walk_notes
from ...text.dates import date_in_header, date_in_path, day_modified, unclear_date
from ...text.decoding import read_text
from .commit_dates import last_changed
from .documents import STAMPED_FIELDS, Reading, Source, Survey, digest, stamp_of
from .formats import read_markup
from .markdown_notes import documents_of, is_blank_template, is_superseded

# This matches the copies that sync tools and editors leave beside a note.
_COPY = (
    r"(?i)\.sync-conflict-\d|[(\[][^/]{0,80}\bconflict(?:ed copy|ed|\b)[^/]{0,60}[)\]]\.\w+$|[ _.]conflict[-_ ]\d"
    r"|\.(?:orig|bak|old|backup|conflict)\.\w+$|(?:^|/)(?:~\$|logseq/(?:bak|version-files)/)"
)
_COPY_OF = r"(?i)(?:(?: -)? copy(?: \(?\d+\)?)?| \(\d\))(?=\.\w+$)"
_SLOW_BYTES = 500_000
_FILES_SAMPLED = 50
_CODE_SUFFIXES = tuple(
    ".py .js .jsx .ts .tsx .vue .go .rs .rb .php .java .kt .scala .swift .dart .cs .c .h .cc .cpp .ex .lua".split()
)


class NoteSource(Source):
    """A note's id is its path under the folder."""

    def __init__(self, project: Project, kind: str, root: Path, boundary: Path) -> None:
        # The key is the same in every checkout, so that one's index can stand in for another's while that is updated.
        super().__init__(kind, f"{project.shown(root)} {project.settings.exclude}")
        self.project, self.root, self.boundary = project, root, boundary

    def path(self, id: str) -> str:
        return os.path.join(self.root, id)

    def short_name(self, id: str) -> str:
        return ""

    def find(self, name: str) -> list[str]:
        path = self.project.locate(name) if "\0" not in name else self.root
        if not (path.is_relative_to(self.root) and path.name.lower().endswith(NOTE_SUFFIXES)):
            return []
        id = path.relative_to(self.root).as_posix()
        is_visible = not any(part.startswith(".") for part in id.split("/")) and is_within(path, self.boundary)
        is_excluded = exclusion_test(self.project.settings.exclude)
        return [id] if is_visible and self.exists(id) and not is_excluded(self.project.shown(path)) else []

    def exists(self, id: str) -> bool:
        return os.path.exists(self.path(id))

    def listing(self, skipped: dict[str, str]) -> Iterator[tuple[str, Listing]]:
        """Yield each subfolder with its notes."""
        is_excluded = exclusion_test(self.project.settings.exclude)
        prefix = "" if self.root == self.project.workspace else self.project.shown(self.root) + "/"

        def enters(folder: str) -> bool:
            if self.kind == "journal" and folder.lower() == "templates/":
                return False
            return not is_excluded(prefix + folder)

        for folder, notes in walk_notes(self.root, self.boundary, skipped, enters):
            if self.project.settings.exclude:
                notes = [note for note in notes if not is_excluded(prefix + folder + note[0])]
            yield folder, notes

    def cursor(self) -> int:
        skipped: dict[str, str] = {}
        return sum(_digest(*folder) for folder in self.listing(skipped)) + digest(sorted(skipped), [])

    def survey(self) -> Survey:
        skipped: dict[str, str] = {}
        files, slow, cursor = [], set(), 0
        for folder, notes in self.listing(skipped):
            files += [(-status.st_mtime_ns, folder + name, stamp_of(status)) for name, status in notes]
            slow |= {folder + name for name, status in notes if status.st_size > _SLOW_BYTES}
            cursor += _digest(folder, notes)
        stamps = {name: stamp for _, name, stamp in sorted(files)}
        return Survey(stamps, skipped, cursor + digest(sorted(skipped), []), slow)

    def read(self, ids: Sequence[str]) -> Iterator[Reading]:
        for name in ids:
            try:
                yield Reading(remark="a conflict or backup copy") if self._is_copy(name) else self.read_note(name)
            except UnreadableError as reason:
                yield Reading(remark=str(reason))

    def read_note(self, name: str) -> Reading:
        fields, body = read_markup(read_text(self.path(name)), name)
        if is_superseded(fields, body) or is_blank_template(name, body):
            return Reading()
        named = date_in_path(name)
        documents = documents_of(fields, body, name, named or date_in_header(fields) or self.day_changed(name))
        return Reading(documents, unclear_date(fields) if documents and fields and not named else "")

    def day_changed(self, name: str) -> date:
        # A checkout resets a file's time, so git knows better.
        return self._committed.get(self.path(name)) or day_modified(self.path(name))

    @cached_property
    def _committed(self) -> dict[str, date]:
        return last_changed(self.project, self.root)

    def _is_copy(self, name: str) -> bool:
        if re.search(_COPY, name):
            return True
        original = re.sub(_COPY_OF, "", name) if " " in name else name
        return original != name and os.path.exists(self.path(original))


def _digest(folder: str, notes: Listing) -> int:
    if not notes:
        return 0
    # Every query does this for every note, so no Python code is run for a single one.
    names, statuses = zip(*notes, strict=True)
    return digest([folder, *names], [hash(tuple(map(STAMPED_FIELDS, statuses)))])


def has_notes(project: Project) -> bool:
    """Whether the workspace keeps a journal or a knowledge folder, unlike a package of code with such a name."""
    folders = (folder for name in ("journal", "knowledge") for folder in find_any_case(project.workspace, name))
    return any(os.path.isdir(folder) and not _is_code(folder) for folder in folders)


def _is_code(folder: Path) -> bool:
    """Whether it is a Python package, or source files outnumber notes among the first files that are found in it."""
    if os.path.exists(folder / "__init__.py"):
        return True
    names = islice((name.lower() for _, _, names in os.walk(folder) for name in names), _FILES_SAMPLED)
    return sum(name.endswith(_CODE_SUFFIXES) - _is_note(name) for name in names) > 0


def _is_note(name: str) -> bool:
    return name.endswith(NOTE_SUFFIXES) and not name.startswith(("readme.", "changelog.", "cmakelists.", "require"))


def note_sources(project: Project) -> list[NoteSource]:
    """Make a source of each configured folder that exists."""
    roots: list[Path] = []
    for setting in project.settings.sources:
        named = project.locate(setting)
        inside = named.is_relative_to(project.workspace)
        roots += find_any_case(project.workspace, project.shown(named)) if inside else [named]
    roots = [root for root in dict.fromkeys(roots) if root.is_dir()]
    return [
        NoteSource(project, root.name.lower(), root, project.boundary_of(root))
        for root in roots
        if not any(root != other and _is_walked_from(other, root) for other in roots)
    ]


def _is_walked_from(outer: Path, inner: Path) -> bool:
    return inner.is_relative_to(outer) and not any(step[0] == "." for step in inner.relative_to(outer).parts)


def exclusion_test(globs: tuple[str, ...]) -> Callable[[str], object]:
    """Make a test of whether a glob matches a path, a folder above it, or the end of either."""
    if not globs:
        return lambda path: False
    bare = [glob.removeprefix("./").removeprefix("**/").rstrip("/") for glob in globs]
    forms = {form for glob in bare for form in (glob, glob.replace("/**/", "/"))}
    patterns = [translate(f"{before}{form}{after}") for form in forms for before in ("", "*/") for after in ("", "/*")]
    return re.compile("|".join(patterns), re.IGNORECASE).match
