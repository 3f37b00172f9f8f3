"""A conversation as documents for recall and search: one for each episode."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from ..history.episodes import (
    closing_reply,
    episodes_of,
    is_cut_short,
    is_side_question,
    substance_of,
    where_it_stopped,
)
from ..history.records import Record, Turn
from ..history.reversals import Statement, reversals_of
from ..history.titles import title_of
from ..hosts.steps import USERS_KINDS, Step
from ..index.sources.conversations import RecordSource
from ..index.sources.documents import Document, Passage
from ..language.topics import subject_terms
from ..remedies.failures import Failure, failures_of

MAX_DOCUMENT_CHARS = 28_000
ADDENDUM = "addendum"
"""This is the heading of a passage that must be quoted with the outcome before it, such as a later change."""

_MAX_FILES = 60
_MAX_PROSE_CHARS = 1_500
_MAX_NARRATION_CHARS = 300


class EpisodeSource(RecordSource):
    def documents(self, record: Record) -> Iterator[Document]:
        failures = list(failures_of(record))
        episodes = episodes_of(record)
        reversals = reversals_of([turn for episode in episodes for turn in episode])
        for episode in episodes:
            yield (document := _document(record, episode, reversals))
            turns = {turn.id for turn in episode}
            if extras := _within_bound([*_failures(failures, turns), *_reports(episode)]):
                # They are no part of the subject, so they would only blur the episode's terms.
                yield document._replace(passages=tuple(extras), keywords="", files=(), is_search_only=True)


def _document(record: Record, episode: list[Turn], reversals: Mapping[str, list[Statement]]) -> Document:
    ended = max(step.time for turn in episode for step in turn.steps)
    requests = [turn.request for turn in episode if turn.request]
    said = [*requests, *(step.text for turn in episode for step in turn.steps if step.kind in (*USERS_KINDS, "reply"))]
    title = title_of(next(filter(subject_terms, requests), "") or next(iter(said), ""))
    passages: list[Passage] = []
    has_substance = any(substance_of(reply) for turn in episode for reply in turn.texts("reply"))
    has_ending = any(turn.texts("reply") and not is_cut_short(turn) for turn in episode)
    for turn in episode:
        # What a chore or a word of thanks brought about is not the outcome of the request before it.
        is_work = bool(subject_terms(turn.request) or (turn.request and turn.texts("edit")))
        outcome = closing_reply(turn) if is_work or not any(one.role == "outcome" for one in passages) else ""
        addenda = [
            Passage(f"Later: {one.text}", ADDENDUM, "outcome", turn=one.turn) for one in reversals.get(turn.id, ())
        ]
        is_last = turn.first + len(turn.steps) == len(record.steps)
        if is_work and is_last and (stop := where_it_stopped(turn, title)):
            addenda = [Passage(stop, ADDENDUM, "outcome", turn=turn.id)] if outcome else []
            outcome, has_substance = outcome or stop, True
        elif has_ending and is_cut_short(turn) and len(outcome) <= _MAX_NARRATION_CHARS:
            outcome = ""  # It only announced the next step.
        passages += _passages(turn, outcome, addenda)
    return Document(
        title=title,
        day=date.fromtimestamp(ended),
        passages=tuple(_within_bound(passages)),
        keywords=record.title,
        files=list(dict.fromkeys(file for turn in episode for file in turn.texts("edit")))[:_MAX_FILES],
        time=ended,
        is_search_only=not has_substance,
        family=record.family,
        data={"is_side_question": is_side_question(record)},
    )


def _passages(turn: Turn, outcome: str, addenda: list[Passage]) -> Iterator[Passage]:
    if turn.request:
        yield Passage(turn.request, role="request", turn=turn.id)
    for step in turn.steps:
        if step.kind in ("remark", "objection", "answer"):
            yield Passage(_users_words(step), role="user", turn=turn.id)
    if outcome:
        yield Passage(outcome, role="outcome", turn=turn.id)
        yield from addenda
    for reply in turn.texts("reply"):
        if reply != outcome and substance_of(reply):
            yield Passage(_shortened(reply, _MAX_PROSE_CHARS), turn=turn.id)


def _users_words(step: Step) -> str:
    """Quote what the user said within a turn, with what it answered or refused."""
    if step.kind == "answer" and step.about:
        return f"{step.text} (asked: {step.about})"
    if step.kind == "objection" and step.about:
        return f"{step.text} (refusing `{_shortened(' '.join(step.about.split()), 100)}`)"
    return step.text


def _failures(failures: Sequence[Failure], turns: set[str]) -> Iterator[Passage]:
    """Yield one passage for each error, with a remedy if any of its failures had one."""
    ordered = sorted((failure for failure in failures if failure.turn in turns), key=lambda one: bool(one.remedy))
    for failure in {failure.signature: failure for failure in ordered}.values():
        remedy = f"\nRemedy: {failure.remedy.in_words()}" if failure.remedy else ""
        yield Passage(f"`{failure.command}`\nError: {failure.error}{remedy}", role="failure", turn=failure.turn)


def _reports(episode: list[Turn]) -> Iterator[Passage]:
    return (Passage(text, role="report", turn=turn.id) for turn in episode for text in turn.texts("report"))


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def _within_bound(passages: list[Passage]) -> list[Passage]:
    """Fit the passages into one document. Those with a role come first, and the longest of them are shortened."""
    room = MAX_DOCUMENT_CHARS
    chief = sorted((at for at, passage in enumerate(passages) if passage.role), key=lambda at: len(passages[at].text))
    kept: dict[int, Passage] = {}
    for done, at in enumerate(chief):
        kept[at] = passages[at]._replace(text=_shortened(passages[at].text, max(1, room // (len(chief) - done))))
        room -= len(kept[at].text)
    for at in reversed(range(len(passages))):
        if at not in kept and len(passages[at].text) <= room:
            kept[at] = passages[at]
            room -= len(passages[at].text)
    return [kept[at] for at in sorted(kept)]
