"""What is in the shared folder is input like any other."""

# ruff: noqa: F401, F811
import re
import shutil

import pytest
from keeping import STORM, holders, uuid
from machines import a, b, contents, machine, settle

from gptme_ambient.history.records import parse_record, record_bytes
from gptme_ambient.hosts.steps import Step
from gptme_ambient.project.folders import name_digest
from gptme_ambient.sync.records import _item_of
from gptme_ambient.sync.versions import file_bytes, json_body, new_version, parse_file

PUFFIN = "The staging host is called puffin"
TOKEN = "ghp_" + "a1B2c3D4" * 5


@pytest.fixture
def place(a):
    """The project's folder in the shared one, with a memory and a record."""
    a.save("staging", PUFFIN), a.talk()
    with (a.memory / "MEMORY.md").open("a") as file:
        file.write("- Tests need Docker\n")
    a.sync()
    return next(a.shared.iterdir())


def put(place, kind, item, body, time=1e9, **more):
    """A whole file, as a faulty program might have written it."""
    version = new_version(item, body, time, **more)
    (path := place / kind / version.file_name).parent.mkdir(exist_ok=True)
    path.write_bytes(file_bytes(version, body))
    return path


def skipped(one):
    return {file["path"]: file["reason"] for file in one.json("sync", one.shared)["skipped"]}


@pytest.mark.parametrize("kind", ["memories", "index", "records"])
@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_a_half_copied_file_is_named_and_taken_once_it_is_whole(b, place, kind, share):
    [file] = (place / kind).iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[: int(share * len(whole))])
    assert "copied whole" in skipped(b)[str(file)]
    file.write_bytes(whole)
    assert (skipped(b), b.memories(), b.json("status")["records"]["count"]) == ({}, {"staging": PUFFIN}, 1)
    assert (b.memory / "MEMORY.md").read_text().count("puffin") == 1


@pytest.mark.parametrize("kind", ["memories", "index", "records"])
def test_a_file_of_a_newer_format_is_named_and_left_alone(a, b, place, kind):
    [file] = (place / kind).iterdir()
    file.write_bytes(newer := re.sub(rb'"version": \d', b'"version": 3', file.read_bytes(), count=1))
    for one in (a, b):
        assert "upgrade" in skipped(one)[str(file)]
    assert (file.read_bytes(), a.memories(), a.json("status")["records"]["count"]) == (newer, {"staging": PUFFIN}, 1)


@pytest.mark.parametrize(
    "name", ["../../out.md", "{home}/out.md", "a/../../out.md", "..\\out.md", ".hidden.md", "MEMORY.md", "run.sh"]
)
def test_a_memory_cannot_be_written_outside_its_folder(b, place, name):
    name = name.format(home=b.home)
    file = put(place, "memories", name_digest(name), json_body(file=name, text="An intruder\n"))
    assert list(skipped(b)) == [str(file)]
    assert (holders(["intruder"], b.home), list(b.memories())) == (set(), ["staging"])


@pytest.mark.parametrize(
    "change",
    [{"name": "../../out-0123abcd"}, {"host": ".."}, {"steps": [Step("edit", "../../intruder.py", id="1", time=1.0)]}],
)
def test_a_record_cannot_lead_outside_the_project(b, place, change):
    [file] = (place / "records").iterdir()
    record = parse_record(parse_file(file.read_bytes())[1])._replace(title="An intruder", **change)
    file.unlink()
    file = put(
        place, "records", _item_of(record.shared_key), record_bytes(record), record.modified, steps=len(record.steps)
    )
    assert (list(skipped(b)), holders(["intruder"], b.home)) == ([str(file)], set())


@pytest.mark.parametrize("kind", ["memories", "index", "forgotten", "erased", "dismissed", "records"])
@pytest.mark.parametrize("body", [b"[]\n", b'{"id": 7, "file": 7, "text": 7}\n'])
def test_a_whole_file_with_the_wrong_content_spares_the_rest(b, place, kind, body):
    file = put(place, kind, "0" * 16, body)
    assert (list(skipped(b)), b.memories()) == ([str(file)], {"staging": PUFFIN})


def test_a_secret_that_arrives_is_redacted(b, place):
    put(place, "memories", name_digest("token.md"), json_body(file="token.md", text=f"The token is {TOKEN}\n"))
    b.sync()
    assert (b.memories()["token"], holders([TOKEN], b.home)) == ("The token is [REDACTED]", set())


def test_no_link_in_the_folder_is_followed(b, place, tmp_path):
    [file] = (place / "memories").iterdir()
    file.symlink_to(file.rename(tmp_path / "elsewhere.jsonl"))
    assert ("link" in skipped(b)[str(file)], b.memories()) == (True, {})
    (outside := tmp_path / "outside").mkdir()
    shutil.rmtree(place / "memories"), (place / "memories").symlink_to(outside), b.save("queue", "The queue is Redis")
    assert ("is a link" in b.error("sync", b.shared), list(outside.iterdir())) == (True, [])


def test_other_files_in_the_folder_are_left_alone(a, b, place):
    for folder in (a.shared, place, place / "memories", place / "records"):
        (folder / ".DS_Store").write_bytes(b"\0"), (folder / "notes.md").write_text("Mine\n")
    before = contents(a.shared)
    assert (skipped(b), list(b.memories()), contents(a.shared)) == ({}, ["staging"], before)
