"""A checkout keeps its project, and a new one joins the project that has its origin."""

import os
import pickle
import random
import shutil
import subprocess
import sys

import pytest
from checkouts import (
    converse,
    copy,
    git,
    names,
    opened,
    orphan_paths,
    owns,
    put,
    released,
    repository,
    save,
    set_origin,
    snapshot,
    url,
    visit,
)
from keeping import holders, our_folders

from gptme_ambient.project.adopting import adopt
from gptme_ambient.project.listing import stored_projects
from gptme_ambient.project.registering import register
from gptme_ambient.project.settings import Environment


def carry(old, new):
    copy(old, new)
    shutil.rmtree(old)


@pytest.mark.parametrize("move", [os.rename, carry])
@pytest.mark.parametrize("origin", [None, "a"])
def test_memory_follows_a_move_and_the_next_repository_there_starts_empty(home, move, origin):
    old = save(repository(home / "a", origin))
    cache = visit(old).cache_folder
    git(old, "commit", "--amend", "--allow-empty", "-m", "Rewritten")
    move(old, home / "b")
    assert names(repository(old)) == []
    assert visit(old).cache_folder != cache
    assert (names(home / "b"), names(save(old, "other"))) == (["kiln"], ["other"])
    assert orphan_paths(old) == []


def test_two_repositories_swap_places(home):
    a, b = save(repository(home / "a"), "a"), save(repository(home / "b"), "b")
    a.rename(home / "c"), b.rename(a), (home / "c").rename(b)
    assert (names(a), names(b)) == (["b"], ["a"])


def test_clones_share_a_project_and_so_does_a_clone_made_after_all_are_deleted(home):
    a, b = save(repository(home / "a", "x")), repository(home / "b")
    git(b, "remote", "add", "origin", "git@EXAMPLE.com:Team/x")
    assert opened(b).data_folder == visit(a).data_folder
    assert names(save(b, "van")) == names(a) == ["kiln", "van"]
    shutil.rmtree(a), shutil.rmtree(b)
    assert names(repository(home / "c", "x")) == ["kiln", "van"]
    assert [stored.origin for stored in stored_projects(visit(home / "c"))] == ["example.com/team/x"]


def test_a_copy_shares_the_project_and_a_local_clone_does_not(home):
    a = save(repository(home / "a"))
    git(home, "clone", a, "clone")
    assert (names(copy(a, home / "copy")), names(home / "clone")) == (["kiln"], [])


@pytest.mark.parametrize("origin", [None, "a"])
def test_a_copy_with_its_own_origin_is_first_used_while_the_original_is_away(home, origin):
    a = save(repository(home / "disk/a", origin))
    b = set_origin(copy(a, home / "b"), "b")
    (home / "disk").rename(home / "unmounted")
    assert names(save(b, "van")) == ["van"]
    assert f"adopt {a}" in visit(b).take_notice()
    assert orphan_paths(b) == [a]
    (home / "unmounted").rename(home / "disk")
    assert (names(a), names(b), orphan_paths(b)) == (["kiln"], ["van"], [])


def test_a_move_with_a_new_origin_is_mended_by_adopt(home):
    save(repository(home / "a")).rename(home / "b")
    adopt(visit(set_origin(home / "b", "b")), str(home / "a"))
    assert (names(home / "b"), visit(home / "b").problems) == (["kiln"], ())


def test_deleting_one_copy_of_a_starter_gives_nothing_to_the_other(home):
    starter = repository(home / "starter", "starter")
    visit(starter)
    a, b = (set_origin(copy(starter, home / name), name) for name in "ab")
    shutil.rmtree(save(a))
    assert names(b) == names(starter) == []
    b.rename(a)
    assert names(a) == []


@pytest.mark.parametrize("key", ["remote.upstream.url", "submodule.lib.url"])
@pytest.mark.parametrize("origins", [("a", "b"), (None, None), ("a", "shared")])
def test_repositories_at_one_path_share_nothing_through_another_remote(home, key, origins):
    for origin in origins:
        git(repository(home / "a", origin), "config", key, url("shared"))
        assert names(home / "a") == []
        shutil.rmtree(save(home / "a"))


@pytest.mark.parametrize("was_moved", [False, True])
def test_a_checkout_keeps_its_project_through_every_change_of_origin(home, was_moved):
    a = save(repository(home / "a"))
    data = visit(a).data_folder
    if was_moved:
        a = visit(a.rename(home / "moved")).root
    for name in ("first", "second"):
        assert opened(set_origin(a, name)).data_folder == visit(a).data_folder == data
    assert names(repository(home / "old-name", "first")) == []
    git(a, "remote", "rename", "origin", "upstream")
    assert (visit(a).data_folder, visit(a).problems, orphan_paths(a)) == (data, (), [])


def test_a_starter_is_cloned_again_before_we_see_the_first_clones_own_origin(home):
    a = set_origin(save(repository(home / "a", "starter")), "a")
    b = repository(home / "b", "starter")
    assert names(b) == []
    a.rename(home / "away")
    assert names(repository(home / "c", "starter")) == []
    assert names((home / "away").rename(a)) == ["kiln"]


def test_two_clones_of_a_starter_part_with_a_copy_each(home):
    a, b = save(repository(home / "a", "starter")), repository(home / "b", "starter")
    converse(b)
    set_origin(a, "a"), set_origin(b, "b")
    assert (names(save(a, "a")), names(save(b, "b")), names(a)) == (["a", "kiln"], ["b", "kiln"], ["a", "kiln"])
    assert all((visit(folder).data_folder / "records/claude/one.jsonl").exists() for folder in (a, b))
    assert f"{b} have different origins" in visit(a).take_notice()
    assert [owns(visit(a), folder) for folder in (a, b)] == [True, False]


def test_a_copy_that_was_away_while_the_origin_changed_keeps_its_memory(home):
    a = save(repository(home / "a", "a"))
    b = visit(copy(a, home / "b")).root
    a.rename(home / "away")
    visit(set_origin(b, "b"))
    (home / "away").rename(a)
    assert (names(save(a, "a")), names(save(b, "b"))) == (["a", "kiln"], ["b", "kiln"])


def test_an_unused_copy_of_a_starter_gets_nothing_from_the_one_that_became_a_project(home):
    unused = copy(visit(repository(home / "starter", "starter")).root, home / "unused")
    app = visit((home / "starter").rename(home / "app")).root
    assert (names(save(set_origin(app, "app"))), names(unused)) == (["kiln"], [])


@pytest.mark.parametrize("seed", [0, 1, 2, 34])
def test_no_checkout_loses_a_memory_and_different_origins_never_share_a_new_one(home, seed):
    chance, folders, seen = random.Random(seed), [repository(home / "0", "x")], {}
    for step in range(1, 25):
        folder, action = chance.choice(folders), chance.choice(["clone", "copy", "move", "origin", "origin"])
        if action == "clone":
            folders.append(folder := repository(home / str(step), chance.choice(["x", "y", None])))
        elif action == "copy":
            folders.append(folder := copy(folder, home / str(step)))
        elif action == "move":
            folders.remove(folder)
            seen[home / str(step)] = seen.get(folder, set())
            folders.append(folder := folder.rename(home / str(step)))
        else:
            set_origin(folder, chance.choice("xyz"))
        saver = visit(save(folder, f"m{step}"))
        for other in folders:
            project = visit(other)
            now = {path.stem for path in project.data_folder.glob("memory/m*.md")}
            assert now >= seen.get(other, set())
            assert f"m{step}" not in now or project.identity.checkout.origin == saver.identity.checkout.origin
            seen[other] = now


@pytest.mark.parametrize("origin", [None, "a"])
def test_a_read_only_git_folder_is_known_by_its_origin_or_else_its_path(home, origin):
    a = repository(home / "a", origin)
    (a / ".git/config").chmod(0o444)
    before = snapshot(a)
    assert (names(save(a)), visit(a).problems, snapshot(a)) == (["kiln"], (), before)
    a.rename(home / "b")
    assert (names(home / "b"), orphan_paths(home / "b")) == ((["kiln"], []) if origin else ([], [a]))


def test_a_read_only_checkout_with_another_origin_is_kept_apart(home):
    config = repository(home / "a", "a") / ".git/config"
    config.chmod(0o444)
    save(home / "a")
    config.chmod(0o644)
    set_origin(home / "a", "b")
    assert (names(home / "a"), orphan_paths(home / "a")) == ([], [home / "a"])


def test_one_checkout_is_used_with_two_data_folders(home, monkeypatch):
    a = save(repository(home / "a"))
    config = (a / ".git/config").read_text()
    with monkeypatch.context() as container:
        container.setenv("XDG_DATA_HOME", str(home / "container"))
        assert names(a) == []
    assert (names(a), (a / ".git/config").read_text()) == (["kiln"], config)


def test_only_an_id_is_written_and_only_by_register(home):
    a = repository(home / "a", "a")
    before, config = snapshot(home), git(a, "config", "--local", "--list")
    assert owns(opened(a), a) and not opened(a).data_folder.exists()
    assert snapshot(home) == before
    id = visit(a).identity.checkout.id
    assert git(a, "config", "--local", "--list") == f"{config}gptme-ambient.id={id}\n"
    assert git(a, "status", "--porcelain", "--ignored") == ""


def test_the_usual_case_starts_nothing_writes_nothing_and_imports_little(home):
    a = repository(home / "a", "a")
    visit(a)
    before = snapshot(home)
    script = """
import sys
from gptme_ambient.project import find_workspace, open_project
from gptme_ambient.project.registering import register
from gptme_ambient.project.settings import Environment
read = []
sys.addaudithook(lambda event, about: read.append(about[0]) if event in ("open", "os.listdir") else None)
project = open_project(find_workspace(".", Environment.current()), Environment.current())
register(project), project.problems
print(len([path for path in read if str(path).startswith(sys.argv[1])]), *sys.modules)
"""
    files, *modules = subprocess.check_output([sys.executable, "-c", script, home], cwd=a, text=True).split()
    assert files == "2"
    assert not {"subprocess", "hashlib", "filelock", "gptme_ambient.project.merging"} & set(modules)
    project = visit(a)
    assert owns(project, a)
    again = pickle.loads(pickle.dumps(project))
    assert (again.data_folder, snapshot(home)) == (project.data_folder, before)


def test_a_project_opened_before_its_twin_was_registered_ends_up_with_it(home):
    first, second = (opened(repository(home / name, "x")) for name in "ab")
    assert first.data_folder != second.data_folder
    register(first), register(second)
    assert first.data_folder == second.data_folder


def test_first_runs_at_once(home, spawn):
    folders = [repository(home / name, "x") for name in "ab"] * 3
    runs = [spawn("remember", f"Fact {at}", "--workspace", folder) for at, folder in enumerate(folders)]
    assert [(run.communicate() and run.returncode) for run in runs] == [0] * 6
    visit(folders[1])
    assert len(names(folders[0])) == len(names(folders[1])) == 6
    assert len(git(folders[0], "config", "--get-all", "gptme-ambient.id").split()) == 1


def test_an_untrusted_git_folder_runs_nothing_and_leads_nowhere(home):
    a, b = repository(home / "a"), repository(home / "b")
    for key in ("core.fsmonitor", "core.pager", "core.editor"):
        git(a, "config", key, f"touch {home}/ran")
    git(a, "config", "gptme-ambient.id", "../../../outside")
    git(a, "config", "remote.origin.url", "https://me:hunter2@example.com/../../a.git")
    assert visit(save(a)).data_folder.parent == Environment.current().data_folder / "projects"
    assert not (home / "ran").exists()
    assert not holders(["hunter2"], *our_folders(home))
    target = (b / ".git/config").rename(home / "precious")
    text = target.read_text()
    (b / ".git/config").symlink_to(target)
    assert (names(save(b)), target.read_text()) == (["kiln"], text)


def test_a_folder_that_only_points_at_a_repository_gets_nothing_of_it(home):
    a = save(repository(home / "a"))
    git(a, "worktree", "add", home / "tree")
    put(home / "file/.git", f"gitdir: {a}/.git\n")
    put(home / "tree-file/.git", (home / "tree/.git").read_text())
    for name, target in (("link", a / ".git"), ("tree-link", home / "tree/.git")):
        (home / name).mkdir()
        (home / name / ".git").symlink_to(target)
    assert [names(home / name) for name in ("file", "tree-file", "link", "tree-link")] == [[]] * 4
    assert "git worktree repair" in visit(home / "tree-file").problems[0]


@pytest.mark.parametrize("origin", [None, "a"])
def test_a_plain_folder_keeps_its_memory_after_git_init(home, origin):
    (home / "a").mkdir()
    repository(save(home / "a"), origin)
    assert names(home / "a") == names((home / "a").rename(home / "b")) == ["kiln"]
    (home / "a").mkdir()
    assert names(home / "a") == []


def test_a_clone_at_a_plain_folders_path_does_not_bring_its_memory_to_the_other_clones(home):
    save(repository(home / "first", "x"), "x")
    (home / "a").mkdir()
    repository(save(home / "a"), "x")
    assert (names(home / "a"), names(home / "first")) == (["kiln"], ["x"])
    assert "gptme-ambient adopt" in visit(home / "a").take_notice()


def test_git_init_above_folders_with_memories_hides_nothing(home):
    for name in ("code/a/deep", "code/b"):
        (home / name).mkdir(parents=True)
    released(home / "code/b"), save(home / "code/a")
    code = save(repository(home / "code"), "outer")
    assert [names(code / name) for name in ("a", "a/deep", "b")] == [["kiln"], ["kiln"], ["serial tests"]]
    assert [owns(visit(code), code / name) for name in "abc"] == [False, False, True]
    assert f"adopt {code / 'b'}" in visit(code / "b").take_notice()
    assert set(orphan_paths(code)) == {code / "a", code / "b"}
    assert names(repository(code / "a")) == ["kiln"]
    adopt(visit(code), "b")
    assert (names(code / "b"), orphan_paths(code)) == (["outer", "serial tests"], [])
