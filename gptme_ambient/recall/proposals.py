"""What `review` proposes to save as memories: remedies that are needed again, and rules that are given again."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple

from ..errors import AmbientError, UnreadableError
from ..history.records import conversation_id
from ..history.rules import Rule, Saying, repeated_rules, sayings_of
from ..history.shell import main_part
from ..history.signatures import digest_of
from ..language.terms import terms_of
from ..memory.review import ReviewItem
from ..memory.store import Saved, Store
from ..sources.documents import Document, Passage
from ..sources.failures import REMEDIED
from ..text.quoting import counted, one_line
from .history import record_stores
from .recurring import Problem, recurring_problems
from .remedies import RemedyFinder, conversations_in, error_line
from .suggestions import settle, settled_keys

_DAYS = 90
_MOST_CONVERSATIONS = 500
_MOST_PROBLEMS = 100
_MOST_QUOTES = 3
_ID_CHARS = 8


class Quote(NamedTuple):
    day: date
    text: str
    conversation: str
    """What `show` takes."""


class Proposal(NamedTuple):
    id: str
    kind: str
    """`recurring_failure` or `repeated_rule`."""
    summary: str
    quotes: Sequence[Quote]
    """The newest first."""
    name: str
    description: str
    body: str
    """These three are those of the memory that accepting it saves."""
    keys: Sequence[str]
    """By which it is known again once it is settled, although later conversations have added to it."""

    def as_json(self) -> dict[str, Any]:
        quotes = [{"date": str(quote.day), "text": quote.text, "id": quote.conversation} for quote in self.quotes]
        return {"id": self.id, "kind": self.kind, "summary": self.summary, "quotes": quotes, "name": self.name}

    def as_review_item(self) -> ReviewItem:
        quotes = "".join(f' {quote.day}: "{quote.text}"' for quote in self.quotes if self.kind == "repeated_rule")
        return ReviewItem(self.kind, self.summary + quotes, (self.name,), f"accept {self.id}")


class Proposals:
    def __init__(self, finder: RemedyFinder, instructions: str = "") -> None:
        """`instructions` is the text of files such as AGENTS.md. What they or a memory say is not proposed."""
        self._finder, self._project, self._instructions = finder, finder.history.project, instructions

    def pending(self) -> list[Proposal]:
        memories = [entry for entry in Store(self._project).entries() if not entry.is_superseded]
        written = "\n".join([self._instructions, *(f"{entry.description}\n{entry.body}" for entry in memories)])
        lines = [set(terms_of(line, "english")) for line in written.split("\n")]
        rules = (rule for rule in repeated_rules(list(self._sayings())) if not _is_written_down(rule, lines))
        latest = self._finder.tagged(REMEDIED, 1)  # A project that has rested has the problems that it was left with.
        since = (latest[0].day if latest else self._project.today) - timedelta(_DAYS)
        found = [
            *map(_of_problem, recurring_problems(self._finder, written, since, _MOST_PROBLEMS)),
            *map(_of_rule, rules),
        ]
        settled = settled_keys(self._project)
        return [proposal for proposal in found if settled.isdisjoint(proposal.keys)]

    def accept(self, id: str) -> Saved:
        proposal, store = self._find(id), Store(self._project)
        is_taken = any(entry.name == proposal.name for entry in store.entries())
        name = f"{proposal.name}-{proposal.id}" if is_taken else proposal.name
        saved = store.save(name, "feedback", proposal.description, proposal.body, scope="project", mode="create")
        settle(self._project, list(proposal.keys))
        return saved

    def decline(self, id: str) -> Proposal:
        proposal = self._find(id)
        settle(self._project, list(proposal.keys))
        return proposal

    def _find(self, id: str) -> Proposal:
        wanted = id.strip("[] ").lower()
        if found := next((proposal for proposal in self.pending() if proposal.id == wanted), None):
            return found
        if any(key[:_ID_CHARS] == wanted for key in settled_keys(self._project)):
            raise AmbientError(f"the proposal {wanted} has been accepted or declined already")
        raise AmbientError(f"there is no proposal {one_line(id, 40)!r}; `review` lists them")

    def _sayings(self) -> Iterator[Saying]:
        """Those of the latest conversations, as far as the filter leaves them."""
        allowed = self._finder.allowed
        for store in record_stores(self._project):
            survey = store.survey()
            for key in sorted(survey, key=survey.__getitem__, reverse=True)[:_MOST_CONVERSATIONS]:
                with suppress(UnreadableError):  # `status` names it.
                    for saying in sayings_of(store.load(key)):
                        passages = (Passage(saying.text, role="user", turn=saying.turn),)
                        day = date.fromtimestamp(saying.time)
                        document = Document("", day, passages, time=saying.time, family=saying.family)
                        if allowed.left_of(saying.conversation, document):
                            yield saying


def _of_problem(problem: Problem) -> Proposal:
    failure, count = problem.failure, counted(conversations_in(problem.met), "conversation")
    error = error_line(failure.error, 160).removeprefix("Error: ")
    remedy, command = one_line(problem.remedy.in_words(problem.usual_command), 400), one_line(problem.usual_command, 60)
    description = f'When `{command}` fails with "{error}", {remedy}'
    reason = f" {one_line(problem.remedy.reason, 200)}" if problem.remedy.reason else ""
    body = (
        f"{description}.\n\n**Why:** it was met in {count}, last on {problem.met[0].hit.day}.{reason}\n\n"
        "**How to apply:** run it that way from the start."
    )
    latest = {one.hit.document.family: one for one in reversed(problem.met)}
    quotes = [
        Quote(one.hit.day, one_line(one.failure.command, 80), conversation_id(one.hit.id))
        for one in sorted(latest.values(), key=lambda one: -one.failure.time)[:_MOST_QUOTES]
    ]
    key = digest_of(f"error {failure.signature}")
    name = _name("fix", f"{main_part(failure.command).tool} {error}")
    summary = f"Met in {count}, last on {problem.met[0].hit.day}. {description}."
    return Proposal(key[:_ID_CHARS], "recurring_failure", summary, quotes, name, description, body, [key])


def _of_rule(rule: Rule) -> Proposal:
    count, latest = counted(len(rule.sayings), "conversation"), rule.sayings[::-1][:_MOST_QUOTES]
    quotes = [Quote(date.fromtimestamp(one.time), one_line(one.text, 200), one.conversation) for one in latest]
    plainest = min((quote.text for quote in quotes), key=len)
    # A rule that rides on a chore says how the chore is done. It is no order to do it.
    lead = f"How the user wants {rule.chore} done, when they ask" if rule.chore else "The user's rule"
    description = f'{lead}: "{plainest}"'
    said = "\n".join(f'- {quote.day}: "{quote.text}"' for quote in quotes)
    body = (
        f"{description}\n\n**Why:** they said so in {count}.\n\n{said}\n\n"
        "**How to apply:** unless the user asks for something else."
    )
    keys = [digest_of(f"said {rule.sayings[0].text}"), *(digest_of(f"rule {rule.chore} {key}") for key in rule.keys)]
    name = _name("rule", f"{rule.chore} {rule.keys[0]}" if rule.chore else plainest)
    summary = f"Said in {count}{f' about {rule.chore}' if rule.chore else ''}."
    return Proposal(keys[0][:_ID_CHARS], "repeated_rule", summary, quotes, name, description, body, keys)


def _is_written_down(rule: Rule, lines: Sequence[set[str]]) -> bool:
    """Whether one line has nearly all the words that its sayings share."""
    shared = set(terms_of(rule.keys[0], "english")) if rule.chore else set(rule.keys[0].split())
    return bool(shared) and any(len(shared & line) >= 0.8 * len(shared) for line in lines)


def _name(prefix: str, text: str) -> str:
    words = dict.fromkeys(re.findall(r"[^\W\d_]{2,}", text.lower()))
    return "-".join([prefix, *list(words)[:5]])[:50]
