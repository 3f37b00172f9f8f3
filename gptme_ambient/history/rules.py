"""Rules that the user has given more than once. They are only ever proposed, since telling them is unsure."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..hosts.steps import USERS_KINDS
from ..language.terms import terms_of
from ..language.topics import load_topics
from .records import Record

_MAX_MESSAGE_CHARS, _MAX_SENTENCE_CHARS = 1_000, 200
_MAX_CHORE_WORDS = 25
_LEAST_CONVERSATIONS = 2
_LEAST_SECONDS = 2 * 86_400
# Of the conversations in which the user has a word at all, in this share it must come with the same chore.
_LEAST_SHARE = 0.5

_OPENS = (
    r"(?:^|[,;:(] ?| - |\b(?:and|then|but) )(?:(?:ok|okay|no|yes|also|oh|just|now|please|pls|let'?s|first"
    r"|(?:can|could) (?:you|we)|(?:you|we) (?:should|must|need to)|don'?t forget to|remember to|make sure to)\b[ ,!]*)*"
)
_STATES_A_RULE = (
    rf"{_OPENS}(?:(?:you|we|i) )?(?:always|never(?! mind)|prefer|avoid|only use|stop \w+ing"
    r"|use .{1,40} (?:not|instead of|rather than))\b|(?<!we )(?<!i )(?<!you )(?<!they )"
    rf"{_OPENS}(?:don'?t|do not|make sure|remember to) (?!worry|bother)"
    r"|\b(?:from now on|in (?:the )?future,|every time you|whenever you)"
)
_IS_FOR_ONCE = r"\b(?:for now|yet|this time|right now|anything|just (?:let|tell|answer))\b"
_RULE_WORDS = "always never prefer avoid only use stop instead rather don't dont do not make sure remember please"
# A rule often rides on a chore, as "draft" does in "open a draft PR". These say how each chore is asked for.
_CHORES = {
    "commits": rf"{_OPENS}commit\b(?! (?:hash|message|sha|is|was))",
    "pushes": rf"{_OPENS}push\b",
    "pull requests": r"\b(?:open|create|raise|make|submit|push and)\b(?: \S+){0,3} (?:pr|mr|\w+ request)\b",
    "branches": r"\b(?:create|start|make|cut)\b(?: \S+){0,3} branch\b|\b(?:switch|back) to (?:main|master)\b",
    "issues": r"\b(?:open|create|raise|log|file|add)\b(?: \S+){0,3} (?:issue|ticket)s?\b",
    "replies": rf"{_OPENS}(?:reply|respond)\b",
    "releases": rf"{_OPENS}(?:release|deploy|publish|merge)\b(?! conflict)",
    "tests": r"\b(?:write|add|craft|create|do)\b(?: \S+){0,3} (?:tests?|tdd)\b",
}
# Common ways of doing a chore, whose words are too everyday to stand out by themselves.
_MANNERS = (
    ("pull requests", "draft", r"\bdraft\b"),
    ("pull requests", "template", r"\btemplate\b"),
    ("commits", "changelog", r"change ?log|changeset"),
    ("commits", "conventional", r"\bconventional\b"),
    ("commits", "sign", r"\bsign(?:ed)?[- ]?off\b|co-?author"),
    (
        "commits",
        "lint first",
        r"\b(?:lint|format|fmt)\w*\b.*\b(?:then|and) commit|\b(?:lint|format|fmt)\w*\b.* (?:first|before)",
    ),
    ("branches", "latest main", r"\b(?:latest|fresh|up.to.date)\b|\boff (?:of )?(?:main|master|develop)\b"),
    ("replies", "commit sha", r"\b(?:sha|hash)\b"),
    ("releases", "squash", r"\bsquash"),
    (
        "tests",
        "fail first",
        r"\btdd\b|\btests? first\b|\bfirst (?:write|add|craft)|\bfailing test|should fail|fails before",
    ),
)
_IS_PASTED = r"^\s*(?:[>+*#|/$`]|- |\d+[.)] )|^ {2}|\w+\.\w+:\d|://"


class Saying(NamedTuple):
    """A sentence of the user's."""

    text: str
    time: float
    family: str
    conversation: str
    """What `show` takes."""
    turn: str


class Rule(NamedTuple):
    chore: str
    """What it is about, such as "commits". It is empty for a sentence that is worded as a rule."""
    keys: Sequence[str]
    """The words that its sayings have in common, in each way that they were grouped."""
    sayings: Sequence[Saying]
    """One for each conversation, the oldest first."""


def sayings_of(record: Record) -> Iterator[Saying]:
    """What was typed, and is short enough not to have been pasted or written by a program."""
    for turn in () if record.is_headless else record.turns():
        for step in turn.steps:
            if step.kind in USERS_KINDS and len(step.text) <= _MAX_MESSAGE_CHARS:
                for line in step.text.split("\n"):
                    for sentence in () if re.search(_IS_PASTED, line) else re.split(r"(?<=[.!?]) +", line.strip()):
                        if 8 <= len(sentence) <= _MAX_SENTENCE_CHARS:
                            yield Saying(sentence, step.time, record.family, record.id, turn.id)


def repeated_rules(sayings: Sequence[Saying]) -> list[Rule]:
    """The most often given first. A sentence counts toward one rule only."""
    sayings = sorted(sayings, key=lambda saying: saying.time)
    found = [*_riding(sayings), *_stated(sayings)]
    rules: list[Rule] = []
    for rule in sorted(found, key=lambda rule: -len(_one_each(rule.sayings))):
        if len(_one_each(rule.sayings)) < _LEAST_CONVERSATIONS:
            break
        if same := next((other for other in rules if _overlaps(rule.sayings, other.sayings)), None):
            rules[rules.index(same)] = same._replace(keys=[*same.keys, *rule.keys])
        else:
            rules.append(rule)
    return [rule._replace(sayings=_one_each(rule.sayings)) for rule in rules]


def _overlaps(group: Sequence[Saying], others: Sequence[Saying]) -> bool:
    return 2 * len(set(group).intersection(others)) >= len(group)


def _one_each(sayings: Sequence[Saying]) -> list[Saying]:
    first: dict[str, Saying] = {}
    for saying in sayings:
        first.setdefault(saying.family, saying)
    return list(first.values())


def _stated(sayings: Sequence[Saying]) -> Iterator[Rule]:
    """Sentences that are worded as rules, grouped with the oldest that has much the same words."""
    groups: list[tuple[frozenset[str], list[Saying]]] = []
    for saying in sayings:
        text = saying.text.lower().replace("’", "'")
        cue = re.search(_STATES_A_RULE, text)
        if not cue or text.endswith(("?", ":")) or re.search(_IS_FOR_ONCE, text):
            continue
        terms = _words(text[cue.start() :]) - _words(_RULE_WORDS)
        alike = (group for first, group in groups if len(first & terms) >= max(2, 0.6 * min(len(first), len(terms))))
        if (group := next(alike, None)) is not None:
            group.append(saying)
        elif len(terms) >= 2:
            groups.append((terms, [saying]))
    return (Rule("", [" ".join(sorted(terms))], group) for terms, group in groups)


def _riding(sayings: Sequence[Saying]) -> Iterator[Rule]:
    """Sentences that ask for a chore in the same manner, or with the same word that the user seldom has otherwise."""
    users: dict[str, set[str]] = defaultdict(set)
    groups: dict[tuple[str, str], list[Saying]] = defaultdict(list)
    in_a_manner: dict[tuple[str, str], list[Saying]] = defaultdict(list)
    for saying in sayings:
        text = saying.text.lower().replace("’", "'")
        terms = _words(text)
        for term in terms:
            users[term].add(saying.family)
        chores = [chore for chore, pattern in _CHORES.items() if re.search(pattern, text)]
        for chore, manner, pattern in _MANNERS:
            if chore in chores and re.search(pattern, text):
                in_a_manner[chore, manner].append(saying)
        for chore in chores if len(text.split()) <= _MAX_CHORE_WORDS else ():
            for term in sorted(terms - _words(chore) - load_topics().everyday):
                groups[chore, term].append(saying)
    for (chore, manner), group in in_a_manner.items():
        yield Rule(chore, [manner], group)
    for (chore, term), group in groups.items():
        is_habit = group[-1].time - group[0].time >= _LEAST_SECONDS  # Within a day or two it may be one task.
        if is_habit and len(_one_each(group)) >= max(_LEAST_CONVERSATIONS + 1, _LEAST_SHARE * len(users[term])):
            yield Rule(chore, [term], group)


@lru_cache(maxsize=64)
def _words(text: str) -> frozenset[str]:
    return frozenset(term for term in terms_of(text, "english") if term.isalpha())
