"""Scopes, versions, untrusted clones and races."""

import itertools
import random
import shutil
import subprocess
import sys
import threading
import time

import pytest
from conftest import project_at
from indexes import render_indexes

from gptme_ambient.errors import AmbientError
from gptme_ambient.memory.drafts import SecretError
from gptme_ambient.memory.folders import memory_folders, private_folder, user_folder
from gptme_ambient.memory.forgotten import forget, forgotten_facts, restore
from gptme_ambient.memory.store import Store, UnknownMemoryError


@pytest.fixture
def store(workspace):
    return Store(project_at(workspace))


@pytest.fixture
def other(home):
    (home / "other").mkdir()
    return Store(project_at(home / "other"))


def given(store):
    text, faults = render_indexes(store.project, "")
    assert faults == []
    return text


def test_create_never_touches_another_folders_memory(store, other):
    shared = store.save("deploy", "reference", "Deploy by hand", None, scope="user").entry
    before = shared.path.read_bytes()
    saved = store.save("deploy", "project", "Deploy with make", None, mode="create")
    assert saved.is_new
    assert saved.entry.path.parent == store.folders[0].path
    assert shared.path.read_bytes() == before
    assert "with make" not in given(other)


def test_updating_by_name_says_when_other_projects_share_the_memory(store, other):
    store.save("deploy", "reference", "Deploy by hand", None, scope="user")
    saved = store.save("deploy", None, "Deploy on Mondays", None)
    assert (saved.is_new, other.find("deploy").description) == (False, "Deploy on Mondays")
    assert "Other projects share" in saved.hints[0]
    assert restore(other, "deploy").description == "Deploy by hand"
    assert store.save("deploy", "reference", "Here alone", None, scope="project").is_new


def test_refusals(store):
    for call in (store.find, lambda name: forget(store, name), lambda name: restore(store, name)):
        with pytest.raises(UnknownMemoryError):
            call("nothing")
    with pytest.raises(UnknownMemoryError):
        store.save("a", "user", "d", None, mode="update")
    with pytest.raises(UnknownMemoryError):
        store.save("a", "user", "d", None, supersedes="nothing")
    with pytest.raises(AmbientError, match="project or user"):
        store.remember("text", scope="global")
    with pytest.raises(SecretError):
        store.remember("password: hunter2")
    assert store.entries() == []
    assert store.remember("password: hunter2", allows_secrets=True).entry.body == "password: hunter2"


@pytest.mark.parametrize("roots", ["", "elsewhere", ".config/gptme/memory"])
def test_the_user_scope_reaches_every_project_once(store, other, home, monkeypatch, roots):
    store.remember("I read British spelling", scope="user")
    monkeypatch.setenv("GPTME_MEMORY_DIRS", roots and str(home / roots))
    project = project_at(other.project.workspace)
    assert given(Store(project)).count("British spelling") == 1
    assert [entry.type for entry in Store(project).entries()] == ["user"]
    assert render_indexes(project, user_folder(project).index_file.read_text()) == ("", [])


@pytest.mark.parametrize("setting", ["", 'memory_dir = "docs/memory"'])
def test_user_memories_stay_out_of_the_git_tree(workspace, write, configure, home, setting):
    (workspace / ".git").mkdir()
    write("memory/MEMORY.md", "- A teammate's line\n")
    configure(setting)
    store = Store(project_at(workspace))
    assert store.save("me", "user", "Has a migraine", None).entry.path.parent == private_folder(store.project).path
    assert store.save("ours", "project", "Ships in May", None).entry.path.is_relative_to(workspace)
    assert all(line in given(store) for line in ("teammate's line", "migraine", "Ships in May"))
    theirs = write("memory/role.md", "---\ntype: user\n---\nA potter")
    store.save("role", "user", "A nurse", None)
    assert (theirs.read_text()[-8:], store.find("role").description) == ("A potter", "A nurse")
    with pytest.raises(AmbientError, match="in the repository"):
        store.save("ours", "user", None, None)
    write(home / ".config/gptme/config.toml", '[plugin.ambient]\nmemory_dir = "docs/memory"\n')
    assert Store(project_at(workspace)).save("you", "user", "d", None).entry.path == workspace / "docs/memory/you.md"


def test_restore_reaches_every_version(store):
    for number in "123":
        store.save("kiln", "reference", f"Fire at 1{number}00", f"Cone {number}")
    assert [restore(store, "kiln").body for _ in range(4)] == ["Cone 2", "Cone 1", "Cone 3", "Cone 2"]
    assert store.folders[0].index_file.read_text() == "# Memory\n\n- [kiln](kiln.md) — Fire at 1200\n"


def test_a_memory_saved_anew_is_never_replaced_by_one_from_before_the_forget(store):
    store.save("kiln", "reference", "First", None)
    store.save("kiln", None, "Second", None)
    forget(store, "kiln")
    store.save("kiln", "reference", "Anew", None)
    with pytest.raises(AmbientError, match="a newer memory"):
        restore(store, "kiln")
    store.save("kiln", None, "Changed", None)
    assert [restore(store, "kiln").description for _ in range(3)] == ["Anew", "Changed", "Anew"]


def test_superseding_is_one_step_and_can_be_undone(store):
    old = store.remember("Never use pip here, use poetry").entry
    before = old.path.read_bytes()
    saved = store.remember("Use uv here", supersedes=old.name)
    assert (saved.hints, store.find(old.name).is_superseded) == ((), True)
    assert "poetry" not in store.folders[0].index_file.read_text()
    with pytest.raises(AmbientError, match="superseded itself"):
        store.supersede(saved.entry.name, old.name)
    with pytest.raises(AmbientError, match="itself"):
        store.supersede(saved.entry.name, saved.entry.name)
    assert restore(store, old.name).path.read_bytes() == before
    assert "use poetry" in given(store)
    assert store.supersede(old.name, saved.entry.name).is_superseded
    assert not store.remember("Never use pip here, use poetry").entry.is_superseded
    assert "use poetry" in given(store)


def test_forgotten_facts_are_what_is_no_longer_true(store):
    assert forgotten_facts(store.project) == []
    start = time.time()
    store.save("kiln", "reference", "The kiln", "Fire at 1200.\nAsk Tekla.")
    store.save("kiln", None, None, "Fire at 1000.\nAsk Tekla.")
    forget(store, "kiln")
    facts = forgotten_facts(store.project)
    assert [text for _, text in facts] == ["The kiln\nFire at 1000.\nAsk Tekla.", "Fire at 1200."]
    assert all(start <= when <= time.time() for when, _ in facts)
    restore(store, "kiln")
    assert [text for _, text in forgotten_facts(store.project)] == ["Fire at 1200."]


def test_a_querys_path_imports_nothing_heavy(store):
    forget(store, store.remember("Fire at 1200").entry.name)
    store.folders[0].index_file.unlink()
    code = (
        "import sys; from gptme_ambient.project import open_project\n"
        "from gptme_ambient.project.settings import Environment\n"
        "from gptme_ambient.memory import advice, forgotten, index_file\n"
        "project = open_project('.', Environment.current())\n"
        "assert forgotten.forgotten_facts(project) and not index_file.read_indexes(project, '')[0].render()\n"
        "advice.missing_files('See a/b.py', project, project.workspace)\n"
        "print(sorted({'yaml', 'bs4', 'chardet', 'markdown_it', 'filelock'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize("target", [".git/config", ".notes/profile.md", "README.md", "docs/install.md", "setup.py"])
def test_a_cloned_link_is_not_read_or_written_through(workspace, write, target):
    file = write(target, "Walrus\n")
    write("memory/MEMORY.md", "")
    (workspace / "memory/user-profile.md").symlink_to(f"../{target}")
    store = Store(project_at(workspace))
    assert store.entries() == []
    store.save("user-profile", "project", "New", "Body")
    assert (file.read_text(), store.find("user-profile").body) == ("Walrus\n", "Body")
    (workspace / "memory/MEMORY.md").unlink()
    (workspace / "memory/MEMORY.md").symlink_to(f"../{target}")
    with pytest.raises(AmbientError, match="link"):
        store.remember("anything")
    assert file.read_text() == "Walrus\n"
    assert ("Walrus" in render_indexes(store.project, "")[0]) == (target == "docs/install.md")


@pytest.mark.parametrize(("folder", "file"), [(".", "README.md"), ("docs", "install.md"), ("memory", "readme.md")])
def test_a_save_never_replaces_a_file_that_is_no_memory(workspace, write, configure, folder, file):
    configure(f'memory_dir = "{folder}"')
    document = write(f"{folder}/{file}", "# Ours\n")
    store = Store(project_at(workspace))
    assert store.save(document.stem, "project", "d", "Body").is_new
    forget(store, document.stem)
    assert document.read_text() == "# Ours\n"


def test_a_memory_folder_that_is_a_link_to_a_hidden_one_is_not_used(workspace, write):
    write(".git/MEMORY.md", "Walrus")
    (workspace / "memory").symlink_to(".git")
    assert [folder.origin for folder in memory_folders(project_at(workspace))] == ["ambient"]


OPERATIONS = [
    lambda store: store.remember("one two three four five six left").entry.name,
    lambda store: store.remember("one two three four five six right").entry.name,
    lambda store: store.save("kiln", None, "Reworded", None).entry.body,
    lambda store: store.save("kiln", None, None, "New body").entry.description,
    lambda store: store.save("kiln", "user", "Afresh", None, mode="create").is_new,
    lambda store: store.supersede("kiln", "glaze").body,
    lambda store: forget(store, "kiln").description,
    lambda store: restore(store, "kiln").description,
]


@pytest.mark.parametrize("seed", range(12))
def test_concurrent_operations_equal_some_serial_order(store, seed):
    chosen = [*OPERATIONS[:2], OPERATIONS[6]] if seed == 0 else random.Random(seed).sample(OPERATIONS[2:], 3)

    def outcome(perform):
        shutil.rmtree(store.project.data_folder, ignore_errors=True)
        store.save("kiln", "reference", "Hot", "Old body")
        store.save("glaze", "reference", "Blue", None)
        results = {}

        def run(at):
            try:
                results[at] = chosen[at](Store(store.project))
            except AmbientError as error:
                results[at] = type(error)

        perform(run)
        files = {path.name: path.read_bytes() for path in store.folders[0].path.glob("*.md")}
        return results, files, [text for _, text in forgotten_facts(store.project)]

    def at_once(run):
        start = threading.Barrier(len(chosen))
        threads = [threading.Thread(target=lambda at=at: (start.wait(), run(at))) for at in range(len(chosen))]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    orders = itertools.permutations(range(len(chosen)))
    assert outcome(at_once) in (outcome(lambda run, order=order: list(map(run, order))) for order in orders)


def test_processes_that_remember_the_same_first_words_lose_nothing(spawn, store):
    texts = [f"one two three four five six {end}" for end in "abcd"]
    for process in [spawn("remember", text) for text in texts]:
        process.communicate()
    assert sorted(entry.body for entry in store.entries()) == texts
