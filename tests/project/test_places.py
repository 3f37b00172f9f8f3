"""Whose a conversation is: by its claim, or else by where and when it began."""

import shutil

import pytest
from checkouts import git, moment, names, opened, owns, repository, save, visit

from gptme_ambient.project.adopting import adopt
from gptme_ambient.project.places import Ownership, claim


def test_conversations_follow_their_repository(home):
    a, b = repository(home / "a"), home / "b"
    visit(a)
    then = moment()
    visit(a.rename(b))
    assert [owns(visit(b), folder, then) for folder in (a, a / "src", b)] == [True] * 3
    assert set(visit(b).places()) == {a, b}


def test_a_repository_that_takes_anothers_path_gets_only_the_later_conversations(home):
    a = repository(home / "a")
    visit(a)
    then = moment()
    visit(a.rename(home / "b"))
    assert not owns(opened(repository(a)), a, then)
    visit(a)
    assert [owns(visit(a), a, when) for when in (then, moment())] == [False, True]
    assert not owns(visit(home / "b"), a, moment())


def test_a_second_clone_is_a_place_even_before_it_is_opened(home):
    a, b, other = repository(home / "a", "x"), repository(home / "b", "x"), repository(home / "other", "y")
    assert [owns(visit(a), folder / "src") for folder in (b, other)] == [True, False]
    shutil.rmtree(visit(b).root)
    assert b in visit(a).places() and owns(visit(a), b)


@pytest.mark.parametrize("was_opened", [True, False])
@pytest.mark.parametrize("way_in", ["path", "PWD"])
def test_a_move_that_leaves_a_link(home, monkeypatch, was_opened, way_in):
    a = repository(home / "a")
    if was_opened:
        visit(a)
    (home / "big").mkdir()
    a.symlink_to(real := a.rename(home / "big/a"))
    if way_in == "PWD":
        monkeypatch.setenv("PWD", str(a))
    assert visit(a if way_in == "path" else real).workspace == real
    monkeypatch.delenv("PWD", raising=False)
    assert set(visit(real).places()) == {a, real}
    assert all(owns(visit(real), folder, when) for folder in (a, a / "src", real) for when in (1, moment()))


def test_conversations_of_a_removed_worktree(home):
    a, b, tree = repository(home / "a"), repository(home / "b"), home / "tree"
    times = []
    for main in (a, b):
        visit(main)
        git(main, "worktree", "add", tree)
        visit(main)
        times.append(moment())
        git(main, "worktree", "remove", tree)
    assert [[owns(visit(main), tree, when) for when in times] for main in (a, b)] == [[False, False], [False, True]]
    assert tree in visit(b).places()


def test_a_nested_repositorys_conversations_are_not_the_outer_ones(home):
    outer = repository(home / "outer")
    inner = repository(outer / "lib/inner")
    then = moment()
    assert not owns(visit(outer), inner, then)
    visit(inner)
    inner.rename(home / "away")
    assert not owns(visit(outer), inner / "src", then)
    assert owns(visit(home / "away"), inner, then)


def test_a_plain_folder_owns_no_folder_below_it(home):
    (home / "code/a").mkdir(parents=True)
    assert [owns(visit(home / "code"), home / name) for name in ("code", "code/a", "")] == [True, False, False]


def test_two_repositories_mounted_in_turn_at_one_path(home):
    mount = home / "workspace"
    for name in "ab":
        repository(home / name, name)
    for turn, name in enumerate("abab"):
        claim(visit(save((home / name).rename(mount), name)), "claude", f"{name}{turn}")
        mount.rename(home / name)
    for name, expected in (("a", {"a0", "a2"}), ("b", {"b1", "b3"})):
        assert (set(Ownership(visit(home / name), "claude").claimed), names(home / name)) == (expected, [name])


def test_a_claim_holds_for_one_host_and_the_last_one_stands(home):
    a, b = visit(repository(home / "a")), visit(repository(home / "b"))
    claim(a, "claude", "odd\nid \udc80", "/logs/x.jsonl"), claim(b, "claude", "2")
    owner = Ownership(a, "claude")
    assert (owner.claimed, owner.claimed_elsewhere) == ({"odd\nid \udc80": "/logs/x.jsonl"}, {"2"})
    assert Ownership(a, "codex").claimed == {}
    claim(a, "claude", "2")
    assert ["2" in Ownership(project, "claude").claimed for project in (a, b)] == [True, False]


def test_claims_outlast_adopt(home):
    a, gone = repository(home / "a"), repository(home / "gone")
    for folder in (a, gone):
        claim(visit(folder), "codex", folder.name)
    shutil.rmtree(gone)
    adopt(visit(a), str(gone))
    assert set(Ownership(visit(a), "codex").claimed) == {"a", "gone"}
