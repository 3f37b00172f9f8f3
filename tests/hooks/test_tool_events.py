"""Holds and cues at the other hosts' tool events. `make test-hosts` runs them in the real clients."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import hooking
import pytest
from hooking import ABOUT_COMMAND, ABOUT_EDIT, ABOUT_READ, RULE, WIPE, write_cued

begin = hooking.begin
each_host = pytest.mark.parametrize("host", ["claude", "codex", "gemini"])


@pytest.fixture(autouse=True)
def cued(workspace):
    write_cued(workspace)


def proposal(talk, command=WIPE, **more):
    event, tool = ("BeforeTool", "run_shell_command") if talk.name == "gemini" else ("PreToolUse", "Bash")
    return talk.common | {"hook_event_name": event, "tool_name": tool, "tool_input": {"command": command}, **more}


def reason_in(answer):
    told = answer.get("hookSpecificOutput", {})
    assert told.get("permissionDecision", answer.get("decision")) == ("deny" if answer else None)
    return told.get("permissionDecisionReason") or answer.get("reason", "")


@each_host
def test_a_command_is_refused_once_and_never_approved(host, begin):
    talk = begin(host)
    assert talk.answer(proposal(talk, "ls")) == {}
    answer = talk.answer(proposal(talk))
    assert RULE in reason_in(answer)
    assert (RULE in answer["systemMessage"], "\n" in answer["systemMessage"]) == (True, False)
    assert talk.answer(proposal(talk)) == {}


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_each_subagent_is_held_once_and_is_not_logged(host, begin, cli):
    talk = begin(host)
    reasons = [reason_in(talk.answer(proposal(talk, agent_id=id))) for id in ("a", "a", "b")]
    assert list(map(bool, reasons)) == [True, False, True]
    assert cli.json("log")["records"] == []
    assert RULE in reason_in(talk.answer(proposal(talk)))


def test_a_locked_database_lets_the_command_run(begin, home, spawn, monkeypatch):
    talk = begin("claude")
    talk.answer(talk.prompt())
    monkeypatch.setenv("GPTME_AMBIENT_DEADLINE", "1")
    [file] = (home / ".local").rglob("state.db")
    with closing(sqlite3.connect(file, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        process = spawn("hook", "claude", stdin=subprocess.PIPE)
        assert ("deny" in process.communicate(json.dumps(proposal(talk)), timeout=50)[0], process.wait()) == (False, 0)
    monkeypatch.setenv("GPTME_AMBIENT_DEADLINE", "60")
    assert RULE in reason_in(talk.answer(proposal(talk)))


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "wanted"),
    [
        ("claude", "Read", {"file_path": "rates.txt"}, ABOUT_READ),
        ("claude", "NotebookEdit", {"notebook_path": "ledger.txt"}, ABOUT_EDIT),
        ("codex", "apply_patch", {"command": "*** Begin Patch\n*** Update File: ledger.txt\n+x"}, ABOUT_EDIT),
        ("gemini", "read_file", {"file_path": "../data/rates.txt"}, ABOUT_READ),
        ("gemini", "replace", {"file_path": "ledger.txt"}, ABOUT_EDIT),
    ],
)
def test_a_file_is_found_from_the_folder_that_the_agent_works_in(host, tool, arguments, wanted, begin, workspace):
    talk, event = begin(host), "AfterTool" if host == "gemini" else "PostToolUse"
    call = talk.common | {"hook_event_name": event, "tool_name": tool, "tool_input": arguments}
    assert talk.answer(call) == {}
    assert wanted in talk.context(call | {"cwd": str(workspace / "data")})


def test_a_command_in_the_background_gets_its_memory(begin):
    talk = begin("claude")
    call = talk.command(status=0, command="echo totals", tool_response={"backgroundTaskId": "b1"})
    assert ABOUT_COMMAND in talk.context(call)


@each_host
def test_a_tool_event_loads_no_transcript_reader(host, begin):
    talk = begin(host)
    talk.answer(talk.prompt())
    code = (
        "import sys, time; from gptme_ambient.hooks.process import *; from json import load\n"
        "respond(sys.argv[1], lambda: load(sys.stdin), time.monotonic()); print(*sys.modules)"
    )
    payload = json.dumps(proposal(talk, "ls"))
    loaded = set(subprocess.check_output([sys.executable, "-c", code, host], input=payload, text=True).split())
    assert {f"gptme_ambient.hosts.{host}.host", "gptme_ambient.session.pipeline"} <= loaded
    assert not {"gptme_ambient.hosts.reader", "gptme_ambient.text.markdown", "tantivy", "yaml"} & loaded
