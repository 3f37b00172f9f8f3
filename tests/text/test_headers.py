"""Headers as models and people type them, and HTML comments."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gptme_ambient.text.frontmatter import read_header
from gptme_ambient.text.markdown import without_comments

AS_TYPED = [
    "Jam fixed in PR #212 by slowing the feed",
    "#1 rule is to ask",
    "Comments start with # in this format",
    "Rule: never deploy: ask first",
    "Ends with a colon:",
    "[WIP] moving the site",
    "[draft]",
    "[the plan](plan.md) is agreed",
    "{name} is a placeholder",
    "*Never* push",
    "**Bold** and &c",
    "&nbsp is escaped",
    "!important is banned",
    "@ana reviews it",
    "`make ship` deploys",
    "%APPDATA% holds it",
    "> 90% coverage",
    "| is the separator",
    "- starts with a dash",
    '"Done" means deployed',
    '"Done": deployed',
    '"Done" #212 was wrong',
    '"a" is not "b"',
    "'Tis the rule",
    "yes",
    "007",
    "1.10",
]


def fields_of(header):
    fields, body = read_header(f"---\n{header}\n---\nBody")
    assert body == "Body"
    return fields


@pytest.mark.parametrize("text", AS_TYPED)
def test_a_description_is_read_as_typed_and_spares_the_other_fields(text):
    fields = fields_of(f"description: {text}\nmetadata:\n  title: {text}\n  tags: [a, b]\nwhen:\n  file:\n  - x")
    assert fields == {"description": text, "metadata": {"title": text, "tags": ["a", "b"]}, "when": {"file": ["x"]}}


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        (" Fixed in PR\n  #212: the feed\n\n  is slower", "Fixed in PR #212: the feed is slower"),
        ("\n  Rule: ask first,\n  then ship", "Rule: ask first, then ship"),
        (" Wrapped with\nno indentation", "Wrapped with no indentation"),
        (" >-\n  Folded #1\n  text", "Folded #1 text"),
        (' "Quoted #1" # a comment', "Quoted #1"),
        (" 'It's fine'", "It's fine"),
        (' "In C:\\Users"', "In C:\\Users"),
        (' "He said "no" twice"', 'He said "no" twice'),
        (" " + json.dumps("Hot 🔥"), "Hot 🔥"),
        *((f"{space}Spaced", "Spaced") for space in ("\u00a0", "\u202f", "\u3000", "\t", "")),
    ],
)
def test_other_ways_to_write_a_description(typed, text):
    assert fields_of(f"description:{typed}\ntype: user") == {"description": text, "type": "user"}


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        ("state: active #now\nreplied: true  # by hand", {"state": "active", "replied": "true"}),
        ("# Mine\nwait: # none yet\nsource: PR #212 in #ops", {"wait": "", "source": "PR #212 in #ops"}),
        ("metadata:\n\u00a0\u00a0type:\u00a0user\n\u00a0\u00a0by: @bo", {"metadata": {"type": "user", "by": "@bo"}}),
        ("globs: *.ts\nfile: [*.py, #a]\ntags:\n- *.md", {"globs": "*.ts", "file": ["*.py", "#a"], "tags": ["*.md"]}),
        (
            "tags: [\n  a,\n  b\n]\nfor:\n- type: pr\n  ref: 7",
            {"tags": ["a", "b"], "for": [{"type": "pr", "ref": "7"}]},
        ),
        ('when: {"before": ["a: b"], "always": true}', {"when": {"before": ["a: b"], "always": "true"}}),
        ("tags: &id001\n- a\nalso: *id001", {"tags": ["a"], "also": ["a"]}),
        ('{\n  "title": "JSON",\n  "n": 1\n}', {"title": "JSON", "n": "1"}),
    ],
)
def test_other_fields(header, fields):
    assert fields_of(header) == fields


scalars = st.lists(st.sampled_from([*AS_TYPED, "é", "🔥", "\\"]), min_size=1, max_size=3).map(" ".join)
names = st.sampled_from(["a", "b c", "k-1", "type"])
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3))


@settings(max_examples=100)
@given(st.dictionaries(names, values, min_size=1), st.sampled_from([False, None]))
def test_whatever_a_yaml_library_writes_is_read_back(fields, style):
    assert fields_of(yaml.safe_dump(fields, default_flow_style=style, width=40)) == fields


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a\n<!--\nb\n\n```\nc\n```\n-->\nd", "a\nd"),
        ("- a <!-- b --> c <!-- `d` -->\n  <!-- e -->\n- f", "- a c\n- f"),
        ("a <!-- b\nc --> d", "a d"),
        ("`<!-- a -->`\n\n```\n<!-- b -->\n```\n\n    <!-- c -->", None),
        ("It opens with <!-- in HTML.\n\nA --> B", None),
        ("- It opens with <!-- in HTML\n- A --> B", None),
        ("<!-- never closed\na", None),
    ],
)
def test_comments_go_unless_they_are_code(text, left):
    assert without_comments(text) == (left or text)
