"""Each folder finds the data that release 0.1.0 or 0.2.0 stored for it.

`release-0.2.0.json` holds the files that release wrote for the folders of `make_folders`, after
`gptme-ambient save deploy` and `save NAME` in each. Only the home folder's path was replaced.
"""

import json
import shutil
from pathlib import Path

import pytest
from checkouts import (
    git,
    names,
    opened,
    orphan_paths,
    owns,
    put,
    released,
    repository,
    set_origin,
    url,
    visit,
)

from gptme_ambient import list_memories, restore_memory
from gptme_ambient.project.adopting import adopt
from gptme_ambient.project.folders import name_for_path
from gptme_ambient.project.settings import Environment

FOLDERS = ("first", "second", "fork", "local", "plain")


def make_folders(home):
    repository(home / "first", "app", message="app"), repository(home / "second", "app", message="app")
    git(repository(home / "fork", "fork", message="fork"), "remote", "add", "upstream", url("upstream"))
    git(repository(home / "local", message="local"), "worktree", "add", home / "tree")
    (home / "plain").mkdir()


@pytest.fixture
def stored(home):
    make_folders(home)
    text = Path(__file__).with_name("release-0.2.0.json").read_text().replace("{home}", str(home))
    for name in FOLDERS:
        text = text.replace(f"{{{name}}}", name_for_path(home / name))
    for name, content in json.loads(text).items():
        put(Environment.current().data_folder / name, content)
    return Environment.current().data_folder


def test_each_folder_finds_its_data(home, stored):
    git(home / "local", "worktree", "remove", home / "tree")
    for name in ("fork", "local", "plain"):
        assert opened(home / name).data_folder == stored / "projects" / name_for_path(home / name)
        assert (names(home / name), orphan_paths(home / name)) == (["deploy", name], [])
    assert owns(visit(home / "local"), home / "tree")
    assert names((home / "local").rename(home / "moved")) == ["deploy", "local"]


@pytest.mark.parametrize("is_first_gone", [False, True])
def test_clones_keep_their_own_memories_until_one_adopts_the_other(home, stored, cli, is_first_gone):
    if is_first_gone:
        shutil.rmtree(home / "first")
    assert names(home / "second") == ["deploy", "second"]
    clones = filter(Path.exists, (home / "first", home / "second"))
    assert "adopt" in "".join(cli("status", "--workspace", clone).out for clone in clones)
    adopt(visit(home / "second"), str(home / "first"))
    bodies = {entry.body.strip() for entry in list_memories(home / "second") if "deploy" in entry.name}
    assert bodies == {"Deploy first.", "Deploy second."}
    assert names(repository(home / "third", "app")) == ["deploy", "deploy-2", "first", "second"]


def test_a_clone_that_moved_before_the_upgrade_is_found_by_its_origin(home, stored):
    shutil.rmtree(home / "second"), (stored / f"identities/{name_for_path(home / 'second')}.json").unlink()
    assert names((home / "first").rename(home / "moved")) == ["deploy", "first"]
    assert owns(visit(home / "moved"), home / "first")


@pytest.mark.parametrize("name", ["fork", "local"])
def test_a_repository_with_no_clear_origin_that_moved_before_the_upgrade_is_offered_its_data(home, stored, name):
    moved = (home / name).rename(home / "moved")
    assert home / name in orphan_paths(moved)
    adopt(visit(moved), str(home / name))
    assert (names(moved), owns(visit(moved), home / name)) == (["deploy", name], True)


@pytest.mark.parametrize("name", ["fork", "local", "plain"])
def test_a_move_that_left_a_link_before_the_upgrade(home, stored, name):
    (home / name).symlink_to((home / name).rename(home / "moved"))
    assert names(home / "moved") == ["deploy", name]
    assert {home / name, home / "moved"} <= set(visit(home / "moved").places())
    assert owns(visit(home / "moved"), home / name)


def test_release_0_1_0_data_is_adopted_by_a_path_that_is_a_link_now(home):
    released(home / "a")
    (home / "a").symlink_to(repository(home / "b"))
    adopt(visit(home / "b"), "~/a")
    assert names(home / "b") == ["serial tests"]


@pytest.mark.parametrize(("name", "origin"), [("fork", "other"), ("fork", "upstream"), ("local", None), ("local", "x")])
def test_another_repository_at_the_path_inherits_nothing(home, stored, name, origin):
    shutil.rmtree(home / name)
    assert (names(repository(home / name, origin)), orphan_paths(home / name)) == ([], [home / name])
    adopt(visit(home / name), str(home / name))
    assert names(home / name) == ["deploy", name]


def test_the_first_use_gives_a_checkout_its_id(home, stored):
    visit(home / "fork")
    assert names(set_origin(home / "fork", "renamed")) == ["deploy", "fork"]


def test_what_got_an_origin_or_git_before_the_upgrade(home, stored):
    assert names(set_origin(home / "local", "new")) == ["deploy", "local"]
    assert names(repository(home / "plain")) == ["deploy", "plain"]


def test_release_0_1_0_data_is_unchanged_and_follows_a_move(home):
    data = released(repository(home / "a"))
    before = (data / "memory/serial-tests.md").read_bytes()
    assert (names(home / "a"), (data / "memory/serial-tests.md").read_bytes()) == (["serial tests"], before)
    (home / "a").rename(home / "b")
    assert restore_memory(home / "b", "kiln").path.parent == data / "memory"
    assert names(repository(home / "a")) == []


@pytest.mark.parametrize("is_adopted", [False, True])
def test_a_data_folder_that_turns_up_after_the_upgrade_is_imported_once(home, cli, is_adopted):
    visit(repository(home / "other"))
    released(home / ("gone" if is_adopted else "a"))
    project = visit(a := repository(home / "a"))
    if is_adopted:
        adopt(project, str(home / "gone"))
    shutil.rmtree(visit(repository(home / "b")).root)
    adopt(project, str(home / "b"))
    assert (len(project.read_state("dismissed")), len(cli.json("log", "--workspace", a)["records"])) == (1, 2)
    assert restore_memory(a, "kiln").body == "Ask Tekla for access."


def test_release_0_1_0_data_of_a_second_clone_stays_its_own(home, stored):
    released(repository(home / "third", "app"))
    assert names(home / "third") == ["serial tests"]
    assert "gptme-ambient adopt" in visit(home / "third").take_notice()


def test_a_repository_that_moves_onto_a_path_does_not_take_its_release_0_1_0_data(home):
    visit(repository(home / "a"))
    released(home / "b")
    assert (names((home / "a").rename(home / "b")), orphan_paths(home / "b")) == ([], [home / "b"])
