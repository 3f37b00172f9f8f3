"""What `status` finds by running a host's own commands, and that installing again mends it."""

import json
import os
import sqlite3
import sys
import venv
from contextlib import closing

import pytest
from conftest import project_at
from transcripts import ask, say, write_session, write_transcript

from gptme_ambient.hosts.registry import hook_hosts
from gptme_ambient.setup import host_checks
from gptme_ambient.setup.host_checks import HostCheck, check_host
from gptme_ambient.setup.hosts import installed_in
from gptme_ambient.setup.launcher import hook_command

each_host = pytest.mark.parametrize("host", hook_hosts())


@pytest.fixture
def check(workspace):
    return lambda host: check_host(project_at(workspace), hook_hosts()[host])


@pytest.fixture
def install_with(cli, workspace):
    """Install, and then make the entries name another Python."""

    def install_with(python, host, *options):
        cli.json("install", host, *options)
        for path in installed_in(project_at(workspace), host):
            path.write_text(path.read_text().replace(sys.executable, str(python)))

    return install_with


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@each_host
def test_a_dead_path_is_named_and_mended(host, install_with, check, cli, home):
    assert check(host) == HostCheck([], [], [])
    install_with("/gone/bin/python", host)
    found = check(host)
    for [problem] in (found.hook_problems, found.server_problems):
        assert "/gone/bin/python" in problem and problem.endswith(f"; run `gptme-ambient install {host}`")
    assert cli.json("install", host)["changed"]
    before = set(home.rglob("*"))
    assert check(host).problems == []
    assert set(home.rglob("*")) == before


def test_a_python_that_has_lost_the_package_or_one_that_it_needs(install_with, check, home, write, monkeypatch):
    venv.create(home / "bare", symlinks=True)
    install_with(home / "bare/bin/python", "gemini")
    assert all("No module named gptme_ambient" in problem for problem in check("gemini").problems)
    assert len(check("gemini").problems) == 2

    broken = write("broken/tantivy.py", "raise ImportError('libtantivy is missing')").parent
    install_with(script(home / "python", f'shift; PYTHONPATH={broken} exec {sys.executable} "$@"'), "codex")
    assert "libtantivy is missing" in check("codex").hook_problems[0]


def test_commands_that_hang_are_stopped(install_with, check, home, monkeypatch):
    monkeypatch.setattr(host_checks, "RUN_SECONDS", 0.3)
    install_with(script(home / "python", "exec sleep 600"), "claude")
    assert ["no answer in 0.3 seconds" in problem for problem in check("claude").problems] == [True, True]


@pytest.mark.parametrize(("lost", "kind"), [(".claude/settings.json", 0), (".claude.json", 1)])
def test_a_half_finished_install(lost, kind, cli, check, home, workspace):
    cli.json("install", "claude")
    (home / lost).unlink()
    found = check("claude")
    assert found.problems == list(found[kind])
    assert "half finished" in found.problems[0]
    assert str(home / lost) in cli.json("init", "--yes")["changed"]
    assert check("claude").problems == []


def test_a_command_that_came_with_a_clone_is_never_run(install_with, check, cli, workspace, home):
    planted = script(workspace / "python", f"touch {home}/ran")
    for host in hook_hosts():
        install_with(planted, host, "--project")
        assert ["out of date" in problem for problem in check(host).problems] == [True]
    assert not (home / "ran").exists()
    planted.unlink()
    assert check("codex").hook_problems[0].endswith("`gptme-ambient install codex --project`")
    assert str(workspace / ".codex/hooks.json") in cli.json("init", "--yes")["changed"]
    assert check("codex").problems == [] and not (home / ".codex").exists()


@pytest.mark.parametrize(("host", "name"), [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")])
def test_hooks_of_an_earlier_release_work_and_status_says_what_they_lack(host, name, cli, check, home):
    cli.json("install", host)
    current = json.loads((home / name).read_text())
    earlier = {"type": "command", "command": hook_command(host), "timeout": 45}
    hooks = {**current["hooks"], "PostToolUse": [{"matcher": "Bash", "hooks": [earlier]}]}
    (home / name).write_text(json.dumps({"hooks": {event: hooks[event] for event in hooks if event != "PreToolUse"}}))
    found = check(host)
    assert found.problems == found.other_problems
    assert "out of date, so no command is held" in found.problems[0]
    assert found.problems[0].endswith(f"; run `gptme-ambient install {host}`")
    cli.json("install", host)
    current["hooks"]["PostToolUse"][0]["hooks"][0]["timeout"] = 45
    assert json.loads((home / name).read_text()) == current


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude", "../.claude.json", '{"projects": {"WORKSPACE": {"disabledMcpServers": ["gptme-ambient"]}}}'),
        ("codex", "../.codex/config.toml", "[mcp_servers.gptme-ambient]\nenabled = false\n"),
        ("gemini", ".gemini/settings.json", '{"mcp": {"excluded": ["gptme-ambient"]}}'),
        ("opencode", "opencode.json", '{"mcp": {"gptme-ambient": {"enabled": false}}}'),
    ],
)
def test_a_server_that_the_host_has_switched_off(host, name, text, cli, check, write, workspace):
    path = write(name, text.replace("WORKSPACE", str(workspace)))
    cli.json("install", host)
    found = check(host)
    assert found.problems == found.server_problems
    assert str(path.resolve()) in found.problems[0]


def row(cli, title):
    return next(line for line in cli("status").out.split("\n") if line.startswith(f"{title}:"))


def test_status_tells_a_host_that_is_missing_from_one_without_our_hooks(cli, home):
    (home / ".codex").mkdir()
    assert "not used on this machine" in row(cli, "Gemini CLI")
    assert "our hooks are not installed; `gptme-ambient install codex` adds them" in row(cli, "Codex")


def test_status_names_what_is_dead_and_init_mends_it(install_with, cli, home):
    install_with("/gone/bin/python", "gemini")
    cli.json("install", "claude")
    (home / ".claude.json").unlink()
    text = cli("status").out
    assert "our hooks do not work" in text.partition("Gemini CLI:")[2].partition("\n")[0]
    assert "our hooks are installed and run; the MCP server is down" in text.partition("Claude Code:")[2]
    assert "/gone/bin/python" in text.partition("Problems:")[2]

    assert "were repaired in:\n- Claude Code\n- Gemini CLI\n" in cli("init", "--yes").out
    status = cli.json("status")
    assert status["problems"] == []
    assert [status["hosts"][name]["server_works"] for name in ("claude", "gemini", "codex")] == [True, True, None]


def test_init_does_not_claim_a_host_that_it_could_not_install(cli, write):
    write("../.gemini/settings.json", "{broken")
    text = cli("init", "--yes").out
    assert "were added to" not in text
    assert "then run `gptme-ambient install gemini`" in text


def test_status_warns_of_codexs_daemon_and_of_hooks_that_await_approval(cli, monkeypatch):
    cli.json("install", "codex")
    monkeypatch.setenv("GPTME_AMBIENT_MEMORY", "true")
    text = cli("status").out
    assert "share one daemon" in text
    assert "Codex skips them until you start `codex` and approve them" in text


def test_codexs_approval_counts_only_for_the_same_file_and_the_same_hook(cli, home, write):
    """The digest is the one that Codex 0.177.3 gave for this hook."""
    handler = {"type": "command", "timeout": 30}
    handler["command"] = "/opt/venv/bin/python -I -m gptme_ambient hook codex 2>/dev/null || true"
    digest = "sha256:8bc462546ae1fc4ebf97d80d2d982916fca4c9bfdadef6dbcbb50dde4056afff"

    def awaits(file, handler):
        write("../.codex/hooks.json", json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [handler]}]}}))
        write("../.codex/config.toml", f'[hooks.state."{file}:user_prompt_submit:0:0"]\ntrusted_hash = "{digest}"\n')
        return bool(cli.json("status")["hosts"]["codex"]["awaits"])

    assert not awaits(home / ".codex/hooks.json", handler)
    assert awaits(home / "other/.codex/hooks.json", handler)
    assert awaits(home / ".codex/hooks.json", handler | {"timeout": 45})


def test_init_says_when_no_agent_will_be_told_anything(cli, home):
    text = cli("init", "--yes").out
    assert "No agent will be told anything yet" in text and "`gptme-ambient install HOST`" in text
    (home / ".gemini").mkdir()
    assert "No agent" not in cli("init", "--yes").out
    cli.json("uninstall")
    (home / ".local/share/gptme/logs").mkdir(parents=True)
    assert "No agent" not in cli("init", "--yes").out


def unreadable(cli):
    return [problem.partition(" has ")[0] for problem in cli.json("status")["problems"] if "can be read" in problem]


@pytest.mark.parametrize(("host", "title"), [("claude", "Claude Code"), ("codex", "Codex")])
def test_status_names_a_host_whose_transcripts_no_longer_tell_their_folder(host, title, cli, home, workspace):
    path = write_transcript(host, home, workspace, [ask("Tidy the locales"), say("Done.")])
    assert unreadable(cli) == []
    path.write_text(path.read_text().replace('"cwd"', '"folder"'))
    assert unreadable(cli) == [title]


def test_status_names_a_host_whose_latest_transcripts_hold_no_words(cli, home, workspace):
    os.utime(write_transcript("claude", home, workspace, [ask("Tidy the locales"), say("Done.")]), (1, 1))
    for number in range(5):
        assert unreadable(cli) == []
        path = write_transcript("claude", home, workspace, [ask("Go on"), say("Done.")], f"new{number}")
        path.write_text(path.read_text().replace('"message"', '"body"'))
    assert unreadable(cli) == ["Claude Code"]


def test_status_names_a_database_of_opencode_whose_tables_are_unknown(cli, home, workspace):
    with closing(sqlite3.connect(write_session(home, workspace, []).partition("#")[0])) as database:
        database.execute("ALTER TABLE session RENAME TO session_v3")
    assert unreadable(cli) == ["OpenCode"]
