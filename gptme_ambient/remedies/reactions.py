"""What was said around a remedy: the agent's explanation, and the user's objection."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..hosts.steps import USERS_KINDS, Step
from ..text.secrets.opaque import without_opaque_words
from ..text.shell import parse
from .signatures import names_in

_MAX_SAID_CHARS = 180
_NARRATES = (
    r"(?i).*\b(?:let me|let's|i'll|i will)\b|\W*(?:now\b|next\b|good|great|perfect|ok\b|all\b|i need to|i should)"
)
_GIVES_A_CAUSE = r"(?i)\b(?:because|due to|caused by|(?:issue|problem|cause) is|(?:does ?n[o']t|doesn’t) support)\b"
_EXPLAINS = (
    r"(?i)\b(?:since|needs?|requires?|only|must|stale|instead|missing|picking up|picks up"
    r"|(?:does|do|is|are|was|has|can)(?:n't|n’t|'t| ?not)|has no|there's no|is (?:down|behind|ahead)|expired|conflicts?"
    r"|wants|expects|uses|wrong|outdated|too old|lacks)\b"
)
_FORBIDS = (
    r"(?i)\b(?:never|(?:don'?t|do not|dont) (?:ever|you|do (?:that|this)|use|run|force|skip|bypass|touch|delete|pass)"
    r"|should(?:n'?t| not) have|why (?:did|would) you|who told you|(?:not|never) allowed|stop (?:doing|using|running)"
    r"|(?:undo|revert) (?:that|this|it)|i (?:did not|didn'?t) (?:ask|say|want|tell)|i told you|not (?:ok|acceptable)"
    r"|you (?:just )?(?:wiped|deleted|destroyed|overwrote|lost|broke)|that (?:wiped|deleted|destroyed|overwrote))\b"
)
_DISAGREES = (
    r"(?i)\W*(?:no+\b(?! (?:need|worries|problem|thanks|rush))|nope|stop|wait|wtf|please don'?t|don'?t|do not)\b"
)
_POINTS_BACK = r"(?i)\b(?:that|this|it|again|you)\b"


def explanation_in(steps: Sequence[Step], error: str, remedy: str) -> str:
    """The first sentence in which the agent says what is wrong, among the steps from a failure to its remedy."""
    subject = names_in(f"{error} {remedy}")
    for reply in [step.text for step in steps if step.kind == "reply"][:3]:
        for sentence in _sentences(reply)[:3]:
            is_whole = len(sentence.split()) >= 4 and len(sentence) <= _MAX_SAID_CHARS
            explains = re.search(_GIVES_A_CAUSE, sentence) or (
                re.search(_EXPLAINS, sentence) and subject & names_in(sentence)
            )
            if is_whole and explains and not re.match(_NARRATES, sentence):
                return without_opaque_words(sentence.rstrip(":"))
    return ""


def rebuke_of(command: str, after: Sequence[Step], *, is_risky: bool, has_edited: bool) -> str:
    """The user's next words, if they object to a command. `has_edited` says that the turn had changed files before."""
    at = next((at for at, step in enumerate(after) if step.kind in USERS_KINDS), None)
    if at is None or after[at].kind == "answer":
        return ""
    said = after[at].text[:400]
    forbids, disagrees = re.search(_FORBIDS, said), re.match(_DISAGREES, said)
    if not (forbids or disagrees):
        return ""
    own_words = set(re.findall(r"[a-z]{3,}", command.lower())) - {"run", "git", "test", "the", "and", "user", "home"}
    is_named = own_words.intersection(re.findall(r"[a-z]{3,}", said.lower()))
    went_on = [step for step in after[:at] if step.kind == "edit" or does_something(step)]
    is_last = after[at].kind != "objection" and len(went_on) <= 1 and all(step.kind != "edit" for step in went_on)
    points_back = forbids and re.search(_POINTS_BACK, said)
    if (is_named and (forbids or is_last)) or (is_risky and (points_back or is_last)):
        return quotation(said)
    return quotation(said) if is_last and (points_back or not has_edited) else ""


def reason_for_refusal(after: Sequence[Step]) -> str:
    """What the user typed with a refusal, or straight after it if that reads as an objection."""
    for step in after[:2]:
        if step.kind == "objection" or (step.kind in USERS_KINDS and re.search(_FORBIDS, step.text[:400])):
            return quotation(step.text)
        if step.kind in USERS_KINDS:
            return quotation(step.text) if re.match(_DISAGREES, step.text) else ""
    return ""


def quotation(text: str) -> str:
    """The first sentences of a text, as far as they fit."""
    kept = ""
    for sentence in _sentences(text):
        if kept and len(kept) + len(sentence) >= _MAX_SAID_CHARS:
            break
        kept = f"{kept} {sentence}".strip()
    return without_opaque_words(kept)[: 2 * _MAX_SAID_CHARS]


def _sentences(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"\n|(?<=[.!?]) ", text[:2000]) if part.strip()]


def does_something(step: Step) -> bool:
    return step.kind == "command" and not all(part.only_looks for part in parse(step.text))
