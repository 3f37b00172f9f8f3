"""What a prompt asks for: a topic, some days, the current work, or nothing."""

import os
import re
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from ..hosts.prompts import split_attachments
from ..language.terms import terms_of
from ..language.topics import TopicModel, own_terms
from ..project import Project
from ..text.cleaning import clean
from ..text.dates import Span
from .current_work import current_work, task_text
from .prompt_history import PromptHistory, is_page
from .query import subject_of, ticket_marks, topic_log_odds

MAX_PROMPT_CHARS = 1_000_000
PROMPT, ATTACHMENTS = "the prompt", "the prompt's attachments"
CURRENT_WORK, PERIOD = "today's journal and the active tasks", "the days that the prompt names"
TASK = "the task that the agent opened"

# A prompt that has only these words and one of the cues leaves the choice of work to the agent.
_GETTING_TO_WORK = """
    active afternoon agent ahead assistant autonomous autonomously back begin best carry catch check choose complete
    continue cool cron current daily day doing evening execute find fine finish follow go going good great hello hey
    hi hourly important instructions item job keep last leave left loop make middle morning move need next nice night
    nightly normal ok okay open pending perfect pick plan previous priority proceed productive progress prompt queue
    ready regular remind resume right routine run scheduled select session sounds start state status step stop stopped
    sure take task thank thanks thing time today unattended useful usual wake want work workflow yeah yep yes
"""
_GO_ON = (
    r"\b(?:continue|resume|proceed|carry on|go (?:on|ahead)|keep (?:going|working|at it)|(?:back|get) to work|wake up"
    r"|get started|what(?:'s| is|’s)? next|next (?:task|step|item|thing)|pick (?:up|a|the|something)|your"
    r"|(?:start|begin|autonomous|scheduled|unattended)\b.*\b(?:run|session|work|loop)|work on (?:something|whatever))"
)
_LEFT_OFF = (
    r"\b(?:le(?:ft|ave) (?:it |things )?off|where (?:were|was|are) (?:we|i|you)|catch me up"
    r"|where did we (?:stop|get to)|what (?:were|was|did|have) (?:we|i|you) (?:been )?(?:do|work)"
    r"|(?:last|previous) (?:time|session))"
)
_LOOKING_BACK = """
    accomplish achieve activity ask change conversation day decide discuss end entry finish go happen journal leave
    left log made note progress recap remember remind session show standup summarise summarize summary talk tell thing
    time work write
"""
_UNATTENDED = r"autonomous|unattended|scheduled|cron|heartbeat|nobody is watching"
_CHOOSES_WORK = (
    r"planned next|work queue|queue-\w+\.md|task selection|next (?:task|item)|highest.priority"
    r"|(?:select|pick|choose)\w* (?:\w+ ){0,4}(?:task|item|work)"
)
_RETRIES = 2


class Attempt(NamedTuple):
    """Queries whose results are pooled."""

    origin: str
    queries: tuple[str, ...] = ()
    excluded_paths: frozenset[str] = frozenset()
    period: Span | None = None
    """If this is set, the newest documents of the period are given instead of a query's results."""
    latest: tuple[str, ...] = ()
    """The newest document of the first of these kinds that has one says where the work was left, and comes first."""
    is_doubtful: bool = False
    """Whether the prompt reads like a chore, so that it is searched for only if it has a note's rare word."""


class Plan(NamedTuple):
    attempts: tuple[Attempt, ...] = ()
    is_pooled: bool = False
    """Whether the attempts share the slots. Otherwise the first that finds anything is the answer."""
    prompt: str = ""

    @property
    def has_topic(self) -> bool:
        return any(attempt.origin != CURRENT_WORK and not attempt.is_doubtful for attempt in self.attempts)


def checked_prompt(prompt: str) -> str:
    if len(prompt) > MAX_PROMPT_CHARS:
        raise AmbientError(f"the prompt is longer than the limit of {MAX_PROMPT_CHARS:,} characters")
    return clean(prompt)


def _is_within(text: str, words: str) -> bool:
    undated = re.sub(r"\d{4}-\d\d-\d\d|\d\d?:\d\d(?::\d\d)?", " ", text)
    return len(text) < 400 and set(terms_of(undated)) <= set(terms_of(words, "english"))


def _parts(prompt: str) -> tuple[str, str]:
    """Split a prompt into what was typed and what was attached. A file's name alone is not a topic."""
    typed, attached = split_attachments(prompt)
    if not attached:
        return typed, ""
    names = {os.path.basename(name) for name in attached}
    unnamed = " ".join(word for word in typed.split() if os.path.basename(word.strip("`'\".,:@")) not in names)
    is_bare = _is_within(unnamed, f"{_GETTING_TO_WORK} attached described file look read see")
    return "" if is_bare else typed, "\n".join(attached.values())


def opening_text(prompt: str) -> str:
    """Return the prompt in the form that `PromptHistory` stores."""
    return "\n".join(_parts(checked_prompt(prompt))).strip()


def asks_to_go_on(text: str) -> bool:
    return (
        len(text) < 400
        and bool(re.search(f"{_GO_ON}|{_LEFT_OFF}", text.lower()))
        and _is_within(text, _GETTING_TO_WORK)
    )


def _attempt(origin: str, text: str, project: Project, topics: TopicModel) -> Attempt | None:
    subject, periods = subject_of(text, project.today)
    if periods and _is_within(subject, _LOOKING_BACK):
        return Attempt(PERIOD, period=_whole(periods))
    terms = {*terms_of(subject), *ticket_marks(subject)}
    if not terms or asks_to_go_on(text):
        return None
    if topic_log_odds(text, terms, topics) >= 0:
        return Attempt(origin, (text,))
    return Attempt(origin, (text,), is_doubtful=True) if own_terms(terms, topics.everyday) else None


def search_plan(project: Project, query: str, *, has_window: bool) -> Plan:
    """Plan to search for any words. A query that only names some days, or is empty, lists what happened then."""
    text = checked_prompt(query)
    subject, periods = subject_of(text, project.today)
    if (periods and _is_within(subject, _LOOKING_BACK)) or (has_window and not text.strip()):
        return Plan((Attempt(PERIOD, period=_whole(periods or [(date.min, date.max)])),))
    return Plan((Attempt("the query", (text,)),))


def _whole(periods: list[Span]) -> Span:
    return min(first for first, _ in periods), max(last for _, last in periods)


def has_subject(text: str, project: Project, topics: TopicModel) -> bool:
    attempt = _attempt(PROMPT, text, project, topics)
    return bool(attempt and attempt.queries and not attempt.is_doubtful)


def later_plan(project: Project, prompt: str, topics: TopicModel) -> Plan:
    """Plan to recall only the prompt's own topic. Attached files come second, or they would swamp it."""
    return _own_plan(project, _parts(checked_prompt(prompt)), topics)


def task_plan(task: Path, topics: TopicModel) -> Plan:
    """Plan to recall the notes on a task that the agent has picked."""
    text = clean(task_text(task))
    if not topics.has_topic(set(terms_of(text))):
        return Plan()
    return Plan((Attempt(TASK, (text,), frozenset([str(task)])),), prompt=text)


def _own_plan(project: Project, texts: tuple[str, ...], topics: TopicModel) -> Plan:
    named = zip((PROMPT, ATTACHMENTS), texts, strict=True)
    attempts = (_attempt(origin, text, project, topics) for origin, text in named if text.strip())
    return Plan(tuple(filter(None, attempts)), prompt="\n".join(texts))


def opening_plan(project: Project, prompt: str, history: PromptHistory, topics: TopicModel) -> Plan:
    parts = _parts(checked_prompt(prompt))
    whole = "\n".join(parts).strip()
    standing = history.standing_lines(whole)
    texts = tuple("\n".join(line for line in part.split("\n") if line not in standing) for part in parts)
    plan, own = _own_plan(project, texts, topics)._replace(prompt=whole), "\n".join(texts).strip()

    def work_in_hand() -> Attempt:
        queries, paths = current_work(project, topics)
        is_asked = re.search(_LEFT_OFF, own.lower()) and not is_page(own)
        return Attempt(
            CURRENT_WORK, queries, paths, latest=("conversation", "journal") if is_asked else ("conversation",)
        )

    if is_page(own) and re.search(_UNATTENDED, own.lower()) and re.search(_CHOOSES_WORK, own.lower()):
        return plan._replace(attempts=(work_in_hand(),))  # It says how to work, but not on what.
    if not plan.attempts:
        is_open = not own or asks_to_go_on(own) or (bool(standing) and not terms_of(own))
        return plan._replace(attempts=(work_in_hand(),)) if is_open else plan
    # A long prompt that is repeated exactly is probably a retry, but after many repeats it is a scheduled job.
    if times := is_page(own) and history.times_seen(whole):
        return plan._replace(attempts=(*plan.attempts, work_in_hand()), is_pooled=times >= _RETRIES)
    return plan
