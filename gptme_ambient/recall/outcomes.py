"""The excerpt of a conversation: how it turned out, in whole sentences of plain prose."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from ..index.sources.documents import Document, Passage
from ..language.terms import joined_terms
from ..language.topics import subject_terms
from ..text.prose import prose_of, without_markup
from ..text.quoting import quote
from ..text.tokens import count_tokens
from .block import CONVERSATION_TITLE_CHARS
from .episodes import ADDENDUM
from .excerpts import matching_part, sureness_of_conclusion

OUTCOME_TOKENS = 120

# A sentence tells less if it adds fewer subject terms to the title, or only says that the request was carried out.
_TELLING_TERMS = 3
_REPORTS_SUCCESS = r"I(?:['’]ve| have)? successfully "
# A search quotes other words than the outcome only if they match this much more of the query.
_MIN_ADDED_SHARE = 0.25
_LABELS = {
    "request": "User",
    "user": "User",
    "failure": "Failed",
    "report": "Subagent",
    "outcome": "Agent",
    "": "Agent",
}


class _Query:
    def __init__(self, weights: Mapping[str, float], language: str) -> None:
        self.weights, self.language = weights, language

    def share_in(self, *texts: str) -> float:
        """Return how much of the query the texts hold."""
        held = self.weights.keys() & joined_terms(" ".join(texts), self.language).split()
        return math.fsum(self.weights[term] for term in held)


def cut_conversation(
    document: Document, weights: Mapping[str, float], tokens: int, language: str, *, is_search: bool
) -> str:
    """Quote the outcome, and what the conversation later changed about it. A search also shows what it matched."""
    query, lines = _Query(weights, language), []
    if outcome := _outcome(document, query):
        following = document.passages[document.passages.index(outcome) + 1 :]
        lines = [without_markup(one.text) for one in takewhile(lambda one: one.heading == ADDENDUM, following)]
        taken = count_tokens(quote("\n".join(["Outcome: ", *lines])))
        room = min(tokens - taken, max(OUTCOME_TOKENS - taken, OUTCOME_TOKENS // 2))
        if summary := _summary(outcome.text, document.title, query, room):
            lines.insert(0, f"Outcome: {summary}")
    if is_search:
        shown = [document.title[:CONVERSATION_TITLE_CHARS], *lines]
        match = max(document.passages, key=lambda passage: query.share_in(*shown, passage.text))
        if not lines or query.share_in(*shown, match.text) - query.share_in(*shown) >= _MIN_ADDED_SHARE:
            label = f"{_LABELS[match.role]}: "
            room = min(OUTCOME_TOKENS, tokens - count_tokens(quote("\n".join([*lines, label]))))
            if part := matching_part(match.text, weights, room, language):
                lines.append(label + part)
    return "\n".join(lines)


def _outcome(document: Document, query: _Query) -> Passage | None:
    """Choose the turn that matches the query best, and prefer a later one."""
    outcomes = [one for one in document.passages if one.role == "outcome" and one.heading != ADDENDUM]
    requests = {one.turn: one.text for one in document.passages if one.role == "request"}

    def relevance(at: int) -> tuple[float, int]:
        share = query.share_in(requests.get(outcomes[at].turn, ""), outcomes[at].text)
        return share * (1 + at / len(outcomes)), at

    return outcomes[max(range(len(outcomes)), key=relevance)] if outcomes else None


def _summary(reply: str, title: str, query: _Query, tokens: int) -> str:
    """Take the sentences that tell most, as far as they fit, and keep them in their order."""
    prose = prose_of(reply) or without_markup(" ".join(reply.split()))
    sentences = re.findall(r"\S.*?(?:[.!?](?<!e\.g\.)(?<!i\.e\.) (?![a-z])|[。！？]\n?|\n|$)", prose)
    chosen: list[int] = []
    for at in _by_worth(sentences, title, query):
        if count_tokens(quote(_joined(sentences, [*chosen, at]))) <= tokens:
            chosen.append(at)
        elif count_tokens(quote(_joined(sentences, chosen))) > tokens // 2:
            break
    return _joined(sentences, chosen) or matching_part(prose, query.weights, tokens, query.language)


def _by_worth(sentences: Sequence[str], title: str, query: _Query) -> list[int]:
    """A sentence is worth more if it is early, states a conclusion or matches what the title does not.

    With no query, the end of the reply counts as much as its start, since it says what was left open.
    """
    titled, title_terms = query.share_in(title), subject_terms(title)

    def worth(at: int) -> float:
        distance = at if query.weights else min(at, len(sentences) - 1 - at)
        matched = query.share_in(title, sentences[at]) - titled
        told = 0 if re.match(_REPORTS_SUCCESS, sentences[at]) else len(subject_terms(sentences[at]) - title_terms)
        substance = min(1.0, told / _TELLING_TERMS)
        return substance * (1 / (1 + distance / 2) + sureness_of_conclusion(sentences[at]) / 3) + 2 * matched

    return sorted(range(len(sentences)), key=worth, reverse=True)


def _joined(sentences: Sequence[str], chosen: Sequence[int]) -> str:
    text = ""
    for at in sorted(chosen):
        text = text + sentences[at] if not text or at - 1 in chosen else f"{text.rstrip()} […] {sentences[at]}"
    return text.rstrip()
