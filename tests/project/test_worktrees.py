"""A worktree shares its main checkout's memory, switch and settings."""

import time
from threading import Event

import pytest
from checkouts import git, names, opened, orphan_paths, put, released, repository, save, visit
from keeping import ASK, FONTS, STORM, WORDS, holders, our_folders, uuid
from transcripts import ask, say, write_transcript

from gptme_ambient.index.freshness import Freshness
from gptme_ambient.project.adopting import adopt
from gptme_ambient.project.listing import orphans
from gptme_ambient.recall.library import Library
from gptme_ambient.recall.notes import NoteFinder
from gptme_ambient.recall.prompt_history import PromptHistory
from gptme_ambient.recall.selection import request_of
from gptme_ambient.store.background import Deadline, Job

ON = "[env]\nGPTME_AMBIENT_MEMORY = true\n"


def bare_layout(home):
    git(home, "clone", "--bare", repository(home / "origin"), "a/.bare")
    (home / "a/.git").write_text("gitdir: ./.bare\n")
    return home / "a", home / "a/.bare"


def submodule(home):
    git(repository(home / "outer"), "submodule", "add", repository(home / "origin"), "a")
    return home / "outer/a", home / "outer/.git/modules/a"


def separate(home):
    return repository(home / "a", None, f"--separate-git-dir={home}/a.git"), home / "a.git"


def worktree(main, path):
    git(main, "worktree", "add", path)
    return path


def commit(main, name, text):
    git(main, "add", put(main / name, text))
    git(main, "commit", "-m", name)


@pytest.mark.parametrize("layout", [bare_layout, submodule, separate])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("is_upgrade", [False, True])
def test_worktrees_share_one_memory(home, layout, order, is_upgrade):
    main, git_folder = layout(home)
    tree = worktree(main, home / "tree")
    put(main / "gptme.local.toml", ON)
    if is_upgrade:
        (released(main) / "memory/serial-tests.md").rename(home / "unused.md")
        released(git_folder)
    for folder in (main, tree)[::order]:
        save(folder, folder.name)
    for orphan in orphans(visit(main)):  # Release 0.1.0 gave such worktrees a data folder of their own.
        adopt(visit(main), orphan.name)
    assert names(main) == names(tree) == ["a", *["serial tests"] * is_upgrade, "tree"]
    assert visit(main).root == visit(tree).root == main
    assert (opened(tree).enabled.value, orphan_paths(main)) == (True, [])


def test_the_checkout_of_a_separate_git_folder_moves(home):
    save(separate(home)[0]).rename(home / "b")
    assert names(home / "b") == ["kiln"]


@pytest.mark.parametrize("place", ["tree", "a/.claude/worktrees/fix"])
def test_the_switch_the_settings_and_the_cache_are_shared(home, place):
    main = repository(home / "a")
    put(main / "gptme.local.toml", f"{ON}[plugin.ambient]\nmax_results = 1")
    put(main / "gptme.toml", '[plugin.ambient]\nmax_tokens = 77\nsources = ["docs"]')
    tree = worktree(main, home / place)
    project = opened(put(tree / "src/x.py").parent)
    assert project.enabled == (True, f"GPTME_AMBIENT_MEMORY in {main / 'gptme.local.toml'}")
    assert (project.workspace, project.settings, project.problems) == (tree, opened(main).settings, ())
    assert project.cache_folder != opened(main).cache_folder
    assert project.cache_folder.parents[1] == project.shared_cache_folder == opened(main).shared_cache_folder
    put(tree / "gptme.local.toml", "[env]\nGPTME_AMBIENT_MEMORY = false")
    assert (opened(tree).enabled.value, opened(main).enabled.value) == (False, True)


def test_the_teams_file_overrides_the_main_checkouts_local_one_only_where_the_branch_changed_it(home):
    main, team = repository(home / "a"), "[env]\nAMBIENT_MEMORY = false\n[plugin.ambient]\nmax_tokens = 60\n"
    commit(main, "api/gptme.toml", f"{team}max_results = 2")
    put(main / "api/gptme.local.toml", f"{ON}[plugin.ambient]\nmax_tokens = 70\nmax_results = 1")
    api = worktree(main, home / "tree") / "api"
    assert (opened(api).settings, opened(api).main_workspace) == (opened(main / "api").settings, main / "api")
    put(api / "gptme.toml", f"{team}max_results = 5")
    assert (opened(api).enabled.value, opened(api).settings.max_tokens, opened(api).settings.max_results) == (
        True,
        70,
        5,
    )


def test_the_main_checkouts_files_are_as_untrusted_as_its_own(home):
    main = repository(home / "a")
    put(main / "gptme.local.toml", '[plugin.ambient]\nsources = ["~/.ssh"]')
    (main / "gptme.toml").symlink_to(put(home / "outside.toml", ON))
    project = opened(worktree(main, home / "tree"))
    assert (project.settings.sources, project.enabled.value, len(project.problems)) == ((), None, 2)


def test_only_the_worktrees_own_list_of_plugins_counts_as_in_gptme(home):
    main = repository(home / "a")
    commit(main, "gptme.toml", '[plugins]\nenabled = ["other"]')
    put(main / "gptme.local.toml", '[plugins]\nenabled = ["other", "ambient"]')
    tree = worktree(main, home / "tree")
    assert (opened(main).left_out_by, opened(tree).left_out_by) == ("", str(tree / "gptme.toml"))


@pytest.fixture
def busy(home, cli):
    """A main checkout with conversations, commits and a note, all indexed."""
    main = repository(home / "a")
    commit(main, "docs/kiln.md", "# Kiln\n\nThe kiln is fired on Tuesdays.\n")
    put(main / "gptme.local.toml", f'{ON}[plugin.ambient]\nsources = ["docs"]\nconversations = true\ncommits = true')
    for number, steps in enumerate((STORM, FONTS)):
        write_transcript("claude", home, main, steps, uuid(number))
    assert cli.json("index", "--workspace", main)["read"] == 5
    return main


def test_a_new_worktree_reads_only_what_differs_from_the_latest_index(home, cli, busy):
    first, second = (worktree(busy, home / name) for name in ("first", "second"))
    commit(first, "docs/kiln.md", "# Kiln\n\nThe kiln is fired on Sundays.\n")
    write_transcript("claude", home, first, [ask("Why does the glaze crack?"), say("It cools too fast.")], uuid(2))
    # The first reads its note, its commit and its conversation, and the second its note alone.
    assert [cli.json("index", "--workspace", tree)["read"] for tree in (first, second)] == [3, 1]
    for folder, day in ((busy, "Tuesdays"), (first, "Sundays"), (second, "Tuesdays")):
        found = cli.json("search", "kiln fired glaze jitter", "--limit", "20", "--workspace", folder)["memories"]
        assert [day in hit["excerpt"] for hit in found if hit["path"] == "docs/kiln.md"] == [True]
        assert sum(hit["source"] == "conversation" for hit in found) == 2


def test_a_new_worktrees_first_prompt_is_answered_while_its_builder_is_still_at_work(home, busy, monkeypatch):
    monkeypatch.setattr("gptme_ambient.index.freshness.start_builder", lambda *_: Job(Event().wait, 5))
    freshness = Freshness(Deadline(time.monotonic() + 1))
    library = Library(project := opened(worktree(busy, home / "tree")), freshness)
    recalled = NoteFinder(library).at_opening(f"Why the {ASK} after a deploy?", PromptHistory(), request_of(project))
    assert ("jitter" in recalled.block, [fault.kind for fault in recalled.faults]) == (True, ["building"])


def test_a_damaged_index_is_not_copied_and_erasing_reaches_a_copy(home, cli, busy):
    first, second = (worktree(busy, home / name) for name in ("first", "second"))
    next(opened(busy).cache_folder.glob("index/segments/*.store")).write_bytes(b"")
    assert [cli.json("index", "--workspace", tree)["read"] for tree in (first, second)] == [5, 1]
    cli.json("forget", uuid(0)[-12:], "--erase", "--workspace", busy)
    assert holders(WORDS, *our_folders(home)) == set()
