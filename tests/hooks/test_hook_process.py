"""The hook as a process, which must never hold or fail its host."""

import json
import os
import subprocess
import sys

import hooking
import pytest
from conftest import project_at
from hooking import PROMPT, RECALLED

from gptme_ambient.hooks.process import MAX_PAYLOAD_BYTES

begin = hooking.begin


def outcome(process, text=None):
    out, err = process.communicate(text, timeout=50)
    return process.returncode, out, err


def test_two_processes_for_one_prompt_print_one_briefing(begin, spawn):
    payload = json.dumps(begin("codex").prompt(f"{PROMPT} \ud83d"))
    processes = [spawn("hook", "codex", stdin=subprocess.PIPE) for _ in range(2)]
    for process in processes:
        process.stdin.write(payload)
        process.stdin.close()
        process.stdin = None
    silent, (code, out, err) = sorted(map(outcome, processes))
    assert (silent, code, err) == ((0, "", ""), 0, "")
    assert RECALLED in json.loads(out)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda payload: "",
        lambda payload: "[" * 100_000,
        lambda payload: json.dumps(dict.fromkeys(payload, 7)),
        lambda payload: json.dumps(payload | {"cwd": "/no/such\0folder"}),
        lambda payload: json.dumps(payload | {"prompt": "a" * MAX_PAYLOAD_BYTES}),
    ],
    ids=["empty", "deep", "numbers", "no folder", "huge"],
)
def test_bad_input_ends_in_silence(spoil, begin, spawn):
    process = spawn("hook", "claude", stdin=subprocess.PIPE)
    assert outcome(process, spoil(begin("claude").prompt())) == (0, "", "")


def test_an_unknown_host_and_a_pipe_for_settings_end_in_silence(begin, spawn, workspace):
    payload = json.dumps(begin("claude").prompt())
    for words in (["cursor"], []):
        assert outcome(spawn("hook", *words, stdin=subprocess.PIPE), payload) == (0, "", "")
    (workspace / "gptme.toml").unlink()
    os.mkfifo(workspace / "gptme.toml")
    assert outcome(spawn("hook", "claude", stdin=subprocess.PIPE), payload) == (0, "", "")


def test_input_that_never_ends_does_not_hold_it(spawn, monkeypatch):
    monkeypatch.delenv("GPTME_AMBIENT_DEADLINE")
    with spawn("hook", "gemini", stdin=subprocess.PIPE) as process:
        assert process.wait(50) == 0


def test_work_that_hangs_does_not_hold_it(begin, spawn, workspace, monkeypatch, configure):
    monkeypatch.delenv("GPTME_AMBIENT_DEADLINE")
    configure("deadline = 1")
    (state := project_at(workspace).data_folder / "sessions/claude-now.json").parent.mkdir(parents=True)
    os.mkfifo(state)
    assert outcome(spawn("hook", "claude", stdin=subprocess.PIPE), json.dumps(begin("claude").prompt())) == (0, "", "")


@pytest.mark.parametrize("redirection", [">&-", "<&-", "2>&-", ">/dev/full"])
def test_a_closed_or_full_stream_is_no_failure(redirection, begin):
    command = ["/bin/sh", "-c", f'"$0" -m gptme_ambient hook claude {redirection}', sys.executable]
    done = subprocess.run(command, input=json.dumps(begin("claude").prompt()), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_disk_that_takes_no_file_still_gives_the_briefing(begin, home):
    for name in (".cache", ".local"):
        (home / name).touch()
    talk = begin("claude")
    answer = talk.answer(talk.prompt())
    assert RECALLED in answer["hookSpecificOutput"]["additionalContext"]
    assert "gptme-ambient status" in answer["systemMessage"]


def test_a_hook_in_mid_conversation_loads_nothing_heavy(begin):
    talk = begin("claude")
    talk.context(talk.prompt())
    code = (
        "import sys, time; from gptme_ambient.commands.answering import *; import gptme_ambient.__main__\n"
        "answer(understand('claude', json.load(sys.stdin), Environment.current()), time.monotonic())\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], input=json.dumps(talk.prompt()), text=True).split()
    assert "gptme_ambient.session.pipeline" in loaded
    assert not {"click", "gptme", "yaml", "tomlkit", "gptme_ambient.ambient"} & set(loaded)


def test_help_lists_the_hook(cli, spawn):
    assert "Answer a host's hook" in cli("help", "--all").out
    assert "claude|codex|gemini|opencode" in outcome(spawn("hook", "--help"))[1]
