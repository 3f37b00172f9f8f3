"""Orphans, adopting them, and cleaning up."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from checkouts import converse, names, orphan_paths, owns, put, released, repository, save, set_origin, visit

from gptme_ambient import AmbientError, forget_memory, restore_memory
from gptme_ambient.history.forgotten import editing_forgotten, read_forgotten
from gptme_ambient.project.adopting import adopt
from gptme_ambient.project.cleanup import clean_up
from gptme_ambient.project.listing import orphans
from gptme_ambient.project.settings import Environment
from gptme_ambient.store.files import locked


def test_orphans_are_named_and_living_projects_are_not(home):
    for name in ("old/notes", "plain", "my_released.one"):
        (home / name).mkdir(parents=True)
    gone, _ = released(home / "gone"), released(home / "my_released.one")
    save(home / "old/notes").rename(home / "notes"), save(home / "plain")
    project = visit(home / "notes")
    assert [(orphan.former_path, orphan.memories) for orphan in orphans(project)] == [(home / "old/notes", 1)]
    for given, said in (("~/plain", "still at"), ("~/my_released.one", "still at"), ("~/never", "no data")):
        with pytest.raises(AmbientError, match=said):
            adopt(project, given)
    adopt(project, "~/old/notes"), adopt(project, gone.name)
    assert (names(home / "notes"), orphans(project)) == (["kiln", "serial tests"], [])
    assert owns(visit(home / "notes"), home / "old/notes")


def test_adopting_loses_nothing_of_either(home, workspace, cli):
    released(home / "gone")
    (home / "old").mkdir()
    save(save(home / "old", "deploy", "Theirs at first."), "deploy", "Theirs.").rename(home / "moved")
    save(workspace, "deploy", "Ours.")
    forget_memory(save(workspace, "van"), "van")
    cli("subscribe", "mast")
    assert adopt(visit(workspace), str(home / "old")).renamed == {"deploy.md": "deploy-2.md"}
    adopt(visit(workspace), str(home / "gone"))
    data = visit(workspace).data_folder
    assert [cli.json("show", name)["body"] for name in ("deploy", "deploy-2")] == ["Ours.", "Theirs."]
    assert [restore_memory(workspace, name).path.parent for name in ("kiln", "van")] == [data / "memory"] * 2
    index = (data / "memory/MEMORY.md").read_text()
    assert all(part in index for part in ("(deploy.md) — Ours", "(deploy-2.md) — Theirs", "(serial-tests.md)"))
    assert {each["topic"] for each in cli.json("subscriptions")["subscriptions"]} == {"mast", "zeppelin"}
    assert (len(visit(workspace).read_state("dismissed")), len(cli.json("log")["records"])) == (1, 2)
    assert (restore_memory(workspace, "deploy-2").body, cli("restore", "deploy").code) == ("Theirs at first.", 2)


@pytest.mark.parametrize(
    "lock",
    [
        "{own}/sync.lock",
        "{other}/sync.lock",
        "{own}/../../.memory.lock",
        "{own}/memory/.memory.lock",
        "{other}/memory/.memory.lock",
    ],
)
def test_adopt_waits_for_whoever_is_changing_either_project(home, lock):
    a, gone = save(repository(home / "a"), "a"), save(repository(home / "gone"), "b")
    project, other = visit(a), visit(gone).data_folder
    shutil.rmtree(gone)
    with ThreadPoolExecutor() as pool:
        with locked(Path(lock.format(own=project.data_folder, other=other))):
            adopting = pool.submit(adopt, project, str(gone))
            assert not wait([adopting], 0.5).done
            put(other / "memory/late.md", "Saved while adopt was waiting.")
        adopting.result()
    assert names(a) == ["a", "b", "late"]


def test_a_throwaway_checkout_is_no_other_projects_problem(home):
    a = repository(home / "a", "a")
    for place, origin in (("tmp/a", None), ("tmp/b", "b"), ("a/build/c", None)):
        converse(repository(home / place, origin))
        shutil.rmtree(home / place)
    assert orphan_paths(a) == []


def test_conversations_alone_are_offered_to_the_folder_that_has_moved(home):
    for name in ("old/notes", "other"):
        (home / name).mkdir(parents=True)
    file = converse(home / "old/notes")
    (home / "old/notes").rename(home / "notes")
    assert (orphan_paths(home / "notes"), orphan_paths(home / "other")) == ([home / "old/notes"], [])
    file.unlink()
    assert orphan_paths(home / "notes") == []


def test_a_merge_keeps_the_larger_file_of_each_conversation(home):
    a, gone = repository(home / "a"), repository(home / "gone")
    converse(a, "one", "a\n"), converse(gone, "one", "z\ny\n")
    converse(a, "two", "z\ny\n"), converse(gone, "two", "a\n"), converse(gone, "three", "b\na\n")
    cache = put(visit(gone).cache_folder / "index/text")
    shutil.rmtree(gone)
    kept_at, data = adopt(visit(a), str(gone)).kept_at, visit(a).data_folder
    found = {path.stem: path.read_text() for path in data.glob("records/claude/*")}
    assert found == {"one": "z\ny\n", "two": "z\ny\n", "three": "b\na\n"}
    assert (list(kept_at.rglob("*.jsonl")), cache.exists()) == ([], False)


@pytest.mark.parametrize("order", [1, -1])
def test_what_either_project_forgot_or_erased_stays_so(home, order):
    a, b = repository(home / "a", "a"), repository(home / "b", "b")
    for folder, is_erased in zip((a, b)[::order], (False, True), strict=True):
        with editing_forgotten(visit(folder)) as listed:
            listed.add(folder.name), listed.add("both", is_erased=is_erased)
    adopt(visit(set_origin(b, "a")), str(a))
    forgotten = read_forgotten(visit(a))
    assert (sorted(forgotten), forgotten.erased) == (["a", "b", "both"], {"both"})


def test_a_project_whose_dismissals_could_not_be_imported_is_not_adopted(home):
    damaged = put(released(home / "gone") / "dismissed.json", "[")
    with pytest.raises(AmbientError, match="repair or remove"):
        adopt(visit(a := repository(home / "a")), str(home / "gone"))
    damaged.unlink()
    adopt(visit(a), str(home / "gone"))
    assert names(a) == ["serial tests"]


def aged(path, days):
    os.utime(put(path), (time.time() - days * 86_400,) * 2)
    return path


def test_cleaning_up(home):
    here, living, gone = (visit(save(repository(home / name))) for name in "abc")
    shutil.rmtree(gone.root)
    unknown, temporary = living.cache_folder.parent, f".{'a' * 16}.tmp"
    stay = [aged(living.cache_folder / "x", 200), aged(living.shared_cache_folder / "x", 200)]
    stay += [aged(unknown / "new/x", 5), aged(here.data_folder / temporary, 0), aged(home / "memory/.mine.tmp", 9)]
    stay += [gone.data_folder / "memory/kiln.md"]
    go = [aged(gone.cache_folder / "x", 0), aged(gone.shared_cache_folder / "x", 0), aged(unknown / "old/x", 200)]
    go += [aged(folder / temporary, 1) for folder in (gone.data_folder, living.cache_folder, home / "memory")]
    os.utime(unknown / "old", (0, 0))
    clean_up(here, [home / "memory"])
    assert [path for path in stay + go if path.exists()] == stay
    aged(go[-1], 1)
    clean_up(here, [home / "memory"])
    assert go[-1].exists()


@pytest.mark.parametrize("is_one_folder", [False, True])
def test_caches_of_earlier_releases_go_and_data_stays(home, monkeypatch, is_one_folder):
    if is_one_folder:
        monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".local/share"))
    name = released(repository(home / "a")).name
    old = [put(Environment.current().cache_folder / "projects" / name / file) for file in ("index/x", "preflight.json")]
    assert names(home / "a") == ["serial tests"]
    assert not any(path.exists() for path in old)
