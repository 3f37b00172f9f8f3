"""What release 0.3.0 wrote in `released/0.3.0-sync/`: a shared folder, and the data of one of its two machines.

That machine saved three memories, forgot one and erased one. It also marked a transcript as deleted and a proposal as
settled. The other machine then sent `queue` and a line about tea. Names in braces stand for paths.
"""

# ruff: noqa: F401, F811
import json
import shutil
from pathlib import Path

import pytest
from keeping import WORDS, holders, uuid
from machines import a, b, machine, settle

from gptme_ambient.sync.syncing import sync_status
from gptme_ambient.sync.versions import file_bytes, new_version, parse_file

STORED = Path(__file__).parents[1] / "released/0.3.0-sync"
MEMORIES = {"staging": "The staging host is called puffin", "queue": "The queue is Redis"}
WRITTEN = ["- Deploy on Tuesdays", "- Tests need Docker", "- Tea is at four"]


@pytest.fixture(autouse=True)
def stored(a):
    shutil.copytree(STORED / "shared", a.shared, dirs_exist_ok=True), a("path")
    data = a.project.data_folder
    for file in filter(Path.is_file, (STORED / "data").rglob("*")):
        (copy := data / file.relative_to(STORED / "data")).parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(file.read_text().replace("{data}", str(data)).replace("{shared}", str(a.shared)))


def lines(one):
    return sorted(line for line in (one.memory / "MEMORY.md").read_text().splitlines() if line.startswith("-"))


def with_links(written):
    return sorted([*written, *(f"- [{name}]({name}.md) — {text}" for name, text in MEMORIES.items())])


@pytest.mark.parametrize("first", ["the upgraded machine", "a new machine"])
def test_the_folder_and_the_state_open_whole(a, b, first):
    assert sync_status(a.project).last_folder == str(a.shared)
    for one in (a, b) if first == "the upgraded machine" else (b, a):
        done = one.json("sync", one.shared)
        assert (done["skipped"], done["conflicts"], one.memories(), lines(one)) == (
            [],
            0,
            MEMORIES,
            with_links(WRITTEN),
        )
    settle(a, b)
    assert ("Noto" in b("show", uuid(2)[-12:]).out, b("restore", "old").code) == (True, 0)
    assert holders(["walrus"], a.shared, *b.folders) == set()


def test_changes_from_before_the_upgrade_are_merged(a, b):
    b.sync()
    index = a.memory / "MEMORY.md"
    index.write_text(index.read_text().replace("- Deploy on Tuesdays\n", "").replace("[staging]", "[Our host]"))
    settle(a, b)
    assert lines(a) == lines(b) == sorted(line.replace("[staging]", "[Our host]") for line in with_links(WRITTEN[1:]))


def test_a_mark_of_deletion_deletes_nothing_and_holds_no_record_back(a, b):
    b.talk(1), settle(b, a)
    assert list(a.shared.glob("*/deleted/*"))
    assert [len(holders(WORDS, folder)) for folder in (a.shared, a.folders[0], b.folders[0])] == [1] * 3


def test_a_machine_that_is_not_upgraded_cannot_delete_lines(a):
    last = max((parse_file(file.read_bytes())[0] for file in a.shared.glob("*/index/*")), key=lambda one: one.time)
    a.sync()
    emptied = new_version(last.item, b"", last.time + 1, replaces=[last.id, *last.replaces])
    (next(a.shared.glob("*/index")) / emptied.file_name).write_bytes(file_bytes(emptied, b"", 1)), settle(a)
    assert lines(a) == with_links(WRITTEN)


def test_only_what_that_release_would_harm_is_written_in_a_format_that_it_leaves_alone(a):
    shutil.rmtree(a.shared), a.shared.mkdir(), a.talk(3), a.sync(), a("init", "--yes", "--team"), a.sync()
    headers = [(file.parent.name, json.loads(file.read_text().split("\n")[0])) for file in a.shared.rglob("*.jsonl")]
    found = {(kind, "is_moved" in header, header["version"]) for kind, header in headers}
    assert {("memories", False, 1), ("memories", True, 2), ("index", False, 2), ("records", False, 2)} <= found
    assert {kind for kind, is_moved, format in found if format == 2 and not is_moved} == {"index", "records"}
