"""`ranker = "sklearn"`: whole notes under scikit-learn's TfidfVectorizer, as most recipes have it."""

from __future__ import annotations

import io
import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer

from ..errors import UnreadableError
from ..index.terms import terms_of
from ..storage import write_files
from .index import FORMAT, Indexed
from .ranking import SHORTLIST, Candidate, Query
from .sources import Source
from .survey import Survey, source_of, take_survey

FLOOR = 0.3
VECTORIZER_OPTIONS = {"stop_words": "english", "max_features": 10_000}


class Recipe:
    def __init__(self, cache_folder: Path, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._vectorizer: Any = TfidfVectorizer(**VECTORIZER_OPTIONS)
        self._matrix: Any = None
        self._notes: list[tuple[str, str, int]] = []
        survey, cache = take_survey(sources), cache_folder / "sklearn.npz"
        stamp = f"{FORMAT} {survey.fingerprint}"
        try:
            self._load(cache, stamp)
        except Exception:  # however a cache is damaged, the answer is to build it again
            self._fit(survey)
            if self._matrix is not None:
                with suppress(OSError):
                    self._save(cache, stamp)

    def _load(self, cache: Path, stamp: str) -> None:
        with np.load(cache, allow_pickle=False) as arrays:
            stored = json.loads(arrays["json"].tobytes())
            if stored["stamp"] != stamp:
                raise ValueError("the notes have changed")
            shape = len(stored["notes"]), len(stored["terms"])
            matrix = csr_matrix((arrays["data"], arrays["indices"], arrays["indptr"]), shape)
            vectorizer = TfidfVectorizer(**VECTORIZER_OPTIONS, vocabulary=stored["terms"])
            vectorizer.idf_ = arrays["idf"]
        self._vectorizer, self._matrix, self._notes = vectorizer, matrix, stored["notes"]

    def _fit(self, survey: Survey) -> None:
        texts = []
        for key in sorted(survey.stamps):
            source, name = source_of(key, self._sources)
            with suppress(UnreadableError):
                if note := source.read(name):
                    self._notes.append((key, note.title, note.day.toordinal()))
                    title = "" if note.title in note.body else note.title
                    texts.append(f"{title}\n{note.labels}\n{note.body}")
        with suppress(ValueError):  # no note holds a word
            self._matrix = self._vectorizer.fit_transform(texts)

    def _save(self, cache: Path, stamp: str) -> None:
        terms = self._vectorizer.get_feature_names_out().tolist()
        fields = json.dumps({"stamp": stamp, "notes": self._notes, "terms": terms}).encode()
        arrays = {name: getattr(self._matrix, name) for name in ("data", "indices", "indptr")}
        buffer = io.BytesIO()
        np.savez(buffer, json=np.frombuffer(fields, np.uint8), idf=self._vectorizer.idf_, **arrays)
        write_files({cache: buffer.getvalue()}, durable=False)

    def rank(self, query: Query, since: date | None) -> list[Candidate]:
        if self._matrix is None:
            return []
        cosines = (self._matrix @ self._vectorizer.transform([query.text]).T).toarray().ravel()
        candidates: list[Candidate] = []
        for row in np.argsort(-cosines, kind="stable"):
            if cosines[row] <= 0 or len(candidates) == SHORTLIST:
                break
            key, title, ordinal = self._notes[row]
            day = date.fromordinal(ordinal)
            if not since or day >= since:
                body = self._vectorizer.inverse_transform(self._matrix[row])[0]
                candidates.append(Candidate(Indexed(key, title, day, [], [], terms_of(" ".join(body))), query))
                candidates[-1].similarity = candidates[-1].score = float(cosines[row])
        return candidates
