import itertools
import unicodedata

import pytest
from conftest import talk
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gptme_ambient import list_memories, save_memory
from gptme_ambient.text.secrets import kind_of_secret

FRAGMENTS = ["---\n", "+++\n", "\n", "title: ", "date: ", "[", "`", "```", "<!--", "- [ ] ", "Reply to ", "Ana ", "\0"]
FRAGMENTS += ["TODO ", "zeppelin ", "password=", "'", "\r", "\x1b", "next_action: ", "0001-01-01", "31 Feb 1999", "汉"]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=30).map("".join)
contents = st.binary(max_size=200) | st.builds(str.encode, texts, st.sampled_from(["utf-8", "utf-16"]))
counter = itertools.count()


@pytest.fixture(scope="module")
def tokenizer():
    """A real one, which shares nothing with our estimate."""
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    loaded = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json"))
    return loaded.compile() if hasattr(loaded, "compile") else loaded


@settings(max_examples=60)
@given(contents, texts | st.binary().map(lambda data: data.decode(errors="surrogateescape")))
def test_any_bytes_as_a_note_or_a_prompt_cause_no_fault(cli, write, workspace, home, content, prompt):
    for name in ("journal/a.md", "tasks/a.md", "email/inbox/a.md", "memory/a.md"):
        write(name, content)
    assert cli("index").code == 0
    delivery = talk(workspace, next(counter), prompt)
    assert delivery.faults == ()
    assert "\x1b" not in delivery.text.encode().decode()


@settings(max_examples=40)
@given(st.lists(st.tuples(texts, st.integers(1, 300)), min_size=4, max_size=4), st.integers(150, 1000))
def test_the_block_is_always_within_budget(cli, write, configure, tokenizer, notes, budget):
    configure(f"max_tokens = {budget}\nmin_similarity = 0")
    for number, (text, times) in enumerate(notes):
        write(f"knowledge/{number}.md", f"# Zeppelin\n\nThe zeppelin{number} is a zeppelin. " + text * times)
    write("knowledge/plain.md", "# Zeppelin\n\n" + "The zeppelin was moored at the north mast again. " * 200)
    answer = cli.json("recall", "zeppelin")
    assert 1 <= len(answer["memories"]) <= 3
    # gptme counts four characters a token when it has no tokenizer.
    assert max(len(tokenizer.encode(answer["block"]).ids), len(answer["block"]) / 4) < budget


visible = st.characters(exclude_categories=["C", "Z"]) | st.sampled_from(list("-:#\"'\\[]{}*&|>%@`"))
line = st.lists(st.text(visible, min_size=1, max_size=8), min_size=1, max_size=4).map(" ".join)


@settings(max_examples=80)
@given(line, line, st.lists(line | st.sampled_from(["---", "", "  indented", "note: x"])).map("\n".join))
def test_a_saved_memory_reads_back_unchanged(home, name, description, body):
    name, description, body = (unicodedata.normalize("NFC", text) for text in (name, description, body.strip("\n")))
    assume(not kind_of_secret(f"{name}\n{description}\n{body}"))
    place = home / str(next(counter))
    place.mkdir()
    save_memory(place, name, type="user", description=description, body=body)
    assert [entry[:4] for entry in list_memories(place)] == [(name, "user", description, body)]
