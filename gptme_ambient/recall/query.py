"""From a prompt to the texts that are worth searching for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError
from ..index.stopwords import SMALL_TALK
from ..index.terms import terms_of
from ..settings import Project
from ..sources.conversations.gptme import split_attachments
from ..text.cleaning import clean
from ..text.decoding import normalise, read_text
from .history import History, is_page

MAX_PROMPT_CHARS = 1_000_000
CURRENT_WORK = "today's journal and the active tasks"

_NEWEST_JOURNALS = 3
_ACTIVE_TASKS = 5
_CHARS_OF_WORK = 2000


class Attempt(NamedTuple):
    """Queries whose results are pooled. The first attempt that finds anything is the answer."""

    origin: str
    queries: list[str]
    excluded_paths: frozenset[str] = frozenset()


def checked_prompt(prompt: str) -> str:
    if len(prompt) > MAX_PROMPT_CHARS:
        raise AmbientError(f"the prompt is longer than the limit of {MAX_PROMPT_CHARS:,} characters")
    return clean(normalise(prompt.encode(errors="replace").decode()))


@cache
def _small_talk() -> frozenset[str]:
    return frozenset(terms_of(SMALL_TALK))


def has_topic(text: str) -> bool:
    undated = re.sub(r"\d{4}-\d\d-\d\d|\d\d?:\d\d(?::\d\d)?", " ", text)
    return not _small_talk().issuperset(terms_of(undated))


def _parts(prompt: str) -> tuple[str, str]:
    """What was typed and what was attached. A file's bare name is no topic."""
    typed, attached = split_attachments(prompt)
    names = {os.path.basename(name) for name in attached}
    unnamed = " ".join(word for word in typed.split() if os.path.basename(word.strip("`'\".,:@")) not in names)
    return typed if not attached or has_topic(unnamed) else "", "\n".join(attached.values())


def opening_text(prompt: str) -> str:
    """The prompt as the history knows it."""
    return "\n".join(_parts(checked_prompt(prompt))).strip()


def own_attempts(prompt: str, history: History) -> list[Attempt]:
    """The prompt less its standing instructions. Attached files come second, or they would swamp it."""
    typed, attached = _parts(checked_prompt(prompt))
    standing = history.standing_lines(f"{typed}\n{attached}")
    texts = ["\n".join(line for line in part.split("\n") if line not in standing) for part in (typed, attached)]
    origins = ("the prompt", "the prompt's attachments")
    return [Attempt(origin, [text]) for origin, text in zip(origins, texts, strict=True) if has_topic(text)]


def opening_attempts(project: Project, prompt: str, history: History) -> Iterator[Attempt]:
    attempts = own_attempts(prompt, history)
    yield from attempts
    # A page that comes again word for word is either a retry, answered above, or a scheduled run.
    if not attempts or (is_page(prompt) and history.has_seen(opening_text(prompt))):
        yield _current_work(project)


def _current_work(project: Project) -> Attempt:
    from ..sources.journal import journal_entries
    from ..sources.tasks import is_dormant, priority_of, state_of, task_files
    from ..text.frontmatter import read_header
    from ..text.values import text_of

    entries = sorted(
        (entry for entry in journal_entries(project.workspace, project.today) if entry.day == project.today),
        key=lambda entry: entry.modified,
    )
    queries, tasks = [], []
    for entry in entries[-_NEWEST_JOURNALS:]:
        with suppress(UnreadableError):
            queries.append(read_header(read_text(entry.path))[1][-_CHARS_OF_WORK:])
    for path in task_files(project.workspace):
        with suppress(UnreadableError):
            text = read_text(path)
            fields, body = read_header(text) if "active" in text.lower() else ({}, "")
            if state_of(fields) == "active" and not is_dormant(fields, project.today):
                summary = [text_of(fields.get(name)) for name in ("title", "description", "next_action")]
                tasks.append((priority_of(fields), str(path), "\n".join([*summary, body])[:_CHARS_OF_WORK]))
    queries += [text for _, _, text in sorted(tasks)[:_ACTIVE_TASKS]]
    paths = frozenset([entry.path for entry in entries] + [path for _, path, _ in tasks])
    return Attempt(CURRENT_WORK, list(filter(has_topic, map(clean, queries))), paths)
