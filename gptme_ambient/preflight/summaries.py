"""The summary of a file that the cache keeps. None of it depends on the date or the environment."""

from __future__ import annotations

from typing import Any, NamedTuple

MAX_TEXT_CHARS = 200


class ReplyRequest(NamedTuple):
    id: str
    line: int
    text: str
    wording: str
    """This is a hash of the request's words alone. It identifies a task's copy in a queue."""
    is_explicit: bool
    is_reply: bool
    context: str = ""
    """This is the list item, heading, title or subject that the request stands under."""
    references: str = ""
    """These are the pull requests, issues or tickets that it is about."""
    plain_id: str = ""
    """This id comes from its words alone. `id` differs from it where the context tells two requests apart."""
    context_id: str = ""
    """This id comes from its words and its context."""


class Envelope(NamedTuple):
    sender: str
    recipients: list[str]
    is_copy: bool
    """This is true if the message has a Cc and no To."""
    subject: str
    subject_line: int
    identifier: str
    answers: list[str]
    timestamp: str
    is_closed: bool
    """This is true if its own header says that it was answered or needs no answer."""
    is_undelivered: bool
    is_notice: bool


class FileSummary(NamedTuple):
    requests: list[ReplyRequest]
    day: int
    """This is the ordinal of the date in the file's header, or 0."""
    task_fields: dict[str, str]
    """These are a task's state, wait and priority."""
    ticked: list[tuple[str, str]]
    """For each line that a journal ticks off, these are its plain id and its references."""
    envelope: Envelope | None

    @classmethod
    def from_json(cls, values: list[Any]) -> FileSummary:
        requests, day, task_fields, ticked, envelope = values
        return cls(list(map(ReplyRequest._make, requests)), day, task_fields, ticked, envelope and Envelope(*envelope))
