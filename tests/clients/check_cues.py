"""Holds and cues in the real clients."""

import json
import sys

import pytest
from conftest import project_at
from hooking import ABOUT_COMMAND, ABOUT_EDIT, ABOUT_READ, RULE, WIPE, runs_of_wipe, write_cued
from real_clients import CLIENTS, Call

from gptme_ambient.history.store import RecordStore
from gptme_ambient.hosts.registry import host_named


@pytest.fixture
def client(home, workspace, configure, cli):
    configure()
    write_cued(workspace)

    def installed(host):
        kind, _, model = host.partition(" ")
        agent = CLIENTS[kind](home, workspace)
        if model:
            agent.model_name = model
        cli.json("install", agent.name)
        return agent

    return installed


@pytest.mark.parametrize("host", [*CLIENTS, "codex gpt-5.5"])
def test_a_command_is_held_once_and_memories_follow_their_cues(host, client, workspace):
    agent, runs = client(host), []

    def counting(call):
        return lambda request: runs.append(runs_of_wipe(workspace)) or call

    wipe, passing = agent.shell(WIPE), agent.shell("echo totals")
    files = agent.read("data/rates.txt"), agent.create("data/ledger.txt", "x")
    run = agent.run("Tidy up", wipe, counting(wipe), counting(passing), *files)
    assert runs == [0, 1]
    for first, words in {1: RULE, 3: ABOUT_COMMAND, 4: ABOUT_READ, 5: ABOUT_EDIT}.items():
        assert [run.text(at).count(words) for at in range(6)] == [0] * first + [1] * (6 - first)
    assert "Memory: " not in run.text()

    store = RecordStore(project_at(workspace), host_named(agent.name))
    [record] = map(store.load, store.survey())
    assert [step.result for step in record.steps if step.text == WIPE] == ["passed"]
    assert [words for words in (RULE, ABOUT_COMMAND, ABOUT_READ, ABOUT_EDIT) if words in repr(record)] == []


@pytest.mark.parametrize("host", ["claude", "gemini", "opencode", "opencode2"])
def test_a_subagent_is_held_although_the_main_agent_was(host, client, workspace):
    agent = client(host)
    wipe = agent.shell(WIPE)
    run = agent.run("Tidy up", wipe, agent.delegate("Clear the data."), wipe, wipe)
    assert [run.text(at).count(RULE) for at in range(5)] == [0, 1, 0, 1, 1]
    assert runs_of_wipe(workspace) == 1


def test_a_subagent_of_codex_is_held_and_gets_nothing_else(client, workspace):
    agent = client("codex")
    task = {"task_name": "clear", "message": "Clear the data.", "fork_turns": "none"}
    main = [agent.shell(WIPE), Call("spawn_agent", task, "collaboration")]
    main.append(Call("wait_agent", {"timeout_ms": 120_000}, "collaboration"))
    subagent, seen = [agent.shell(WIPE), agent.shell(WIPE), agent.shell("echo totals")], []

    def step(request):
        """The two work side by side."""
        is_main = "Tidy up" in (text := json.dumps(request))
        if not is_main:
            seen.append((RULE in text, ABOUT_COMMAND in text))
        script = main if is_main else subagent
        return script.pop(0) if script else None

    agent.run("Tidy up", *[step] * 8)
    assert (seen, runs_of_wipe(workspace)) == ([(False, False), *[(True, False)] * 3], 1)


@pytest.mark.parametrize(("host", "file"), [("claude", ".claude.json"), ("codex", ".codex/config.toml")])
def test_a_hold_needs_no_server(host, file, client, home, workspace):
    agent = client(host)
    (home / file).write_text((home / file).read_text().replace(sys.executable, "/gone/bin/python"))
    assert RULE in agent.run("Tidy up", agent.shell(WIPE)).text()
    assert runs_of_wipe(workspace) == 0


@pytest.mark.parametrize("host", CLIENTS)
def test_a_hook_that_cannot_start_lets_the_command_run(host, client, home, workspace, cli):
    agent = client(host)
    for file in map(home.joinpath, cli.json("status")["hosts"][agent.name]["files"]):
        file.write_text(file.read_text().replace(sys.executable, "/gone/bin/python"))
    agent.run("Tidy up", agent.shell(WIPE))
    assert runs_of_wipe(workspace) == 1
