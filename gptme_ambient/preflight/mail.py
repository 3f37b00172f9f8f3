"""Mail and agent messages in gptmail's layout, and which of them have been answered."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..errors import UnreadableError
from ..text.decoding import read_text
from ..text.frontmatter import Parts, parse_header, read_header
from ..text.values import Fields, text_of, texts_of, truth_of
from ..walk import find_any_case, walk_notes

_MAIL_FIELD = re.compile(r"(?i)(?:from|to|date|subject|message-id|reply-to|mime-version|received|return-path):")
_OUTGOING = ("sent", "outbox", "drafts")


def split_mail(text: str) -> tuple[Fields, str]:
    """The headers, as mail or as frontmatter, and the body."""
    head, _, body = text.partition("\n\n")
    if not (re.match(r"[\w-]+:", text) and any(map(_MAIL_FIELD.match, head.split("\n")))):
        return read_header(text)
    fields = (line.partition(":") for line in re.sub(r"\n[ \t]+", " ", head).split("\n"))
    return {name.lower(): value.strip() for name, _, value in fields}, body


def is_outgoing(path: str) -> bool:
    """What we tell others to do is not ours to do."""
    return Path(path).parent.name.lower() in _OUTGOING


def is_automatic(fields: Fields) -> bool:
    """Newsletters, notifications and out-of-office notes are full of imperatives, and nobody waits on them."""
    return (
        "list-unsubscribe" in fields
        or text_of(fields.get("auto-submitted")).lower() not in ("", "no")
        or text_of(fields.get("precedence")).lower() in ("bulk", "junk", "auto_reply")
        or bool(re.search(r"(?i)(?:no[-_.]?|do[-_.]?not[-_.]?)reply@|mailer-daemon@", text_of(fields.get("from"))))
        or bool(re.match(r"(?i)automatic reply|auto-?reply|out of (?:the )?office:", text_of(fields.get("subject"))))
    )


class Answers:
    """gptmail's records, read only once some request needs them."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace

    def settles_email(self, path: str, fields: Fields) -> bool:
        names = {_file_stem(text_of(fields.get("message-id"))), Path(path).stem}
        return not names.isdisjoint(self._answered_mail)

    def settles_message(self, path: str, fields: Fields) -> bool:
        if truth_of(fields.get("replied")) or truth_of(fields.get("reply_expected")) is False:
            return True
        if is_outgoing(path):
            return False
        me, recipients = os.environ.get("AGENT_NAME", "").casefold(), texts_of(fields.get("to"))
        is_mine = me == text_of(fields.get("from")).casefold()
        if me and (is_mine or (recipients and me not in map(str.casefold, recipients))):
            return True
        sent, answered = self._outbox
        return Path(path).stem in answered or not sent.isdisjoint(_stems(fields))

    def _files(self, top: str, box: str) -> Iterator[tuple[str, Fields]]:
        for root in find_any_case(self._workspace, top):
            for folder, notes in walk_notes(root, self._workspace, {}, lambda inner: "inbox/" not in inner.lower()):
                for name, _ in notes if Path(folder).name.lower() == box else ():
                    with suppress(UnreadableError):
                        yield name, split_mail(read_text(root / folder / name))[0]

    @cached_property
    def _answered_mail(self) -> set[str]:
        replies = (text_of(fields.get("in-reply-to")) for _, fields in self._files("email", "sent"))
        answered = [identifier for reply in replies for identifier in reply.split()]
        for path in find_any_case(self._workspace, "email/locks/email.json"):
            with suppress(UnreadableError, ValueError, KeyError, TypeError, AttributeError):
                records = json.loads(read_text(path, 64 * 2**20))["messages"].items()
                answered += [
                    name for name, record in records if record.get("state") in ("completed", "no_reply_needed")
                ]
        return set(map(_file_stem, answered)) - {""}

    @cached_property
    def _outbox(self) -> tuple[set[str], set[str]]:
        """The messages that we sent, and those that they answer."""
        files = list(self._files("messages", "outbox"))
        arrived = (fields for _, fields in files if not self._is_undelivered(fields))
        return {Path(name).stem for name, _ in files}, {stem for fields in arrived for stem in _stems(fields)}

    def _is_undelivered(self, fields: Fields) -> bool:
        """A peer without `ssh` and `workspace` fetches its own mail, so nothing is ever delivered to it."""
        if truth_of(fields.get("delivered")) is not False:
            return False
        peers: Fields = {}
        for path in find_any_case(self._workspace, "messages/agents.yaml"):
            with suppress(UnreadableError):
                peers = parse_header(Parts(read_text(path), ""))
        found = [peers.get(name.lower()) for name in texts_of(fields.get("to"))]
        return any(isinstance(peer, dict) and peer.get("ssh") and peer.get("workspace") for peer in found)


def _file_stem(identifier: str) -> str:
    return identifier.strip("<> ").replace("@", "_at_").replace("/", "_")


def _stems(fields: Fields) -> list[str]:
    return [Path(name).name.removesuffix(".md") for name in texts_of(fields.get("in_reply_to"))]
