"""What each host's hooks are given."""

import json
import os
import subprocess

import hooking
import pytest
from conftest import project_at
from finding import ASKS, CAUSE, FAILS, SETTLEMENT, held
from hooking import ERROR, PROMPT, RECALLED, REMEMBERED
from transcripts import append, ask, records, run, say, write_transcript

from gptme_ambient.hosts.claude.folders import claude_id
from gptme_ambient.hosts.registry import host_named
from gptme_ambient.text.echo import REMEDY_HEADING

FIX = [
    ask("Print the report"),
    run("python report.py", ERROR, 1),
    run("pip install ledgerlib"),
    run("python report.py"),
]
HOSTS = ("claude", "codex", "gemini")
each_host = pytest.mark.parametrize("host", HOSTS)
begin = hooking.begin


@each_host
def test_a_conversation_is_briefed_once_and_after_each_compaction(host, begin):
    talk = begin(host)
    assert talk.answer(talk.start("startup")) == {}
    briefing = talk.context(first := talk.prompt())
    assert RECALLED in briefing
    assert REMEMBERED in briefing
    for payload in (first, talk.start("resume"), talk.prompt("Why do Polish letters show as boxes in invoices?")):
        assert talk.answer(payload) == {}
    for _ in range(2):
        assert talk.context(compaction := talk.compaction()) == briefing
        assert talk.answer(compaction) == {}


@each_host
def test_later_turns_are_answered_if_set(host, begin, configure):
    configure("per_turn = true")
    talk = begin(host)
    talk.context(first := talk.prompt())
    later = first | {"prompt": "Why do Polish letters show as boxes in invoices?"}
    assert "Noto Sans" in talk.context(later)
    assert talk.answer(later) == {}


@each_host
def test_a_failed_command_gets_another_hosts_remedy_once(host, begin, home, workspace):
    write_transcript(HOSTS[HOSTS.index(host) - 1], home, workspace, FIX, "earlier")
    talk = begin(host)
    assert talk.answer(talk.command(status=0)) == {}
    answer = talk.answer(failure := talk.command())
    assert set(answer) == {"hookSpecificOutput", "systemMessage"}
    assert "pip install ledgerlib" in answer["hookSpecificOutput"]["additionalContext"].partition(REMEDY_HEADING)[2]
    assert "Excerpts of them can now go to your model" in answer["systemMessage"]
    assert talk.answer(failure) == {}


def test_a_conversation_is_not_recalled_to_itself_through_a_linked_home(begin, home, workspace, monkeypatch):
    talk = begin("codex")
    append(talk.transcript, records("codex", workspace, [*FIX, say("Done.")], with_header=False))
    (home / "link").symlink_to(home / ".codex")
    monkeypatch.setenv("CODEX_HOME", str(home / "link"))
    other = begin("codex", "other")
    assert REMEDY_HEADING in other.context(other.command())
    assert talk.answer(talk.command()) == {}


@each_host
def test_nothing_happens_with_the_switch_off(host, begin, workspace, monkeypatch):
    monkeypatch.setenv("GPTME_AMBIENT_MEMORY", "false")
    talk = begin(host)
    assert talk.answer(talk.prompt()) == {}
    assert not project_at(workspace).data_folder.exists()


@each_host
def test_a_call_that_is_no_command_does_not_open_the_project(host, begin, write):
    talk = begin(host)
    write("gptme.toml", "[broken")
    assert talk.answer(talk.command(tool_name="Read")) == {}
    with pytest.raises(Exception, match="cannot read the settings"):
        talk.answer(talk.command())


@each_host
def test_a_failure_behind_a_pipe_gets_its_remedy(host, begin, home, workspace):
    write_transcript("gptme", home, workspace, FIX)
    talk = begin(host)
    assert REMEDY_HEADING in talk.context(talk.command(status=0, command="python report.py 2>&1 | tail"))


def test_a_claude_fork_gets_no_conversation_until_its_transcript_tells_its_parent(begin, home, workspace):
    subprocess.run(["git", "init", "-q", "-b", "refunds"], check=True)
    parent = held(home, workspace, SETTLEMENT)
    lines = [json.loads(line) | {"gitBranch": "refunds"} for line in parent.read_text().splitlines()]
    parent.write_text("".join(json.dumps(line) + "\n" for line in lines))
    fork, other, outcome = begin("claude"), begin("claude", "other"), "Refunds now appear in the report"
    fork.answer(fork.start("fork"))
    opening = fork.context(fork.prompt(ASKS))
    assert (REMEMBERED in opening, outcome in opening) == (True, False)
    assert outcome in other.context(other.prompt(ASKS))
    append(fork.transcript, records("claude", workspace, [ask("Tidy the locales")], with_header=False))
    assert CAUSE in fork.context(fork.command(FAILS.output, 1, FAILS.command))


def test_copilot_running_claudes_hooks_is_not_briefed(begin, cli, monkeypatch):
    talk = begin("claude")
    copilots = {name: value for name, value in talk.prompt().items() if name != "transcript_path"}
    assert talk.answer(copilots | {"timestamp": "2026-06-01T12:00:00Z"}) == {}
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert talk.answer(copilots) == {}
    assert cli.json("log")["records"] == []
    assert RECALLED in talk.context(talk.prompt())


def test_a_crash_in_reading_a_hosts_files_spares_the_briefing_and_reaches_status(begin, cli, monkeypatch):
    monkeypatch.setattr(host_named("claude"), "loaded_indexes", lambda *_: 1 / 0)
    talk = begin("claude")
    assert RECALLED in talk.context(talk.prompt())
    assert "ZeroDivisionError" in cli("status").out


def test_subagents_and_prompts_that_no_person_wrote_get_nothing(begin, home, workspace, monkeypatch):
    monkeypatch.setenv("GPTME_AMBIENT_MEMORY", "true")
    write_transcript("gptme", home, workspace, FIX)
    claude, codex, gemini = map(begin, HOSTS)
    assert claude.answer(claude.prompt(f"<task-notification>{PROMPT}")) == {}
    assert claude.answer(claude.command(agent_id="a1")) == {}
    assert claude.answer(claude.command(is_interrupt=True)) == {}
    assert codex.answer(codex.prompt(agent_id="a1")) == {}
    failure = codex.command()
    codex.transcript.write_text(codex.transcript.read_text().replace('"user"', '"subagent"'))
    assert codex.answer(failure) == {}
    assert gemini.answer(gemini.prompt("System: Please continue.")) == {}
    (writer := home / ".codex/memories").mkdir()
    (writer / "MEMORY.md").write_text("- Its own\n")
    assert codex.answer(codex.prompt(cwd=str(writer))) == {}

    failure = gemini.command()
    (subagent := gemini.transcript.with_name("now") / "sub.jsonl").parent.mkdir()
    subagent.touch()
    os.utime(gemini.transcript, (1, 1))
    assert gemini.answer(failure) == {}
    os.utime(subagent, (0, 0))
    assert REMEDY_HEADING in gemini.context(failure)


def test_another_hooks_context_is_no_part_of_a_gemini_prompt(begin):
    talk = begin("gemini")
    context = talk.context(talk.prompt(f"<hook_context>Polish letters as boxes in invoices</hook_context>\n\n{PROMPT}"))
    assert RECALLED in context
    assert "Noto Sans" not in context


def test_claude_stays_with_its_project_when_the_agent_changes_folder(begin, home, workspace, monkeypatch):
    talk = begin("claude")
    (elsewhere := home / "elsewhere").mkdir()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(elsewhere))  # as inherited from an outer session
    assert RECALLED in talk.context(talk.prompt())
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(workspace))
    assert RECALLED in talk.context(talk.compaction() | {"cwd": str(elsewhere)})


@pytest.mark.parametrize("host", ["claude", "codex"])
@pytest.mark.parametrize("filler", ["the international infrastructure administration", "резервное копирование", "備份"])
def test_a_briefing_fits_the_hosts_limit_and_says_what_was_cut(host, filler, begin, write, configure):
    configure("max_tokens = 20000\nmax_results = 20")
    write("MEMORY.md", "".join(f"- Rule {n}: {filler * 10}\n" for n in range(150)))
    for n in range(6):
        write(f"knowledge/backup-{n}.md", f"# Backup {n}\n\n" + f"{PROMPT} on host{n}, {filler} {filler}. " * 100)
    talk = begin(host)
    context = talk.context(talk.prompt())
    assert 8_000 < len(context.encode()) <= 10_000
    assert "[Truncated: " in context
    assert "## Relevant Memories" in context


@pytest.mark.parametrize(
    ("settings", "variable", "is_given"),
    [
        ({}, "", False),
        ({"autoMemoryDirectory": "~/moved"}, "", False),
        ({"autoMemoryEnabled": False}, "", True),
        ({}, "1", True),
    ],
)
def test_claudes_own_index_is_given_only_if_it_is_not_loaded(settings, variable, is_given, begin, home, monkeypatch):
    claude, codex = begin("claude"), begin("codex")
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", variable)
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    usual = f".claude/projects/{claude_id(claude.workspace)}/memory"
    (folder := home / ("moved" if "autoMemoryDirectory" in settings else usual)).mkdir()
    (folder / "MEMORY.md").write_text("- Invoices go out on Fridays\n")
    assert ("Fridays" in claude.context(claude.prompt())) == is_given
    assert "Fridays" in codex.context(codex.prompt())


@pytest.mark.parametrize("host", ["claude", "gemini"])
@pytest.mark.parametrize(("line", "is_given"), [("See @./MEMORY.md", False), ("```\n@MEMORY.md\n```", True)])
def test_an_imported_index_is_not_repeated(host, line, is_given, begin, write):
    write(f"{host.upper()}.md", f"{line}\n")
    talk = begin(host)
    assert (REMEMBERED in talk.context(talk.prompt())) == is_given


@pytest.mark.parametrize(
    ("files", "is_given"),
    [
        ({"AGENTS.md": "@MEMORY.md"}, False),
        ({"AGENTS.md": "@MEMORY.md", "../.claude/CLAUDE.md": "Be brief."}, False),
        ({"AGENTS.md": "@MEMORY.md", "CLAUDE.md": "Be brief."}, True),
        ({"AGENTS.md": "@MEMORY.md @CLAUDE.md", "CLAUDE.md": "@AGENTS.md"}, False),
        ({".claude/rules/memory-index.md": "@../../MEMORY.md"}, False),
    ],
)
def test_claude_reads_agents_md_only_where_there_is_no_claude_md(files, is_given, begin, write):
    for name, text in files.items():
        write(name, text)
    talk = begin("claude")
    assert (REMEMBERED in talk.context(talk.prompt())) == is_given
