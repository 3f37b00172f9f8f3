"""Files as people save them, what is no note, and the limits."""

import os
import unicodedata

import pytest

from gptme_ambient import memory_folder
from gptme_ambient.text.decoding import MAX_NOTE_BYTES, decode

SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be without a mark": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
}
BODY = "The café’s crème brûlée torch leaks."
ASK = "café crème brûlée torch"


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_kind_of_file_reads_as_its_clean_form(cli, write, workspace, form):
    memory = memory_folder(workspace)
    write("gptme.toml", '[plugin.ambient]\npeople = ["Zoé"]\n')
    files = {
        "journal/a.md": f"---\ntitle: Café\ndate: 2026-06-01\n---\n\n{BODY}\n",
        "tasks/a.md": "---\nstate: active\n---\n- [ ] Reply to Émile\n- [ ] reply to zoé\n\n"
        "La réunion d’équipe a lieu le mardi, après le déjeuner.\n",
        "tasks/b.md": "---\nstate: done\n---\n- [ ] Reply to René about the café’s lease\n",
        "email/inbox/a.md": "From: é@example.org\nSubject: Reply to Bo\n\nReply to René today\n",
        "batch.jsonl": f'{{"query": "{ASK}"}}\n\n',
        memory / "MEMORY.md": "- [Thé](the.md) — déjà vu\n- La réunion d’équipe a lieu le mardi, après le déjeuner.\n"
        "- Les sauvegardes sont vérifiées chaque semaine par la même personne.\n",
        memory / "the.md": "---\nname: Thé\ntype: user\ndescription: déjà vu\n---\n\nElle préfère le thé vert.\n",
    }

    def results(encode):
        for name, text in files.items():
            write(name, encode(text))
        return [cli("context", ASK), cli("show", "thé"), cli("recall", "--batch", "batch.jsonl")]

    clean = results(str.encode)
    assert all(part in clean[0].out for part in (BODY, "tasks/a.md:5", "email/inbox/a.md:4", "déjà vu"))
    assert results(SAVED_AS[form]) == clean
    assert cli("remember", "más").code == 0
    assert "déjà vu" in unicodedata.normalize("NFC", decode((memory / "MEMORY.md").read_bytes()))


@pytest.mark.parametrize(
    "text", ["BM25 ranks", "ID3 tags", "a\n" * 150_000 + "é", "\x1b[33mhi\x1b(B", "Reply\n\0", ""], ids=len
)
def test_text_that_looks_like_something_else(text):
    assert decode(text.encode()) == text


def test_a_utf8_note_with_backspaces_is_read(cli, write):
    progress = "".join(f"{percent:3}%\b\b\b\b" for percent in range(100))
    write("knowledge/a.md", f"{BODY}\n\nN\bNA\bAM\bME\bE\n{progress}\a\n")
    assert BODY in cli.json("recall", ASK)["memories"][0]["excerpt"]
    assert cli.json("status")["skipped"] == []


def test_empty_and_binary_files_print_no_warning(spawn, write):
    for name, data in {"empty": b"", "mark": "".encode("utf-8-sig"), "binary": bytes(range(256))}.items():
        write(f"knowledge/{name}.md", data)
    write("knowledge/a.md", BODY)
    out, err = spawn("recall", ASK).communicate()
    assert (BODY in out, err) == (True, "")


@pytest.mark.parametrize("encoding", ["shift_jis", "euc_jp", "utf-16", "utf-32"])
def test_another_script_among_long_plain_lines(encoding):
    text = (
        "証明書の更新に失敗した。表 and a long plain remark about the renewal, which tells "
        "nothing.\nそれはきのうのあさのことでした。\n" * 3
    )
    assert decode(text.encode(encoding)) == text


def test_a_note_in_an_older_encoding_of_another_script():
    text = "Миграция базы данных упала из-за блокировки таблицы заказов, пришлось перезапустить её ночью."
    assert decode(text.encode("cp1251")) == text
    assert decode("# Memory\n\n- Иван\n".encode("cp1251")).endswith("Иван\n")


@pytest.mark.parametrize(
    "path", ["Journal/a.MD", "journal/a.markdown", "KNOWLEDGE/a.txt", "knowledge/мои заметки/笔 记.md"]
)
def test_names(cli, write, path):
    write(".gitignore", "*")
    write(path, BODY)
    assert cli.paths(ASK) == [path]


@pytest.mark.parametrize(
    ("head", "title", "date"),
    [
        ("---\n---\n", "a", "2020-02-02"),
        ("---\ntitle: KB: Something\ndate: 2026-06-01\n---\n", "KB: Something", "2026-06-01"),
        ("---\nTitle: Torch\ncreated: 1 June 2026\n\n", "Torch", "2026-06-01"),
        ("---\ntitle: Torch\ndate: 2026-13-45\n\nProse comes first.\n\n---\n", "Torch", "2020-02-02"),
        ('+++\ntitle = "Torch"\ndate = 2026-06-01T10:00:00Z\n[extra]\na = 1\n+++\n', "Torch", "2026-06-01"),
        ("\n---\ntitle: no\ndate: 31.05.2026\ntags:\n- a\n...\n", "no", "2026-05-31"),
        ("---\ndate: 01/02/2026\n---\nTorch\n=====\n", "Torch", "2020-02-02"),
        ("---\n\n", "a", "2020-02-02"),
    ],
)
def test_frontmatter(cli, write, head, title, date):
    os.utime(write("knowledge/a.md", head + BODY), (1580644800, 1580644800))
    [memory] = cli.json("recall", ASK)["memories"]
    assert (memory["title"], memory["date"]) == (title, date)
    assert BODY in memory["excerpt"]
    assert "date" not in memory["excerpt"]


def test_an_obsidian_vault(cli, write, configure):
    configure('sources = ["."]')
    write(".obsidian/plugins/a.md", BODY)
    write("Daily/2026/06/01.md", "---\naliases: [blowtorch]\n---\nSee [[Kitchen|the kitchen]] ![[a.png]] #gas")
    write("Daily/a.png", b"\x89PNG\0\0")
    assert cli.paths(ASK) == []
    assert cli.json("recall", "blowtorch")["memories"][0]["date"] == "2026-06-01"


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and links")
def test_what_is_no_note_is_skipped_and_listed(cli, write, workspace):
    folder = write("knowledge/good.md", BODY).parent
    os.truncate(write("knowledge/huge.md", ""), MAX_NOTE_BYTES + 1)
    write("knowledge/header.md", "---\n" + "a: b\n" * 20_000 + "---\nx")
    write("knowledge/deep.md", "---\na: " + "[" * 900 + "]" * 900 + "\n---\nx")
    write("knowledge/aliases.md", "---\na: &a [x]\nb: [" + "*a, " * 99 + "]\n---\nx")
    os.mkfifo(folder / "pipe.md")
    write("tasks/a.md", "Reply to Ana")
    os.mkfifo(workspace / "tasks/pipe.md")
    outside = write("../outside/a.md", f"{BODY} Reply to Bo")
    for name, target in {"loop": ".", "self.md": "self.md", "out.md": outside, "../tasks/out.md": outside}.items():
        (folder / name).symlink_to(target)
    (workspace / "journal").symlink_to(outside.parent)
    assert cli.paths(ASK) == ["knowledge/good.md"]
    assert cli.json("preflight")["total"] == 1
    skipped = {item["path"].removeprefix("knowledge/"): item["reason"] for item in cli.json("status")["skipped"]}
    expected = {"huge.md": "8 MiB", "header.md": "65,536", "deep.md": "nested", "loop": "loops"}
    expected |= {"aliases.md": "aliases", "pipe.md": "regular", "self.md": "cannot be read"}
    expected |= {"out.md": "outside", "journal": "outside"}
    expected |= {"tasks/out.md": "outside", "tasks/pipe.md": "regular"}
    assert skipped.keys() == expected.keys()
    assert all(expected[name] in reason for name, reason in skipped.items())


def test_a_file_that_vanishes_in_mid_scan(write, workspace):
    from conftest import project_at

    from gptme_ambient.index.writing import Build
    from gptme_ambient.recall.documents import documents_corpus

    path = write("knowledge/a.md", BODY)
    os.utime(path, (1, 1))  # so that it is read last
    write("knowledge/b.md", BODY)
    corpus = documents_corpus(project_at(workspace))
    index = corpus.update(Build(progress=lambda *_: path.unlink(missing_ok=True)))
    assert [state.skipped for state in index.state.sources.values()] == [
        {str(path): "cannot be read (No such file or directory)"}
    ]


@pytest.mark.skipif(os.uname().sysname != "Linux" if hasattr(os, "uname") else True, reason="needs raw file names")
def test_a_file_name_that_is_no_unicode(cli, write):
    write(os.fsdecode(b"knowledge/caf\xe9.md"), BODY)
    assert BODY in cli("recall", ASK).out


def test_a_prompt_past_the_limit_is_refused(cli):
    assert "1,000,000 characters" in cli.error("recall", "word " * 200_001)


def test_no_output_carries_a_terminal_escape(cli, write, workspace):
    escape = "\x1b]0;x\x07\x1b[2J\x9b"
    write(f"knowledge/{escape}.md", f"# zeppelin {escape}\n\nA zeppelin {escape} and a good deal of other text. " * 9)
    write("tasks/a.md", f"Reply to Ana about {escape} and a good deal of other text")
    write(
        memory_folder(workspace) / "a.md", f"A zeppelin {escape} and a good deal of other text, of which there is more"
    )
    for words in (["context", "zeppelin"], ["explain", "zeppelin"], ["list"], ["show", "a"], ["status"]):
        out = cli(*words).out
        assert out
        assert not set(out) & set("\x1b\x07\x9b")


def test_status_names_a_date_that_could_be_in_either_month(cli, write):
    write("knowledge/a.md", f"---\ndate: 01/02/2026\n---\n{BODY}")
    write("knowledge/2026-02-01.md", f"---\ndate: 01/02/2026\n---\n{BODY}")
    write("tasks/a.md", "---\nwait: 03/04/2027\n---\nReply to Ana")
    unclear = {item["path"]: item["reason"] for item in cli.json("status")["unclear"]}
    assert list(unclear) == ["knowledge/a.md", "tasks/a.md"]
    assert "`wait: 03/04/2027` is not one clear date" in cli("status").out
    write("knowledge/a.md", f"---\ndate: 2026-02-01\n---\n{BODY} Mended.")
    assert [item["path"] for item in cli.json("status")["unclear"]] == ["tasks/a.md"]


def test_pasted_terminal_output_reads_as_plain_text(cli, write):
    write("knowledge/a.md", "The café’s \x1b[1;31mcrème\x1b[0m \x1b[32mbrûlée\x1b[m torch\0 leaks.\x1b[K")
    write("tasks/a.md", "\x1b[33mReply to Ana\x1b[0m")
    assert cli.json("recall", "crème brûlée")["memories"][0]["excerpt"] == BODY
    assert [item["text"] for item in cli.json("preflight")["pending"]] == ["Reply to Ana"]


def test_an_ascii_locale(spawn, write):
    write("knowledge/crème.md", BODY)
    environment = os.environ | {"LC_ALL": "C"}

    def run(*words):
        return spawn(*words, env=environment, encoding="utf-8").communicate()[0]

    assert BODY in run("recall", "crème brûlée")
    assert "knowledge/crème.md" in run("recall", "torch")
    run("remember", "déjà vu 汉")
    assert "déjà vu 汉" in run("list")
