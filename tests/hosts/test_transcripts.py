"""From each host's transcripts to records and documents."""

import json
import os
import pickle
import random
import shutil
import stat
import subprocess
import sys
from datetime import date, timedelta

import pytest
import reading
from conftest import project_at
from reading import OUTCOME, REQUEST, TALK, said
from transcripts import HOSTS, START, append, ask, edit, hook, lines, records, run, say

from gptme_ambient.history.condensing import condense
from gptme_ambient.history.titles import title_of
from gptme_ambient.hosts import streaming
from gptme_ambient.hosts.registry import host_named
from gptme_ambient.recall.digest import MAX_DIGEST_CHARS, digest
from gptme_ambient.recall.documents import documents_corpus
from gptme_ambient.recall.episodes import EpisodeSource
from gptme_ambient.remedies.failures import failures_of

TOKEN = "ghp_" + "a1B2c3D4" * 5
each_host = pytest.mark.parametrize("host", HOSTS)
written, log, source, documents = reading.written, reading.log, reading.source, reading.documents


@each_host
def test_a_conversation_is_its_request_outcome_files_and_failures(host, log, source, documents):
    failed = run("python sim.py", f"Starting\nerror: cannot open a socket for {TOKEN}", 1)
    work = [hook("aardvark"), say("Reading the client's loop."), failed, run("python3 sim.py"), edit("src/client.py")]
    path = log(host, [TALK[0], *work, edit("/elsewhere/scratch.py"), TALK[1], say("All done!"), ask("Any bison news?")])
    [document, sidelights] = documents()
    [key] = source().survey().stamps
    assert (source().store.host.name, source().path(key)) == (host, str(path))
    assert (document.title, document.day, document.is_search_only) == (REQUEST, date(2026, 6, 1), False)
    assert document.time == (START + timedelta(seconds=8)).timestamp()
    assert said(document) == [("request", REQUEST), ("outcome", OUTCOME), ("", "Reading the client's loop.")]
    assert document.files == ["src/client.py"]
    [failure] = failures_of(source().store.load(key))
    assert (failure.command, failure.error) == ("python sim.py", "error: cannot open a socket for [REDACTED]")
    assert failure.remedy.in_words() == "use `python3` instead"
    assert sidelights.is_search_only
    assert failure.error in sidelights.passages[0].text
    assert pickle.loads(pickle.dumps(source())).cursor() == source().survey().cursor


@each_host
def test_other_projects_are_not_read_and_do_not_move_the_cursor(host, log, source, home, workspace):
    (workspace / "src").mkdir()
    older, newer = log(host), log(host, cwd=workspace / "src", name="two")
    os.utime(older, (1, 1))
    survey = source().survey()
    assert [source().path(id) for id in survey.stamps] == [str(newer), str(older)]
    # Claude Code gives this folder the same name as project/src.
    (home / "project-src").mkdir()
    if host != "gemini":
        theirs = log(host, cwd=home / "project-src", name="three")
        [reading] = source().read([f"{host}/{host_named(host).name_of(str(theirs))}"])
        assert reading.documents == ()
    log(host, cwd=home / "other", name="four")
    assert source().cursor() == source().survey().cursor == survey.cursor
    append(older, records(host, workspace, [say("More.")], START + timedelta(hours=1), with_header=False))
    assert source().cursor() == source().survey().cursor != survey.cursor


def test_a_folder_that_becomes_its_own_project_takes_its_conversations(log, source, workspace):
    (workspace / "lib").mkdir()
    log("codex", cwd=workspace / "lib")
    before = source().survey().stamps
    (workspace / "lib/.git").mkdir()
    assert (len(before), source().survey().stamps) == (1, {})


def test_hosts_follow_the_setting_and_the_folders(log, configure, workspace):
    for host in HOSTS[:3]:
        log(host)
    configure('conversation_hosts = ["codex", "gemini", "claude"]')
    sources = [one for one in documents_corpus(project_at(workspace)).sources if isinstance(one, EpisodeSource)]
    assert {source.store.host.name for source in sources if source.survey().stamps} == {"claude", "codex"}


@pytest.mark.parametrize(
    ("host", "old", "new"),
    [
        ("claude", '"isSidechain": false', '"isSidechain": true'),
        ("claude", '"cwd"', '"other"'),
        ("codex", '"user"', '"subagent"'),
        ("codex", '"cwd"', '"other"'),
        ("gemini", '"main"', '"subagent"'),
    ],
)
def test_subagents_and_transcripts_without_a_folder_are_nobodys(host, old, new, log, source):
    path = log(host)
    path.write_text(path.read_text().replace(old, new))
    assert source().survey().stamps == {}


def test_subjects_part_episodes_and_follow_ups_do_not(log, documents):
    requests = [
        REQUEST,
        "Cap the backoff at thirty seconds",
        "No, use decorrelated randomness",
        "commit it and push",
        "Polish letters show as boxes in invoice PDFs",
        "Can you do that for Czech receipts too?",
        "Unrelated: the invoice mailer",
    ]
    log("claude", [step for request in requests for step in (ask(request), say(OUTCOME))])
    assert [document.title for document in documents()] == [requests[0], requests[4], requests[6]]


def test_no_answer_gives_nothing_and_an_empty_one_is_only_searched(log, documents):
    log("claude", [ask(REQUEST)])
    assert documents() == []
    log("claude", [ask(REQUEST), say("Done. Let me know if you need anything else!")])
    assert [document.is_search_only for document in documents()] == [True]
    log("claude", [ask(REQUEST), ask("continue"), say(OUTCOME)])
    assert said(documents()[0]) == [("request", REQUEST), ("outcome", OUTCOME)]


@pytest.mark.parametrize(
    "preamble",
    [
        "",
        "Implement the following plan:\n\n# ",
        "You are an autonomous agent. Work carefully.\n\n## Task\n",
        "Resolve this ticket from the queue:\n  id: 4417\n  repo: acme/chat\n  ticket_title: ",
        "<task>\n",
    ],
)
def test_a_title_skips_a_launchers_preamble(preamble):
    assert title_of(f"{preamble}{REQUEST}\nIt began on Monday.") == REQUEST


def test_a_huge_episode_and_its_digest_are_bounded(log, documents):
    turn = [ask("websocket storm " * 900), say("probing sockets " * 900), say("jitter added " * 900)]
    log("codex", turn * 25)
    [document] = documents()
    assert len(document.title) <= 200
    assert sum(len(passage.text) for passage in document.passages) <= 30_000
    assert [passage.role for passage in document.passages if passage.role] == ["request", "outcome"] * 25
    assert "characters cut]" in digest([document])
    assert "earlier parts cut]" in digest([document] * 9)
    assert max(len(digest([document] * times)) for times in (1, 9)) <= MAX_DIGEST_CHARS


def test_a_digest_reads_as_text(log, documents):
    log("gemini", [TALK[0], run("./go.sh", "sh: ./go.sh: Permission denied", 126), run("sh go.sh"), edit("a"), TALK[1]])
    assert digest(documents()) == (
        f"## {REQUEST} (2026-06-01)\n\nRequest: {REQUEST}\n\nOutcome: {OUTCOME}\n\nFiles: a\n\n"
        "Failed: `./go.sh`\nError: sh: ./go.sh: Permission denied\nRemedy: use `sh` instead"
    )


def mangled(value, chance):
    if chance.random() < 0.12:
        return chance.choice([None, 7, True, "", "\ud800\0", [], [[]], {}, [{"text": 1}], {"type": []}])
    if isinstance(value, dict):
        return {key: mangled(item, chance) for key, item in value.items()}
    return [mangled(item, chance) for item in value] if isinstance(value, list) else value


@each_host
def test_torn_lines_and_odd_records_are_passed_over(host, log, documents, workspace):
    path, chance = log(host), random.Random(1)
    steps = [ask("Unrelated: tulips"), run("make", "error: tulips missing", 2), edit("a"), say("Planted bulbs.")] * 150
    odd = records(host, workspace, steps, START + timedelta(hours=1), with_header=False)
    with path.open("ab") as file:
        file.write(b'{"type": "user", "torn\n\xff\xfe\n' + b"[" * 100_000 + b"\n")
        file.write(
            lines(odd[: len(odd) // 150]).encode()
            + "".join(json.dumps(mangled(one, chance)) + "\n" for one in odd).encode()
        )
    assert said(documents()[0]) == [("request", REQUEST), ("outcome", OUTCOME)]


@each_host
def test_reading_in_pieces_equals_reading_whole(host, log, home, monkeypatch):
    monkeypatch.setattr(streaming, "MIN_CHECKPOINT_BYTES", 0)
    chance = random.Random(2)
    kinds = [*TALK, ask("Żółte invoice fonts"), edit("a.py"), say(f"Used {TOKEN} here"), run(f"X={TOKEN} make")]
    kinds += [run("make", "make: cc: command not found", 2), run("apt install gcc"), run("make")]
    path = log(host, [TALK[0], *chance.choices(kinds, k=80)])
    whole, host, checkpoint = path.read_bytes(), host_named(host), home / "checkpoint.json"
    for end in [*sorted(chance.sample(range(600, len(whole)), 25)), len(whole)]:
        path.write_bytes(whole[:end])
        transcript = host.transcript_at(str(path))
        resumed, saved = host.read(transcript, condense, checkpoint), checkpoint.read_bytes()
        checkpoint.unlink()
        assert resumed == host.read(transcript, condense, checkpoint)
        assert json.loads(saved) == json.loads(checkpoint.read_bytes())
        assert TOKEN.encode() not in saved
    assert stat.S_IMODE(checkpoint.stat().st_mode) == 0o600
    assert {step.result for step in resumed.steps if step.text == "make"} == {"failed", "passed"}


def test_a_checkpoint_is_used_until_the_file_is_rewritten(log, home, monkeypatch):
    monkeypatch.setattr(streaming, "MIN_CHECKPOINT_BYTES", 0)
    path, host, checkpoint = log("claude"), host_named("claude"), home / "cache/checkpoint.json"

    def reply():
        return host.read(host.transcript_at(str(path)), condense, checkpoint).steps[-1].text

    reply()
    checkpoint.write_text(checkpoint.read_text().replace("jitter", "stored"))
    assert "stored" in reply()
    path.write_text(path.read_text().replace("jitter", "spread"))
    assert "spread" in reply()
    log("claude", [TALK[0], say("Shrunk file.")])
    assert "Shrunk" in reply()
    checkpoint.write_text(json.dumps({"version": streaming.READING_VERSION, "offset": []}))
    assert "Shrunk" in reply()
    shutil.rmtree(checkpoint.parent)
    checkpoint.parent.write_text("a file in the way")
    assert "Shrunk" in reply()


def test_listing_transcripts_imports_nothing_heavy(log):
    for host in HOSTS:
        log(host)
    script = """
import sys
from gptme_ambient.history.store import RecordStore
from gptme_ambient.hosts.registry import all_hosts
from gptme_ambient.project import open_project
from gptme_ambient.project.settings import Environment
project = open_project(".", Environment.current())
print(sum(len(RecordStore(project, host).survey()) for host in all_hosts()), *sys.modules)
"""
    count, *modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert count == "4"
    assert not {"chardet", "gptme", "zstandard"} & set(modules)
