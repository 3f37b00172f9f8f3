import itertools
import unicodedata

from conftest import project_at
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gptme_ambient import list_memories, save_memory
from gptme_ambient.briefing.parts import Loaded
from gptme_ambient.briefing.session import Session
from gptme_ambient.text.secrets import kind_of_secret
from gptme_ambient.text.tokens import count_tokens

FRAGMENTS = ["---\n", "+++\n", "\n", "title: ", "date: ", "[", "`", "```", "<!--", "- [ ] ", "Reply to ", "Ana ", "\0"]
FRAGMENTS += ["TODO ", "zeppelin ", "password=", "'", "\r", "\x1b", "next_action: ", "0001-01-01", "31 Feb 1999", "汉"]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=30).map("".join)
contents = st.binary(max_size=200) | st.builds(str.encode, texts, st.sampled_from(["utf-8", "utf-16"]))
counter = itertools.count()


@settings(max_examples=60)
@given(contents, texts | st.binary().map(lambda data: data.decode(errors="surrogateescape")))
def test_any_bytes_as_a_note_or_a_prompt_cause_no_fault(cli, write, workspace, home, content, prompt):
    for name in ("journal/a.md", "tasks/a.md", "email/inbox/a.md", "memory/a.md"):
        write(name, content)
    assert cli("index").code == 0
    delivery = Session(project_at(workspace), home / str(next(counter)), Loaded()).open(prompt, "", None)
    assert delivery.faults == ()
    assert "\x1b" not in delivery.text.encode().decode()


@settings(max_examples=40)
@given(st.lists(st.tuples(texts, st.integers(1, 300)), min_size=4, max_size=4), st.integers(50, 1000))
def test_the_block_is_always_within_budget(cli, write, configure, notes, budget):
    configure(f"max_tokens = {budget}\nmin_similarity = 0")
    for number, (text, times) in enumerate(notes):
        write(f"knowledge/{number}.md", f"# zeppelin {text}\nzeppelin{number} " + text * times)
    answer = cli.json("recall", "zeppelin")
    assert count_tokens(answer["block"]) < budget
    assert len(answer["memories"]) <= 3


visible = st.characters(exclude_categories=["C", "Z"]) | st.sampled_from(list("-:#\"'\\[]{}*&|>%@`"))
line = st.lists(st.text(visible, min_size=1, max_size=8), min_size=1, max_size=4).map(" ".join)


@settings(max_examples=80)
@given(line, line, st.lists(line | st.sampled_from(["---", "", "  indented", "name: x"])).map("\n".join))
def test_a_saved_memory_reads_back_unchanged(home, name, description, body):
    name, description, body = (unicodedata.normalize("NFC", text) for text in (name, description, body.strip("\n")))
    assume(not kind_of_secret(f"{name}\n{description}\n{body}"))
    place = home / str(next(counter))
    place.mkdir()
    save_memory(place, name, type="user", description=description, body=body)
    assert [entry[:4] for entry in list_memories(place)] == [(name, "user", description, body)]
