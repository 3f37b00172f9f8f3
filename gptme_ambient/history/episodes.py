"""A conversation's episodes: one for each run of requests on a subject."""

from __future__ import annotations

import re
from functools import lru_cache

from ..hosts.steps import BY_THE_USER, USERS_KINDS
from ..language.topics import subject_terms
from ..text.secrets import REDACTED
from .records import Record, Turn
from .titles import title_of

# With more, a document would have room for too little of each.
_MAX_TURNS = 30
# The share of a request's terms that the talk before it must hold for it to be on the same subject.
_SHARED = 0.25
_FILES_NAMED = 3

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
    return next((reply for least in (2, 1, 0) for reply in replies if substance_of(reply) >= least), "")


@lru_cache(maxsize=1024)
def substance_of(reply: str) -> int:
    """Count a reply's subject terms. The count is asked for several times, and a reply can be long."""
    return len(subject_terms(reply))


def is_cut_short(turn: Turn) -> bool:
    """Whether the agent was still using its tools when the turn ended."""
    kinds = [step.kind for step in turn.steps if step.kind not in USERS_KINDS and step.about != BY_THE_USER]
    return bool(kinds) and kinds[-1] in ("read", "edit", "command")


def where_it_stopped(turn: Turn, title: str) -> str:
    """Say in a sentence that work was cut short. Return nothing if the agent replied, or had only begun to read."""
    if not (is_cut_short(turn) and (turn.texts("edit") or turn.texts("command"))):
        return ""
    files, request = turn.texts("edit"), title_of(turn.request)
    work = f"Work on “{request}”" if request not in (title, REDACTED) and subject_terms(request) else "The work"
    edited = ", ".join(files) if len(files) <= _FILES_NAMED else f"{len(files)} files"
    return f"{work} was left unfinished, {f'after edits to {edited}' if files else 'before any edit'}."


def _answered(turns: list[Turn]) -> list[Turn]:
    """A request with no answer would be the best match for its own retry. A bare "go on" can bring its answer."""
    kept: list[Turn] = []
    waiting: Turn | None = None
    for turn in turns:
        is_answered = any(step.kind in ("reply", "edit", "objection") or step.result == "failed" for step in turn.steps)
        if not (is_answered or (turn is turns[-1] and where_it_stopped(turn, ""))):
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
