"""The quick way for a command that gets nothing: it changes no answer, and stays light."""

import gc
import json
import subprocess
import sys
import time

import pytest
from conftest import project_at, talk
from finding import CAUSE, FAILS, SETTLEMENT, THUMBNAILS, TIMEOUT, held
from gptme_ambient.session.dispatch import Dispatcher
from gptme_ambient.session.screening import gets_nothing

from gptme_ambient.index import freshness
from gptme_ambient.index.reading import Index
from gptme_ambient.session import CommandRan, Conversation

OPENING = "Translate the onboarding brochure into Welsh"
PASSES = CommandRan("git status", "On branch main\nnothing to commit, working tree clean", 0)
NOW = Conversation("test", "now")


@pytest.fixture
def opened(home, workspace, configure):
    configure()
    held(home, workspace, THUMBNAILS, "gallery")
    talk(workspace, "now", OPENING)


def test_it_passes_over_only_what_the_dispatcher_gives_nothing(opened, home, workspace, cli):
    held(home, workspace, SETTLEMENT)
    cli.json("index")
    outputs = (PASSES.output, TIMEOUT, "the webhook sender holds the ledger lock", "kiosk thumbnail cache Redis", "")
    commands = (PASSES.command, FAILS.command, f"{FAILS.command} | tail", "grep -rn 'ledger lock' webhook/sender.py")
    events = [CommandRan(command, output, status) for command in commands for output in outputs for status in (0, 1)]
    outcomes = set()
    for number, event in enumerate(events):
        talk(workspace, number, OPENING)
        project, conversation = project_at(workspace), Conversation("test", str(number))
        is_passed_over = gets_nothing(project, conversation, event)
        outcomes.add(
            (is_passed_over, bool(Dispatcher(project, conversation, time.monotonic(), None).handle(event).text))
        )
    assert (True, True) not in outcomes
    assert {(True, False), (False, True)} <= outcomes


def test_it_has_the_index_refreshed_and_sees_the_new_one(opened, home, workspace, monkeypatch):
    shows = CommandRan(f"{FAILS.command} | tail", "FAILED tests/test_settlement.py::test_settlement\n1 failed", 0)
    assert gets_nothing(project_at(workspace), NOW, shows)
    held(home, workspace, SETTLEMENT)
    builders, start = [], freshness.start_builder
    with monkeypatch.context() as later:
        later.setattr(freshness, "_REFRESH_SECONDS", 0)
        later.setattr(freshness, "start_builder", lambda *words: builders.append(start(*words)))
        assert gets_nothing(project_at(workspace), NOW, PASSES)
    assert builders[0].result(freshness.Deadline())
    assert CAUSE in talk(workspace, "now", shows).text


def test_a_long_process_holds_no_more_indexes_after_many_commands(opened, workspace):
    def open_indexes():
        for event in (PASSES, CommandRan("python a.py", "ModuleNotFoundError: No module named 'b'", 1)) * 5:
            talk(workspace, "now", event)
        return sum(isinstance(one, Index) for one in gc.get_objects())

    gc.disable()
    try:
        assert open_indexes() == open_indexes()
    finally:
        gc.enable()


def test_a_hook_loads_nothing_that_delivers_for_a_command_that_gets_nothing(opened, workspace):
    code = (
        "import sys, time; from gptme_ambient.commands.answering import *\n"
        "print(respond('claude', lambda: json.load(sys.stdin), time.monotonic()), *sys.modules)"
    )
    talk(workspace, "now", OPENING, host="claude")
    payload = {"session_id": "now", "cwd": str(workspace), "hook_event_name": "PostToolUse", "tool_name": "Bash"}
    payload |= {"tool_input": {"command": PASSES.command}, "tool_response": {"stdout": PASSES.output}}
    loaded = subprocess.check_output([sys.executable, "-c", code], input=json.dumps(payload), text=True).split()
    assert "tantivy" in loaded
    heavy = ("session.dispatch", "memory", "index.writing", "history.store", "history.remedies", "hosts.codex")
    assert [name for name in heavy if f"gptme_ambient.{name}" in loaded] == []
