"""Orphans, adopting them, and cleaning up."""

import json
import os
import shutil
import time

import pytest
from checkouts import owns, RELEASED, converse, names, orphan_paths, put, released, repository, save, set_origin, visit
from gptme_ambient.project.adopting import adopt

from gptme_ambient import AmbientError, forget_memory, restore_memory
from gptme_ambient.history.forgotten import editing_forgotten, read_forgotten
from gptme_ambient.project.cleanup import clean_up
from gptme_ambient.project.folders import is_worth_keeping
from gptme_ambient.project.listing import orphans
from gptme_ambient.project.settings import Environment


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
    assert owns(visit(home / "notes"), home / "old/notes")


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
    assert not is_worth_keeping(file.parents[2])


def test_a_merge_keeps_the_larger_file_of_each_conversation(home):
    a, gone = repository(home / "a"), repository(home / "gone")
    converse(a, "one", "a\n"), converse(gone, "one", "z\ny\n")
    converse(a, "two", "z\ny\n"), converse(gone, "two", "a\n"), converse(gone, "three", "b\na\n")
    put(visit(gone).data_folder / "announced.json", "damaged")
    cache = put(visit(gone).cache_folder / "index/text")
    shutil.rmtree(gone)
    kept_at, data = adopt(visit(a), str(gone)).kept_at, visit(a).data_folder
    found = {path.stem: path.read_text() for path in data.glob("records/claude/*")}
    assert found == {"one": "z\ny\n", "two": "z\ny\n", "three": "b\na\n"}
    assert len(list(data.glob("sessions/*"))) == 3
    assert (list(kept_at.rglob("*.jsonl")), cache.exists()) == ([], False)


@pytest.mark.parametrize("order", [1, -1])
def test_forgotten_conversations_of_both_formats_are_merged(home, order):
    a, b = repository(home / "a", "a"), repository(home / "b", "b")
    old, new = (visit(folder) for folder in (a, b)[::order])
    put(old.data_folder / "forgotten-conversations.json", '{"version": 1, "ids": ["old"]}')
    with editing_forgotten(new) as listed:
        listed.add("new", is_erased=True)
    forgotten = read_forgotten(visit(set_origin(b, "a")))
    assert (sorted(forgotten.ids), forgotten.erased) == (["new", "old"], ["new"])


def test_what_a_running_session_writes_after_a_merge_is_collected(home):
    a, b = repository(home / "a", "a"), repository(home / "b", "b")
    visit(a)
    old = visit(b).data_folder
    visit(set_origin(b, "a"))
    put(old / "records/claude/late.jsonl")
    assert (visit(repository(home / "c", "a")).data_folder / "records/claude/late.jsonl").exists()


def test_a_merge_that_cannot_be_made_is_named_and_loses_nothing(home):
    a, b = save(repository(home / "a", "a"), "a"), save(repository(home / "b", "b"), "b")
    damaged = put(visit(b).data_folder / "dismissed.json", "[")
    assert str(damaged) in visit(set_origin(b, "a")).problems[0]
    assert (names(a), names(b)) == (["a"], ["b"])
    damaged.unlink()
    assert names(b) == names(a) == ["a", "b"]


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
