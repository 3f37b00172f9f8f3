"""MEMORY.md travels as one file, and two machines' changes to it are merged."""

# ruff: noqa: F401, F811
import random
import shutil

import pytest
from keeping import holders
from machines import a, b, machine, settle

PUFFIN, GANNET = "The staging host is called puffin", "The staging host is called gannet"
STAGING = f"- [staging](staging.md) — {PUFFIN}"
DEPLOY, DOCKER = "- Deploy on Tuesdays", "- Tests need Docker"


def lines(one):
    return [line for line in (one.memory / "MEMORY.md").read_text().splitlines() if line not in ("", "# Memory")]


def append(one, *new):
    one.memory.mkdir(parents=True, exist_ok=True)
    with (one.memory / "MEMORY.md").open("a") as file:
        file.writelines(f"{line}\n" for line in new)


def replace(one, old, new):
    text = (one.memory / "MEMORY.md").read_text()
    assert old in text
    (one.memory / "MEMORY.md").write_text(text.replace(old, new))


def sync_apart(*machines):
    """Each syncs with a copy of the folder, as through git, and then the copies are united."""
    shared, before = machines[0].shared, {path for path in machines[0].shared.rglob("*") if path.is_file()}
    for one in machines:
        one.shared = shutil.copytree(shared, one.home / "copy")
        one.sync()
    for one in machines:
        for path in before:
            if not (one.shared / path.relative_to(shared)).exists():
                path.unlink(missing_ok=True)
        for path in one.shared.rglob("*.jsonl"):
            if (target := shared / path.relative_to(one.shared)) not in before:
                target.parent.mkdir(parents=True, exist_ok=True), shutil.copy(path, target)
        shutil.rmtree(one.shared)
        one.shared = shared


@pytest.fixture(params=["a first", "b first", "apart", "folder emptied", "no git"])
def meet(request, a, b, monkeypatch):
    """The ways in which two machines' changes can meet."""

    def meet():
        if request.param == "apart":
            sync_apart(a, b)
        if request.param == "folder emptied":
            shutil.rmtree(a.shared), a.shared.mkdir()
        if request.param == "no git":
            monkeypatch.setenv("PATH", str(a.home / "no-programs"))
        settle(*((b, a) if request.param == "b first" else (a, b)))
        assert lines(a) == lines(b)
        return lines(a)

    a.save("staging", PUFFIN), append(a, DEPLOY, DOCKER), settle(a, b)
    return meet


@pytest.mark.parametrize("heading", [[], ["## Feedback"]])
def test_a_corrected_and_a_deleted_line_stay_so_while_another_machine_saves(a, b, meet, heading):
    if heading:  # The new memory then brings a heading of its own.
        replace(a, "# Memory\n", "# Memory\n\n## Project\n"), settle(a, b)
    replace(a, "Tuesdays", "Fridays"), replace(a, f"{DOCKER}\n", "")
    b("save", "tone", "--type", "feedback", "--description", "Be brief")
    assert meet()[len(heading) :] == [STAGING, "- Deploy on Fridays", *heading, "- [tone](tone.md) — Be brief"]


def test_both_versions_of_a_line_that_two_machines_changed_are_kept_without_markers(a, b, meet):
    replace(a, "Tuesdays", "Fridays"), replace(b, "Tuesdays", "Mondays"), append(b, "<<<<<<< is git's mark")
    assert sorted(meet()) == sorted(
        [STAGING, "- Deploy on Fridays", "- Deploy on Mondays", DOCKER, "<<<<<<< is git's mark"]
    )


def test_a_line_that_both_machines_added_is_there_once(a, b, meet):
    append(a, "- Tea is at four"), replace(b, STAGING, f"- Tea is at four\n{STAGING}")
    assert sorted(meet()) == sorted([STAGING, DEPLOY, DOCKER, "- Tea is at four"])


def test_an_erased_memory_leaves_even_a_version_that_did_not_know_of_it(a, b, meet):
    append(a, f"- {PUFFIN}"), settle(a, b)
    replace(b, STAGING, f"{STAGING} (ask Bo)"), replace(b, f"{DOCKER}\n", ""), a("forget", "staging", "--erase")
    assert meet() == [DEPLOY]
    assert holders(["puffin"], a.shared, *a.folders, *b.folders) == set()


def test_a_memory_that_outweighs_forgetting_has_its_line(a, b, meet):
    a("forget", "staging"), b("save", "staging", "It is rebuilt every night.")
    assert sorted(meet()) == sorted([STAGING, DEPLOY, DOCKER])


def test_words_beside_a_link_and_links_to_notes_travel(a, b, machine):
    written = [f"{STAGING} (ask Bo first)", "- See [the runbook](../knowledge/runbook.md) before a release"]
    a.save("staging", PUFFIN), settle(a, b), replace(a, STAGING, "\n".join(written)), settle(a, b)
    (new := machine("new")).sync()
    assert lines(b) == lines(new) == written
    a("forget", "staging"), settle(a, b), b("restore", "staging"), settle(b, a)
    assert lines(a) == written


def test_words_beside_a_memory_that_moved_to_the_repository_link_to_each_machines_own_checkout(a, b):
    a.save("staging", PUFFIN), replace(a, STAGING, f"{STAGING} (ask Bo)"), settle(a, b), a("init", "--yes", "--team")
    shutil.copytree(a.workspace / "memory", b.workspace / "memory"), settle(a, b)
    assert lines(b) == [f"- [staging](<{b.workspace}/memory/staging.md>) — {PUFFIN} (ask Bo)"]
    b("forget", "staging", "--erase"), settle(b, a)
    assert holders(["puffin", str(a.home)], a.shared, a.memory, *b.folders) == set()


@pytest.mark.parametrize("memories", [0, 1, 3])
@pytest.mark.parametrize("lost", ["folder", "file", "text"])
def test_after_a_loss_one_save_and_a_sync_delete_nothing(a, b, memories, lost):
    for number in range(memories):
        a.save(f"old{number}", f"Memory number {number}")
    append(a, DEPLOY), settle(a, b)
    before, index = lines(a), a.memory / "MEMORY.md"
    {"folder": lambda: shutil.rmtree(a.memory), "file": index.unlink, "text": lambda: index.write_text("")}[lost]()
    a.save("staging", PUFFIN), settle(a, b)
    assert lines(a) == lines(b) == [*before, STAGING]
    assert len(a.memories()) == len(b.memories()) == memories + 1


def test_after_a_loss_a_memory_that_another_tool_saves_deletes_nothing(a, b):
    append(a, DEPLOY), settle(a, b), shutil.rmtree(a.memory), append(a, "# Index", new := "- [Tea](tea.md) — at four")
    (a.memory / "tea.md").write_text("Tea is at four in the kitchen.\n"), settle(a, b)
    assert sorted(lines(b)) == sorted([DEPLOY, "# Index", new])


@pytest.mark.parametrize("options", [(), ("--erase",)])
def test_forgetting_the_last_memory_is_no_loss(a, options):
    a.save("staging", PUFFIN), (a.memory / "MEMORY.md").write_text("- [Staging](staging.md) — it is puffin\n")
    a.sync(), a("forget", "staging", *options), a.sync()
    assert (lines(a), a.memories()) == ([], {})


def test_a_memory_whose_line_was_deleted_gets_none_anywhere(a, b, machine):
    a.save("staging", PUFFIN), append(a, DEPLOY), settle(a, b), replace(a, f"{STAGING}\n", "")
    settle(a, b, new := machine("new"))
    assert [(lines(one), one.memories()) for one in (a, b, new)] == [([DEPLOY], {"staging": PUFFIN})] * 3


def test_topic_files_in_a_subfolder_sync_and_get_no_line(a, b):
    def learn(one, text):
        (one.memory / "learned").mkdir(exist_ok=True)
        (one.memory / "learned/host.md").write_text(f"---\nname: host\ndescription: {text}\ntype: project\n---\n")

    append(a, DEPLOY), learn(a, "It has no name yet"), settle(a, b)
    assert (b.memory / "learned/host.md").read_text() == (a.memory / "learned/host.md").read_text()
    a("forget", "host"), settle(a, b)
    assert (b.memories(), b("restore", "host").code) == ({}, 0)
    settle(b, a), learn(a, PUFFIN), learn(b, GANNET), settle(a, b)
    assert (sorted(a.memories().values()), len(list((a.memory / "learned").iterdir()))) == ([GANNET, PUFFIN], 2)
    assert lines(a) == lines(b) == [DEPLOY]


def test_a_project_that_is_no_repository_merges_too(a, b):
    for one in (a, b):
        shutil.rmtree(one.workspace / ".git")
    append(a, DEPLOY, DOCKER), a.sync("--name", "shop"), b.sync("--name", "shop")
    replace(a, "Tuesdays", "Fridays"), append(b, "- Tea is at four"), settle(a, b)
    assert lines(a) == lines(b) == ["- Deploy on Fridays", DOCKER, "- Tea is at four"]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
def test_the_file_keeps_its_line_ends_and_its_secrets_here(a, b, encoding):
    token = "ghp_" + "a1B2c3D4" * 5
    text = f"# Memory\r\n\r\n- Le café est prêt à côté de la fenêtre\r\n- The token is {token}\r\n"
    a.memory.mkdir(parents=True), (a.memory / "MEMORY.md").write_bytes(text.encode(encoding)), settle(a, b)
    b.save("city", "The office is in Łódź"), settle(b, a)
    assert (a.memory / "MEMORY.md").read_bytes().decode("utf-8-sig").startswith(text)
    assert (lines(b)[0], "Łódź" in a("context").out) == ("- Le café est prêt à côté de la fenêtre", True)
    assert holders([token], a.shared, *b.folders) == set()


@pytest.mark.parametrize("seed", range(3))
def test_three_machines_that_edit_at_random_end_with_just_the_lines_that_nobody_deleted(machine, seed):
    chance, machines, wanted = random.Random(seed), [machine(name) for name in "abc"], {DEPLOY}
    append(machines[0], "# Memory", DEPLOY), settle(*machines)
    for number in range(45):
        one, verb = chance.choice(machines), chance.choice(["add", "add", "delete", "sync", "apart"])
        held = lines(one)
        if verb == "add":
            held.insert(chance.randint(0, len(held)), line := f"- Line {number}")
            wanted.add(line)
        elif verb == "delete" and held:
            wanted.discard(held.pop(chance.randrange(len(held))))
        (one.memory / "MEMORY.md").write_text("\n".join(["# Memory", *held, ""]))
        if verb == "sync":
            one.sync()
        elif verb == "apart":
            sync_apart(*chance.sample(machines, 2))
    settle(*machines)
    assert [sorted(lines(one)) for one in machines] == [sorted(wanted)] * 3
    assert len(list(machines[0].shared.glob("*/index/*"))) == 1
