"""Erasing a memory reaches every copy of ours. Each test searches the whole home folder for a marker word."""

import re
import shutil
import subprocess

import pytest
from conftest import talk
from keeping import holders, our_folders, wait_for_builders
from killing import run_until_killed
from transcripts import ask, run, say, write_transcript

from gptme_ambient.commands.shell import main

MARKER, FACT = "zorblax", "The staging bastion is called zorblax"
PROMPT = "Which staging bastion do I log in to first?"


@pytest.fixture
def project(home, cli):
    (home / ".config/gptme").mkdir(parents=True)
    (home / ".config/gptme/config.toml").write_text("[env]\nGPTME_AMBIENT_MEMORY = true\n")

    def make(name, origin=None):
        subprocess.run(["git", "init", "-q", home / name], check=True)
        set_origin(home / name, origin or name)
        return home / name

    return make


def set_origin(folder, name):
    subprocess.run(["git", "-C", folder, "config", "remote.origin.url", f"https://example.org/{name}"], check=True)


def save(cli, folder, *words, fact=FACT):
    body = f"{fact}, and you log in to it first."
    cli.json("save", "staging", body, "--type", "project", "--description", fact, "--workspace", folder, *words)


def use(cli, folder):
    """Put the memory wherever a project keeps text."""
    assert MARKER in talk(folder, "running", PROMPT).text
    wait_for_builders(folder.parent)
    assert MARKER in cli("search", "bastion", "--all-projects", "--workspace", folder).out


def erase(cli, folder, name="staging"):
    done = cli("forget", name, "--erase", "--workspace", folder)
    assert done.code == 0, done.err
    return done.out


def test_a_users_memory_leaves_every_projects_indexes_and_rows(cli, home, project):
    a, b, gone = project("a"), project("b"), project("gone")
    save(cli, a, "--scope", "user", fact=f"{FACT} for now"), save(cli, a, "--scope", "user")
    for folder in (a, b, gone):
        use(cli, folder)
    shutil.rmtree(gone)
    assert {"state.db", "segments"} <= {path.name for path in holders([MARKER], home)}
    erase(cli, a)
    assert holders([MARKER], home) == set()


@pytest.mark.parametrize("syncs_between", [False, True])
@pytest.mark.parametrize("name", ["staging", "staging-2"])
def test_an_adopted_memory_leaves_the_adopted_folder_and_the_former_synced_one(cli, home, project, name, syncs_between):
    old, new = project("old"), project("new")
    (shared := home / "shared").mkdir()
    save(cli, old, fact=f"{FACT} for now"), save(cli, old), use(cli, old)
    if name != "staging":
        save(cli, new, fact="Ours is called puffin")
    for folder in (old, new):
        cli.json("sync", shared, "--workspace", folder)
    shutil.rmtree(old), cli.json("adopt", old, "--workspace", new)
    if syncs_between:
        cli.json("sync", "--workspace", new)
    assert {"adopted", "shared", "forgotten"} <= {part for path in holders([MARKER], home) for part in path.parts}
    erase(cli, new, name), cli.json("sync", "--workspace", new)
    assert holders([MARKER], home) == set()
    assert name == "staging" or "puffin" in cli("show", "staging", "--workspace", new).out


def test_it_leaves_the_synced_folder_under_a_former_name(cli, home, project):
    (shared := home / "shared").mkdir()
    save(cli, a := project("a")), cli.json("sync", shared, "--workspace", a)
    set_origin(a, "renamed"), cli.json("sync", "--workspace", a)
    assert len({path.parents[1] for path in holders([MARKER], shared)}) == 2
    erase(cli, a), cli.json("sync", "--workspace", a)
    assert holders([MARKER], home) == set()


SAID = {
    "a request": [ask(f"Please remember: our staging bastion is called {MARKER}."), say("Saved.")],
    "a command": [ask("Note that down"), run(f"gptme-ambient remember '{FACT}'"), say("Done.")],
    "a question": [ask(f"Is it true that {FACT.lower()}?"), say("Yes.")],
    "an error": [ask("Log in"), run("./login", f"Error: wrong host. {FACT}", 1), say("It failed.")],
}


@pytest.mark.parametrize("how", SAID)
@pytest.mark.parametrize("scope", ["project", "user"])
def test_a_conversation_that_holds_its_words_is_named_with_the_command_that_erases_it(cli, home, project, how, scope):
    a, b = project("a"), project("b")
    talker = b if scope == "user" else a
    write_transcript("claude", home, talker, SAID[how], "one")
    write_transcript("claude", home, talker, [ask("Is staging up?"), say("Staging is up.")], "two")
    save(cli, a, "--scope", scope), cli.json("index", "--workspace", talker)
    [command] = re.findall(r"gptme-ambient (forget .*)", erase(cli, a))
    assert MARKER not in cli("search", "staging bastion", "--workspace", talker).out
    assert cli(*command.split(), *([] if "--workspace" in command else ["--workspace", a])).code == 0
    cli.json("index", "--workspace", talker)
    assert (command.split()[1], holders([MARKER], *our_folders(home))) == ("one", set())


@pytest.mark.parametrize("step", range(1, 50, 4))
def test_an_erasure_that_was_killed_is_finished_by_the_same_command(cli, home, project, step):
    save(cli, a := project("a"), fact=f"{FACT} for now"), save(cli, a), use(cli, a)
    if run_until_killed(lambda: main(["forget", "staging", "--erase", "--workspace", str(a)]), step):
        cli("forget", "staging", "--erase", "--workspace", a)
    assert holders([MARKER], home) == set()
