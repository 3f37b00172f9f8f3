"""What the real clients send to their models. `make test-hosts` runs this file; pytest passes over its name."""

import pytest
from fake_model import whole_text
from real_clients import CLIENTS, Call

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
        cli.json("install", host, *options)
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

    cli.json("uninstall", host)
    after = agent.run(PROMPT, agent.shell("sh report.sh"))
    assert briefings(after.text()) == (0, 0)
    assert REMEDY_HEADING not in after.text()


@pytest.mark.parametrize(("host", "other"), [("claude", "codex"), ("codex", "gemini"), ("gemini", "claude")])
def test_a_fix_made_in_one_host_is_recalled_in_another(host, other, client, cli, workspace, configure):
    configure("conversations = true")
    agent = client(host)
    report = agent.shell("sh report.sh")
    fixing = agent.run(PROMPT, report, agent.create("report.ini", "profile = main"), report)
    assert MEMORIES_HEADING in fixing.text()
    assert REMEDY_HEADING not in fixing.text()
    (workspace / "report.ini").unlink()

    agent = client(other)
    told = agent.run("Print the quarterly report.", agent.shell("sh report.sh")).text()
    assert "What worked: edited `report.ini`, after which it passed" in told.partition(REMEDY_HEADING)[2]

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


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_a_subagent_gets_nothing(host, client, write):
    write("knowledge/reports.md", f"# Reports\n\n{ERROR}\n\nCopy report.ini from the wiki first.\n")
    agent, task = client(host), "Run the report script."
    delegation = {
        "claude": Call("Agent", {"description": "Report", "prompt": task, "run_in_background": False}),
        "gemini": Call("invoke_agent", {"agent_name": "generalist", "prompt": task}),
    }[host]
    run = agent.run(PROMPT, delegation, agent.shell("sh report.sh"))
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
