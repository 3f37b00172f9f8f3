"""Which folder a project is synced with, and whether it is at all."""

# ruff: noqa: F401, F811
import shutil
import subprocess
import time

import pytest
from conftest import project_at
from keeping import FONTS, STORM, WORDS, holders, write_forks
from machines import ORIGIN, a, b, machine, settle

from gptme_ambient.builder import run_tasks
from gptme_ambient.sync import syncing

OPT_OUT = '[plugin.ambient]\nsync_folder = ""\n'


def git(folder, *words):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", "-C", folder, *words]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture
def folders(a):
    """The folders of one project from which a session may start."""
    (a.home / ".config/gptme").mkdir(parents=True)
    (a.home / ".config/gptme/config.toml").write_text(f'[plugin.ambient]\nsync_folder = "{a.shared}"\n')
    found = {"main": a.workspace, "subfolder": a.workspace / "docs", "clone": a.home / "two", "worktree": a.home / "wt"}
    git(a.workspace, "commit", "--allow-empty", "-m", "Start"), git(a.workspace, "worktree", "add", found["worktree"])
    git(a.home, "clone", a.workspace, found["clone"]), git(found["clone"], "remote", "set-url", "origin", ORIGIN)
    (found["subfolder"] / "knowledge").mkdir(parents=True), a.save("staging", "The staging host is called puffin")
    return found


def is_sent_from(a, folder):
    a.enter(), run_tasks(str(folder), ["sync"])
    return bool(holders(["puffin"], a.shared))


@pytest.mark.parametrize("where", ["main", "subfolder", "clone", "worktree"])
def test_opting_out_holds_for_the_whole_project_until_the_line_is_removed(a, folders, where):
    (file := folders[where] / "gptme.local.toml").write_text(OPT_OUT)
    a("subscribe", "kiln", "--workspace", folders[where])  # A folder in which nothing has ever run cannot be known.
    others = [folder for name, folder in folders.items() if name != where]
    assert [is_sent_from(a, folder) for folder in (*others, folders[where])] == [False] * 4
    status = syncing.sync_status(project_at(others[0]))
    assert (status.background_folder, status.opted_out_in) == ("", [str(folders[where])])
    file.write_text("[plugin.ambient]\n")
    assert is_sent_from(a, others[0])


def test_opting_out_outlasts_its_clone_and_outweighs_the_environment(a, folders, monkeypatch):
    monkeypatch.setenv("GPTME_AMBIENT_SYNC_FOLDER", str(a.shared))
    (folders["clone"] / "gptme.toml").write_text(OPT_OUT)
    assert not is_sent_from(a, folders["clone"])
    shutil.rmtree(folders["clone"])
    assert not is_sent_from(a, a.workspace)
    (file := a.workspace / "gptme.toml").write_text(OPT_OUT), is_sent_from(a, a.workspace), file.unlink()
    assert is_sent_from(a, a.workspace)


def test_nothing_is_sent_while_a_file_that_may_opt_out_cannot_be_read(a, folders):
    (a.workspace / "gptme.toml").write_text(f"{OPT_OUT}[broken\n")
    assert not is_sent_from(a, folders["clone"])
    assert "cannot read the settings" in syncing.sync_status(project_at(folders["clone"])).problems[0]


def test_a_bare_sync_uses_the_last_folder_which_the_status_names(a, b):
    assert ("needs a folder" in a.error("sync"), syncing.sync_status(a.project)) == (True, ("", 0, "", [], []))
    (usb := a.home / "usb").mkdir()
    a("sync", a.shared), a("sync", usb), a("sync", a.shared), a.error("sync", a.home / "missing")
    a.save("staging", "The staging host is called puffin")
    began = time.time()
    assert (a("sync").code, bool(holders(["puffin"], a.shared)), holders(["puffin"], usb)) == (0, True, set())
    status = syncing.sync_status(a.project)
    assert (status.last_folder, began <= status.last_time <= time.time()) == (str(a.shared), True)


@pytest.mark.parametrize("change", ["origin", "name"])
@pytest.mark.parametrize("eraser", ["a", "b"])
def test_erasing_reaches_the_folder_under_a_former_name(a, b, change, eraser):
    a.save("staging", "The host is gannet"), a.sync(), a.save("staging", "The host is puffin"), a.sync()
    a.save("queue", "The queue is Redis"), write_forks("claude", a.home, a.workspace, STORM, [], FONTS), a.sync()
    [former] = a.shared.iterdir()
    for one in (a, b):
        if change == "origin":
            git(one.workspace, "remote", "set-url", "origin", "git@example.org:kim/store")
        one.sync(*(["--name", "store"] if change == "name" else []))
    one = a if eraser == "a" else b
    one("forget", "staging", "--erase"), one("forget", "parent", "--erase"), a.save("late", "Tea is at four")
    settle(one, a, b)
    assert holders(["gannet", "puffin", *WORDS], a.shared, *a.folders, *b.folders) == set()
    assert [bool(holders([word], former)) for word in ("Redis", "Noto", "Tea")] == [True, True, False]
