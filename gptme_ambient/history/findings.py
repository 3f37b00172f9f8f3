"""Findings: the passages of a record that a later session may need, each with what was going on at the time."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..hosts.steps import USERS_KINDS, Step
from ..language.topics import subject_terms
from .episodes import episodes_of
from .passages import Cut, passages_in
from .records import Record, Turn
from .titles import title_of
from .worth import wording_of, worth_of

# A longer prompt is a plan, a template or a pasted log, and not something that the user told the agent.
MAX_TYPED_CHARS = 1_500
RECENT_FILES = 6
KEYWORDS = 30

# How many steps after a command a passage can still be about it, if it passed and if it failed.
_AFTER_A_COMMAND, _AFTER_A_FAILURE = 3, 15
_ANCHOR_CHARS = 200


class Finding(NamedTuple):
    text: str
    lead: str
    """The heading or the line that introduces it, the question that it answers, or what it refuses."""
    kind: str
    """That of its step."""
    subject: str
    """What its conversation was about at the time."""
    time: float
    turn: str
    worth: float
    """The log-odds that its wording is that of something worth remembering."""
    is_closing: bool = False
    """Whether it is from the reply that ended its turn."""
    branch: str = ""
    command: str = ""
    """The one that ran just before it."""
    error: str = ""
    """The telling lines of the last command that failed shortly before it."""
    files: Sequence[str] = ()
    """Those that were read or edited last."""
    keywords: str = ""
    """The terms that its episode used most, between spaces."""

    @property
    def id(self) -> str:
        """Short, and the same whenever its conversation is read again."""
        return f"{zlib.crc32(self.text.encode(errors='replace')) & 0xFFFFF:05x}"

    @property
    def is_users(self) -> bool:
        return self.kind in USERS_KINDS


def findings_of(record: Record) -> Iterator[Finding]:
    """In order. A passage that is said twice counts where it was said last."""
    found: dict[str, Finding] = {}
    for episode in episodes_of(record):
        requests = [turn.request for turn in episode if turn.request]
        subject = title_of(next(filter(subject_terms, requests), "") or next(iter(requests), ""))
        said = (text for turn in episode for text in (turn.request, *turn.texts("reply")))
        counts = Counter(term for text in said for term in sorted(subject_terms(text)) if not term[0].isdigit())
        keywords = " ".join(term for term, _ in counts.most_common(KEYWORDS))
        for turn in episode:
            for finding in _findings_in(turn, record.steps, episode[0].first, subject):
                found.pop(finding.text, None)
                found[finding.text] = finding._replace(keywords=keywords)
    return iter(found.values())


def recent_files(steps: Sequence[Step]) -> list[str]:
    """The files that were read or edited last, the latest first."""
    files = (step.text for step in reversed(steps) if step.kind in ("read", "edit"))
    return list(dict.fromkeys(files))[:RECENT_FILES]


def _findings_in(turn: Turn, steps: Sequence[Step], first: int, subject: str) -> Iterator[Finding]:
    """`first` is the position at which the episode began. What came before that was about something else."""
    closing = max((at for at, step in enumerate(turn.steps) if step.kind == "reply"), default=-1)
    for at, step in enumerate(turn.steps):
        if not (passages := list(_passages_of(step))):
            continue
        end = turn.first + at
        before = steps[max(first, end - _AFTER_A_FAILURE) : end]
        ran = next((one for one in reversed(before[-_AFTER_A_COMMAND:]) if one.kind == "command"), None)
        failed = next((one for one in reversed(before) if one.result == "failed"), None)
        anchors = Finding(
            *("", "", step.kind, subject, step.time, turn.id, 0.0, at == closing, step.branch),
            command=ran.text[:_ANCHOR_CHARS] if ran else "",
            error=f"{failed.error[:_ANCHOR_CHARS]}\n{failed.output[:_ANCHOR_CHARS]}".strip() if failed else "",
            files=recent_files(before),
        )
        for passage in passages:
            wording = wording_of(passage, is_users=anchors.is_users, is_closing=anchors.is_closing)
            yield anchors._replace(text=passage.text, lead=passage.lead, worth=round(worth_of(wording), 2))


def _passages_of(step: Step) -> Iterator[Cut]:
    if step.kind == "answer":
        yield Cut(" ".join(step.text.split())[:300], " ".join(step.about.split()))
    elif step.kind == "reply":
        yield from passages_in(step.text, is_agents=True)
    elif step.kind in USERS_KINDS and len(step.text) <= MAX_TYPED_CHARS:
        about = " ".join(step.about.split())[:80]
        for passage in passages_in(re.sub(r"^/[\w:-]+(?= )", "", step.text), is_agents=False):
            yield passage._replace(lead=about or passage.lead)
