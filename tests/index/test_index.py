"""The index stays fresh, and nothing that befalls it gives a wrong answer."""

import multiprocessing
import os
import random
import signal
import stat
import subprocess
import sys
import time

import pytest
from conftest import index_of, project_at

from gptme_ambient.index import state as index_module
from gptme_ambient.index import writing
from gptme_ambient.index.reading import open_index
from gptme_ambient.recall.documents import documents_corpus

pytestmark = pytest.mark.usefixtures("notes")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals or resource limits")

ASK, FOUND = "codegraph qualified symbol IDs", ["journal/2026-05-03/codegraph.md"]
WORDS = "anchor ballast compass derrick ensign fathom galley hawser inlet jetty keel lantern mast".split()


@pytest.fixture
def folder(workspace):
    return project_at(workspace).cache_folder / "index"


@pytest.fixture
def many(write):
    chance = random.Random(0)
    for number in range(600):
        write(f"journal/{number % 7}/{number}.md", " ".join(f"w{chance.randrange(9999)}" for _ in range(100)))


def test_each_change_shows_in_the_next_query_and_only_it_is_read(cli, write):
    assert cli.json("index")["read"] == 5
    path = write("knowledge/new.md", "Zeppelin mooring")
    assert cli.json("index")["read"] == 1
    before = path.stat()
    write("knowledge/new.md", "Airships docking")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (cli.paths("zeppelin mooring"), cli.paths("airships docking")) == ([], ["knowledge/new.md"])
    path = path.rename(path.with_name("moved.md"))
    assert cli.paths("airships docking") == ["knowledge/moved.md"]
    path.unlink()
    assert cli.paths("airships docking") == []


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_edits_gives_the_hits_of_a_fresh_index(cli, write, workspace, seed):
    chance = random.Random(seed)
    for _ in range(25):
        for _ in range(chance.randint(1, 4)):
            path = workspace / f"knowledge/{chance.randrange(14)}.md"
            action = chance.choice(["write", "write", "write", "delete", "rename", "spoil"])
            if action == "delete":
                path.unlink(missing_ok=True)
            elif action == "rename" and path.exists():
                path.replace(path.with_stem(str(chance.randrange(14))))
            else:
                write(path, "\0\0" if action == "spoil" else " ".join(chance.choices(WORDS, k=chance.randint(0, 12))))
        updated = index_of(workspace)
        for word in WORDS:
            assert updated.frequency(term := word.removesuffix("e")) == updated.count([term])
    queries = [" ".join(chance.sample(WORDS, 3)) for _ in range(5)]
    answers = [cli.json("search", query) for query in queries]
    assert any(answer["memories"] for answer in answers)
    cli("index", "--rebuild")
    assert [cli.json("search", query) for query in queries] == answers


DAMAGE = {
    "truncated": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "scrambled": lambda path: path.write_bytes(bytes(b ^ (at % 9 == 4) for at, b in enumerate(path.read_bytes()))),
    "removed": lambda path: path.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_any_file_is_mended(cli, folder, write, damage):
    cli("index")
    for number, kind in enumerate(
        path.suffix + path.stem * (path.suffix == ".json") for path in [*folder.rglob("*.*")]
    ):
        for path in folder.rglob("*.*"):
            if path.suffix + path.stem * (path.suffix == ".json") == kind:
                DAMAGE[damage](path)
        assert cli.paths(ASK) == FOUND
        write("knowledge/new.md", f"zeppelin{number}")
        assert cli.paths(f"zeppelin{number}") == ["knowledge/new.md"]


def test_another_format_is_rebuilt(cli, folder):
    cli("index")
    state = index_module.read_checksummed(folder / "state.json") | {"version": 0}
    (folder / "state.json").write_bytes(index_module.checksummed(state))
    assert cli.json("index")["read"] == 5


@posix
def test_a_builder_killed_at_any_point(many, cli, spawn, write):
    began = time.monotonic()
    spawn("index").communicate()
    whole = time.monotonic() - began
    for step in range(1, 9):
        write("knowledge/new.md", f"zeppelin{step}")
        with spawn("index", *["--rebuild"] * (step % 2)) as builder:
            time.sleep(whole * (0.2 + step / 10) / (2 - step % 2))
            builder.send_signal(signal.SIGKILL)
        assert (cli.paths(ASK), cli.paths(f"zeppelin{step}")) == (FOUND, ["knowledge/new.md"])


@posix
def test_a_full_disk(many, spawn, cli):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    out, err = spawn("recall", ASK, preexec_fn=limit).communicate()
    assert FOUND[0] in out
    assert err.count("\n") == 1
    assert "cannot write the index" in err
    assert cli.paths(ASK) == FOUND


def test_a_cache_that_cannot_be_written(cli, write, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write("a-file", "")))  # unlike a mode, this also stops root
    outcome = cli("recall", ASK)
    assert FOUND[0] in outcome.out
    assert outcome.err.count("\n") == 1
    assert "cannot write the index" in cli.error("index")


def test_twenty_sessions_at_once(many, cli, home):
    code = (
        "import sys; from gptme_ambient.session import *; from gptme_ambient.project import *;"
        "from gptme_ambient.project.settings import *;"
        "session = Session(open_project('.', Environment.current()), Conversation('test', sys.argv[1]));"
        "done = session.handle(Prompted(sys.argv[2])); print(done.text, done.faults)"
    )
    commands = [[sys.executable, "-c", code, str(number), ASK] for number in range(20)]
    sessions = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
    for out, _ in [session.communicate(timeout=120) for session in sessions]:
        assert FOUND[0] in out
        assert out.endswith("()\n")
    assert len(cli.json("log")["records"]) == 20


@pytest.mark.parametrize("are_killed", [False, True])
def test_workers_read_what_one_process_reads(many, write, workspace, monkeypatch, are_killed):
    write("journal/3/binary.md", b"\0\0\0")
    corpus, workers = documents_corpus(project_at(workspace)), set()

    def progress(read, total):
        workers.update(multiprocessing.active_children())
        for worker in workers if are_killed and read == 100 else ():
            worker.kill()

    def contents(index):
        hits = (hit for key in index.state.sources for hit in index.of_source(key))
        return {hit.address: (hit.terms, hit.document) for hit in hits}, index.state.sources

    alone = contents(corpus.update(writing.Build(progress=progress)))
    assert not workers
    monkeypatch.setattr(writing, "MIN_IDS_FOR_WORKERS", 500)
    assert contents(corpus.update(writing.Build(True, uses_workers=True, progress=progress))) == alone
    assert len(workers) == 2


def test_a_build_in_batches_can_be_used_as_it_goes_newest_first(many, write, workspace, folder):
    newest = write("journal/newest.md", "zeppelin")
    os.utime(newest, (time.time() + 60,) * 2)
    corpus, seen = documents_corpus(project_at(workspace)), []

    def progress(read, total):
        if read == total:
            index = open_index(folder, allows_stale=True)
            seen.append((index.size < total, index.frequency("zeppelin"), corpus.current()))

    assert corpus.update(writing.Build(in_batches=True, progress=progress)).size == 606
    assert seen == [(True, 1, None)]


def test_a_source_that_is_no_longer_wanted_leaves_the_index(cli, configure, workspace):
    cli("index")
    configure('sources = ["knowledge"]')
    assert cli.paths(ASK) == []
    assert (index_of(workspace).size, index_of(workspace).frequency("codegraph")) == (2, 0)


@posix
def test_the_workspace_stays_clean_and_the_cache_private(cli, workspace, folder):
    before = {path: path.stat().st_mtime_ns for path in workspace.rglob("*")}
    assert cli.paths(ASK) == FOUND
    assert {path: path.stat().st_mtime_ns for path in workspace.rglob("*")} == before
    assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.parents[:3])} == {0o700}


def test_a_query_imports_nothing_heavy(cli):
    cli("index")
    code = (
        f"import sys; from gptme_ambient.__main__ import run; sys.argv[1:] = ['recall', {ASK!r}]; run(); "
        "print(*sys.modules)"
    )
    out = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert FOUND[0] in out
    assert set(out.split()).isdisjoint({"gptme", "sklearn", "numpy", "rich", "yaml", "filelock", "bs4", "tomlkit"})


@posix
def test_a_terminal_gets_a_progress_bar(many):
    import pexpect

    shown = pexpect.run(f"{sys.executable} -m gptme_ambient index", env=os.environ | {"TERM": "xterm"}).decode()
    assert "Indexing" in shown
    assert "Indexed 605 notes" in shown
