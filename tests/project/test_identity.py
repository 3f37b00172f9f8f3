"""A project is its repository, wherever that is."""

import json
import os
import pickle
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from conftest import project_at

from gptme_ambient import AmbientError, forget_memory, list_memories, restore_memory, save_memory
from gptme_ambient.project import find_workspace
from gptme_ambient.project.cleanup import clean_up
from gptme_ambient.project.identity import adopt, orphans, register
from gptme_ambient.project.registry import project_id
from gptme_ambient.settings import Environment

RELEASED = Path(__file__).parents[1] / "released/0.1.0/data"


def git(folder, *words):
    options = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", "-C", folder, *options, *words], check=True, capture_output=True)


def commit(folder, *words):
    git(folder, "commit", "--allow-empty", "-m", os.urandom(4).hex(), *words)


def repository(folder, *words, commits=1):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", *words)
    for _ in range(commits):
        commit(folder)
    return folder


def visit(folder):
    project = project_at(find_workspace(folder, Environment.current()))
    register(project)
    return project


def save(folder, name="kiln", body="Ask Tekla."):
    save_memory(visit(folder).workspace, name, type="project", description=body, body=body)
    return folder


def names(folder):
    return sorted(entry.name for entry in list_memories(visit(folder).workspace))


def released(key):
    data = Environment.current().data_folder / "projects" / project_id(key)
    shutil.copytree(RELEASED, data)
    for record in data.glob("forgotten/*.json"):
        record.write_text(record.read_text().replace("{data}", str(data)))
    return data


def moment():
    time.sleep(0.03)
    now = time.time()
    time.sleep(0.03)
    return now


def carry(old, new, copy=shutil.copy2):
    shutil.copytree(old, new, copy_function=copy)
    shutil.rmtree(old)


def copy_plainly(old, new):
    subprocess.run(["cp", "-R", old, new], check=True)
    shutil.rmtree(old)


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.parametrize("move", [os.rename, carry, copy_plainly])
@pytest.mark.parametrize("change", [lambda _: None, lambda folder: commit(folder, "--amend")])
def test_memory_follows_a_move_and_the_next_repository_there_starts_empty(home, move, change):
    old = save(repository(home / "a"))
    cache = visit(old).cache_folder
    change(old)
    move(old, home / "b")
    assert names(repository(old)) == []
    assert visit(old).cache_folder != cache
    assert names(home / "b") == ["kiln"]
    assert names(save(old, "other")) == ["other"]


@pytest.mark.parametrize("move", [os.rename, carry])
@pytest.mark.parametrize("commits", [0, 1])
def test_a_repository_that_had_no_commit_is_followed(home, move, commits):
    repository(save(repository(home / "a", commits=0)), commits=commits)
    move(home / "a", home / "b")
    assert names(home / "b") == ["kiln"]


@pytest.mark.parametrize("commits", [0, 1])
def test_a_repository_made_in_a_deleted_ones_place_inherits_nothing(home, commits):
    for number in range(3):
        assert names(repository(home / "a", commits=commits)) == []
        shutil.rmtree(save(home / "a", f"m{number}"))


def test_two_repositories_swap_places(home):
    a, b = save(repository(home / "a"), "a"), save(repository(home / "b"), "b")
    a.rename(home / "c"), b.rename(a), (home / "c").rename(b)
    assert (names(a), names(b)) == (["b"], ["a"])


@pytest.mark.parametrize("words", [[], ["--depth=1"]])
def test_a_fresh_clone_at_the_same_path(home, words):
    origin = repository(home / "origin")
    git(home, "clone", origin, "a")
    save(home / "a")
    before = moment()
    commit(origin)
    shutil.rmtree(home / "a")
    git(home, "clone", *words, origin.as_uri(), "a")
    assert names(home / "a") == ["kiln"]
    assert visit(home / "a").owns(str(home / "a"), before)


def test_a_clone_of_what_began_here(home):
    a = save(repository(home / "a", commits=0))
    commit(a)
    visit(a)
    git(home, "clone", "--bare", a, "hosted.git")
    shutil.rmtree(a)
    git(home, "clone", "hosted.git", a)
    assert names(a) == ["kiln"]


def test_copies_clones_and_forgeries_claim_nothing(home):
    a = save(repository(home / "a"))
    git(a, "worktree", "add", home / "tree")
    shutil.copytree(a, home / "copy")
    git(home, "clone", a, "fork")
    for name in ("file", "tree-file", "link", "tree-link"):
        (home / name).mkdir()
    (home / "file/.git").write_text(f"gitdir: {a}/.git\n")
    shutil.copy(home / "tree/.git", home / "tree-file")
    (home / "link/.git").symlink_to(a / ".git")
    (home / "tree-link/.git").symlink_to(home / "tree/.git")
    for name in ("copy", "file", "tree-file", "link", "tree-link"):
        assert names(home / name) == [], name
    a.rename(home / "b")
    assert (names(home / "fork"), names(home / "copy"), names(home / "b")) == ([], [], ["kiln"])


def test_the_original_takes_its_memory_back_from_a_stand_in(home):
    a = save(repository(home / "a"))
    shutil.copytree(a, home / "copy")
    a.rename(home / "b")
    visit(home / "copy")
    assert (names(home / "b"), names(home / "copy")) == (["kiln"], [])


def test_a_fork_hosted_elsewhere_is_another_project_even_at_the_same_path(home):
    a = repository(home / "a")
    git(a, "remote", "add", "origin", "https://me:hunter2@example.com/me/a.git")
    git(home, "clone", save(a), "fork")
    git(home / "fork", "remote", "set-url", "origin", "git@example.com:stranger/a.git")
    shutil.rmtree(a)
    (home / "fork").rename(a)
    assert names(a) == []
    assert not any("hunter2" in path.read_text() for path in (home / ".local").rglob("*.json"))


def bare_layout(home):
    git(home, "clone", "--bare", repository(home / "origin"), "a/.bare")
    (home / "a/.git").write_text("gitdir: ./.bare\n")
    return home / "a", home / "a/.bare"


def submodule(home):
    git(repository(home / "outer"), "submodule", "add", repository(home / "origin"), "a")
    return home / "outer/a", home / "outer/.git/modules/a"


def separate(home):
    return repository(home / "a", f"--separate-git-dir={home}/a.git"), home / "a.git"


@pytest.mark.parametrize("layout", [bare_layout, submodule, separate])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("is_upgrade", [False, True])
def test_worktrees_share_one_memory(home, layout, order, is_upgrade):
    main, git_folder = layout(home)
    git(main, "worktree", "add", home / "tree")
    if is_upgrade:
        (released(main) / "memory/serial-tests.md").rename(home / "unused.md")
        released(git_folder)
    time.sleep(0.02)
    (home / "forged").mkdir()
    (home / "forged/.git").write_text(f"gitdir: {git_folder}\n")
    for folder in (main, home / "tree")[::order]:
        save(folder, folder.name)
        assert names(home / "forged") == []
    assert names(main) == names(home / "tree") == ["a", *["serial tests"] * is_upgrade, "tree"]
    assert visit(main).root == visit(home / "tree").root == main
    assert orphans(visit(main)) == []


def test_the_checkout_of_a_separate_git_folder_moves(home):
    save(separate(home)[0]).rename(home / "b")
    assert names(home / "b") == ["kiln"]


def test_git_init_hides_nothing(home):
    for name in ("code/a/deep", "code/b", "code/c"):
        (home / name).mkdir(parents=True)
    save(home / "code/a"), released(home / "code/b"), visit(home / "code/c")
    code = save(repository(home / "code"), "outer")
    assert [names(code / name) for name in ("a", "a/deep", "b", "c")] == [
        ["kiln"],
        ["kiln"],
        ["serial tests"],
        ["outer"],
    ]
    assert [visit(code).owns(str(code / name), 1) for name in "abc"] == [False, False, True]
    assert names(repository(code / "a")) == ["kiln"]
    adopt(visit(code), "b")
    assert names(code / "b") == ["outer", "serial tests"]


def test_released_data_that_was_only_read_follows_a_move(home):
    data = released(repository(home / "a"))
    before = snapshot(data), snapshot(home / "a")
    assert names(home / "a") == ["serial tests"]
    assert (snapshot(data), snapshot(home / "a")) == before
    (home / "a").rename(home / "b")
    assert visit(home / "b").data_folder == data
    assert restore_memory(home / "b", "kiln").path.parent == data / "memory"
    assert names(repository(home / "a")) == []


def test_the_usual_case_starts_nothing_and_writes_nothing(home, monkeypatch):
    a = repository(home / "a")
    assert not visit(a).data_folder.exists()
    before = snapshot(home)
    monkeypatch.delattr(subprocess, "run")
    project = visit(a)
    assert project.owns(str(a), 1)
    assert pickle.loads(pickle.dumps(project)) == project
    assert snapshot(home) == before


def test_no_program_of_the_repository_runs(home):
    a = save(repository(home / "a"))
    shutil.rmtree(a)
    repository(a)
    run = f"touch {home}/ran"
    settings = {"core.fsmonitor": run, "core.pager": run, "remote.o.url": home, "remote.o.uploadpack": run}
    for key, value in (settings | {"remote.o.promisor": "true", "protocol.file.allow": "always"}).items():
        git(a, "config", key, value)
    assert names(a) == []
    assert not (home / "ran").exists()


def test_records_that_cannot_be_written_or_read(home):
    a, records = repository(home / "a"), Environment.current().data_folder / "identities"
    records.parent.mkdir(parents=True)
    records.write_text("in the way")
    assert names(save(a)) == ["kiln"]
    records.unlink()
    record = records / f"{visit(a).data_folder.name}.json"
    record.write_text('{"version": 99}')
    assert names(a) == ["kiln"]
    assert "upgrade" in visit(a).problems[0]
    assert record.read_text() == '{"version": 99}'


def test_conversations_follow_their_repository(home):
    a, b = repository(home / "a"), home / "b"
    visit(repository(b))
    first = moment()
    visit(a)
    shutil.rmtree(b)
    a.rename(b)
    second = moment()
    visit(b)
    repository(a)
    third = moment()
    asked = [(a, 1), (a / "src", first), (b, first), (b, second), (a, third)]
    for _ in ("before the new one is recorded", "after"):
        assert [visit(b).owns(str(folder), when) for folder, when in asked] == [True, True, False, True, False]
        assert [visit(a).owns(str(folder), when) for folder, when in asked] == [False, False, False, False, True]
    assert set(visit(b).places()) == {a, b}


def test_conversations_of_a_removed_worktree(home):
    a, b, tree = repository(home / "a"), repository(home / "b"), home / "tree"
    times = []
    for main in (a, b):
        git(main, "worktree", "add", tree)
        visit(main)
        times.append(moment())
        git(main, "worktree", "remove", tree)
    assert [[visit(main).owns(str(tree), when) for when in times] for main in (a, b)] == [[True, False], [False, True]]
    assert tree in visit(a).places()


@pytest.mark.parametrize("was_opened", [True, False])
def test_a_nested_repositorys_conversations_are_never_the_outer_ones(home, was_opened):
    outer = repository(home / "outer")
    if was_opened:
        visit(outer)
    inner = repository(outer / "lib/inner")
    then = moment()
    assert not project_at(outer).owns(str(inner), then)
    visit(inner if was_opened else outer)
    inner.rename(home / "away")
    assert not visit(outer).owns(str(inner / "src"), then)
    assert visit(home / "away").owns(str(inner), then) is was_opened
    inner.mkdir()
    later = moment()
    assert [visit(outer).owns(str(inner), when) for when in (then, later)] == [False, True]


def test_a_plain_folder_owns_no_folder_below_it(home):
    (home / "code/a").mkdir(parents=True)
    assert [visit(home / "code").owns(str(home / name), 1) for name in ("code", "code/a", "")] == [True, False, False]


def test_orphans_are_named_and_living_projects_are_not(home):
    for name in ("old/notes", "plain", "my_released.one"):
        (home / name).mkdir(parents=True)
    save(home / "old/notes").rename(home / "notes")
    save(home / "plain"), released(home / "my_released.one")
    gone = released(home / "gone")
    project = visit(home / "notes")
    assert [(orphan.former_path, orphan.memories) for orphan in orphans(project)] == [
        (home / "old/notes", 1),
        (None, 1),
    ]
    for given, said in (("~/plain", "still at"), ("~/my_released.one", "still at"), ("~/never", "no data")):
        with pytest.raises(AmbientError, match=said):
            adopt(project, given)
    adopt(project, "~/old/notes"), adopt(project, gone.name)
    assert (names(home / "notes"), orphans(project)) == (["kiln", "serial tests"], [])
    assert visit(home / "notes").owns(str(home / "old/notes"), 1)


def test_adopting_loses_nothing_of_either(home, workspace, cli):
    released(home / "gone")
    (home / "old").mkdir()
    save(home / "old", "deploy", "Theirs.").rename(home / "moved")
    save(workspace, "deploy", "Ours.")
    forget_memory(save(workspace, "van"), "van")
    cli("subscribe", "mast")
    assert adopt(visit(workspace), str(home / "old")).renamed == {"deploy.md": "deploy-2.md"}
    kept = adopt(visit(workspace), str(home / "gone")).kept_at
    data = visit(workspace).data_folder
    assert [cli.json("show", name)["body"] for name in ("deploy", "deploy-2")] == ["Ours.", "Theirs."]
    assert [restore_memory(workspace, name).path.parent for name in ("kiln", "van")] == [data / "memory"] * 2
    index = (data / "memory/MEMORY.md").read_text()
    assert all(part in index for part in ("(deploy.md) — Ours", "(deploy-2.md) — Theirs", "(serial-tests.md)"))
    assert json.loads((data / "subscriptions.json").read_text())["topics"] == ["mast", "zeppelin"]
    for name in ("dismissed.json", "log.jsonl"):
        assert (data / name).read_text() == (kept / name).read_text() == (RELEASED / name).read_text()


def test_cleaning_up(home):
    def put(path, days):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (time.time() - days * 86_400,) * 2)
        return path

    here, living, gone = (visit(save(repository(home / name))) for name in "abc")
    shutil.rmtree(gone.root)
    caches, temporary = here.cache_folder.parent, f".{'a' * 16}.tmp"
    stay = [put(living.cache_folder / "x", 200), put(caches / project_id(home / "new") / "x", 5)]
    stay += [
        put(here.data_folder / temporary, 0),
        put(home / "memory/.mine.tmp", 9),
        gone.data_folder / "memory/kiln.md",
    ]
    go = [put(gone.cache_folder / "x", 0), put(caches / project_id(home / "old") / "x", 200)]
    go += [put(folder / temporary, 1) for folder in (gone.data_folder, living.cache_folder, home / "memory")]
    clean_up(here, [home / "memory"])
    assert [path for path in stay + go if path.exists()] == stay
    put(go[-1], 1)
    clean_up(here, [home / "memory"])
    assert go[-1].exists()
