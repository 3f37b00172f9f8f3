import json
import os
import stat
import subprocess
import sys
import time
from datetime import date
from pathlib import Path

import pytest
from conftest import project_at

from gptme_ambient import forget_memory, list_memories, memory_folder, restore_memory, save_memory
from gptme_ambient.commands.chat import answer
from gptme_ambient.commands.tool import read_call, run_call
from gptme_ambient.hosts.claude.folders import claude_id
from gptme_ambient.memory.relative_dates import with_dates

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, signals or resource limits")
RULE = "Moor the zeppelin bow first.\n**Why:** crosswinds.\n**How to apply:** at every mast."


@pytest.fixture
def folder(workspace):
    return memory_folder(workspace)


@pytest.fixture
def save(cli):
    def save(name, description="About zeppelin mooring", body=RULE, *more):
        return cli.json("save", name, "--type", "feedback", "--description", description, body, *more)

    return save


def test_save_show_update_forget_restore(cli, save, folder):
    assert save("mooring")["hints"] == []
    assert (folder / "MEMORY.md").read_text() == "# Memory\n\n- [mooring](mooring.md) — About zeppelin mooring\n"
    assert cli("save", "mooring", "--description", "Bow first").code == 0
    assert cli.json("show", "Mooring")["body"] == RULE
    files = {path: path.read_bytes() for path in folder.glob("*.md")}
    assert cli.paths("moor the zeppelin in crosswinds") == [str(folder / "mooring.md")]
    assert cli("forget", "mooring").code == 0
    assert cli("context", "moor the zeppelin in crosswinds").out == ""
    assert cli.json("list")["memories"] == []
    assert cli("restore", "mooring").code == 0
    assert {path: path.read_bytes() for path in folder.glob("*.md")} == files
    assert "did you mean 'mooring'" in cli.error("show", "moring")


def test_restore_never_overwrites_a_newer_memory(cli, save):
    save("mooring")
    cli("forget", "mooring")
    save("mooring", "Newer")
    assert "a newer memory" in cli.error("restore", "mooring")
    assert cli.json("show", "mooring")["description"] == "Newer"


def test_a_body_from_standard_input(spawn, workspace):
    with spawn("save", "a", "--type", "user", "--description", "d", "-", stdin=subprocess.PIPE) as process:
        process.communicate("- one\n- two\n")
    assert list_memories(workspace)[0].body == "- one\n- two"


def test_names_stay_apart_and_inside_the_folder(save, folder, workspace):
    names = [
        "C",
        "C++",
        "C#",
        "数据库",
        "部署",
        "café",
        "cafè",
        "../../x",
        "/etc/x",
        "MEMORY",
        "no",
        "123",
        "x" * 300,
        "a]b",
    ]
    assert {Path(save(name)["path"]).parent for name in names} == {folder}
    assert sorted(entry.name for entry in list_memories(workspace)) == sorted(names)
    for name in names:
        forget_memory(workspace, name)
    assert (folder / "MEMORY.md").read_text().strip() == "# Memory"


def test_projects_have_folders_of_their_own(home):
    places = [home / name for name in ("a-b", "a/b", "a_b", "甲", "乙")]
    for place in places:
        place.mkdir(parents=True)
    assert len(set(map(memory_folder, places))) == len(places)


def test_worktrees_and_subfolders_share_one_folder_but_a_forged_link_does_not(workspace, home, write):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", "-C", workspace]
    for words in (["init"], ["commit", "--allow-empty", "-m", "."], ["worktree", "add", home / "tree"]):
        subprocess.run(git + words, check=True, capture_output=True)
    assert memory_folder(home / "tree") == memory_folder(write("src/a", "").parent) == memory_folder(workspace)
    forged = write("../forged/.git", (home / "tree/.git").read_text()).parent
    assert memory_folder(forged) != memory_folder(workspace)


def test_which_folder_is_used(workspace, write, configure, home):
    from gptme.dirs import get_cc_memory_dir

    write("memory/MEMORY.md", "")
    assert memory_folder(workspace) == workspace / "memory"
    ante = home / ".ante/projects" / str(workspace).replace("/", "-") / "memory"
    for setting, expected in (
        ("docs/m", workspace / "docs/m"),
        ("claude", get_cc_memory_dir(workspace)),
        ("ante", ante),
    ):
        configure(f'memory_dir = "{setting}"')
        assert memory_folder(workspace) == expected
    for place in (Path("/a_b/😀é"), Path("/long" * 60), Path("/x.y" * 70)):
        assert claude_id(place) == get_cc_memory_dir(place).parent.name


def test_memories_of_other_tools_are_managed_in_place(cli, workspace, home, write):
    from gptme.dirs import get_cc_memory_dir
    from gptme.memory import MemoryRoot, MemoryStore

    theirs = MemoryStore([MemoryRoot("cc", get_cc_memory_dir(workspace))])
    theirs.save("mooring", "Zeppelin mooring", RULE, type="project")
    ante = home / ".ante/projects" / claude_id(workspace) / "memory"
    write(ante / "ballast.md", "# Ballast\n\nDrop water ballast slowly.")
    write(ante / "MEMORY.md", "- [Ballast](ballast.md) — water\n")
    listed = [(m["name"], m["type"], m["origin"]) for m in cli.json("list")["memories"]]
    assert listed == [("mooring", "project", "claude"), ("ballast", "general", "ante")]
    context = cli("context", "zeppelin mooring").out
    assert "[Ballast]" in context
    assert "from claude" in context
    cli("save", "mooring", "--type", "reference", "--description", "Changed")
    assert (theirs.get("mooring").type, theirs.get("mooring").description) == ("reference", "Changed")
    cli("forget", "ballast")
    assert [path.read_text() for path in ante.glob("*.md")] == [""]


def test_gptmes_index_policy_is_honoured(cli, save, write, workspace):
    from gptme.memory import MemoryRoot, MemoryStore

    theirs = MemoryStore([MemoryRoot("project", workspace / "memory")])
    theirs.save("old", "Selected", type="user")
    policy = write("memory/.memory-index.json", json.dumps({"version": 1, "budget": 90, "selected": ["old.md"]}))
    index = write("memory/MEMORY.md", theirs.render_root_index())
    assert "does not select it" in save("new")["hints"][0]
    assert "90 bytes" in cli.error("save", "old", "--description", "long " * 20)
    cli("save", "old", "--description", "Reworded")
    assert index.read_text() == theirs.render_root_index()
    cli("forget", "old")
    assert json.loads(policy.read_text())["selected"] == []
    cli("restore", "old")
    assert index.read_text() == theirs.render_root_index()


def test_a_save_waits_for_gptmes_lock(spawn, folder, save):
    from gptme.memory.store import _locked_root

    save("first")
    with _locked_root(folder):
        lock = (folder / ".memory.lock").stat().st_ino
        process = spawn("remember", "second")
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1.5)
    process.communicate()
    assert (folder / "second.md").exists()
    assert (folder / ".memory.lock").stat().st_ino == lock, "a lock file that is replaced locks nobody out"


@posix
def test_what_was_written_by_hand_survives(cli, write, folder):
    header = "# mine\r\nname: mooring\r\ndescription: >\r\n  Old: words\r\nowner: {team: 007}\r\n"
    entry = write(folder / "Mooring notes.md", f"---\r\n{header}---\r\n\r\nBow first.\r\n")
    index = write(folder / "MEMORY.md", "My words\r\n* [Ropes](Mooring%20notes.md): old\r\nSee [x](gone.md)")
    write(folder / "loose.md", "No frontmatter")
    entry.chmod(0o640)
    index.chmod(0o664)
    assert cli("save", "mooring", "--description", "New").code == 0
    assert entry.read_bytes().startswith(
        b'---\r\n# mine\r\nname: mooring\r\ndescription: "New"\r\nowner: {team: 007}\r\n'
    )
    assert entry.read_bytes().endswith(b"---\r\n\r\nBow first.\r\n")
    assert index.read_bytes().decode() == "My words\r\n* [Ropes](Mooring%20notes.md) — New\r\nSee [x](gone.md)"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (entry, index)] == [0o640, 0o664]
    dead, unlinked = cli.json("status")["problems"]
    assert "dead link to gone.md" in dead
    assert "loose.md" in unlinked


def test_edit_opens_the_editor_and_updates_the_index(cli, save, folder, write, monkeypatch):
    save("mooring")
    script = "import pathlib, sys; p = pathlib.Path(sys.argv[1]); p.write_text(p.read_text().replace('About', 'On'))"
    monkeypatch.setenv("VISUAL", f"{sys.executable} {write('editor.py', script)}")
    assert cli("edit", "mooring").code == 0
    assert "— On zeppelin" in (folder / "MEMORY.md").read_text()


def test_refusals_and_hints(cli, save, folder):
    assert "user, feedback, project, reference" in cli.error("save", "a", "--type", "note", "--description", "d")
    refusal = cli.error("save", "a", "--type", "user", "--description", "d", "password: hunter2")
    assert "secret" in refusal
    assert "hunter2" not in refusal
    assert "limit" in cli.error("save", "a", "--type", "user", "--description", "d", "x" * 200_001)
    assert not folder.exists()
    assert "**How to apply:**" in save("a", "Deploys", "Rule.\n**Why:** because")["hints"][0]
    save("mooring")
    assert "'mooring'" in save("docking", "About mooring the zeppelin")["hints"][0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Freeze starts tomorrow.", "Freeze starts tomorrow (2026-06-10)."),
        ("Due next Friday, agreed Yesterday", "Due next Friday (2026-06-12), agreed Yesterday (2026-06-08)"),
        ("next Tuesday or last Tuesday", "next Tuesday (2026-06-16) or last Tuesday (2026-06-02)"),
        ("the day after tomorrow; 2 weeks ago", "the day after tomorrow (2026-06-11); 2 weeks ago (2026-05-26)"),
        ("`date -d tomorrow`\n```\ntoday\n```\ndate.today() /tomorrow/ tomorrow.md", None),
        ("the last Friday of the month, a week from tomorrow, next week, tomorrow (2026-01-01)", None),
    ],
)
def test_relative_dates(text, expected):
    assert with_dates(text, date(2026, 6, 9)) == (expected or text)


@pytest.mark.parametrize(("line", "kept"), [("- fact {}", 200), ("- fact {} " + "é" * 495, 24)])
def test_the_cap_cuts_at_a_line_and_the_rest_is_recalled(cli, write, folder, save, line, kept):
    lines = [line.format(number) for number in range(100, 330)] + ["- The zeppelin hangar key is with Bo"]
    index = write(folder / "MEMORY.md", "\n".join(lines))
    text = cli("context").out
    assert [row for row in text.split("\n") if row.startswith("- ")] == lines[:kept]
    assert f"Truncated: {231 - kept} more lines" in text
    assert text.count(str(index)) == 2
    assert "with Bo" in cli("recall", "Who has the zeppelin hangar key?").out
    assert "past its cap" in save("a")["hints"][0]


def test_saving_warns_as_the_cap_nears(write, folder, save):
    write(folder / "MEMORY.md", "- fact\n" * 185)
    assert "near its cap: 186 of 200" in save("a")["hints"][0]


def test_a_recalled_memory_shows_its_age_and_files_that_are_gone(cli, save, write, folder):
    write("src/deep/mast.py", "")
    save("mooring", "Zeppelin mooring", "See `src/rope.py`, mast.py and example.org/a.md.", "--today", "2026-06-01")
    write(folder / "old.md", "---\nname: old\nstatus: superseded\n---\nZeppelin mooring, stern first")
    [memory] = cli.json("recall", "zeppelin mooring", "--today", "2026-06-09")["memories"]
    assert (memory["age"], memory["cautions"]) == ("8 days old", ["names `src/rope.py`, which no longer exists"])


def test_a_cloned_link_cannot_lead_a_read_or_a_write_outside(cli, write, workspace):
    outside = write("../private.md", "My diary")
    (workspace / "memory").mkdir()
    (workspace / "memory/MEMORY.md").symlink_to(outside)
    assert "diary" not in cli("context").out
    assert "outside the workspace" in cli.error("remember", "anything")
    assert outside.read_text() == "My diary"


def test_twenty_saves_at_once_all_land(spawn, folder):
    processes = [spawn("save", f"n{n}", "--type", "user", "--description", f"d{n}") for n in range(20)]
    assert [process.communicate()[0][:5] for process in processes] == ["Saved"] * 20
    assert (folder / "MEMORY.md").read_text().count("\n- [") == 20


@posix
def test_a_full_disk_leaves_the_old_version(spawn, save, folder):
    import resource

    save("mooring")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))}
    _, err = spawn("save", "mooring", "--description", "New", "word " * 2000, **limited).communicate()
    assert "File too large" in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@posix
def test_a_kill_leaves_the_old_or_the_new_version(workspace):
    code = (
        "import gptme_ambient as a\nwhile True:\n for c in 'xy':\n"
        "  a.save_memory('.', 'm', type='user', description=c, body=c * 100_000); print(flush=True)"
    )
    for step in range(5):
        with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(step * 0.007)
            process.kill()
        [entry] = list_memories(workspace)
        assert entry.body == entry.description * 100_000


def test_the_python_api(workspace):
    saved = save_memory(workspace, "a", type="user", description="d", body="b")
    assert forget_memory(workspace, "a") == saved == restore_memory(workspace, "a")


def test_chat_keeps_apostrophes_dashes_and_lines(workspace):
    def say(line):
        return answer(project_at(workspace), line, has_terminal=False).for_chat()

    assert say("remember it's Bo's \"rule\": never --force").startswith("Saved")
    assert say('save a --type user --description "two words" don\'t use -x').startswith("Saved")
    assert [(entry.description, entry.body) for entry in list_memories(workspace)] == [
        ("two words", "don't use -x"),
        ("it's Bo's \"rule\": never --force",) * 2,
    ]
    assert "in your editor" in say("edit a")
    assert all(part in say("") for part in ("Ambient memory:", "remember"))
    assert "--description" in say("save --help")


def test_the_tools_other_actions(workspace, write, cli, notes):
    def call(content="", arguments=(), **named):
        asked = read_call(content, arguments, named)
        assert read_call(asked.as_text(), [asked.action], {}) == asked, "confirming must not change it"
        return run_call(project_at(workspace), asked).for_chat()

    write("tasks/a.md", "- [ ] Reply to Ana")
    call(action="save", name="a", type="user", description="d", body="type: not a field")
    assert call("", ["show a"]).endswith("type: not a field")
    assert "codegraph.md" in call("symbol IDs", ["search"])
    call(action="dismiss", query=cli.json("preflight")["pending"][0]["id"])
    call("", ["subscribe", "codegraph"])
    assert (cli.json("preflight")["total"], len(cli.json("subscriptions")["subscriptions"])) == (0, 1)
