"""MEMORY.md always arrives, and only once, whatever the prompt, the deadline or the disk."""

import json
import resource
import subprocess
import threading

import pytest
from conftest import project_at, talk
from fake_model import whole_text
from finding import CAUSE, FAILS, SETTLEMENT, held
from gptme_ambient.briefing.briefer import Briefer
from transcripts import append, ask, records, say, write_transcript

from gptme_ambient.index import corpus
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
    monkeypatch.setattr(Briefer, "recall", lambda *_: over.wait())
    monkeypatch.setenv("GPTME_AMBIENT_DEADLINE", "0.2")
    briefing = talk(workspace, "now", PROMPT, max_bytes=10_000).briefing
    over.set()
    assert "- Rule 50:" in briefing
    assert len(briefing.encode()) <= 10_000


def test_with_no_data_folder_it_is_briefed_once_and_after_each_compaction(no_data_folder, workspace, tmp_path):
    events = [PROMPT, "And then?", Compacted("1"), Compacted("1"), "Go on", Compacted("2")]
    texts = [talk(workspace, "now", event).text for event in events]
    assert [REMEMBERED in text for text in texts] == [True, False, True, False, False, True]
    assert RECALLED in texts[0]
    [spare] = tmp_path.glob("gptme-ambient-*/*")
    assert RECALLED not in spare.read_text()
    assert REMEMBERED in talk(workspace, "another", PROMPT).text


def test_the_spare_state_goes_once_the_data_folder_is_back(no_data_folder, workspace, home, tmp_path):
    talk(workspace, "now", PROMPT)
    (home / ".local").unlink()
    assert REMEMBERED in talk(workspace, "now", Compacted("1")).text
    assert not list(tmp_path.glob("gptme-ambient-*/*"))
    assert list(project_at(workspace).data_folder.glob("sessions/*.json"))
    assert REMEMBERED not in talk(workspace, "now", "Go on").text


def test_a_spare_folder_that_others_can_write_is_not_used(no_data_folder, workspace, tmp_path):
    talk(workspace, "first", PROMPT)
    [folder] = tmp_path.glob("gptme-ambient-*")
    folder.chmod(0o777)
    assert all(REMEMBERED in talk(workspace, name, PROMPT).text for name in ("first", "second"))
    assert len(list(folder.iterdir())) == 1


def test_with_every_disk_full_it_is_briefed_once(hook):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert [REMEMBERED in hook(prompt, preexec_fn=full) for prompt in (PROMPT, "And then?")] == [True, False]


def test_where_nothing_can_be_written_the_transcript_tells(no_data_folder, hook, home, workspace, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(home / ".local"))
    transcript = write_transcript("gemini", home, workspace, [])
    assert REMEMBERED in hook(PROMPT, "gemini", transcript)
    append(transcript, records("gemini", workspace, [ask(PROMPT), say("It is a lock.")], with_header=False))
    assert hook("And then?", "gemini", transcript) == ""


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
