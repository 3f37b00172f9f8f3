"""What the real clients send to their models. `make test-hosts` runs this file; pytest passes over its name."""

import json
import re
import sys
from pathlib import Path

import pytest
from attended import connected
from fake_model import whole_text
from finding import CAUSE, SETTLEMENT, TIMEOUT, held
from real_clients import CLIENTS
from transcripts import ask, say
from transcripts import run as ran

from gptme_ambient.commands.guidance import server_guidance
from gptme_ambient.hosts.claude.folders import claude_id
from gptme_ambient.text.echo import MEMORIES_HEADING, REMEDY_HEADING

PROMPT = "The nightly backup fails on a locked database again. Find out why."
RECALLED, REMEMBERED = "until we set a busy timeout", "Deploy to staging before production"
ERROR = "ReportError: cannot open the ledger profile for quarterly totals"
REPORT = f"""\
[ -f report.ini ] && exec echo "report written"
echo "{ERROR}" >&2
exit 3
"""
each_host = pytest.mark.parametrize("host", CLIENTS)


@pytest.fixture
def client(home, workspace, notes, configure, write, cli):
    configure()
    write("MEMORY.md", f"- {REMEMBERED}\n")
    write("report.sh", REPORT)

    def installed(host, *options):
        cli.json("install", CLIENTS[host].name, *options)
        return CLIENTS[host](home, workspace)

    return installed


def briefings(text):
    return text.count(REMEMBERED), text.count(RECALLED)


@each_host
def test_a_conversation_is_briefed_once_and_again_after_compaction_until_uninstall(host, client, cli, write):
    write("knowledge/reports.md", f"# Reports\n\n{ERROR}\n\nCopy report.ini from the wiki first.\n")
    agent = client(host)
    first = agent.run(PROMPT, agent.shell("echo fine"), agent.shell("sh report.sh"))
    assert [briefings(first.text(at)) for at in range(3)] == [(1, 1)] * 3
    assert [first.text(at).count(REMEDY_HEADING) for at in range(3)] == [0, 0, 1]
    assert "Copy report.ini from the wiki" in first.text().partition(REMEDY_HEADING)[2]
    assert "Memory: recalled" not in first.text()

    resumed = agent.run("And the timeout?", resume=True)
    assert PROMPT in resumed.text()
    assert briefings(resumed.text()) == (1, 1)

    compacted = agent.compact()
    assert REMEDY_HEADING not in compacted.text()
    assert briefings(compacted.text()) == (1, 1)
    assert briefings(agent.run("Anything else?", resume=True).text()) == (1, 1)

    cli.json("uninstall", agent.name)
    after = agent.run(PROMPT, agent.shell("sh report.sh"))
    assert briefings(after.text()) == (0, 0)
    assert REMEDY_HEADING not in after.text()


@pytest.mark.parametrize(
    ("host", "other"),
    [
        ("claude", "codex"),
        ("codex", "gemini"),
        ("gemini", "opencode"),
        ("opencode", "opencode2"),
        ("opencode2", "claude"),
    ],
)
def test_a_fix_made_in_one_host_is_recalled_in_another(host, other, client, cli, workspace, configure):
    configure("conversations = true")
    agent = client(host)
    report = agent.shell("sh report.sh")
    (workspace / "configure.sh").write_text("echo profile = main > report.ini\n")
    fixing = agent.run(PROMPT, report, agent.shell("sh configure.sh"), report)
    assert MEMORIES_HEADING in fixing.text()
    assert REMEDY_HEADING not in fixing.text()
    (workspace / "report.ini").unlink()

    agent = client(other)
    told = agent.run("Print the quarterly report.", agent.shell("sh report.sh")).text()
    assert "What worked: run `sh configure.sh` first" in told.partition(REMEDY_HEADING)[2]

    # The transcripts hold the briefing and the remedy, but only the conversations' own words are found.
    def found_in_conversations(query):
        return [hit for hit in cli.json("search", query)["memories"] if hit["source"] == "conversation"]

    (conversation,) = found_in_conversations("nightly backup locked database")
    assert RECALLED not in cli("show", conversation["id"]).out
    assert found_in_conversations("busy timeout staging production history instruction") == []


@each_host
def test_hooks_in_both_files_brief_once_and_a_long_index_arrives_uncut_by_the_host(
    host, client, write, home, workspace
):
    write(
        "MEMORY.md",
        "".join(f"- Rule {n}: größere Änderungen an <service-{n}> erst prüfen {'ü' * 30}\n" for n in range(190)),
    )
    client(host, "--project")
    agent = client(host)
    if host == "codex":
        with (home / ".codex/config.toml").open("a") as file:
            file.write(f'\n[projects."{workspace}"]\ntrust_level = "trusted"\n')
    text = agent.run(PROMPT).text()
    rules = text.count("erst prüfen")
    assert rules > 50
    assert [text.count(f"- Rule {n}:") for n in range(rules)] == [1] * rules
    assert rules == 190 or f"[Truncated: {190 - rules} more lines" in text
    assert text.count(RECALLED) == 1


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_an_index_that_the_host_loads_is_not_repeated(host, client, write, home, workspace):
    write(f"{host.upper()}.md", "What we know:\n\n@./MEMORY.md\n")
    own = home / ".claude/projects" / claude_id(workspace) / "memory/MEMORY.md"
    own.parent.mkdir(parents=True)
    own.write_text("- Invoices go out on Fridays\n")
    text = client(host).run(PROMPT).text()
    assert briefings(text) == (1, 1)
    assert text.count("Invoices go out on Fridays") == 1


@pytest.mark.parametrize("host", ["claude", "gemini", "opencode", "opencode2"])
def test_a_subagent_gets_nothing(host, client, write):
    write("knowledge/reports.md", f"# Reports\n\n{ERROR}\n\nCopy report.ini from the wiki first.\n")
    agent = client(host)
    run = agent.run(PROMPT, agent.delegate("Run the report script."), agent.shell("sh report.sh"))
    subagent = run.text(2)
    assert PROMPT not in subagent
    assert "ReportError" in subagent
    assert briefings(subagent) == (0, 0)
    assert REMEDY_HEADING not in subagent


@each_host
def test_a_memory_saved_through_mcp_is_given_to_the_next_gptme_session(host, client, write, gptme):
    write("gptme.toml", '[env]\nGPTME_AMBIENT_MEMORY = "true"\nGPTME_AUTO_MEMORY = "true"\n')
    agent, fact = client(host), "The kiln is fired on Thursdays"
    saving = {"action": "save", "name": "kiln-day", "description": fact, "body": f"{fact}.", "type": "project"}
    agent.run("Remember when the kiln is fired.", *agent.mcp("ambient_memory", saving))
    assert fact in whole_text(gptme("Say hello.")[0]).partition("## Project Memory")[2]


@pytest.mark.parametrize("host", [*CLIENTS, "codex gpt-5.5"])
def test_a_failure_behind_a_pipe_is_answered_in_the_next_request_with_the_memory_tool_off(host, client, write):
    write("gptme.toml", '[env]\nGPTME_AMBIENT_MEMORY = "true"\nGPTME_AUTO_MEMORY = "false"\n')
    write("knowledge/reports.md", f"# Reports\n\n{ERROR}\n\nCopy report.ini from the wiki first.\n")
    agent = client(host.split()[0])
    if " " in host:
        agent.model_name = host.split()[1]
    # The client cuts this output, in the middle of a character.
    noisy = agent.shell("printf x; yes 😀 | head -n 40000 | tr -d '\\n'; exit 1")
    run = agent.run(PROMPT, agent.shell("echo fine"), noisy, agent.shell("sh report.sh 2>&1 | tail -n 5"))
    assert [run.text(at).count(REMEDY_HEADING) for at in range(4)] == [0, 0, 0, 1]
    assert not re.search(r"ambient_memory|ambient_+hook|Memory: ", run.text())
    assert "Failed" not in run.output


@each_host
def test_a_finding_is_in_the_request_that_follows_the_command(host, client, write, home, workspace):
    error = "FAILED tests/test_gallery.py::test_thumbnails - DecodeError: truncated JPEG stream in thumbnail worker"
    cause = "The cause is that the uploader closes the JPEG stream early, so test_thumbnails gets a truncated file."
    held(home, workspace, SETTLEMENT)
    held(home, workspace, [ask("Speed up the gallery"), ran("sh gallery.sh", error, 1), say(cause)], "gallery")
    write("settlement.sh", f"echo '{TIMEOUT}'; exit 1")
    write("gallery.sh", f"echo '{error}'; exit 1")
    agent = client(host)
    commands = ("echo fine", "sh settlement.sh", "sh gallery.sh 2>&1 | tail -n 5", "sh settlement.sh")
    run = agent.run("Translate the onboarding brochure into Welsh", *map(agent.shell, commands))
    told = [(run.text(at).count(CAUSE), run.text(at).count(cause)) for at in range(5)]
    assert told == [(0, 0), (0, 0), (1, 0), (1, 1), (1, 1)]


def test_status_tells_whether_codex_has_been_allowed_to_run_the_hooks(client, cli, home, workspace):
    agent = client("codex")
    assert "approve" in cli.json("status")["hosts"]["codex"]["awaits"]
    with connected(agent, lambda url: ["app-server", *agent.settings(url)], lambda _: None) as codex:
        codex.call("initialize", clientInfo={"name": "test", "version": "1"})

        def hooks():
            return codex.call("hooks/list", cwds=[str(workspace)])["data"][0]["hooks"]

        with (home / ".codex/config.toml").open("a") as file:  # as its dialog does
            for hook in hooks():
                file.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
        assert {hook["trustStatus"] for hook in hooks()} == {"trusted"}
    status = cli.json("status")
    assert (status["hosts"]["codex"]["awaits"], status["problems"]) == ("", [])
    cli.json("install", "codex", "--project")
    assert "approve" in cli.json("status")["hosts"]["codex"]["awaits"]
    cli.json("uninstall", "codex", "--project")
    assert cli.json("status")["hosts"]["codex"]["awaits"] == ""
    (file := home / ".codex/hooks.json").write_text(file.read_text().replace('"timeout": 30', '"timeout": 31', 1))
    assert "approve" in cli.json("status")["hosts"]["codex"]["awaits"]


def test_claude_needs_no_server(client, write):
    write("knowledge/reports.md", f"# Reports\n\n{ERROR}\n\nCopy report.ini from the wiki first.\n")
    agent = client("claude")
    run = agent.run(PROMPT, agent.shell("sh report.sh"), options=["--strict-mcp-config"])
    assert REMEDY_HEADING in run.text()
    assert "not connected" not in Path(agent.transcripts()[-1].path).read_text()


def test_the_server_answers_codex_after_a_command_and_the_briefing_arrives_without_it(client, write, home):
    write("knowledge/reports.md", f"# Reports\n\n{ERROR}\n\nCopy report.ini from the wiki first.\n")
    agent, file = client("codex"), home / ".codex/config.toml"
    file.write_text(file.read_text().replace(sys.executable, "/gone/bin/python"))
    run = agent.run(PROMPT, agent.shell("sh report.sh"))
    assert briefings(run.text()) == (1, 1)
    assert "ReportError" in run.text()
    assert REMEDY_HEADING not in run.text()


def test_a_hook_approves_nothing(client, workspace):
    agent = client("claude")
    agent.words = lambda *_: ["--permission-mode", "default", "-p"]
    agent.run(PROMPT, agent.shell("ls"), agent.shell("sh report.sh; touch made"))
    assert not (workspace / "made").exists()


def test_codex_tells_of_a_long_command_when_it_has_ended_and_without_a_transcript(client, write):
    write("knowledge/reports.md", f"# Reports\n\n{ERROR}\n\nCopy report.ini from the wiki first.\n")
    agent = client("codex")

    def wait(request):
        [*_, id] = re.findall(r"session_id\W+(\d+)", json.dumps(request["input"][-3:]))
        return agent.tool("write_stdin", session_id=int(id), chars="", yield_time_ms=9_000)

    # Its error is printed before Codex stops waiting, and the hook is given only the rest.
    run = agent.run(PROMPT, *agent.unfinished("sh report.sh; sleep 5; echo over; exit 3"), wait)
    assert [run.text(at).count(REMEDY_HEADING) for at in range(3)] == [0, 0, 1]
    assert REMEDY_HEADING in agent.run(PROMPT, agent.shell("sh report.sh"), options=["--ephemeral"]).text()


def test_codex_shows_its_model_a_whole_first_line_that_names_the_tool(client):
    agent = client("codex")
    agent.mcp("ambient_memory", {})
    assert server_guidance(has_own_memory=False).partition("\n")[0] in agent.run(PROMPT).text()


def test_claude_is_told_one_place_to_save_memories(client, write):
    write("gptme.toml", '[env]\nGPTME_AMBIENT_MEMORY = "true"\nGPTME_AUTO_MEMORY = "true"\n')
    agent = client("claude")
    places = ("write to it directly", server_guidance(has_own_memory=True), server_guidance(has_own_memory=False))
    text = agent.run(PROMPT).text()
    assert [place in text for place in places] == [True, True, False]
    write(".claude/settings.json", '{"autoMemoryEnabled": false}')
    text = agent.run(PROMPT).text()
    assert [place in text for place in places] == [False, False, True]


@pytest.mark.parametrize("instructions", [None, "Be brief.", "@AGENTS.md"])
def test_claude_gets_an_index_that_agents_md_imports_once(instructions, client, write):
    write("AGENTS.md", "@MEMORY.md\n")
    if instructions:
        write("CLAUDE.md", f"{instructions}\n")
    assert briefings(client("claude").run(PROMPT).text()) == (1, 1)
