"""What a user meets when checkouts are copied, moved and mounted: real hooks, real transcripts and real commands."""

import json
import shutil
from datetime import datetime, timedelta

import pytest
from checkouts import copy, git, put, repository, save, set_origin
from keeping import ASK, FONTS, STORM, uuid, wait_for_builders
from transcripts import append, ask, records, say, write_transcript


@pytest.fixture(autouse=True)
def switched_on(home):
    put(home / ".config/gptme/config.toml", "[env]\nGPTME_AMBIENT_MEMORY = true\n")


@pytest.fixture
def session(home, spawn):
    """Hold a whole conversation in Claude Code, and return what its first prompt was given."""

    def hold(folder, number, steps, start=None):
        start = start or datetime.now()
        path = write_transcript("claude", home, folder, [], uuid(number), start)

        def hook(event, **more):
            payload = {"session_id": uuid(number), "transcript_path": str(path), "cwd": str(folder), **more}
            process = spawn("hook", "claude", stdin=-1, cwd=folder)
            return process.communicate(json.dumps({"hook_event_name": event, **payload}))[0]

        hook("SessionStart", source="startup")
        given = hook("UserPromptSubmit", prompt=steps[0][1], prompt_id="1")
        append(path, records("claude", folder, steps, start, with_header=False))
        hook("SessionEnd"), wait_for_builders(home)
        return given

    return hold


@pytest.fixture
def talks(cli):
    """The numbers of the conversations that a folder's project has."""

    def find(folder):
        found = cli.json("search", "--since", "2020-01-01", "--source", "conversation", "--workspace", folder)
        return sorted(int(hit["id"], 16) for hit in found["memories"])

    return find


def problems(cli, folder):
    return cli.json("status", "--workspace", folder)["problems"]


def test_a_second_clone_is_briefed_with_the_firsts_memories_and_conversations(home, session, talks):
    session(save(repository(home / "a", "x")), 1, STORM)
    given = session(repository(home / "b", "x"), 2, STORM[:1] + FONTS[1:])
    assert ("Tekla" in given, "jitter" in given, talks(home / "a")) == (True, True, [1, 2])


def test_a_worktree_is_on_and_briefed_and_its_conversation_outlasts_it(home, cli, session, talks):
    (home / ".config/gptme/config.toml").unlink()
    main, tree = repository(home / "a"), home / "a/.claude/worktrees/fix"
    cli.json("init", "--yes", "--workspace", main), session(main, 1, STORM)
    git(main, "worktree", "add", tree)
    assert "jitter" in session(tree, 2, STORM[:1] + FONTS[1:])
    git(main, "worktree", "remove", tree)
    assert talks(main) == [1, 2]


def test_a_copy_with_its_own_origin_gets_nothing_while_the_original_is_unmounted(home, cli, session, talks):
    session(a := save(repository(home / "disk/a", "a")), 1, STORM)
    b = set_origin(copy(a, home / "b"), "b")
    (home / "disk").rename(home / "unmounted")
    given = session(b, 2, STORM[:1] + FONTS[1:])
    save(b, "van"), (home / "unmounted").rename(home / "disk")
    assert ("Tekla" in given, "jitter" in given, talks(a), talks(b)) == (False, False, [1], [2])
    assert "van" not in cli("list", "--workspace", a).out


@pytest.mark.parametrize("origins", [("a", "b"), (None, None)])
def test_two_repositories_that_are_mounted_in_turn_keep_their_own_conversations(home, session, talks, origins):
    mount, long_ago = home / "workspace", datetime.now() - timedelta(days=2)
    folders = [repository(home / name, origin) for name, origin in zip("ab", origins, strict=True)]
    for number, (folder, steps) in enumerate(zip(folders * 2, [STORM, STORM[:1] + FONTS[1:], FONTS], strict=False)):
        # Its time says nothing, so only the hook can tell whose it is.
        assert "jitter" not in session(folder.rename(mount), number, steps, long_ago)
        mount.rename(folder)
    for folder, numbers in zip(folders, ([0, 2], [1]), strict=True):
        assert talks(folder.rename(mount)) == numbers
        mount.rename(folder)


@pytest.mark.parametrize("had_hook", [True, False])
def test_a_move_that_leaves_a_link_keeps_the_conversations(home, session, talks, had_hook):
    a = repository(home / "a")
    session(a, 1, STORM) if had_hook else write_transcript("claude", home, a, STORM, uuid(1))
    (home / "big").mkdir(), a.symlink_to(real := a.rename(home / "big/a"))
    assert talks(a) == talks(real) == [1]


def test_a_prompt_before_git_init_splits_no_memory_and_its_conversation_can_be_adopted(home, cli, session, talks):
    (home / "mono/api").mkdir(parents=True)
    session(home / "mono/api", 1, STORM)
    save(mono := repository(home / "mono"))
    assert "Tekla" in session(mono / "api", 2, FONTS)
    assert f"`adopt {mono / 'api'}`" in problems(cli, mono)[0]
    cli.json("adopt", mono / "api", "--workspace", mono)
    assert (talks(mono), problems(cli, mono)) == ([1, 2], [])


def test_a_session_under_a_wrongly_pasted_origin_mixes_nothing_and_says_so_once(home, session, talks):
    session(a := save(repository(home / "a", "a")), 1, STORM), session(b := repository(home / "b", "b"), 2, FONTS)
    first = session(set_origin(b, "a"), 3, STORM[:1] + FONTS[1:])
    second = session(b, 4, [ask("Why is the rudder stiff?"), say("The rudder cable was frayed, so I replaced it.")])
    assert ["gptme-ambient adopt" in given for given in (first, second)] == [True, False]
    assert not any(word in first + second for word in ("Tekla", "jitter"))
    assert (talks(a), talks(set_origin(b, "b"))) == ([1], [2, 3, 4])


def test_one_prompt_in_a_throwaway_checkout_is_nobodys_problem(home, cli, session):
    session(repository(home / "tmp/a", "b"), 1, STORM), session(repository(home / "tmp/c"), 2, FONTS)
    shutil.rmtree(home / "tmp")
    assert problems(cli, repository(home / "a", "a")) == problems(cli, repository(home / "c")) == []
    assert cli("search", ASK, "--workspace", home / "a").out == ""
