import io
import json
import os
import subprocess

import pexpect
import pytest
from conftest import NOTES, SCRIPTS, project_at
from transcripts import ask, say, write_transcript

from gptme_ambient.setup.discovery import unread_folders, unread_problems
from gptme_ambient.text.values import parse_toml

NOTE = "# Rotate the signing keys of the webhook relay\n\nThe webhook relay takes new signing keys after a restart.\n"
SWITCH = '[env]\nGPTME_AMBIENT_MEMORY = "true"\n'


def git(*words):
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def commit(message="Start"):
    git("init", "-q")
    git("add", "-A")
    git("commit", "-q", "--allow-empty", "-m", message)


@pytest.fixture
def piped(monkeypatch):
    return lambda text: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def settings_in(path):
    return parse_toml(path.read_text()).get("plugin", {}).get("ambient", {})


# The switch


def test_a_repository_is_switched_on_and_stays_clean(cli, write, workspace):
    write("gptme.toml", '# ours\nfiles = ["README.md"]\n')
    commit()
    assert cli.json("init", "--yes")["changed"] == [
        str(workspace / "gptme.local.toml"),
        str(workspace / ".git/info/exclude"),
    ]
    assert cli.json("status")["enabled"] and git("status", "--porcelain") == ""
    assert (workspace / "gptme.local.toml").read_text() == SWITCH
    assert cli.json("init", "--yes")["changed"] == []


def test_a_worktree_stays_clean_too(cli, home, monkeypatch):
    commit()
    git("worktree", "add", "-q", str(home / "tree"))
    monkeypatch.chdir(home / "tree")
    assert cli.json("init", "--yes")["enabled"] and git("status", "--porcelain") == ""


@pytest.mark.parametrize("has_own", [False, True])
def test_init_in_a_worktree_sets_the_main_checkout_up_unless_it_has_settings_of_its_own(
    cli, write, workspace, home, monkeypatch, has_own
):
    write("docs/keys.md", NOTE), commit()
    for name in ("tree", "next"):
        git("worktree", "add", "-q", str(home / name))
    if has_own:
        write("../tree/gptme.local.toml", '[env]\nGPTME_AMBIENT_MEMORY = "false"\n')
    monkeypatch.chdir(home / "tree")
    assert cli.json("init", "--yes")["changed"][0] == str(
        (home / "tree" if has_own else workspace) / "gptme.local.toml"
    )
    for folder in (home / "tree", workspace, home / "next"):
        project, is_set_up = project_at(folder), not has_own or folder.name == "tree"
        assert (bool(project.enabled.value), "docs" in project.settings.sources) == (is_set_up, is_set_up)
        assert git("-C", folder, "status", "--porcelain") == ""
    assert cli.json("init", "--yes")["changed"] == []


def test_a_config_in_dot_github_is_not_hidden(cli, write, workspace):
    write(".github/gptme.toml", "[plugin.ambient]\nmax_results = 1\n")
    cli.json("init", "--yes")
    project = project_at(workspace)
    assert project.enabled.value and project.settings.max_results == 1 and os.listdir(workspace) == [".github"]


def test_a_plain_folder_is_found_from_its_subfolders(cli, write, monkeypatch):
    note = write("notes/keys.md", NOTE)
    cli.json("init", "--yes")
    monkeypatch.chdir(note.parent)
    assert cli.json("status")["enabled"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '# a\n[env]  # b\nK = "1"\n\n[x]\ny = 1\n',
            '# a\n[env]  # b\nK = "1"\nGPTME_AMBIENT_MEMORY = "true"\n\n[x]\ny = 1\n',
        ),
        ("\ufeff[env]\r\nK = 'é'\r\n", "\ufeff[env]\r\nK = 'é'\r\nGPTME_AMBIENT_MEMORY = \"true\"\r\n"),
        ("[env]\nGPTME_AMBIENT_MEMORY = false  # why\n", '[env]\nGPTME_AMBIENT_MEMORY = "true"  # why\n'),
        ("[env]\nAMBIENT_MEMORY = false\n", '[env]\nAMBIENT_MEMORY = false\nGPTME_AMBIENT_MEMORY = "true"\n'),
        ("[env]\nGPTME_AMBIENT_MEMORY = true", "[env]\nGPTME_AMBIENT_MEMORY = true"),
    ],
)
def test_the_file_keeps_its_bytes_its_mode_and_its_link(cli, write, workspace, before, after):
    real = write("mine.toml", before)
    real.chmod(0o640)
    (workspace / "gptme.local.toml").symlink_to("mine.toml")
    cli.json("init", "--yes")
    assert real.read_bytes() == after.encode() and real.stat().st_mode & 0o777 == 0o640
    assert (workspace / "gptme.local.toml").is_symlink()


@pytest.mark.parametrize(
    "text",
    [
        'env = {K = "1"}\nplugin = {other = {a = 1}}\n',
        'env.K = "1"\nplugin.other.a = 1\n',
        '[plugin.other]\na = 1\n[env]\nK = "1"\n[plugin.third]\nb = 2',
        '[plugin.ambient.surfaces]\ntasks = "todo"\n[plugin.other]\na = 1\n[env]\nK = "1"\n',
        '[env]\r\nK = "1"\n[plugin.other]\r\na = 1\n',
    ],
)
def test_every_layout_of_toml_is_edited(cli, write, workspace, text):
    path = write("gptme.local.toml", text)
    write("docs/keys.md", NOTE)
    assert cli.json("init", "--yes")["enabled"] and "docs" in project_at(workspace).settings.sources
    fields = parse_toml(path.read_text())
    assert fields["env"]["K"] == "1" and fields["plugin"]["other"] == {"a": 1}


@pytest.mark.parametrize("content", [b"[env\n", b"env = 3\n", b"# caf\xe9\n"])
def test_a_file_that_cannot_be_edited_is_refused(cli, write, content):
    path = write("gptme.local.toml", content)
    assert "gptme.local.toml" in cli.error("init", "--yes")
    assert path.read_bytes() == content


def test_a_tracked_or_escaping_file_is_not_written(cli, write, workspace, home):
    path = write("gptme.local.toml", "# shared\n")
    write("docs/keys.md", NOTE)
    commit()
    assert "tracked" in cli.error("init", "--yes")
    done = cli.json("init", "--yes", "--global")
    assert done["enabled"] and "sources could not be set" in done["to_do"][0] and git("status", "--porcelain") == ""
    path.unlink()
    path.symlink_to(home / "elsewhere.toml")
    assert "outside" in cli.error("init", "--yes") and not (home / "elsewhere.toml").exists()


def test_global_takes_the_switch_and_no_folder(cli, write, workspace, home):
    write("docs/keys.md", NOTE)
    commit()
    cli.json("init", "--yes", "--global")
    assert (home / ".config/gptme/config.local.toml").read_text() == SWITCH
    assert settings_in(workspace / "gptme.local.toml") == {"sources": ["journal", "knowledge", "docs"]}


def test_what_switches_it_off_is_overridden_or_named(cli, write, monkeypatch):
    write("gptme.toml", '[env]\nGPTME_AMBIENT_MEMORY = "false"\n')
    assert "without --global" in cli.json("init", "--yes", "--global")["to_do"][0]
    assert cli.json("init", "--yes")["enabled"]
    write(".env", "AMBIENT_MEMORY=0\n")
    assert ".env switches it off" in cli.json("init", "--yes")["to_do"][0]
    monkeypatch.setenv("GPTME_AMBIENT_MEMORY", "no")
    done = cli.json("init", "--yes")
    assert not done["enabled"] and "in the environment" in done["to_do"][0]


def test_a_variable_of_this_shell_does_not_stand_for_the_switch(cli, workspace, monkeypatch):
    monkeypatch.setenv("GPTME_AMBIENT_MEMORY", "1")
    cli.json("init", "--yes")
    assert (workspace / "gptme.toml").read_text() == SWITCH


def test_the_users_list_of_plugins_is_mended_in_place(cli, write):
    path = write("../.config/gptme/config.toml", '[plugins]\nenabled = [\n  "a",  # mine\n]\n')
    assert cli.json("init", "--yes")["enabled"]
    assert path.read_text() == '[plugins]\nenabled = [\n  "a",  # mine\n  "ambient",\n]\n'


@pytest.mark.parametrize("config", ["", '[plugins]\nenabled = ["other"]\n'])
def test_the_next_gptme_session_is_briefed(cli, write, gptme, config):
    for name, text in {"docs/keys.md": NOTE, "gptme.toml": config, **NOTES}.items():
        if text:
            write(name.replace("journal/", "notes/").replace("knowledge/", "docs/"), text)
    commit()
    prompt = cli.json("init", "--yes")["prompt"]
    assert "## Relevant Memories" in json.dumps(gptme(prompt)[0]) and git("status", "--porcelain") == ""


# Offers


def test_without_a_terminal_or_enough_answers_nothing_changes(cli, write, workspace, piped):
    write("docs/keys.md", NOTE)
    piped("")
    assert "--yes" in cli.error("init")
    for answers, code in (("y\n", 2), ("perhaps\n", 2), ("n\n", 0)):
        piped(answers)
        assert cli("init").code == code and os.listdir(workspace) == ["docs"]


def test_declining_changes_only_what_it_must(cli, write, workspace, home, piped):
    for name in ("docs/keys.md", "docs/queue.md", "adr/0001-queue.md"):
        write(name, NOTE)
    commit()
    for host in ("gptme", "codex"):
        write_transcript(host, home, workspace, [ask("Why is the relay slow?"), say("It resolves names twice.")])
    piped("y\nn\ny\ny\nn\nn\nn\nn\n")
    found = [(item["name"], item["count"], item["accepted"]) for item in cli.json("init")["found"]]
    assert found[:5] == [
        ("docs", 2, False),
        ("adr", 1, True),
        ("gptme", 1, True),
        ("codex", 1, False),
        ("commits", 1, False),
    ]
    assert settings_in(workspace / "gptme.local.toml") == {
        "sources": ["journal", "knowledge", "adr"],
        "conversation_hosts": ["gptme", "claude", "gemini", "opencode"],
        "commits": False,
    }


def test_a_vault_is_offered_whole_before_its_journal(cli, write, workspace, piped):
    for name in (".obsidian/app.json", "Keys.md", "Journal/2026-01-05.md"):
        write(name, NOTE)
    piped("y\nn\nn\n")
    assert [(item["name"], item["count"]) for item in cli.json("init")["found"]] == [(".", 2), ("journal", 1)]
    assert settings_in(workspace / "gptme.toml") == {"sources": ["knowledge"]}
    piped("y\ny\n")
    assert [item["name"] for item in cli.json("init")["found"]] == ["."]


def test_a_workspace_inside_a_checkout_leaves_it_clean(cli, write, monkeypatch):
    folder = write("agent/journal/keys.md", NOTE).parents[1]
    commit()
    monkeypatch.chdir(folder)
    assert cli.json("init", "--yes")["enabled"] and git("status", "--porcelain") == ""


def test_yes_keeps_what_the_user_set(cli, write, workspace, home, configure):
    configure('sources = ["mine"]\ncommits = false\nconversations = false')
    write("docs/keys.md", NOTE)
    commit()
    write_transcript("gptme", home, workspace, [ask("Why is the relay slow?"), say("It resolves names twice.")])
    cli.json("init", "--yes")
    assert parse_toml((workspace / "gptme.local.toml").read_text()) == {
        "plugin": {"ambient": {"sources": ["mine", "docs"]}}
    }


def test_history_beside_a_journal_is_switched_on_and_announced_once(cli, notes, workspace, home):
    commit()
    write_transcript("gptme", home, workspace, [ask("Why is the relay slow?"), say("It resolves names twice.")])
    assert "Memory found 1 gptme conversation" in cli("init", "--yes").out
    assert settings_in(workspace / "gptme.local.toml") == {"conversations": True, "commits": True}
    assert "Memory found" not in cli("init", "--yes").out


def test_a_source_outside_the_workspace_is_never_lost(cli, write, workspace):
    write("../.config/gptme/config.toml", '[plugin.ambient]\nsources = ["~/vault"]\n')
    write("../vault/a.md", NOTE)
    write("docs/keys.md", NOTE)
    assert "~/vault" in cli.json("init", "--yes")["to_do"][0]
    assert project_at(workspace).settings.sources == ("~/vault",)


def test_another_host_is_installed_outside_the_project(cli, home):
    commit()
    (home / ".claude").mkdir()
    assert str(home / ".claude/settings.json") in cli.json("init", "--yes")["changed"]
    assert git("status", "--porcelain") == "" and cli.json("init", "--yes")["changed"] == []


def test_it_ends_with_a_recall_that_the_user_can_repeat(cli, notes):
    done = cli.json("init", "--yes")
    assert done["notes"] == len(NOTES) and done["block"].startswith("## Relevant Memories")
    assert cli.json("recall", done["prompt"])["block"] == done["block"]


def test_in_a_terminal_an_empty_folder_is_told_what_comes_next(workspace):
    child = pexpect.spawn(str(SCRIPTS / "gptme-ambient"), ["init"], encoding="utf-8", timeout=60)
    child.expect_exact("on for ~/project? [Y/n]")
    child.sendline("")
    assert "nothing to recall yet" in child.read() and child.wait() == 0


# Folders that are not read


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("journals/2026_01_05.md pages/Kiln.md logseq/config.edn logseq/bak/a.md", {"journals": 1, "pages": 1}),
        ("graph/pages/a.org graph/logseq/config.edn main.c", {"graph/pages": 1}),
        (".obsidian/app.json Kiln.md Areas/Glaze.md a.png", {".": 2}),
        (".obsidian/app.json tasks/a.md journal/a.md ABOUT.md wiki/a.md", {"wiki": 1}),
        ("main.c brain/.obsidian/app.json brain/a.md", {"brain": 1}),
        ("docs/a.md docs/conf.py docs/adr/1.md src/a.py", {"docs": 2}),
        ("doc/architecture/decisions/1.md", {"doc": 1}),
        ("services/api/adr/1.md services/api/a.go", {"services/api/adr": 1}),
        (".claude/memory/MEMORY.md .claude/commands/a.md", {".claude/memory": 1}),
        ("memory-bank/progress.md Daily_Notes/a.txt", {"memory-bank": 1, "Daily_Notes": 1}),
        ("tagebuch/2026-01-05.md research/a.md research/b.md a.py", {"tagebuch": 1, "research": 2}),
        ("2026-01-05.md kiln.md", {".": 2}),
        ("README.md CHANGELOG.md src/README.md src/a/README.md src/a/a.py docs/README.md", {}),
        ("node_modules/a/docs/a.md vendor/b/adr/a.md third_party/notes/a.md lib/c/docs/a.md lib/c/c.c", {}),
        ("lib/.git lib/a.md lib/b.md env/pyvenv.cfg env/notes/a.md tests/notes/a.md", {}),
        ("pages/index.tsx pages/about.md src/notes/a.ts src/notes/b.md data/a.txt data/b.txt", {}),
        (" ".join(f"{f}/2026-01-05.md" for f in ("tasks", "lessons", "email", "messages", "people", "state")), {}),
        ("MEMORY.md SOUL.md USER.md TOOLS.md memory/2026-01-05.md Journal/a.md knowledge/adr/a.md", {}),
    ],
)
def test_which_folders_hold_unread_notes(cli, write, workspace, files, expected):
    for name in files.split():
        write(name, NOTE)
    assert {folder.path: folder.notes for folder in unread_folders(project_at(workspace))} == expected
    problems = unread_problems(project_at(workspace))
    assert len(problems) == len(expected) and all("`sources`" in line and "init" in line for line in problems)
    cli.json("init", "--yes")
    assert unread_folders(project_at(workspace)) == []


def test_what_is_excluded_or_kept_for_memories_is_not_named(write, workspace, configure):
    configure('exclude = ["docs", "*.draft.md"]\nmemory_dir = "agent-memory"\nsurfaces = {tasks = "todo/*"}')
    for name in ("docs/a.md", "notes/a.draft.md", "agent-memory/a.md", "todo/a.md", "todo/b.md"):
        write(name, NOTE)
    assert unread_folders(project_at(workspace)) == []


def test_a_home_folder_is_not_searched(write, home):
    write("../notes/a.md", NOTE)
    assert unread_folders(project_at(home)) == []


def test_a_comment_in_the_list_of_sources_stays(cli, write, piped):
    path = write("gptme.local.toml", '[plugin.ambient]\nsources = [\n  "mine",  # why\n  "old",\n]\n')
    for name in ("mine/a.md", "old/a.md", "docs/a.md"):
        write(name, NOTE)
    piped("y\ny\nn\ny\n")
    cli.json("init")
    assert 'sources = [\n  "mine",  # why\n  "docs",\n]\n' in path.read_text()
