"""A conversation's episodes: one for each run of requests on a subject."""

from __future__ import annotations

import re

from ..language.topics import subject_terms
from .records import Record, Turn

# With more, a document would have room for too little of each.
_MAX_TURNS = 30
# The share of a request's terms that the talk before it must hold for it to be on the same subject.
_SHARED = 0.25

_FOLLOWS_UP = (
    r"(?i)\W*(?:(?:ok(?:ay)?|hm+|thanks|good|great)\W+)?(?:no|nope|yes|actually|wait|but|oops|sorry|still|that|it|those"
    r"|don't|do not|not|same|why not|what about)\b|.{0,80}\b(?:instead|still|you (?:just|missed|forgot|broke))\b"
)
_POINTS_BACK = r"(?i)\b(?:it|that|this|them|those|these|there|too|also|as well)\b"
_CHANGES_SUBJECT = (
    r"(?i).{0,30}\b(?:unrelated|separately|something else|(?:new|different|another|separate) (?:topic|subject|task))\b"
)
_URGES_ON = r"(?i)\W*(?:please )?(?:continue|go on|go ahead|retry|try again)\W*"


def episodes_of(record: Record) -> list[list[Turn]]:
    episodes: list[list[Turn]] = []
    for turn in _answered(record.turns()):
        if not episodes or len(episodes[-1]) == _MAX_TURNS or _starts_a_subject(turn, episodes[-1]):
            episodes.append([])
        episodes[-1].append(turn)
    return episodes


def is_side_question(record: Record) -> bool:
    """Whether it ran and changed nothing, and either a program started it or it was over after one request."""
    has_worked = any(step.kind in ("edit", "command") for step in record.steps)
    return not has_worked and (record.is_headless or sum(step.kind == "request" for step in record.steps) < 2)


def closing_reply(turn: Turn) -> str:
    """The turn's last reply that is more than a sign-off."""
    replies = turn.texts("reply")[::-1]
    return next((reply for least in (2, 1, 0) for reply in replies if len(subject_terms(reply)) >= least), "")


def _answered(turns: list[Turn]) -> list[Turn]:
    """A request with no answer would be the best match for its own retry. A bare "go on" can bring its answer."""
    kept: list[Turn] = []
    waiting: Turn | None = None
    for turn in turns:
        if not any(step.kind in ("reply", "edit", "objection") or step.result == "failed" for step in turn.steps):
            waiting = turn if subject_terms(turn.request) else waiting
            continue
        if waiting and re.fullmatch(_URGES_ON, turn.request):
            turn = turn._replace(steps=[turn.steps[0]._replace(text=waiting.request), *turn.steps[1:]])
        kept.append(turn)
        waiting = None
    return kept


def _starts_a_subject(turn: Turn, episode: list[Turn]) -> bool:
    asked = subject_terms(turn.request)
    if asked and re.match(_CHANGES_SUBJECT, turn.request):
        return True
    if len(asked) < (4 if re.search(_POINTS_BACK, turn.request) else 2) or re.match(_FOLLOWS_UP, turn.request):
        return False
    # Only its opening and its latest turns count, since a long episode has used every word.
    recent = [episode[0], *episode[1:][-2:]]
    files = {file for earlier in recent for file in earlier.texts("edit")}
    said = [text for earlier in recent for text in (earlier.request, *earlier.texts("reply")[-2:])]
    shared = len(asked & subject_terms(" ".join([*said, *files]))) / len(asked)
    return shared < (_SHARED / 3 if files.intersection(turn.texts("edit")) else _SHARED)
