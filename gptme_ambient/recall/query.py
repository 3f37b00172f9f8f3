"""A text as terms that one index can look up."""

import re
from collections import Counter
from collections.abc import Collection
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from ..index.corpus import Corpus
from ..index.reading import Index, Scope
from ..language.languages import ENGLISH, STOPWORDS, language_of, stem
from ..language.terms import IDENTIFIER, joined_terms, terms_of
from ..language.topics import TopicModel, own_terms
from ..text.dates import Span
from ..text.periods import periods_named

CLEAR_TOPIC = 3.0
"""These are the log-odds of a prompt that surely has a topic."""

# In a longer prompt, dates belong to a pasted log or plan, and are not what it asks about.
_MOST_DATED_CHARS = 400
_MOST_PARTS, _MOST_COMPOUNDS = 8, 20
# A word is rare if it is no everyday word, and is in at most this many documents or a hundredth of them.
_RARE_DOCUMENTS = 50
_ASKING = frozenset(
    """
    remember recall remind know knew tell told say said heard ask asked mention mentioned discuss discussed talk
    talked learn learned learnt write wrote written note notes noted information info details memory memories
    wondering wonder curious happen happened look find dig pull bring refresh quick question hey hi hello ok okay
    vaguely seem think believe
    sorry earlier previously back idea thing things stuff regarding concerning s d m t need want like give show
    """.split()
)
_ASKING_AT_END = (
    r"(?i)(?: at some point| a while (?:ago|back))?"
    r"(?:[,.?-] *(?:do you (?:remember|recall|know)|remember|rings? a bell|any ideas?)\b[\w ]{0,12})?[.?! ]{0,5}$"
)
_NUMBERED = r"(?i)\b(?:pr|mr|pull request|issue|ticket) (\d{2,6})\b"
_ASKS_WHAT_IT_IS = r"(?i)(?:what|who|when|where)(?:['’]s| is| are| does) (?:the|our|my) \w+ \w+(?: \w+)?\?"
_ASKER = frozenset("you we me i us my our anything something there what".split())


class Query(NamedTuple):
    text: str
    sequence: list[str]
    counts: Counter[str]
    lead: Counter[str]
    """The terms of its first line that says something, which in a long prompt is a title."""
    periods: list[Span]
    topic: float
    """The log-odds that it has a topic."""
    everyday: frozenset[str]
    """These are its terms that are also common in chores."""


def without_asking(text: str) -> str:
    """Remove an opening such as "Do you remember anything about", which says nothing of the subject."""
    opening = re.finditer(r"[^\W_]+", text[:200])
    run, end = [], 0
    for word in opening:
        lowered = word[0].lower()
        if (lowered not in STOPWORDS and lowered not in _ASKING) or text[word.end() : word.end() + 1] in ("-", "_"):
            break
        run.append(lowered)
        # The opening ends with a function word. What follows may be the subject, as in "about memory leaks".
        end = word.end() if lowered in STOPWORDS or lowered in ("regarding", "concerning", "remember") else end
        if lowered in ("about", "regarding", "concerning", "on") and _ASKING.intersection(run):
            break
    rest = text[end:] if _ASKER.intersection(run) and terms_of(text[end:]) else text
    return rest[:-100] + re.sub(_ASKING_AT_END, "", rest[-100:])


def asks_to_remember(text: str) -> bool:
    """Whether the prompt asks what something is, or what is remembered of it. Such a prompt always has a topic."""
    if re.fullmatch(_ASKS_WHAT_IT_IS, text.strip()):
        return True
    frame = text[: max(0, text.find(without_asking(text)[:20]))].lower()
    return bool(re.search(r"\b(?:remember|recall|remind|notes?|know|memories)\b.*\b(?:about|regarding|on)\W*$", frame))


def subject_of(text: str, today: date) -> tuple[str, list[Span]]:
    """Split a prompt into what it asks about and the periods that it names."""
    if len(text) > _MOST_DATED_CHARS:
        return text, []

    periods, undated = periods_named(text, today)
    return without_asking(undated), periods


def ticket_marks(text: str) -> list[str]:
    """List the terms that "PR 867" would have if it were written "#867", since prompts and notes may have either."""
    return list(dict.fromkeys(f"{IDENTIFIER}#{number}" for number in re.findall(_NUMBERED, text)))


def make_query(text: str, today: date, index: Index, topics: TopicModel, *, is_search: bool = False) -> Query:
    subject, periods = subject_of(text, today)
    language = language_of(text)
    others = [other for other in index.state.languages if other != language]
    sequence = _known_terms(subject, language, others, index) if others else terms_of(subject, language)
    if periods:  # A title may spell a date as the prompt does.
        sequence += [term for term in terms_of(text, language) if term not in sequence and index.frequency(term)]
    sequence += [mark for mark in ticket_marks(subject) if mark not in sequence and index.frequency(mark)]
    sequence = [
        term
        for term in sequence
        if not term.startswith(f"{IDENTIFIER}#") or index.frequency(term) or not index.frequency(term[2:])
    ]
    if is_search:
        joined = (term for pair in pairwise(subject.split()[:20]) for term in terms_of("".join(pair), language)[:1])
        sequence += [term for term in joined if term not in sequence and index.frequency(term)]
        sequence += _compounds(sequence, others, index)
    counts = Counter(sequence)
    lines = (terms_of(line, language) for line in subject[:2000].split("\n"))
    lead = next((line for line in lines if len(set(line) - topics.everyday) > 1), sequence)
    everyday = topics.everyday.intersection(counts)
    return Query(text, sequence, counts, Counter(lead[:40]), periods, topic_log_odds(text, counts, topics), everyday)


def topic_log_odds(text: str, terms: Collection[str], topics: TopicModel) -> float:
    return max(topics.log_odds(terms), CLEAR_TOPIC) if asks_to_remember(text) else topics.log_odds(terms)


def names_a_note(query: Query, corpus: Corpus, scope: Scope) -> bool:
    """Whether the query has a rare word that a note's title or a memory holds, which is then its topic."""
    index = corpus.index
    for term in own_terms(query.counts, query.everyday):
        if not 0 < index.frequency(term) <= (most := max(_RARE_DOCUMENTS, index.size // 100)):
            continue
        for hit in index.newest([term], most, scope):
            place = corpus.source_of(hit).topics_in
            if place == "text" or (place == "titles" and term in hit.terms[0]):
                return True
    return False


def _compounds(terms: list[str], languages: list[str], index: Index) -> list[str]:
    """Find the indexed terms that contain an unknown one. A compound ends in the stem that its own language gives."""
    unknown = [term for term in dict.fromkeys(terms) if len(term) > 3 and not index.frequency(term)][:_MOST_PARTS]
    stems = (stem(term, language) for term in unknown for language in languages)
    parts = dict.fromkeys([*unknown, *(part for part in stems if len(part) > 3)])
    wholes = (whole for part in parts for whole in index.terms_containing(part, 10)[:_MOST_COMPOUNDS])
    return list(dict.fromkeys(wholes))


def _known_terms(text: str, language: str, others: list[str], index: Index) -> list[str]:
    """A few words do not show their language, so a word that no document holds is tried in those of the notes."""
    terms: list[str] = []
    for word in text.split():
        own = joined_terms(word, language).split()
        if own and not any(map(index.frequency, own)):
            readings = (joined_terms(word, other).split() for other in others)
            # A word that gives no term in one of the notes' languages is a stop word of that language.
            own = next((r for r in readings if any(map(index.frequency, r)) or (not r and language == ENGLISH)), own)
        terms += own
    return terms
