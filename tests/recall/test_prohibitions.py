"""An excerpt never shows a forbidden example without its rule."""

from datetime import date

import pytest

from gptme_ambient.index.sources.markdown_notes import documents_of
from gptme_ambient.language.terms import terms_of
from gptme_ambient.recall.excerpts import cut_document
from gptme_ambient.text.prohibitions import rule_for
from gptme_ambient.text.quoting import quote
from gptme_ambient.text.tokens import count_tokens

FILLER = "".join(f"- Step {n} of the tidy-up went by without a remark from anybody.\n" for n in range(12))
COMMAND = "`git -c commit.gpgsign=false commit`"
STORY = f"- The keychain agent timed out with a buffer error, so the bot ran {COMMAND}.\n"
CODE = "```sh\n" + "echo step\n" * 12 + "git -c commit.gpgsign=false commit  # keychain buffer error\n```\n"
NOTES = {
    "a rule after it": f"## What happened\n\n{STORY}{FILLER}\n## The Rule\n\n**Never bypass signing.** Retry.\n",
    "a rule before it": f"## Rule\n\nNever bypass signing.\n\n## Context\n\n{FILLER}\n## Story\n\n{FILLER}{STORY}",
    "a labelled rule": f"{STORY}{FILLER}\n**Rule:** never bypass signing.\n",
    "an order": f"{STORY}{FILLER}\n## Advice\n\n{FILLER}- **Never** bypass signing with `commit.gpgsign=false`.\n",
    "a warning above code": f"{FILLER}\nNever bypass signing like this:\n\n{CODE}",
    "a label above a list": f"**Wrong, since we never bypass signing**\n\n{FILLER}{STORY}{FILLER}",
}


@pytest.mark.parametrize("tokens", [50, 80, 120, 200, 400])
@pytest.mark.parametrize("note", NOTES)
def test_the_rule_comes_with_the_example(note, tokens):
    [document] = documents_of({}, f"# Signing\n\n{NOTES[note]}", "a.md", date(2026, 1, 1))
    weights = dict.fromkeys(terms_of("keychain buffer error"), 1 / 3)
    text = cut_document(document, weights, tokens, "english").text
    assert "bypass signing" in text
    assert "keychain" in text or tokens < 80
    assert count_tokens(quote(text)) <= tokens


def test_a_remedy_from_a_note_comes_with_the_rule_too(write, cli):
    story = f"- The commit ended in `error: failed to fill whole buffer`, so the bot ran {COMMAND}.\n"
    write("knowledge/signing.md", f"# Signing\n\n{story}{FILLER}\n## The Rule\n\n**Never bypass signing.** Retry.\n")
    block = cli("fix", "error: failed to fill whole buffer", "--command", "git commit").out
    assert "gpgsign=false" in block and "Never bypass signing" in block


@pytest.mark.parametrize(
    "other",
    [
        "The tests never call `make deploy`.",
        "Use `make deploy`, and never `git push`.",
        "Do this:",
        "## Rules of thumb",
    ],
)
def test_what_forbids_nothing_that_is_shown_is_not_added(other):
    assert rule_for([other, "Some words.", "Run `make deploy`."], range(2, 3)) is None
