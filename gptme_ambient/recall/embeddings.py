"""Sentence embeddings for the query and the shortlist, cached by content."""

import atexit
import hashlib
import os
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import AmbientError, describe
from ..project import Project
from ..store.files import make_private_folder

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MAX_TOKENS = 128
_VECTORS_KEPT = 20_000


# The process aborts if it exits while a thread is inside onnxruntime, so exiting waits for the current run.
_running = threading.Lock()
atexit.register(_running.acquire, timeout=30)


class ModelMissingError(AmbientError):
    kind = "model missing"


def model_files(project: Project, *, download: bool) -> tuple[Path, Path]:
    """Find the files of the weights and the tokenizer."""
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise AmbientError("the [semantic] extra is not installed; install this package again with it")
    if project.settings.semantic_model:
        folder = project.locate(project.settings.semantic_model)
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / _TOKENIZER).is_file():
            raise AmbientError(f"{folder} must hold model.onnx and {_TOKENIZER}")
        return weights, folder / _TOKENIZER
    return _from_hub(_WEIGHTS[0], download), _from_hub(_TOKENIZER, download)


def _from_hub(name: str, download: bool) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(MODEL, name, revision=REVISION), str):
        return Path(cached)
    if not download:
        raise ModelMissingError("the model is not downloaded yet; `gptme-ambient index` fetches it")
    try:
        return Path(hf_hub_download(MODEL, name, revision=REVISION))
    except Exception as error:  # Each HTTP client that the hub uses has its own errors.
        raise AmbientError(f"cannot download {MODEL} ({describe(error)[:120]})") from None


@cache
def _load(weights: Path, tokenizer_file: Path) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    # From tokenizers 1.0 on, a tokenizer must be compiled before it can encode.
    return session, tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


class Embedder:
    def __init__(self, project: Project, *, download: bool) -> None:
        files = model_files(project, download=download)
        with _running:
            self._session, self._tokenizer = _load(*files)
        self._model_id = f"{os.path.realpath(files[0])} {files[0].stat().st_size}"
        self._cache = project.cache_folder / "vectors-1.sqlite"

    def similarities(self, query: str, passages: Sequence[str]) -> list[float]:
        import numpy as np

        digests = [hashlib.sha256(f"{self._model_id}\n{text}".encode()).digest() for text in passages]
        stored = self._read(digests)
        fresh = {d: self._embed(text).tobytes() for d, text in zip(digests, passages, strict=True) if d not in stored}
        self._write(fresh)
        asked, vectors = self._embed(query), stored | fresh
        return [float(asked @ np.frombuffer(vectors[digest], np.float32)) for digest in digests]

    def _embed(self, text: str) -> Any:
        with _running:
            return self._run(text)

    def _run(self, text: str) -> Any:
        """Embed one text at a time, since a quantised model's output depends on the rest of a batch."""
        import numpy as np

        encoding = self._tokenizer.encode(text[: 10 * _MAX_TOKENS])
        ids = [token for token, real in zip(encoding.ids, encoding.attention_mask, strict=True) if real]
        row = np.array([ids[:-1][: _MAX_TOKENS - 1] + ids[-1:]], np.int64)
        inputs = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        wanted = {given.name: inputs[given.name] for given in self._session.get_inputs()}
        vector = self._session.run(None, wanted)[0][0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).astype(np.float32)

    def _connect(self) -> sqlite3.Connection:
        make_private_folder(self._cache.parent)
        self._cache.touch(0o600)
        database = sqlite3.connect(self._cache, timeout=0.2)
        try:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)")
        except sqlite3.Error as error:
            database.close()
            if not isinstance(error, sqlite3.OperationalError):  # The cache is damaged, and not merely busy.
                self._cache.unlink()
            raise
        return database

    def _read(self, digests: list[bytes]) -> dict[bytes, bytes]:
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as database:
            marks = ",".join("?" * len(digests))
            return dict(database.execute(f"SELECT digest, vector FROM vectors WHERE digest IN ({marks})", digests))
        return {}

    def _write(self, vectors: dict[bytes, bytes]) -> None:
        if vectors:
            with suppress(OSError, sqlite3.Error), closing(self._connect()) as database, database:
                database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
                database.execute(
                    "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [_VECTORS_KEPT]
                )
