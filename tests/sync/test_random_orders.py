"""Three machines work and sync in a random order, through a late and careless drive, and are killed at times."""

# ruff: noqa: F401, F811
import os
import random
import re
import sys
import traceback
from contextlib import suppress
from datetime import datetime
from itertools import count

import pytest
from keeping import age, holders, uuid
from machines import machine
from transcripts import append, ask, records, say

from gptme_ambient.errors import AmbientError
from gptme_ambient.history.forgotten import read_forgotten
from gptme_ambient.history.record_files import kept_folder, record_files
from gptme_ambient.memory.erasing import erase_memory
from gptme_ambient.memory.forgotten import forget, restore
from gptme_ambient.memory.store import Store
from gptme_ambient.sync.syncing import sync

# For a longer run, SYNC_SEEDS="0 200" gives a range.
SEEDS = range(*map(int, os.environ["SYNC_SEEDS"].split())) if "SYNC_SEEDS" in os.environ else [*range(6), 15, 62, 70]
STEPS = 90
TOKEN = r"word\d{4}x"


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Drive:
    """Each machine has a copy of the folder. Changes pass between it and the server late, and in any order."""

    def __init__(self, chance):
        self.chance, self.server, self.seen = chance, {}, {}

    def carry(self, folder, *, is_careless):
        seen, here = self.seen.setdefault(folder, {}), files_in(folder)
        for name in sorted({*seen, *here, *self.server}):
            if is_careless and self.chance.random() < 0.4:
                continue
            if here.get(name) != seen.get(name):
                self.server[name] = seen[name] = here.get(name)
            elif (data := self.server.get(name)) is None:
                (folder / name).unlink(missing_ok=True)
                seen[name] = None
            elif data != seen.get(name):
                mishap = self.chance.random() if is_careless else 1
                seen[name] = data[: self.chance.randrange(len(data) + 1)] if mishap < 0.15 else data
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(seen[name])
                if 0.15 <= mishap < 0.25:
                    (folder / name).with_stem(f"{name.stem[:37]} (conflicted copy)").write_bytes(data)


def sync_until_killed(one, writes):
    """In a process that dies, with no tidying up, at its so-manieth change to a file."""
    project, left = one.project, count(writes, -1)
    if child := os.fork():
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, 9)
        return

    def watch(event, words):
        is_creation = event == "open" and "x" in str(words[1]) and not str(words[0]).endswith(".tmp")
        is_change = event in ("os.rename", "os.utime") or (event == "os.remove" and os.path.exists(words[0]))
        if (is_creation or is_change) and next(left) == 0:
            if is_creation and not os.path.exists(words[0]):
                os.write(os.open(words[0], os.O_WRONLY | os.O_CREAT), b'{"version": 1, "id": "')
            os._exit(9)

    try:
        sys.addaudithook(watch)
        sync(project, one.shared)
        os._exit(0)
    finally:
        os.write(2, traceback.format_exc().encode())
        os._exit(1)


class World:
    """Each text is one word of its own, so that what must be left in the end can be told from what users did."""

    def __init__(self, machines, chance, has_kills):
        self.machines, self.chance, self.has_kills, self.drive = machines, chance, has_kills, Drive(chance)
        self.words, self.transcripts, self.log = map("word{:04}x".format, count()), {}, []
        self.said, self.given_up, self.restored, self.erased = set(), set(), set(), set()
        self.replaced, self.forgotten_talks, self.restored_talks = set(), set(), set()
        self.now = 1_790_000_000.0
        """The names of files come from their times, so a seed needs a clock of its own to be repeatable."""

    def step(self):
        self.now += 1
        one = self.chance.choice(self.machines)
        verbs = {"save": 5, "change_memory": 5, "talk": 3, "change_talk": 3, "sync": 10, "carry": 10}
        [verb] = self.chance.choices(list(verbs), list(verbs.values()))
        self.log.append((one.home.name, verb, getattr(self, verb)(one)))

    def new_word(self):
        self.said.add(word := next(self.words))
        return word

    def save(self, one):
        name, word, store = self.chance.choice("xyz"), self.new_word(), Store(one.project)
        self.replaced |= {entry.description for entry in store.entries() if entry.name == name}
        self.given_up |= self.replaced
        os.utime(store.save(name, "project", word, None).entry.path, (self.now, self.now))
        return name, word

    def change_memory(self, one):
        store, verb = Store(one.project), self.chance.choice(["forget", "erase", "restore"])
        before = {entry.name: entry.description for entry in store.entries()}
        name = self.chance.choice(sorted(before) if before and verb != "restore" else "xyz")
        with suppress(AmbientError):
            if verb == "restore":
                self.restored.add(restore(store, name).description)
            else:
                (erase_memory if verb == "erase" else forget)(store, name)
            self.given_up |= {before[name]} if name in before else set()
            self.erased |= {before[name]} if name in before and verb == "erase" else set()
        return verb, name, before.get(name)

    def talk(self, one):
        own = [number for number, (owner, path, _) in self.transcripts.items() if owner is one and path.exists()]
        word = self.new_word()
        steps = [ask(f"Explain the parser of {word}"), say("The parser reads tokens from a buffer.")]
        if own and self.chance.random() < 0.5:
            _, path, words = self.transcripts[number := self.chance.choice(own)]
            append(path, records("claude", one.workspace, steps, datetime(2026, 6, 2), with_header=False))
            words.append(word)
        else:
            path = one.talk(number := len(self.transcripts), steps)
            self.transcripts[number] = one, path, [word]
        age(path, 50 - len(self.said) / 10)
        return number, word

    def change_talk(self, one):
        if not self.transcripts:
            return None
        number = self.chance.choice(sorted(self.transcripts))
        verb = self.chance.choice(["forget", "restore", "erase", "expire"])
        (owner, path, _), id = self.transcripts[number], uuid(number)[-12:]
        if verb == "expire" and path.exists():
            owner("index"), path.unlink()
        elif verb in ("forget", "restore", "erase"):
            done = one(*(("forget", id, "--erase") if verb == "erase" else (verb, id)))
            if done.code == 0:
                {"forget": self.forgotten_talks, "restore": self.restored_talks, "erase": self.erased}[verb].add(id)
        return verb, number

    def sync(self, one):
        if self.has_kills and self.chance.random() < 0.6:
            sync_until_killed(one, writes := self.chance.randrange(16))
            return writes
        return sync(one.project, one.shared)[1:4]

    def carry(self, one):
        self.drive.carry(one.shared, is_careless=self.chance.random() < 0.5)

    def settle(self):
        for _ in range(8):
            changes = []
            for one in self.machines:
                before = files_in(one.shared)
                self.drive.carry(one.shared, is_careless=False)
                changes += [*sync(one.project, one.shared)[1:3], before != files_in(one.shared)]
                self.drive.carry(one.shared, is_careless=False)
            if not any(changes):
                return
        raise AssertionError("the machines go on changing the folder")


def held_by(one):
    project = one.project
    memories = {entry.name: entry.description for entry in Store(project).entries()}
    talks = {word for _, file in record_files(kept_folder(project)) for word in re.findall(TOKEN, file.read_text())}
    index = one.memory / "MEMORY.md"
    assert sorted(re.findall(TOKEN, index.read_text() if index.exists() else "")) == sorted(memories.values())
    return memories, talks, set(read_forgotten(project))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_no_order_of_operations_loses_anything(machine, monkeypatch, seed):
    machines = [machine(name) for name in "abc"]
    for one in machines:
        one.shared = one.home / "drive"
        one.shared.mkdir(), one("path")
    world = World(machines, random.Random(seed), has_kills=seed % 3 > 0 and hasattr(os, "fork"))
    monkeypatch.setattr("time.time", lambda: world.now)
    for _ in range(STEPS):
        world.step()
    print(*world.log, sep="\n", file=sys.__stderr__)
    world.settle()
    newcomer = machine("new")
    newcomer.shared = machines[0].shared
    newcomer.sync()

    (memories, talks, forgotten), *others = map(held_by, [*machines, newcomer])
    assert others == [(memories, talks, forgotten)] * 3
    erased = world.erased | {
        word
        for number, (_, _, words) in world.transcripts.items()
        if uuid(number)[-12:] in world.erased
        for word in words
    }
    assert world.said - world.given_up - erased <= {*memories.values(), *talks}
    assert world.forgotten_talks - world.restored_talks <= forgotten
    if not world.has_kills:  # After a kill, a version that was given up may return beside the one that replaced it.
        assert (world.given_up - world.restored).isdisjoint(memories.values())
    places = [folder for one in (*machines, newcomer) for folder in (one.shared, *one.folders)]
    # Erasing such a returned version does not reach the copy that was kept when it was replaced.
    still_kept = world.restored | (world.replaced if world.has_kills else set())
    assert holders((erased & world.said) - still_kept, *places) == set()
