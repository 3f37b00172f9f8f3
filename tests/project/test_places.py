"""Whose a conversation is: by its claim, or else by where and when it began."""

import shutil
import time

import pytest
from checkouts import owns, git, moment, names, opened, repository, save, set_origin, visit
from gptme_ambient.project.adopting import adopt

from gptme_ambient.project.places import SEEN_SECONDS, Claims, claim


def test_conversations_follow_their_repository(home):
    a, b = repository(home / "a"), repository(home / "b")
    visit(a), visit(b)
    first = moment()
    shutil.rmtree(b)
    visit(a.rename(b))
    second = moment()
    repository(a)
    third = moment()
    asked = [(a, 1), (a / "src", first), (b, first), (b, second), (a, third)]
    for look in (opened, visit, opened):
        assert [owns(look(a), folder, when) for folder, when in asked] == [False, False, False, False, True]
        assert [owns(look(b), folder, when) for folder, when in asked] == [True, True, False, True, False]
    assert set(visit(b).places()) == {a, b}


def test_a_conversation_from_between_two_projects_at_one_path_is_neithers(home, monkeypatch):
    a, began = repository(home / "a"), time.time()
    visit(a)
    a.rename(home / "b")
    monkeypatch.setattr(time, "time", lambda: began + 10 * SEEN_SECONDS)
    new, old = visit(repository(a)), visit(home / "b")
    times = [began + SEEN_SECONDS * count for count in (0.5, 5, 11)]
    assert [[owns(project, a, when) for when in times] for project in (old, new)] == [
        [True, False, False],
        [False, False, True],
    ]


def test_a_place_in_use_stays_the_projects(home, monkeypatch):
    a, later = repository(home / "a"), time.time() + 10 * SEEN_SECONDS
    visit(a)
    monkeypatch.setattr(time, "time", lambda: later)
    visit(a)
    a.rename(home / "b")
    visit(repository(a))
    assert owns(visit(home / "b"), a, later - SEEN_SECONDS)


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


def test_a_former_path_that_now_links_to_another_project(home):
    a, other = repository(home / "a"), repository(home / "other")
    visit(a)
    then = moment()
    visit(a.rename(home / "b"))
    a.symlink_to(other)
    assert [owns(visit(folder), a, then) for folder in (home / "b", other)] == [True, False]


def test_conversations_of_a_removed_worktree(home):
    a, b, tree = repository(home / "a"), repository(home / "b"), home / "tree"
    times = []
    for main in (a, b):
        visit(main)
        git(main, "worktree", "add", tree)
        visit(main)
        times.append(moment())
        git(main, "worktree", "remove", tree)
    assert [[owns(visit(main), tree, when) for when in times] for main in (a, b)] == [[True, False], [False, True]]
    assert tree in visit(a).places()


def test_a_nested_repositorys_conversations_are_not_the_outer_ones(home):
    outer = repository(home / "outer")
    inner = repository(outer / "lib/inner")
    then = moment()
    assert not owns(visit(outer), inner, then)
    visit(inner)
    inner.rename(home / "away")
    assert not owns(visit(outer), inner / "src", then)
    assert owns(visit(home / "away"), inner, then)
    inner.mkdir()
    assert [owns(visit(outer), inner, when) for when in (then, moment())] == [False, True]


def test_a_plain_folder_owns_no_folder_below_it(home):
    (home / "code/a").mkdir(parents=True)
    assert [owns(visit(home / "code"), home / name) for name in ("code", "code/a", "")] == [True, False, False]


def test_two_repositories_mounted_in_turn_at_one_path(home):
    mount, times = home / "workspace", []
    for name in "ab":
        repository(home / name, name)
    for turn, name in enumerate("abab"):
        claim(visit(save((home / name).rename(mount), name)), "claude", f"{name}{turn}")
        times.append(moment())
        mount.rename(home / name)
    for name, expected in (("a", [True, False, True, False]), ("b", [False, True, False, True])):
        project = visit(home / name)
        claims = Claims(project, "claude")
        assert [claims.is_ours(id) for id in ("a0", "b1", "a2", "b3")] == expected
        assert [owns(project, mount, when) for when in times] == expected
        assert names(home / name) == [name]


def test_a_claim_holds_for_one_host_wherever_the_conversation_began(home):
    a, b = visit(repository(home / "a")), visit(repository(home / "b"))
    claim(a, "claude", "odd\nid \udc80", "/logs/x.jsonl"), claim(a, "claude", "odd\nid \udc80"), claim(b, "claude", "2")
    claims = Claims(a, "claude")
    assert claims.ours == {"odd\nid \udc80": "/logs/x.jsonl"}
    assert claims.is_ours("odd\nid \udc80")
    assert [claims.is_ours("2"), claims.is_ours("3"), Claims(a, "codex").is_ours("2")] == [False, None, None]
    claim(a, "claude", "2")
    assert [Claims(project, "claude").is_ours("2") for project in (a, b)] == [True, False]


def test_claims_outlast_a_damaged_line_a_merge_and_adopt(home):
    a, b, gone = repository(home / "a", "a"), repository(home / "b", "b"), repository(home / "gone")
    for folder in (a, b, gone):
        claim(visit(folder), "codex", folder.name)
    with open(visit(a).data_folder / "claims/codex.jsonl", "a") as file:
        file.write('7\n{"version": 1, "ti')
    claim(visit(a), "codex", "later")
    shutil.rmtree(gone)
    adopt(visit(set_origin(b, "a")), str(gone))
    assert set(Claims(visit(a), "codex").ours) == {"a", "b", "gone", "later"}
