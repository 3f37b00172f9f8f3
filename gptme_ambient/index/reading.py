"""Reading the index: shortlists, stored documents, and how many documents hold a term."""

import json
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from copy import copy
from datetime import date, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import tantivy
from tantivy import Occur, Query

from .sources.documents import Document, Passage
from .state import EVERY, SEGMENTS_FOLDER, WRITING_FILE, IndexState, commit_of, read_state, stored_key

# These fields hold terms. Documents that only `search` finds have their own, so they change no statistic of recall.
RECALLED, SEARCH_ONLY = "terms", "search_terms"


def index_time(seconds: float) -> float:
    """Convert a timestamp to the index's form: the local day's ordinal, with the time of day as a fraction."""
    clock = datetime.fromtimestamp(seconds)
    return clock.toordinal() + (clock.hour * 3600 + clock.minute * 60 + clock.second) / 86_400


class Hit:
    """A document as the index holds it. Its terms and its text are unpacked when they are asked for."""

    def __init__(self, stored: tantivy.Document) -> None:
        self._stored = stored
        self.key: str = stored["key"][0]
        self.part: int = stored["part"][0]
        """This is its position among the documents of its id."""
        self.address = f"{self.key}{self.part:06}"
        self.source_key, _, self.id = json.loads(self.key).partition(":")
        self.time: float = stored["time"][0]
        """This is its day's ordinal, with the time of day as a fraction."""
        self.day = date.fromordinal(int(self.time))

    @cached_property
    def terms(self) -> list[list[str]]:
        """Three lists of terms in reading order: the title's, the labels' and the text's."""
        return [line.split() for line in (self._stored[RECALLED] or self._stored[SEARCH_ONLY])[0].split("\n")[:3]]

    @cached_property
    def counts(self) -> Counter[str]:
        title, labels, text = self.terms
        return Counter(title * 3 + labels * 2 + text)

    @property
    def language(self) -> str:
        return self.document.language

    @cached_property
    def document(self) -> Document:
        stored = json.loads(bytes(self._stored["stored"][0]))
        passages = tuple(Passage(text, heading, role, None, turn) for text, heading, role, turn in stored[2])
        return Document(*stored)._replace(day=self.day, passages=passages)


class Scope(NamedTuple):
    """Which documents a look-up may find."""

    source_keys: Collection[str] | None = None
    since: date | None = None
    until: date | None = None
    is_search: bool = False
    before: float | None = None
    """Unlike `since` and `until`, this is a timestamp, in seconds since 1970."""

    def holds(self, hit: Hit) -> bool:
        return (
            (self.source_keys is None or hit.source_key in self.source_keys)
            and (self.since or date.min) <= hit.day <= (self.until or date.max)
            and (self.before is None or hit.time < index_time(self.before))
            and (self.is_search or not hit.document.is_search_only)
        )


class _Idf(dict[str, float]):
    def __init__(self, frequency: Callable[[str], int], size: int) -> None:
        self._frequency, self._size = frequency, size

    def __missing__(self, term: str) -> float:
        self[term] = value = math.log((1 + self._size) / (1 + self._frequency(term))) + 1
        return value


class Index:
    """One commit of the index. Later updates do not change what it answers."""

    def __init__(self, engine: tantivy.Index, state: IndexState) -> None:
        engine.config_reader("manual")
        self.engine, self.state = engine, state
        self._schema, self._searcher = engine.schema, engine.searcher()
        self._use(RECALLED)

    def for_search(self) -> "Index":
        """Return the same commit, with the documents that only a search may find."""
        wider = copy(self)
        wider._use(RECALLED, SEARCH_ONLY)
        return wider

    def _use(self, *fields: str) -> None:
        self._fields = fields
        # As a method, this would put the index in a reference cycle with `idf`, and keep its files mapped.
        self.frequency = partial(_frequency, self._searcher, self.state.surplus, SEARCH_ONLY in fields)
        """How many documents hold a term."""
        self.size = self.frequency(EVERY)
        self.idf: dict[str, float] = _Idf(self.frequency, self.size)
        """This maps a term to its IDF, smoothed as in scikit-learn."""

    def count(self, terms: Iterable[str]) -> int:
        """Count the documents that hold all the terms."""
        result: Any = self._searcher.search(self._holding(terms, Occur.Must), 1)
        return int(result.count)

    def shortlist(self, terms: Iterable[str], limit: int, scope: Scope) -> list[Hit]:
        """Find the best documents by BM25, without letting the parts of one long note crowd out the other notes.

        The query is built from terms, so no text is ever parsed as syntax.
        """
        query = self._within(self._holding(terms, Occur.Should), scope)
        hits = self._fetch(query, limit)
        key, parts = max(Counter(hit.key for hit in hits).items(), key=lambda item: item[1], default=("", 0))
        if len(hits) == limit and parts > max(3, limit // 3):
            others = Query.boolean_query([(Occur.Must, query), (Occur.MustNot, self._term("key", key))])
            hits = [hit for hit in hits if hit.key == key][:3] + self._fetch(others, limit - 3)
        return hits

    def newest(self, terms: Iterable[str], limit: int, scope: Scope) -> list[Hit]:
        """Find the newest documents that hold all the terms."""
        return self._fetch(self._within(self._holding([EVERY, *terms], Occur.Must), scope), limit, "time")

    def tagged(self, tag: str, limit: int, scope: Scope) -> list[Hit]:
        """Find the newest documents with a tag."""
        return self._fetch(self._within(self._term("tags", tag), scope), limit, "time")

    def terms_containing(self, part: str, limit: int) -> list[str]:
        """Find longer terms that contain this one, such as compounds, in the first documents that have any."""
        if not part.isalpha():
            return []
        hits = self._fetch(_any_of([Query.regex_query(self._schema, f, f"[^=]*{part}.*") for f in self._fields]), limit)
        return sorted({term for hit in hits for term in hit.counts if part in term and term.isalpha()})

    def parts_of(self, source_key: str, id: str) -> list[Hit]:
        query = self._term("key", stored_key(source_key, id))
        result: Any = self._searcher.search(query, 1)
        return sorted(self._fetch(query, result.count), key=lambda hit: hit.part) if result.count else []

    def of_source(self, source_key: str) -> Iterator[Hit]:
        query = self._term("source", source_key)
        for _, address in self._searcher.search(query, max(1, self._searcher.num_docs), count=False).hits:
            yield Hit(self._searcher.doc(address))

    def _term(self, field: str, text: str) -> Query:
        return Query.term_query(self._schema, field, text, "freq" if field in self._fields else "basic")

    def _holding(self, terms: Iterable[str], occur: Occur) -> Query:
        return Query.boolean_query([(occur, _any_of([self._term(f, term) for f in self._fields])) for term in terms])

    def _within(self, query: Query, scope: Scope) -> Query:
        limits = []
        if scope.source_keys is not None:
            limits.append(Query.term_set_query(self._schema, "source", list(scope.source_keys)))
        if scope.since or scope.until or scope.before:
            first, end = float((scope.since or date.min).toordinal()), (scope.until or date.max).toordinal() + 1.0
            if scope.before:
                end = min(end, index_time(scope.before))
            limits.append(Query.range_query(self._schema, "time", tantivy.FieldType.Float, first, end, True, False))
        clauses = [(Occur.Must, Query.const_score_query(limit, 0)) for limit in limits]
        return Query.boolean_query([(Occur.Must, query), *clauses]) if clauses else query

    def _fetch(self, query: Query, limit: int, order: str | None = None) -> list[Hit]:
        found = self._searcher.search(query, limit, count=False, order_by_field=order)
        return [Hit(self._searcher.doc(address)) for _, address in found.hits]


def _frequency(searcher: tantivy.Searcher, surplus: Mapping[str, int], is_search: bool, term: str) -> int:
    count = max(0, searcher.doc_freq(RECALLED, term) - surplus.get(term, 0))
    return count + searcher.doc_freq(SEARCH_ONLY, term) if is_search else count


def _any_of(queries: list[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.boolean_query([(Occur.Should, query) for query in queries])


def is_index_fault(error: BaseException) -> bool:
    """Whether the error may mean a damaged index, which raises any exception or a Rust panic (a `BaseException`)."""
    return isinstance(error, Exception) or type(error).__name__ == "PanicException"


def open_index(folder: Path, *, allows_stale: bool = False) -> Index | None:
    """Open the stored index. Return None if it is missing, damaged, of another format or in mid-update.

    `allows_stale` also accepts an index that is being updated, whose counts may be a little off.
    """
    try:
        is_changing = allows_stale and (folder / WRITING_FILE).exists()
        state = read_state(folder)
        if not is_changing and commit_of(folder)[0] != state.commit:
            return None
        index = Index(tantivy.Index.open(str(folder / SEGMENTS_FOLDER)), state)
        # Check again, since a builder may have committed meanwhile.
        return index if allows_stale or commit_of(folder)[0] == state.commit else None
    except BaseException as error:
        if not is_index_fault(error):
            raise
        return None
