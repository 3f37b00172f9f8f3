"""The headers of a mail or an agent's message."""

import re
from contextlib import suppress
from typing import NamedTuple

from ..text.frontmatter import read_header
from ..text.patterns import compiled
from ..text.secrets import redact
from ..text.values import Fields, text_of, texts_of, truth_of

MAX_FIELD_CHARS = 20_000

_MAIL_FIELD = r"(?im)^(?:from|to|date|subject|message-id|reply-to|mime-version|received|return-path):"
# gptmail treats a mail as a notification if it has one of these anywhere.
_NOTICE = (
    r"(?i)no-?reply|security alert|verification code|password reset|account activity|new login to"
    r"|github.{0,200}notification|accepted your.{0,200}invite|automated.{0,200}message"
)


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


def split_mail(text: str) -> tuple[Fields, str]:
    """Split a message into its headers, which may be a mail's or frontmatter, and its body."""
    head, _, body = text.partition("\n\n")
    if not (re.match(r"[\w-]+:", text) and compiled(_MAIL_FIELD).search(head)):
        return read_header(text)
    from email.parser import HeaderParser

    message = HeaderParser().parsestr(head)
    # Where the blank line was left out, the body starts at the first line that is no header.
    if rest := message.get_payload():
        body = text[len(head) - len(rest) :]
    return {name.lower(): " ".join(str(value).split()) for name, value in message.items()}, body


def envelope_of(fields: Fields, text: str, *, is_email: bool) -> Envelope:
    def values(name: str) -> list[str]:
        return [redact(value[:MAX_FIELD_CHARS]) for value in texts_of(fields.get(name))]

    def parties(name: str) -> list[str]:
        return _addresses(values(name)) if is_email else [party.casefold() for party in values(name)]

    subject = re.search(r"(?im)^subject[ \t]*[:=]", text)
    return Envelope(
        sender="".join(parties("from")[:1]),
        recipients=parties("to"),
        is_copy="cc" in fields and "to" not in fields,
        subject=redact(_decoded(text_of(fields.get("subject"))[:MAX_FIELD_CHARS])),
        subject_line=text.count("\n", 0, subject.start()) + 1 if subject else 1,
        identifier="".join(values("message-id")),
        answers=" ".join(values("in-reply-to")).split() if is_email else values("in_reply_to"),
        timestamp="".join(values("timestamp")),
        is_closed=bool(truth_of(fields.get("replied"))) or truth_of(fields.get("reply_expected")) is False,
        is_undelivered=truth_of(fields.get("delivered")) is False,
        is_notice=is_automatic(fields) or (is_email and bool(compiled(_NOTICE).search(text))),
    )


def _addresses(values: list[str]) -> list[str]:
    from email.utils import getaddresses

    with suppress(RecursionError):  # Deeply nested comments raise this.
        if found := [address.casefold() for _, address in getaddresses(values) if address]:
            return found
    # The parser gives up on a whole list for one stray bracket.
    return [word.casefold() for value in values for word in re.split(r"[\s<>(),;\"]+", value) if "@" in word]


def _decoded(value: str) -> str:
    from email.errors import MessageError
    from email.header import decode_header, make_header

    try:
        return str(make_header(decode_header(value))) if "=?" in value else value
    except (MessageError, LookupError, ValueError):
        return value


def is_automatic(fields: Fields) -> bool:
    """Whether it is a newsletter, a notification or an out-of-office note, none of which needs a reply."""
    return (
        "list-unsubscribe" in fields
        or text_of(fields.get("auto-submitted")).lower() not in ("", "no")
        or text_of(fields.get("precedence")).lower() in ("bulk", "junk", "auto_reply")
        or bool(re.search(r"(?i)(?:no[-_.]?|do[-_.]?not[-_.]?)reply@|mailer-daemon@", text_of(fields.get("from"))))
        or bool(re.match(r"(?i)automatic reply|auto-?reply|out of (?:the )?office:", text_of(fields.get("subject"))))
    )
