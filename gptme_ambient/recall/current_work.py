"""The current work: the top of the queues, today's journal and the active tasks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..errors import UnreadableError
from ..index.sources.journal import journal_entries
from ..index.sources.tasks import is_dormant, priority_of, state_of, task_files
from ..language.terms import terms_of
from ..language.topics import TopicModel
from ..project import Project
from ..store.walk import find_any_case, is_within, names_in
from ..text.cleaning import clean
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
    """The queries, the most pressing first, and the files that they came from."""
    entries = sorted(
        (entry for entry in journal_entries(project.workspace, project.today) if entry.day == project.today),
        key=lambda entry: -entry.modified,
    )
    texts, tasks = list(islice(_queued(project), _QUEUED_ITEMS)), sorted(_active_tasks(project))
    for entry in entries[:_NEWEST_JOURNALS]:
        with suppress(UnreadableError):
            texts.append(read_header(read_text(entry.path))[1][-_CHARS_OF_WORK:])
    texts += [text for _, _, text in tasks[:_ACTIVE_TASKS]]
    queries = [text for text in map(clean, texts) if (terms := set(terms_of(text))) and topics.log_odds(terms) >= 0]
    return tuple(queries), frozenset([entry.path for entry in entries] + [path for _, path, _ in tasks])


def task_text(path: Path) -> str:
    """What a task file is about."""
    return _summary(*read_header(read_text(path)))


def _summary(fields: Fields, body: str) -> str:
    named = (text_of(fields.get(name)) for name in ("title", "description", "next_action"))
    return "\n".join([*named, body])[:_CHARS_OF_WORK]


def _active_tasks(project: Project) -> Iterator[tuple[int, str, str]]:
    for path in task_files(project.workspace):
        with suppress(UnreadableError):
            # Most tasks are not active, and this saves parsing them. UTF-16 has a zero after each letter.
            if b"active" in read_bytes(path).replace(b"\0", b"").lower():
                fields, body = read_header(read_text(path))
                if state_of(fields) == "active" and not is_dormant(fields, project.today):
                    yield priority_of(fields), str(path), _summary(fields, body)


def _queued(project: Project) -> Iterator[str]:
    """The items under "Planned Next", those of the manual queue first."""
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
            for item in re.split(r"(?m)^(?:\d+[.)]|[-*+]|#+) ", section[2])[1:] if section else ():
                if not re.match(r"\[[xX]\]|~~|✅", item):
                    # An untouched queue holds only [placeholders].
                    text = re.sub(rf"{_FIELD_OF_NO_TOPIC}|\[[^\[\]]*\](?!\()", "", item[:_CHARS_OF_WORK])
                    if terms_of(text):
                        yield text
