"""MEMORY.md always arrives, and only once, whatever the prompt, the deadline or the disk."""

import json
import resource
import subprocess
import threading

import pytest
from conftest import talk
from fake_model import whole_text
from finding import CAUSE, FAILS, SETTLEMENT, held
from transcripts import append, ask, records, say, write_transcript

from gptme_ambient.index import corpus
from gptme_ambient.recall.notes import NoteFinder
from gptme_ambient.session import Compacted
from gptme_ambient.store.background import DeadlineError

PROMPT = "The nightly backup fails on a locked database again"
RECALLED, REMEMBERED = "busy timeout", "Staging comes first"
LOG = "".join(f"2026-06-01T10:{n % 60:02} worker[{n}] GET /items/{n * 7919:x} 200\n" for n in range(18_000))


@pytest.fixture(autouse=True)
def project(notes, configure, write):
    configure()
    write("MEMORY.md", f"- {REMEMBERED}\n")


@pytest.fixture
def hook(spawn, workspace):
    def hook(prompt, host="claude", transcript="", **options):
        event = "BeforeAgent" if host == "gemini" else "UserPromptSubmit"
        payload = {"session_id": "now", "cwd": str(workspace), "hook_event_name": event, "prompt": prompt}
        process = spawn("hook", host, stdin=subprocess.PIPE, **options)
        answer = process.communicate(json.dumps(payload | {"transcript_path": str(transcript)}))[0]
        return json.loads(answer or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

    return hook


@pytest.fixture
def no_data_folder(home):
    (home / ".local").touch()


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode"])
def test_a_first_prompt_that_misses_the_deadline_gets_the_index_and_the_next_gets_the_notes(host, hook, monkeypatch):
    monkeypatch.setenv("GPTME_AMBIENT_DEADLINE", "0.001")
    assert REMEMBERED in hook(f"{PROMPT}\n{LOG}", host)
    monkeypatch.setenv("GPTME_AMBIENT_DEADLINE", "60")
    later = hook(PROMPT, host)
    assert (REMEMBERED in later, RECALLED in later) == (False, True)


def test_so_it_does_in_gptme(gptme):
    [request, *_] = gptme(PROMPT, env={"GPTME_AMBIENT_DEADLINE": "0.001"})
    assert REMEMBERED in whole_text(request)


@pytest.mark.parametrize("copies", [1, 3])
def test_a_pasted_log_is_no_fault(copies, workspace):
    delivery = talk(workspace, "now", f"{PROMPT}\n{LOG * copies}")
    assert (REMEMBERED in delivery.briefing, delivery.faults) == (True, ())


def test_a_long_index_is_cut_to_the_hosts_limit_while_recall_hangs(workspace, write, monkeypatch):
    write("MEMORY.md", "".join(f"- Rule {n}: {'be careful ' * 8}\n" for n in range(190)))
    over = threading.Event()
    monkeypatch.setattr(NoteFinder, "at_opening", lambda *_: over.wait())
    monkeypatch.setenv("GPTME_AMBIENT_DEADLINE", "0.2")
    briefing = talk(workspace, "now", PROMPT, max_bytes=10_000).briefing
    over.set()
    assert "- Rule 50:" in briefing
    assert len(briefing.encode()) <= 10_000


def test_where_nothing_can_be_written_the_transcript_tells(no_data_folder, hook, home, workspace):
    transcript = write_transcript("gemini", home, workspace, [])
    assert all(part in hook(PROMPT, "gemini", transcript) for part in (REMEMBERED, RECALLED))
    append(transcript, records("gemini", workspace, [ask(PROMPT), say("It is a lock.")], with_header=False))
    assert hook("And then?", "gemini", transcript) == ""


def test_with_no_state_the_index_still_comes_after_a_compaction(no_data_folder, workspace):
    assert REMEMBERED in talk(workspace, "now", Compacted("1")).text


def test_with_every_disk_full_it_is_briefed(hook):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert REMEMBERED in hook(PROMPT, preexec_fn=full)


@pytest.mark.parametrize("is_slow", [False, True])
def test_commands_do_not_wait_again_for_an_index_that_cannot_be_had(is_slow, home, workspace, monkeypatch):
    held(home, workspace, SETTLEMENT)
    (home / ".cache").touch()
    builds, build = [], corpus.index_in_memory

    def index_in_memory(sources):
        builds.append(sources)
        if is_slow:
            raise DeadlineError
        return build(sources)

    monkeypatch.setattr(corpus, "index_in_memory", index_in_memory)
    assert REMEMBERED in talk(workspace, "now", PROMPT).text
    builds.clear()
    assert (CAUSE in talk(workspace, "now", FAILS).text, bool(builds)) == (not is_slow, not is_slow)
