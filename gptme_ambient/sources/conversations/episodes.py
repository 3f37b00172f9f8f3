"""A conversation's events as documents: one for each run of requests on a subject."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from ..documents import Document, Failure, Passage
from ..failures import in_a_line
from .events import Event
from .locations import is_under
from .remedies import remedy_for
from .wording import plain_words, subject_words, title_of

MAX_DOCUMENT_CHARS = 30_000
# With more, the bound would leave too little of each.
_MAX_TURNS = 30
_MAX_FILES_CHARS = 2_000
_MAX_PROSE_CHARS = 1_500
_MAX_FAILURES = 100
# The share of a request's words that the talk before it must hold for it to be on the same subject.
_SHARED = 0.25

_FOLLOWS_UP = (
    r"(?i)\W*(?:(?:ok(?:ay)?|hm+|thanks|good|great)\W+)?(?:no|nope|yes|actually|wait|but|oops|sorry|still|that|it|those"
    r"|don't|do not|not|same|why not|what about)\b|.{0,80}\b(?:instead|still|you (?:just|missed|forgot|broke))\b"
)
_POINTS_BACK = r"(?i)\b(?:it|that|this|them|those|these|there|too|also|as well)\b"
_CHANGES_SUBJECT = (
    r"(?i).{0,30}\b(?:unrelated|separately|something else|(?:new|different|another|separate) (?:topic|subject|task))\b"
)


class _Turn(NamedTuple):
    request: str
    replies: list[str]
    files: list[str]
    failures: list[Failure]
    times: list[float]

    @property
    def outcome_at(self) -> int:
        """Which reply closes it: the last that is more than a sign-off."""
        backwards = range(len(self.replies) - 1, -1, -1)
        found = (at for least in (2, 1, 0) for at in backwards if len(plain_words(self.replies[at])) >= least)
        return next(found, -1)


def documents_of(events: Sequence[Event], folder: str, places: Sequence[str], modified: float) -> tuple[Document, ...]:
    """`folder` is where the conversation began, and `modified` dates what carries no time."""
    turns = _answered(_turns(events, folder, places, modified))
    return tuple(_document(episode, modified) for episode in _episodes(turns))


def _turns(events: Sequence[Event], folder: str, places: Sequence[str], modified: float) -> list[_Turn]:
    turns = [_Turn("", [], [], [], [])]
    for at, event in enumerate(events):
        if event.kind == "request":
            turns.append(_Turn(event.text, [], [], [], []))
        elif event.kind == "reply":
            if [event.text] != turns[-1].replies[-1:]:
                turns[-1].replies.append(event.text)
        elif event.kind == "edit":
            turns[-1].files.extend(_in_project(event.text, folder, places))
        elif event.failed and event.signature:
            day = date.fromtimestamp(event.time or modified)
            failure = Failure(event.signature, in_a_line(event.text), event.error, remedy_for(at, events), day)
            turns[-1].failures.append(failure)
        turns[-1].times.append(event.time)
    return turns


def _in_project(path: str, folder: str, places: Sequence[str]) -> list[str]:
    """The path relative to its checkout. Scratch files elsewhere say nothing about the project."""
    whole = os.path.normpath(os.path.join(folder, path))
    for base in [*sorted(places, key=len, reverse=True), folder]:
        if path[0] != "~" and is_under(whole, [base]):
            return [os.path.relpath(whole, base).replace(os.sep, "/")]
    return []


def _answered(turns: list[_Turn]) -> list[_Turn]:
    """A request with no answer would be the best match for its own retry. A bare "go on" can bring its answer."""
    kept: list[_Turn] = []
    waiting = ""
    for turn in turns:
        if not (turn.replies or turn.files or turn.failures):
            waiting = turn.request if subject_words(turn.request) else waiting
            continue
        is_urging = re.fullmatch(r"(?i)\W*(?:please )?(?:continue|go on|go ahead|retry|try again)\W*", turn.request)
        kept.append(turn._replace(request=waiting) if waiting and is_urging else turn)
        waiting = ""
    return kept


def _episodes(turns: list[_Turn]) -> Iterator[list[_Turn]]:
    episode: list[_Turn] = []
    for turn in turns:
        if episode and (len(episode) == _MAX_TURNS or _starts_a_subject(turn, episode)):
            yield episode
            episode = []
        episode.append(turn)
    if episode:
        yield episode


def _starts_a_subject(turn: _Turn, episode: list[_Turn]) -> bool:
    asked = subject_words(turn.request)
    if asked and re.match(_CHANGES_SUBJECT, turn.request):
        return True
    if len(asked) < (4 if re.search(_POINTS_BACK, turn.request) else 2) or re.match(_FOLLOWS_UP, turn.request):
        return False
    # Only its opening and its latest turns, since a long episode has used every word.
    recent = [episode[0], *episode[1:][-2:]]
    files = {file for earlier in recent for file in earlier.files}
    said = [text for earlier in recent for text in (earlier.request, *earlier.replies[-2:])]
    shared = len(asked & subject_words(" ".join([*said, *files]))) / len(asked)
    return shared < (_SHARED / 3 if files.intersection(turn.files) else _SHARED)


def _document(episode: list[_Turn], modified: float) -> Document:
    ended = max(time for turn in episode for time in turn.times) or modified
    failures = [failure for turn in episode for failure in turn.failures]
    if len(failures) > _MAX_FAILURES:
        failures = sorted(failures, key=lambda failure: not failure.remedy)[:_MAX_FAILURES]
    passages: list[Passage] = []
    for turn in episode:
        if turn.request and (turn.replies or turn.files):
            passages.append(Passage(turn.request, role="request"))
        # What a slash command, a chore or a word of thanks brought about is not the outcome of the request before it.
        is_work = subject_words(turn.request) or (turn.request and turn.files)
        closing = turn.outcome_at if is_work or not any(passage.role == "outcome" for passage in passages) else -1
        passages += [Passage(turn.replies[closing], role="outcome")] if closing >= 0 else []
        others = (reply for at, reply in enumerate(turn.replies) if at != closing and plain_words(reply))
        passages += [Passage(_cut(reply, _MAX_PROSE_CHARS)) for reply in others]
    passages = _within_bound(passages)
    if files := ", ".join(dict.fromkeys(file for turn in episode for file in turn.files)):
        whole = files if len(files) <= _MAX_FILES_CHARS else files[:_MAX_FILES_CHARS].rpartition(", ")[0]
        passages.append(Passage(whole, role="files"))
    requests = [turn.request for turn in episode if turn.request]
    naming = next(filter(subject_words, requests), "") or next(iter(requests), passages[0].text if passages else "")
    return Document(
        title=title_of(naming),
        day=date.fromtimestamp(ended),
        passages=tuple(passages),
        failures=tuple(failures),
        time=ended,
        is_search_only=not any(plain_words(reply) for turn in episode for reply in turn.replies),
    )


def _within_bound(passages: list[Passage]) -> list[Passage]:
    """Requests and outcomes share the room, the longest giving way. The latest prose gets what is left."""
    room = MAX_DOCUMENT_CHARS - _MAX_FILES_CHARS
    chief = sorted((at for at, passage in enumerate(passages) if passage.role), key=lambda at: len(passages[at].text))
    kept: dict[int, Passage] = {}
    for done, at in enumerate(chief):
        kept[at] = passages[at]._replace(text=_cut(passages[at].text, room // (len(chief) - done)))
        room -= len(kept[at].text)
    for at in reversed(range(len(passages))):
        if at not in kept and len(passages[at].text) <= room:
            kept[at] = passages[at]
            room -= len(passages[at].text)
    return [kept[at] for at in sorted(kept)]


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"
