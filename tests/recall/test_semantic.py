"""With the real model, which the first run downloads."""

import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from conftest import project_at

from gptme_ambient.index.freshness import Freshness
from gptme_ambient.recall.embeddings import model_files
from gptme_ambient.recall.library import Library
from gptme_ambient.recall.notes import NoteFinder
from gptme_ambient.recall.selection import request_of
from gptme_ambient.store.background import Deadline

pytestmark = pytest.mark.usefixtures("notes")

ASK, FOUND = "codegraph qualified symbol IDs", ["journal/2026-05-03/codegraph.md"]


def test_embeddings_admit_a_paraphrase_and_are_cached_by_content(cli, configure, workspace):
    ask = "Printed invoices show blank squares for accented characters; choose a typeface that covers them"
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


def test_past_the_deadline_it_answers_without_them(cli, configure, workspace):
    configure("semantic = true")
    cli("index")
    project = project_at(workspace)
    finder = NoteFinder(Library(project, Freshness(Deadline(time.monotonic()))))
    recalled = finder.at_later_prompt(ASK, request_of(project))
    assert [excerpt.path for excerpt in recalled.excerpts] == FOUND
    assert [fault.message for fault in recalled.faults] == ["answered without embeddings: not ready by the deadline"]


@pytest.mark.parametrize("delay", [0.02, 0.2, 0.6])
def test_a_process_may_end_while_they_are_worked_out(cli, configure, write, delay):
    configure("semantic = true")
    cli("index")
    code = (
        "import time, onnxruntime, tokenizers, huggingface_hub.file_download; from gptme_ambient.project import *;"
        "from gptme_ambient.project.settings import *;"
        "from gptme_ambient.store.background import Job; from gptme_ambient.recall.embeddings import Embedder;"
        "project, texts = open_project('.', Environment.current()), [f'{n} word ' * 99 for n in range(9999)];"
        f"Job(lambda: Embedder(project, download=False).similarities('a', texts)); time.sleep({delay})"
    )
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0
