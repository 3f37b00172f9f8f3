"""`ranker = "sklearn"`: whole documents under scikit-learn's TfidfVectorizer, as the common recipe has it."""

import io
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer

from ..index.reading import Index, Scope
from ..store.files import write_files
from .features import Features
from .query import Query
from .rankers import Candidate, Ranker

VECTORIZER_OPTIONS = {"stop_words": "english", "max_features": 10_000}


class SklearnRanker(Ranker):
    floor = 0.3

    def __init__(self, cache_folder: Path) -> None:
        super().__init__()
        self._cache = cache_folder / "sklearn.npz"
        self._vectorizer: Any = None
        self._matrix: Any = None
        self._addresses: list[list[Any]] = []

    def prepare(self, index: Index | None, *, downloads: bool) -> None:
        if index is None or self._vectorizer is not None:
            return
        stamp = [index.state.commit, index.state.updated]
        try:
            self._load(stamp)
        except Exception:  # A damaged cache is built again.
            self._fit(index)
            if self._matrix is not None:
                with suppress(OSError):
                    self._save(stamp)

    def rank(self, index: Index, query: Query, scope: Scope, depth: int) -> list[Candidate]:
        self.prepare(index, downloads=False)
        if self._matrix is None:
            return []
        cosines = (self._matrix @ self._vectorizer.transform([query.text]).T).toarray().ravel()
        weights = dict.fromkeys(query.counts, 1 / max(1, len(query.counts)))
        candidates: list[Candidate] = []
        for row in np.argsort(-cosines, kind="stable"):
            if cosines[row] <= 0 or len(candidates) == depth:
                break
            source_key, id, part = self._addresses[row]
            hit = next(hit for hit in index.parts_of(source_key, id) if hit.part == part)
            if scope.holds(hit):
                cosine = float(cosines[row])
                candidates.append(Candidate(hit, query, weights, Features(similarity=cosine), cosine))
        return candidates

    def _load(self, stamp: list[float]) -> None:
        with np.load(self._cache, allow_pickle=False) as arrays:
            stored = json.loads(arrays["json"].tobytes())
            if stored["stamp"] != stamp:
                raise ValueError("the index has changed")
            shape = len(stored["addresses"]), len(stored["terms"])
            matrix = csr_matrix((arrays["data"], arrays["indices"], arrays["indptr"]), shape)
            vectorizer = TfidfVectorizer(**VECTORIZER_OPTIONS, vocabulary=stored["terms"])
            vectorizer.idf_ = arrays["idf"]
        self._vectorizer, self._matrix, self._addresses = vectorizer, matrix, stored["addresses"]

    def _fit(self, index: Index) -> None:
        self._vectorizer, texts = TfidfVectorizer(**VECTORIZER_OPTIONS), []
        for hit in (hit for key in index.state.sources for hit in index.of_source(key)):
            document = hit.document
            if text := "\n".join(passage.text for passage in document.passages):
                self._addresses.append([hit.source_key, hit.id, hit.part])
                texts.append(f"{'' if document.title in text else document.title}\n{document.labels}\n{text}")
        with suppress(ValueError):  # No document holds a word.
            self._matrix = self._vectorizer.fit_transform(texts)

    def _save(self, stamp: list[float]) -> None:
        terms = self._vectorizer.get_feature_names_out().tolist()
        fields = json.dumps({"stamp": stamp, "addresses": self._addresses, "terms": terms}).encode()
        arrays = {name: getattr(self._matrix, name) for name in ("data", "indices", "indptr")}
        buffer = io.BytesIO()
        np.savez(buffer, json=np.frombuffer(fields, np.uint8), idf=self._vectorizer.idf_, **arrays)
        write_files({self._cache: buffer.getvalue()}, durable=False)
