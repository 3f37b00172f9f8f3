"""Learned memories on several machines."""

import json
import sys

import machines
from cueing import learn, ran
from transcripts import ask, say

machine, a, b = machines.machine, machines.a, machines.b

RULE = {"name": "drafts", "description": "Open drafts.", "when": {"command": ["gh pr"]}, "quote": "Always open drafts"}


def teach(one, number, monkeypatch, **answer):
    monkeypatch.setenv("GPTME_AMBIENT_LEARN_WITH", json.dumps([sys.executable, "-c", f"print({json.dumps(answer)!r})"]))
    one.talk(number, [ask(f"Always open drafts, for the {number}th time"), say("Fine.")], day=number)
    return [lesson["action"] for talk in one.json("learn", "--last", 1)["conversations"] for lesson in talk["lessons"]]


def test_it_travels_as_a_learned_memory_with_no_line(a, b):
    learn(a.project.workspace, "drafts", "Open drafts.", {"command": ["gh pr"]})
    a.sync(), b.sync()
    assert b.json("list")["memories"][0]["learned"]["weight"] == 3
    assert "Open drafts." in ran(b.project.workspace, "gh pr create")
    assert not (b.memory / "MEMORY.md").exists()


def test_a_retired_one_may_be_learned_again_elsewhere_and_an_erased_one_may_not(a, b, monkeypatch):
    assert teach(a, 4, monkeypatch, memories=[RULE]) == ["learned"]
    a.sync(), b.sync()
    assert teach(a, 5, monkeypatch, retire=["drafts"]) == ["retired"]
    a.sync(), b.sync()
    assert teach(b, 6, monkeypatch, memories=[RULE]) == ["learned"]
    b.sync(), a.sync()
    a("forget", "drafts", "--erase")
    a.sync(), b.sync()
    assert (b.memories(), teach(b, 7, monkeypatch, memories=[RULE])) == ({}, ["dropped"])
