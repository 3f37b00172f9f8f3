"""With the real model, which the first run downloads."""

import shutil
import sqlite3
import sys
import time
from contextlib import closing

import pytest
from conftest import project_at

from gptme_ambient.briefing.sources import open_library
from gptme_ambient.recall.engine import Engine, Request
from gptme_ambient.recall.query import Attempt
from gptme_ambient.recall.semantic import model_files

pytestmark = pytest.mark.usefixtures("notes")

ASK, FOUND = "codegraph qualified symbol IDs", ["journal/2026-05-03/codegraph.md"]


def test_embeddings_admit_a_paraphrase_and_are_cached_by_content(cli, configure, workspace):
    ask = "Accented Polish characters and diacritics render as empty squares or missing glyphs when printing invoices"
    assert cli.paths(ask) == []
    configure("semantic = true")
    assert cli.paths(ask) == ["journal/2026-03-02.md"]
    with closing(sqlite3.connect(project_at(workspace).cache_folder / "vectors-1.sqlite")) as database:
        rows = database.execute("SELECT rowid, * FROM vectors").fetchall()
        assert cli.paths(ask) == ["journal/2026-03-02.md"]
        assert database.execute("SELECT rowid, * FROM vectors").fetchall() == rows
    assert len(rows) == 2, "only the shortlist is embedded: one note's passage and opening"


def test_a_model_from_a_folder(cli, configure, workspace):
    (workspace / "model").mkdir()
    for source, name in zip(
        model_files(project_at(workspace), download=True), ("model.onnx", "tokenizer.json"), strict=True
    ):
        shutil.copy(source, workspace / "model" / name)
    configure('semantic = true\nsemantic_model = "model"')
    assert cli.json("explain", ASK)["candidates"][0]["meaning"] > 0.5


@pytest.mark.parametrize(("missing", "said"), [("model", "must hold model.onnx"), ("extra", "[semantic] extra")])
def test_without_the_model_or_the_extra_it_answers_and_says_so_once(cli, configure, write, monkeypatch, missing, said):
    configure('semantic = true\nsemantic_model = "nowhere"')
    if missing == "extra":
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    outcome = cli("recall", "--batch", write("batch.jsonl", f'{{"query": "{ASK}"}}\n' * 2))
    assert outcome.out.count(f'"path": "{FOUND[0]}"') == 2
    assert (outcome.err.count("\n"), said in outcome.err) == (1, True)


def test_past_the_deadline_it_answers_without_them(configure, workspace):
    configure("semantic = true")
    library = open_library(project_at(workspace))
    model_files(library.project, download=True)
    recalled = Engine(library).recall([Attempt("", [ASK])], Request(3, 1000, deadline=time.monotonic()))
    assert [memory.path for memory in recalled.memories] == FOUND
    assert library.notices == ["answered without embeddings: not ready by the deadline"]
