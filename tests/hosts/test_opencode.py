"""OpenCode's database and our plugin's payloads. `make test-hosts` runs the plugin itself."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from conftest import project_at
from transcripts import ask, edit, hook, run, say, write_session, write_transcript

from gptme_ambient.commands.answering import respond
from gptme_ambient.history.store import RecordStore
from gptme_ambient.hosts.events import HELD
from gptme_ambient.hosts.opencode.host import HOST
from gptme_ambient.text.echo import REMEDY_HEADING

REQUEST = "Why do websocket clients reconnect in a storm?"
OUTCOME = "The backoff had no jitter, so every client retried at once."
ERROR = "ModuleNotFoundError: No module named 'ledgerlib'"
LATER = datetime(2026, 6, 2)
FIX = [run("python report.py", ERROR, 1), run("pip install ledgerlib"), run("python report.py")]


@pytest.fixture
def talk(home, workspace):
    return write_transcript("opencode", home, workspace, [ask(REQUEST), hook("aardvark"), edit("a.py"), say(OUTCOME)])


@pytest.fixture
def database(talk):
    return Path(talk.partition("#")[0])


def store_of(workspace):
    return RecordStore(project_at(workspace), HOST)


def context(workspace, event, session="ses_now", **fields):
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(workspace), **fields}
    answer = json.loads(respond("opencode", lambda: payload, time.monotonic()) or "{}")
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_a_conversation_is_recalled_shown_and_forgotten(talk, cli, home, workspace):
    write_transcript("opencode", home, home / "other", [ask(REQUEST), say("Another project's websocket.")], "two")
    write_session(home, workspace, [{"role": "user", "parts": []}], "child", parent_id="ses_one")
    assert list(store_of(workspace).survey()) == ["opencode/ses_one"]
    [memory] = cli.json("recall", REQUEST)["memories"]
    assert (memory["path"].rpartition("/")[2], memory["id"]) == ("opencode.db#ses_one", "ses_one")
    shown = cli("show", "ses_one").out
    assert (OUTCOME in shown, "a.py" in shown, "aardvark" in shown) == (True, True, False)
    cli.json("forget", "ses_one")
    assert cli.paths(REQUEST) == []


def test_changes_are_noticed_and_a_deleted_session_takes_its_record_along(talk, database, cli, home, workspace):
    write_transcript("opencode", home, workspace, [ask("Use Kerberos"), say("It uses Kerberos now.")], start=LATER)
    assert "uses Kerberos" in cli("search", "Kerberos").out
    write_session(home, workspace, [], title="osprey", revert=json.dumps({"messageID": "msg_one_0004"}))
    assert ("uses Kerberos" in cli("search", "Kerberos").out, REQUEST in cli("search", "osprey").out) == (False, True)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("DELETE FROM session")
    assert cli.paths(REQUEST) == []
    assert not store_of(workspace).file_of("opencode/ses_one").exists()


def test_reading_leaves_no_file_and_neither_waits_for_a_writer_nor_stops_one(talk, database, workspace):
    before = database.read_bytes()
    assert store_of(workspace).load("opencode/ses_one").steps
    assert (list(database.parent.iterdir()), database.read_bytes()) == ([database], before)

    with closing(sqlite3.connect(database, timeout=0, isolation_level=None)) as writer:
        writer.execute("UPDATE session SET title = 'osprey'")
        writer.execute("BEGIN EXCLUSIVE")
        writer.execute("UPDATE session SET title = 'not yet'")
        assert store_of(workspace).load("opencode/ses_one").title == "osprey"
        writer.execute("COMMIT")

        def checkpoint(step):
            assert writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
            return step

        assert HOST.read(HOST.transcript_at(talk), checkpoint, database).title == "not yet"


def test_a_damaged_database_is_named_and_costs_no_record(database, cli, workspace, configure):
    configure()
    assert cli.paths(REQUEST)
    database.write_bytes(b"not a database" * 100)
    assert "file is not a database" in cli("status").out
    assert store_of(workspace).file_of("opencode/ses_one").exists()


def test_its_rarer_parts(home, workspace):
    def called(tool, given, status="completed", **state):
        return {"type": "tool", "tool": tool, "state": {"status": status, "input": given, **state}}

    def typed(text, created):
        return {"role": "user", "time": {"created": created}, "parts": [{"type": "text", "text": text}]}

    refusal = "The user rejected permission to use this specific tool call with the following feedback: Keep it"
    parts = [
        called("bash", {"command": "rm -r a"}, "error", error=refusal),
        called("bash", {"command": "make"}, output="<shell_metadata>timeout</shell_metadata>", metadata={"exit": None}),
        called("question", {"questions": [{"question": "Which queue?"}]}, metadata={"answers": [["Beanstalkd"]]}),
        called("task", {}, output='<task state="completed">\n<task_result>\nTabs.\n</task_result>\n</task>'),
        called("apply_patch", {"patchText": "*** Begin Patch\n*** Add File: b.py\n+x"}),
        called("edit", {"filePath": "c.py"}, "error", error="not found"),
        {"type": "reasoning", "text": "bison"},
        {"type": "tool", "tool": 7, "state": []},
    ]
    working = {"role": "assistant", "time": {"created": 2, "completed": 4}, "finish": "tool-calls", "parts": parts}
    summary = {"role": "assistant", "time": {"created": 5}, "summary": True, "parts": typed("camel", 5)["parts"]}
    path = write_session(home, workspace, [typed('"Tidy \\"up\\""', 1), working, typed("Keep Welsh", 3), summary])
    assert [tuple(filter(None, (s.kind, s.text, s.about, s.result))) for s in HOST.latest_steps(path)] == [
        ("request", 'Tidy "up"'),
        ("command", "rm -r a", "refused"),
        ("objection", "Keep it", "rm -r a"),
        ("command", "make"),
        ("answer", "Beanstalkd", "Which queue?"),
        ("report", "Tabs."),
        ("edit", "b.py"),
        ("remark", "Keep Welsh"),
    ]


def test_it_is_briefed_once_and_again_after_a_compaction(home, workspace, configure, write):
    configure()
    write("MEMORY.md", "- Staging comes first\n")

    def is_briefed(id):
        return "Staging comes first" in context(workspace, "UserPromptSubmit", prompt="Go on", prompt_id=id)

    assert is_briefed("1")
    write_transcript("opencode", home, workspace, [ask("Go on"), say("Done.")], "now")
    assert not is_briefed("2")
    write_session(home, workspace, [{"role": "assistant", "summary": True, "finish": "stop", "parts": []}], "now")
    assert "Staging comes first" in context(workspace, "PostCompact")
    assert [is_briefed("3"), is_briefed("4")] == [True, False]
    write("opencode.json", '{"instructions": ["MEMORY.md"]}')
    assert context(workspace, "UserPromptSubmit", "ses_next", prompt="Go on") == ""


def test_only_a_command_of_the_main_agent_that_has_ended_is_answered(home, workspace, configure):
    configure()
    write_transcript("opencode", home, workspace, [ask("Print the report"), *FIX])
    write_session(home, workspace, [], "child", parent_id="ses_now")
    call = {"tool_input": {"command": "python report.py"}, "tool_response": ERROR}
    assert context(workspace, "PostToolUse", "ses_child", **call, exit_code=1) == ""
    assert context(workspace, "PostToolUse", **call, exit_code=None) == ""
    assert REMEDY_HEADING in context(workspace, "PostToolUse", **call, exit_code=1)


def test_version_2_is_read_beside_version_1(talk, database, home, workspace):
    def called(name, given, **state):
        return {"type": "tool", "name": name, "state": {"status": "completed", "input": given, **state}}

    def said(*texts):
        return [{"type": "text", "text": text} for text in texts]

    calls = [
        called("shell", {"command": "wipe"}, status="error", error={"type": "unknown", "message": f"{HELD}aardvark"}),
        called("shell", {"command": "rm a"}, status="error", error={"type": "permission.rejected", "message": "No"}),
        called(
            "shell", {"command": "make"}, content=said(ERROR, "Exited with code 2", "aardvark"), metadata={"exit": 2}
        ),
        called("edit", {"path": "b.py"}),
        called("subagent", {}, content=said('<subagent sessionID="ses_a" state="completed">\nTabs.\n</subagent>')),
    ]
    messages = [
        ("synthetic", {"text": "aardvark"}),
        ("user", {"text": REQUEST}),
        ("assistant", {"content": [*calls, *said(OUTCOME)]}),
        ("shell", {"command": "ls", "exit": 0, "output": {"output": "a"}}),
        ("compaction", {"status": "completed", "summary": "aardvark"}),
    ]
    write_transcript("opencode", home, workspace, [ask("Use Kerberos")], "old")
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("CREATE TABLE session_v2 AS SELECT * FROM session WHERE id = 'ses_one'")
        connection.execute("CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data)")
        rows = [(f"msg_{9 - at}", kind, at, json.dumps(data)) for at, (kind, data) in enumerate(messages)]
        connection.executemany("INSERT INTO session_message VALUES (?, 'ses_one', ?, ?, 1, 1, ?)", rows)
    assert sorted(store_of(workspace).survey()) == ["opencode/ses_old", "opencode/ses_one"]
    assert [tuple(filter(None, (s.kind, s.text, s.about, s.result, s.output))) for s in HOST.latest_steps(talk)] == [
        ("request", REQUEST),
        ("command", "rm a", "refused"),
        ("command", "make", "failed", ERROR),
        ("edit", "b.py"),
        ("report", "Tabs."),
        ("reply", OUTCOME),
        ("command", "ls", "run by the user", "passed", "a"),
    ]
