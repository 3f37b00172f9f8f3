"""The current work: the top of the queues, today's journal and the active tasks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..errors import UnreadableError
from ..index.sources.journal import recent_files
from ..index.sources.tasks import is_dormant, now_on, priority_of, state_of, task_files
from ..language.terms import terms_of
from ..language.topics import TopicModel
from ..project import Project
from ..store.walk import find_any_case, is_within, names_in
from ..text.cleaning import clean
from ..text.dates import date_in_header, day_modified
from ..text.decoding import read_bytes, read_text
from ..text.frontmatter import read_header
from ..text.values import Fields, text_of

_QUEUED_ITEMS = 3
_NEWEST_JOURNALS = 3
_ACTIVE_TASKS = 5
_CHARS_OF_WORK = 2000
_FIELD_OF_NO_TOPIC = (
    r"(?mi)^\W*(?:status|source|priority|timeline|estimate\w*|effort)\W*:.*|^\W*(?:next action|goal)\W*:"
)


def current_work(project: Project, topics: TopicModel) -> tuple[tuple[str, ...], frozenset[str]]:
    """Return the queries, the most pressing first, and the files that they came from."""
    entries, tasks = sorted(_todays_journal(project), reverse=True), sorted(_active_tasks(project))
    texts = list(islice(_queued(project), _QUEUED_ITEMS))
    texts += [text for _, _, text in entries[:_NEWEST_JOURNALS] + tasks[:_ACTIVE_TASKS]]
    queries = [text for text in map(clean, texts) if topics.has_topic(set(terms_of(text)))]
    return tuple(queries), frozenset(path for _, path, _ in entries + tasks)


def task_text(path: Path) -> str:
    """Return the text that says what a task file is about."""
    return _summary(*read_header(read_text(path)))


def _summary(fields: Fields, body: str) -> str:
    named = (text_of(fields.get(name)) for name in ("title", "description", "next_action"))
    return "\n".join([*named, body])[:_CHARS_OF_WORK]


def _todays_journal(project: Project) -> Iterator[tuple[int, str, str]]:
    """Yield the modification time, the path and the last lines of each of today's entries."""
    for root in find_any_case(project.workspace, "journal"):
        for path, day, status in recent_files(root, project.workspace, project.today, {}):
            with suppress(UnreadableError):
                fields, body = read_header(read_text(path))
                # The time of the file comes last, because a checkout resets it.
                if (day or date_in_header(fields) or day_modified(path)) == project.today:
                    yield status.st_mtime_ns, path, body[-_CHARS_OF_WORK:]


def _active_tasks(project: Project) -> Iterator[tuple[int, str, str]]:
    """Yield the priority, the path and the summary of each active task."""
    for path in task_files(project.workspace):
        with suppress(UnreadableError):
            # Most tasks are not active, and this saves parsing them. UTF-16 has a zero after each letter.
            if b"active" in read_bytes(path).replace(b"\0", b"").lower():
                fields, body = read_header(read_text(path))
                if state_of(fields) == "active" and not is_dormant(fields, now_on(project.today)):
                    yield priority_of(fields), str(path), _summary(fields, body)


def _queued(project: Project) -> Iterator[str]:
    """Yield the open items under "Planned Next", starting with the manual queue."""
    workspace = project.workspace
    files = [
        folder / name
        for folder in [*find_any_case(workspace, "state"), workspace]
        for name in sorted(names_in(folder), key=lambda name: "manual" not in name.lower())
        if re.fullmatch(r"(?i)(?:queue-.*|work-queue)\.md", name) and is_within(folder / name, workspace)
    ]
    for path in files:
        with suppress(UnreadableError):
            section = re.search(r"(?msi)^(#{1,3}) +\W*planned next.*?\n(.*?)(?=^\1 |\Z)", read_text(path))
            if not section:
                continue
            for item in re.split(r"(?m)^(?:\d+[.)]|[-*+]|#+) ", section[2])[1:]:
                if not re.match(r"\[[xX]\]|~~|✅", item):
                    # An untouched queue holds only [placeholders].
                    text = re.sub(rf"{_FIELD_OF_NO_TOPIC}|\[[^\[\]]*\](?!\()", "", item[:_CHARS_OF_WORK])
                    if terms_of(text):
                        yield text
