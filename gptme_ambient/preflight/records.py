"""What is kept of a file once it has been read. None of it depends on the date or the environment."""

from __future__ import annotations

from typing import Any, NamedTuple

MAX_TEXT_CHARS = 200


class Request(NamedTuple):
    id: str
    line: int
    text: str
    wording: str
    """A digest of the request's words alone, by which a queue's copy is known."""
    is_explicit: bool
    is_reply: bool


class Envelope(NamedTuple):
    sender: str
    recipients: list[str]
    is_copy: bool
    """Whether it has a Cc and no To."""
    subject: str
    subject_line: int
    identifier: str
    answers: list[str]
    timestamp: str
    is_closed: bool
    """Whether it says itself that it was answered, or needs no answer."""
    is_undelivered: bool
    is_notice: bool


class Reading(NamedTuple):
    requests: list[Request]
    day: int
    """The ordinal of the date in its header, or 0."""
    standing: dict[str, str]
    """A task's state, wait and priority."""
    ticked: list[str]
    """The ids of the lines that a journal ticks off."""
    envelope: Envelope | None

    @classmethod
    def from_json(cls, values: list[Any]) -> Reading:
        requests, day, standing, ticked, envelope = values
        return cls(list(map(Request._make, requests)), day, standing, ticked, envelope and Envelope(*envelope))
