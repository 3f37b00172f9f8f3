"""What is going on in a conversation at one moment, as terms to look findings up by."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from ...history.findings import MAX_TYPED_CHARS
from ...history.outcomes import outcome_of
from ...hosts.events import CommandRan
from ...hosts.steps import USERS_KINDS, Step
from ...language.languages import ENGLISH, language_of
from ...language.terms import joined_terms
from ...language.topics import load_topics

Moment = Literal["opening", "prompt", "failure", "command"]

RECENT_STEPS = 12

_PROMPT_CHARS = 2_000
_COMMAND_CHARS = 300
_OUTPUT_HEAD_CHARS, _OUTPUT_TAIL_CHARS = 700, 1_300
_WORDS_CHARS = 500


class Cue(NamedTuple):
    moment: Moment
    time: float
    branch: str
    """Empty on the default branch, which says nothing about the work."""
    event: frozenset[str]
    """The terms of the prompt, or of the command and both ends of its output."""
    command: frozenset[str] = frozenset()
    error: frozenset[str] = frozenset()
    """The terms of the lines that tell how it failed."""
    said: frozenset[str] = frozenset()
    """The terms of the latest words before it."""
    phrases: frozenset[tuple[str, str]] = frozenset()
    """The pairs of adjacent terms in those words."""
    topic: float = 0.0
    """Of a prompt, the log-odds that it has a topic."""
    is_plan: bool = False


def prompt_cue(prompt: str, before: Sequence[Step], time: float, branch: str, *, is_opening: bool) -> Cue:
    event = _terms(prompt[:_PROMPT_CHARS], language_of(prompt))
    cue = Cue("opening" if is_opening else "prompt", time, branch, event, topic=load_topics().log_odds(event))
    # Some hosts have written the prompt to the transcript by now.
    earlier = [step for step in before if step.text != prompt]
    return _with_context(cue._replace(is_plan=len(prompt) > MAX_TYPED_CHARS), earlier)


def command_cue(ran: CommandRan, before: Sequence[Step], time: float, branch: str) -> Cue:
    outcome, output = outcome_of(ran.command, ran.output, ran.status), ran.output
    if len(output) > _OUTPUT_HEAD_CHARS + _OUTPUT_TAIL_CHARS:
        output = f"{output[:_OUTPUT_HEAD_CHARS]}\n{output[-_OUTPUT_TAIL_CHARS:]}"
    command, error = _terms(ran.command[:_COMMAND_CHARS]), _terms(f"{outcome.error}\n{outcome.lines}")
    moment: Moment = "failure" if outcome.has_failed else "command"
    return _with_context(Cue(moment, time, branch, command | error | _terms(output), command, error), before)


def _with_context(cue: Cue, before: Sequence[Step]) -> Cue:
    recent = before[-RECENT_STEPS:]
    words = next((step.text for step in reversed(recent) if step.kind in ("reply", *USERS_KINDS)), "")[-_WORDS_CHARS:]
    return cue._replace(said=_terms(words), phrases=frozenset(pairwise(joined_terms(words, ENGLISH).split())))


def _terms(text: str, language: str = ENGLISH) -> frozenset[str]:
    """Bare numbers are counts and times, which match by chance."""
    return frozenset(term for term in joined_terms(text, language).split() if not term[0].isdigit())
