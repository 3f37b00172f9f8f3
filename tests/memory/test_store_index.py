"""Editing MEMORY.md and topic files, and giving the indexes to a session."""

import json
import os
import random
from datetime import date, datetime

import pytest
from conftest import project_at
from indexes import render_indexes

from gptme_ambient.errors import AmbientError
from gptme_ambient.hosts.claude.folders import claude_id
from gptme_ambient.memory.folders import private_folder, root_index, user_folder
from gptme_ambient.memory.forgotten import forget, restore
from gptme_ambient.memory.store import Store
from gptme_ambient.text.decoding import MAX_NOTE_BYTES

FACT = "Fire at 1200 degrees"
FORMS = [
    "- [Kiln](kiln.md) — {}",
    "- **[Kiln](kiln.md)** — {}",
    "- [**Kiln**](./kiln.md#heat): {}",
    '12. [Kiln](<kiln.md> "title") - {}',
    "-\u00a0[Kiln](kiln.md)\u00a0— {}",
    "- [x] [Kiln](kiln.md) {}",
    "- [[kiln]] — {}",
    "- [[Kiln|The oven]] {}",
    "- `kiln.md` — {}",
    "- kiln.md: {}",
    "- {} ([details](kiln.md))",
    "- [{}](kiln.md)",
    "> - 🔥 [Kiln](kiln.md) — {}",
    "[Kiln](kiln.md): {}",
    "- [Kiln](kiln.md) —\n  {}",
    "- [Kiln](kiln.md)\n  - {}",
    "### [Kiln](kiln.md)\n{}",
    "| Memory | Says |\n|---|---|\n| [Kiln](kiln.md) | {} |",
    "- [`kiln`](kiln.md) — {}",
    "- [Kiln](kiln.md) — {}, see [the manual](../manual.md)",
    "- [Kiln](kiln.md) — {}; [Glaze](glaze.md) — Blue",
    "- [Glaze](glaze.md) — Blue · **[Kiln](kiln.md)** — {}",
    "- {}",
]


@pytest.fixture
def store(workspace, write):
    write("memory/MEMORY.md", "")
    write("memory/kiln.md", f"---\nname: kiln\ndescription: {FACT}\ntype: reference\nupdated: 2026-03-01\n---\n")
    write("memory/glaze.md", "---\ndescription: Blue\nupdated: 2026-04-01\n---\n")
    return Store(project_at(workspace))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_line_is_forgotten_restored_and_reworded(store, write, form):
    text = f"# Memory\n\nMy words\n\n{form}\n\n## More\n```\n- [Example](kiln.md)\n```\n"
    index = write("memory/MEMORY.md", text.format(FACT))
    forget(store, "kiln")
    left = index.read_text()
    assert "1200" not in left
    assert left.count("kiln") == 1, "only the example in code stays"
    assert "My words" in left
    assert ("- [Glaze](glaze.md) — Blue\n" in left) == ("Glaze" in form)
    restore(store, "kiln")
    if form != "- {}":
        assert index.read_text() == text.format(FACT)
    store.save("kiln", None, "Fire at 1000 degrees", None)
    assert form.format("Fire at 1000 degrees") in index.read_text()
    assert "1200" not in index.read_text()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{FACT} (ask Tekla first) #studio", "Cooler (ask Tekla first) #studio"),
        ("1200°C firing; ask Tekla first", "Cooler; ask Tekla first"),
        ("fire at 1200, but ask Tekla first", "Cooler, but ask Tekla first"),
        ("the oven (fires at 1200)", "the oven (Cooler)"),
        ("order 1200 broke the shelf", "Cooler — order 1200 broke the shelf"),
        ("ask Tekla first", "Cooler — ask Tekla first"),
        ("fired to 1200 <!-- mine -->", "Cooler <!-- mine -->"),
    ],
)
def test_a_new_description_keeps_the_persons_own_words(store, write, before, after):
    index = write("memory/MEMORY.md", f"- [Kiln](kiln.md) — {before}\n")
    store.save("kiln", None, "Cooler", None)
    assert index.read_text() == f"- [Kiln](kiln.md) — {after}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- Studio: [Kiln](kiln.md), [Glaze](glaze.md)", "- Studio: [Glaze](glaze.md)"),
        ("- Blue ([a](glaze.md)); hot ([b](kiln.md)); ask Bo", "- Blue ([a](glaze.md)); ask Bo"),
        ("| [[kiln]] | [[glaze]] | mine |", "|  | [[glaze]] | mine |"),
        ("- [Kiln](kiln.md)\n  - hot\n  - [Glaze](glaze.md)\n- mine", "  - [Glaze](glaze.md)\n- mine"),
        ("- Mine,\n  wrapped. See [[kiln]].", "- Mine,\n  wrapped."),
        ("<!-- [Kiln](kiln.md) --> and `[Kiln](kiln.md)`", "<!-- [Kiln](kiln.md) --> and `[Kiln](kiln.md)`"),
    ],
)
def test_forgetting_leaves_what_is_not_about_the_memory(store, write, before, after):
    index = write("memory/MEMORY.md", f"{before}\n")
    forget(store, "kiln")
    assert index.read_text() == f"{after}\n"


def test_a_new_body_takes_along_a_description_that_only_repeated_the_old(store):
    name = store.remember("The van is red").entry.name
    store.save(name, None, None, "The van was sold")
    assert "is red" not in store.folders[0].index_file.read_text() + store.find(name).description


def test_the_root_index_loses_the_fact_too(store, write):
    text = f"Open on Mondays. {FACT}. See [the kiln](memory/kiln.md).\n\n- [[kiln]]\n- {FACT}\n"
    root = write("MEMORY.md", text)
    forget(store, "kiln")
    assert root.read_text() == "Open on Mondays.\n\n"
    restore(store, "kiln")
    assert root.read_text() == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# Memory\n\n## User\n- a\n\n## Old\n- b\n", "# Memory\n\n## User\n- a\n@\n\n## Old\n- b\n"),
        ("About the user\n---\n\n* a\n\nProject\n---\n", "About the user\n---\n\n* a\n@\n\nProject\n---\n"),
        ("# User memory\n\n## Feedback\n- b\n", "# User memory\n\n## Feedback\n- b\n\n## User\n@\n"),
        (
            "## User feedback\n- b\n\n## Archive\n### User\n",
            "## User feedback\n- b\n\n## User\n@\n\n## Archive\n### User\n",
        ),
        ("# Memory\n```\n## User\n```\n- a\n", "# Memory\n```\n## User\n```\n- a\n@\n"),
        ("## User\n| a |\n|---|\n| b |\n## Project\n", "## User\n| a |\n|---|\n| b |\n\n@\n\n## Project\n"),
        ("- a\n```\nopen\n", "- a\n@\n\n```\nopen\n"),
        ("<!--\n## User\n- [units](units.md)\n-->\n- a\n", "<!--\n## User\n- [units](units.md)\n-->\n- a\n@\n"),
        ("# Memory\n\n", "# Memory\n\n@\n"),
    ],
)
def test_a_new_line_goes_under_its_types_heading(store, write, before, after):
    index = write("memory/MEMORY.md", before)
    store.save("units", "user", "Metric", None)
    assert index.read_text() == after.replace("@", "- [units](units.md) — Metric")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_an_index_is_written_as_utf8_with_its_line_ends_and_its_old_bytes_are_kept(store, write, encoding):
    line = f"- [Kiln](kiln.md) - {FACT}\r\n"
    text = f"# Memory\r\n\r\n{line}\n- La réunion d’équipe a lieu le mardi, après le déjeuner.  \r\n- last"
    index = write("memory/MEMORY.md", text.encode(encoding))
    written = encoding if encoding.startswith("utf-8") else "utf-8"
    forget(store, "kiln")
    assert index.read_bytes() == text.replace(line, "").encode(written)
    restore(store, "kiln")
    assert index.read_bytes() == text.encode(written)
    store.save("sum", "user", "Σ means 合計", None)
    assert index.read_bytes() == f"{text}\r\n- [sum](sum.md) — Σ means 合計\r\n".encode(written)
    kept = [path.read_bytes() for path in store.project.data_folder.glob("converted/*")]
    assert kept == ([] if written == encoding else [text.encode(encoding)])


@pytest.mark.parametrize("description", [None, "合計"])
def test_a_topic_file_is_written_as_utf8_and_can_be_restored(store, write, description):
    header = "--- \r\nname: ivan\r\ndescription: Иван работает по понедельникам\r\n"
    text = f"{header}...\r\n\r\nИван любит чай и печенье."
    file = write("memory/ivan.md", text.encode("cp1251"))
    store.save("ivan", None, description, None)
    assert file.read_bytes().endswith("...\r\n\r\nИван любит чай и печенье.".encode())
    assert restore(store, "ivan").path.read_bytes() == text.encode("cp1251")


def test_what_an_earlier_release_wrote_in_a_code_page_is_read(store, write):
    index = write("memory/MEMORY.md", "- [&#21512;](&#21512;.md) - Is a sum\n")
    write("memory/合.md", "Is a sum")
    assert "[合](合.md)" in render_indexes(store.project, "")[0]
    forget(store, "合")
    [info] = store.project.data_folder.glob("forgotten/*.json")
    fields = json.loads(info.read_text())
    [[line]] = fields["taken"].values()
    line |= {"raw": "- [Sum é](&#21512;.md)\r\n".encode("cp1252").hex(), "encoding": "cp1252"}
    info.write_text(json.dumps(fields))
    restore(store, "合")
    assert index.read_text() == "- [Sum é](&#21512;.md)\n"


def test_a_save_cannot_push_the_index_past_the_size_that_can_be_read(store, write):
    index = write("memory/MEMORY.md", ("a b " * 255 + "abc\n") * (MAX_NOTE_BYTES // 1024))
    with pytest.raises(AmbientError, match="would pass the limit of 8 MiB"):
        store.remember("One more")
    assert (index.stat().st_size, len(store.entries())) == (MAX_NOTE_BYTES, 2)


@pytest.fixture
def indexes(store, write, home, workspace):
    folders = [
        workspace / "memory",
        workspace,
        private_folder(store.project).path,
        user_folder(store.project).path,
        *(home / tool / "projects" / claude_id(workspace) / "memory" for tool in (".claude", ".ante")),
    ]
    return [write(folder / "MEMORY.md", f"- Fact {number}\n") for number, folder in enumerate(folders)]


def facts(text):
    return [line for line in text.split("\n") if line.startswith("- ")]


@pytest.mark.parametrize("padding", ["", " long" * 200])
def test_every_index_is_given_within_one_cap(store, indexes, padding):
    assert root_index(store.project) == indexes[1]
    for at in (0, 1):
        indexes[at].write_text("".join(f"- Line {at}.{number}{padding}\n" for number in range(300)))
    text, faults = render_indexes(store.project, "")
    assert (faults, text.count("## Project Memory"), text.count("[Truncated")) == ([], 1, 2)
    assert all(f"- Fact {number}" in text for number in range(2, 6))
    assert text.count("Line 0.") == text.count("Line 1.") == (12 if padding else 98)
    short = render_indexes(store.project, "", max_bytes=6000)[0]
    assert len(short.encode()) <= 6000
    assert all(line in short for line in ("Line 0.0", "Line 1.0", "Fact 5"))


def test_an_unreadable_index_spares_the_others(store, indexes):
    os.truncate(indexes[0], MAX_NOTE_BYTES + 1)
    text, [fault] = render_indexes(store.project, "")
    assert (len(facts(text)), str(indexes[0]) in fault) == (5, True)


def test_only_what_the_host_really_gave_is_left_out(store, write, workspace):
    real = write("docs/index.md", "# Memory\n\n## A\n- One\n\n## B\n- Two halves\n")
    (workspace / "memory/MEMORY.md").unlink()
    (workspace / "memory/MEMORY.md").symlink_to(real)
    header = f"## Persistent Memory\n\n(from `{workspace / 'memory'}`):\n\n"
    assert facts(render_indexes(store.project, header)[0]) == ["- One", "- Two halves"]
    assert render_indexes(store.project, header + real.read_text()[:-5])[0].endswith("# Memory\n\n## B\n- Two halves")
    assert render_indexes(store.project, header + real.read_text())[0] == ""
    real.write_text("".join(f"- {number}\n" for number in range(202)))
    assert facts(render_indexes(store.project, "", [workspace / "memory/MEMORY.md"])[0]) == ["- 200", "- 201"]


def test_lines_are_dated_and_superseded_ones_are_not_given(store, write):
    write("memory/old.md", "---\nmetadata:\n  status: superseded\n---\n".encode("utf-16"))
    write("memory/2026-02-11.md", "Bought a kettle")
    for name, hour in (("a", 9), ("b", 17)):
        os.utime(write(f"memory/{name}.md", name), (0, datetime(2026, 5, 1, hour).timestamp()))
    lines = ["- [Kiln](kiln.md) — Hot", "- [Old](old.md) — Stale", "  and wrong", "- [[old]] — Stale; [[glaze]] — Blue"]
    write("memory/MEMORY.md", "\n".join([*lines, "- [[2026-02-11]]", "- [[a]], [[b]]"]))
    assert render_indexes(store.project, "")[0].split("\n\n")[2].split("\n") == [
        "- [Kiln](kiln.md) — Hot (saved 2026-03-01)",
        "- [[glaze]] — Blue (saved 2026-04-01)",
        "- [[2026-02-11]] (saved 2026-02-11)",
        "- [[a]] (saved 2026-05-01 09:00), [[b]] (saved 2026-05-01 17:00)",
    ]
    assert store.find("2026-02-11").updated == date(2026, 2, 11)


def test_an_empty_index_gives_nothing(store):
    assert render_indexes(store.project, "") == ("", [])


@pytest.mark.parametrize("seed", [*range(25), 50, 133, 182, 482])
def test_forget_then_restore_gives_back_any_index(store, write, seed):
    chance = random.Random(seed)
    pieces = [
        *FORMS[:-1],
        "",
        "",
        "## User",
        "Some words",
        "- [Glaze](glaze.md) — Blue",
        "```",
        "---",
        "| [[kiln]] | [[glaze]] |",
    ]
    text = "\n".join(chance.choices(pieces, k=chance.randint(1, 8))).replace("{}", FACT) + "\n"
    index = write("memory/MEMORY.md", text)
    assert render_indexes(store.project, "Some words")[1] == []
    forget(store, "kiln")
    assert index.read_text().lower().count("glaze") == text.lower().count("glaze")
    restore(store, "kiln")
    assert index.read_text() == text
    store.save("kiln", None, "Cooler | much", None)
    assert "kiln" in index.read_text().lower()
