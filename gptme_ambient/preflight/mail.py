"""Which mail and agent messages await a reply, by gptmail's rules."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from enum import Enum
from functools import cached_property, partial
from pathlib import Path

from ..errors import UnreadableError
from ..index.sources.tasks import parse_moment
from ..project import Project
from ..store.walk import find_any_case, is_within, walk_notes
from ..text.decoding import read_text, read_utf8
from ..text.frontmatter import Parts, parse_header
from .cache import SummaryCache
from .envelope import Envelope
from .surfaces import SURFACES, Surface, box_of, is_outgoing

REPLY_WINDOW_DAYS = 7

_MAX_STATE_BYTES = 64 * 2**20


class ReplyStatus(Enum):
    AWAITS_REPLY = "one item, whatever it says"
    SETTLED = "no item"
    UNKNOWN = "an item for each line that asks"


class ReplyTracker:
    """Tells which messages await a reply. It reads each of gptmail's files only when a message needs it."""

    def __init__(self, project: Project, summaries: SummaryCache, now: datetime) -> None:
        self._workspace, self._environment = project.workspace, project.environment
        self._summaries, self._now = summaries, now
        self._address = self._environment.get("AGENT_EMAIL").casefold()
        self._allowed = set(self._environment.get("EMAIL_ALLOWLIST").casefold().replace(",", " ").split())

    def window_of(self, surface: Surface, usual: date | None) -> date | None:
        """Return the first day from which a message may still await a reply. `usual` is the surface's own."""
        if surface.name == "email":
            # Without a list of allowed senders, every mail in an old inbox would await a reply.
            return None if self._address and self._allowed else usual
        if not self._name:
            return usual
        days = self._window_days + 1  # One day is added because file names hold the date in UTC.
        return date.fromordinal(max(1, self._now.toordinal() - days)) if self._window_days > 0 else None

    def status_of_email(self, path: str, mail: Envelope) -> ReplyStatus:
        if not self._answered_mail.isdisjoint((_file_stem(mail.identifier), Path(path).stem)):
            return ReplyStatus.SETTLED
        if not (self._address and mail.sender and box_of(path) == "inbox"):
            return ReplyStatus.UNKNOWN
        me, sender = _untagged(self._address), _untagged(mail.sender)
        is_ours = me in map(_untagged, mail.recipients) if mail.recipients else not mail.is_copy
        is_allowed = not (self._allowed and self._allowed.isdisjoint(("*", sender, sender.rpartition("@")[2])))
        is_owed = is_ours and is_allowed and sender != me and not mail.is_notice
        return ReplyStatus.AWAITS_REPLY if is_owed else ReplyStatus.SETTLED

    def status_of_message(self, path: str, message: Envelope, *, may_expire: bool) -> ReplyStatus:
        if message.is_closed:
            return ReplyStatus.SETTLED
        if is_outgoing(path):
            return ReplyStatus.UNKNOWN
        sent, answered = self._outbox
        if (
            Path(path).stem in answered
            or not sent.isdisjoint(_answered_names(message))
            or self._needs_no_reply(message.subject)
        ):
            return ReplyStatus.SETTLED
        if not self._name:
            return ReplyStatus.UNKNOWN
        if message.sender == self._name or (message.recipients and self._name not in message.recipients):
            return ReplyStatus.SETTLED
        if may_expire and self._has_expired(message):
            return ReplyStatus.SETTLED
        return ReplyStatus.AWAITS_REPLY if message.sender and box_of(path) == "inbox" else ReplyStatus.UNKNOWN

    def _has_expired(self, message: Envelope) -> bool:
        written = parse_moment(message.timestamp, timezone.utc)
        return bool(written and 0 < self._window_days < (self._now - written) / timedelta(1))

    def _needs_no_reply(self, subject: str) -> bool:
        for pattern in map(str.strip, self._environment.get("AGENT_MSG_NO_REPLY_SUBJECT_PATTERNS").splitlines()):
            try:
                if pattern and re.search(pattern, subject, re.IGNORECASE):
                    return True
            except re.error:
                if pattern.casefold() in subject.casefold():
                    return True
        return False

    @cached_property
    def _window_days(self) -> int:
        try:
            return int(self._environment.get("AGENT_MSG_REPLY_WINDOW_DAYS"))
        except ValueError:
            return REPLY_WINDOW_DAYS

    @cached_property
    def _name(self) -> str:
        """The agent's name. Every shell has a `USER`, so that counts only if the messages use it as the agent's."""
        if name := self._environment.get("AGENT_NAME"):
            return name.casefold()
        user = self._environment.get("USER").casefold()
        is_named = user and (
            any(message.sender == user for _, message in self._envelopes("messages", "outbox"))
            or any(user in message.recipients for _, message in self._envelopes("messages", "inbox"))
        )
        return user if is_named else ""

    def _envelopes(self, top: str, box: str) -> Iterator[tuple[str, Envelope]]:
        def enters(folder: str) -> bool:
            return box == "inbox" or Path(folder).name.lower() != "inbox"

        surface = next(surface for surface in SURFACES if surface.name == top)
        for root in find_any_case(self._workspace, top):
            for folder, notes in walk_notes(root, self._workspace, {}, enters):
                if Path(folder).name.lower() != box:
                    continue
                for name, status in notes:
                    summary = self._summaries.of_file(surface, os.path.join(root, folder) + name, status)
                    if summary and summary.envelope:
                        yield name, summary.envelope

    def _gptmail_files(self, name: str) -> list[Path]:
        return [path for path in find_any_case(self._workspace, name) if is_within(path, self._workspace)]

    @cached_property
    def _answered_mail(self) -> set[str]:
        answered = [identifier for _, mail in self._envelopes("email", "sent") for identifier in mail.answers]
        for path in self._gptmail_files("email/locks/email.json"):
            with suppress(UnreadableError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
                messages = json.loads(read_utf8(path, _MAX_STATE_BYTES))["messages"].items()
                answered += [name for name, mail in messages if mail.get("state") in ("completed", "no_reply_needed")]
        return set(map(_file_stem, answered)) - {""}

    @cached_property
    def _outbox(self) -> tuple[set[str], set[str]]:
        """The names of the messages that we sent, and the names of the messages that they answer."""
        files = list(self._envelopes("messages", "outbox"))
        arrived = (sent for _, sent in files if not (sent.is_undelivered and self._pushed_to & set(sent.recipients)))
        return {Path(name).stem for name, _ in files}, {stem for sent in arrived for stem in _answered_names(sent)}

    @cached_property
    def _pushed_to(self) -> set[str]:
        """The peers that we deliver to. A peer without `ssh` and `workspace` fetches its own mail."""
        for path in self._gptmail_files("messages/agents.yaml"):
            with suppress(OSError):
                return set(self._summaries.get_or_read("peers", str(path), path.stat(), partial(_peers, path)) or ())
        return set()


def _peers(path: Path) -> list[str]:
    peers = parse_header(Parts(read_text(path), "")).items()
    return [name for name, peer in peers if isinstance(peer, dict) and peer.get("ssh") and peer.get("workspace")]


def _untagged(address: str) -> str:
    local, at, domain = address.rpartition("@")
    return local.partition("+")[0] + at + domain


def _file_stem(identifier: str) -> str:
    return identifier.strip("<> ").replace("@", "_at_").replace("/", "_")


def _answered_names(message: Envelope) -> list[str]:
    return [Path(name).name.removesuffix(".md") for name in message.answers]
