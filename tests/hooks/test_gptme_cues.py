"""Holds and cues in real gptme."""

import pytest
from conftest import project_at
from fake_model import whole_text
from hooking import ABOUT_COMMAND, ABOUT_EDIT, ABOUT_READ, RULE, WIPE, runs_of_wipe, write_cued

from gptme_ambient.history.store import RecordStore
from gptme_ambient.hosts.registry import host_named


@pytest.fixture(autouse=True)
def cued(workspace, configure):
    configure()
    write_cued(workspace)


def counts(requests, words):
    """gptme lists the memories by itself at the start, so only what is added later counts."""
    return [whole_text(request).count(words) - whole_text(requests[0]).count(words) for request in requests]


@pytest.mark.parametrize("tool_format", ["markdown", "tool"])
def test_a_command_is_held_once_and_recorded_once(tool_format, gptme, model, workspace):
    call = f"```shell\n{WIPE}\n```" if tool_format == "markdown" else [("shell", {"command": WIPE})]
    model.script = [call, call]
    requests = gptme("--tool-format", tool_format, "hi", tools="shell")
    assert (counts(requests, RULE), runs_of_wipe(workspace)) == ([0, 1, 1], 1)
    assert "Ran " not in whole_text(requests[1]).rpartition(WIPE)[2]
    assert gptme.output.count("Memory: held a command once") == 1
    assert "Memory: held" not in whole_text(requests[-1])

    store = RecordStore(project_at(workspace), host_named("gptme"))
    [record] = map(store.load, store.survey())
    assert [(step.text, step.result) for step in record.steps if step.kind == "command"] == [(WIPE, "passed")]
    assert RULE not in repr(record)


def test_a_subagent_is_held_and_the_user_is_not(gptme, model, workspace):
    model.script = [f"```shell\n{WIPE}\n```"]
    requests = gptme("hi", tools="shell", env={"GPTME_SUBAGENT_AGENT_ID": "helper"})
    assert (counts(requests, RULE), runs_of_wipe(workspace)) == ([0, 1], 0)
    gptme(f"/shell {WIPE}", tools="shell")
    assert runs_of_wipe(workspace) == 1


def test_settings_that_break_in_mid_conversation_let_the_command_run(gptme, model, workspace):
    model.script = ["```shell\necho '[broken' > gptme.local.toml\n```", f"```shell\n{WIPE}\n```"]
    gptme("hi", tools="shell")
    assert runs_of_wipe(workspace) == 1


@pytest.mark.parametrize(
    "edit",
    [
        "```save ledger.txt\nb\n```",
        "```append ledger.txt\nb\n```",
        "```patch ledger.txt\n<<<<<<< ORIGINAL\na\n=======\nb\n>>>>>>> UPDATED\n```",
    ],
    ids=["save", "append", "patch"],
)
def test_a_memory_follows_a_command_a_read_and_an_edit_in_a_subfolder(edit, gptme, model, write):
    ledger = write("data/ledger.txt", "a\n")
    model.script = ["```shell\necho totals; cd data\n```", "```read rates.txt\n```", edit]
    requests = gptme("hi", tools="shell,read,save,append,patch")
    told = [counts(requests, words) for words in (ABOUT_COMMAND, ABOUT_READ, ABOUT_EDIT)]
    assert (told, ledger.read_text()[-2:]) == ([[0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1]], "b\n")
