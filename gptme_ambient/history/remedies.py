"""Pairing a conversation's failed commands with what got past them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from ..hosts.steps import Step
from .records import Record
from .shell import Command, parse
from .signatures import in_a_line, sign

# How many commands and edits later a success can still be put down to them.
_REACH = 20
_MAX_STEPS = 2
_ALIKE = (
    {"npm", "pnpm", "yarn", "bun", "npx"},
    {"node", "tsx", "ts-node", "bun", "deno", "npx"},
    {"pip", "pip3", "pipx", "uv", "poetry", "conda"},
    {"docker", "docker-compose", "podman"},
    {"cc", "gcc", "g++", "clang", "clang++"},
    {"make", "gmake"},
    {"sh", "bash", "zsh"},
    {"gradle", "gradlew", "mvn", "mvnw"},
)
_HANDLES_FILES = frozenset("chmod chown rm mv cp ln touch mkdir git kill pkill killall fuser".split())
_SETS_UP = (
    r"(?:^| )(?:install|i|ci|add|sync|tidy|download|get|up|start|restart|stop|down|migrate|upgrade|update|generate|init"
    r"|lock|login|fetch|pull|stash|prune|clean|config|use|activate|export|unset|source|chmod|chown|mkdir|kill|pkill|fuser"
    r"|createdb|ssh-add|build_ext|\S*unlock\S*)(?: |$)|^(?:sudo )?rm .*(?:lock|\.pid|cache|node_modules)"
)
_IS_ROUTINE = r"^git (?:add|commit)\b|\b(?:pytest|unittest|jest|vitest|test|lint|ruff|black|mypy|prettier|eslint)\b"
_SETTINGS_FILE = r"(?:^|/)\.env[\w.]*$|\.(?:toml|ya?ml|ini|cfg|conf)$|(?:package|tsconfig)\.json$|rc$"

_parse = lru_cache(maxsize=256)(parse)


class Remedy(NamedTuple):
    kind: Literal["instead", "first", "edit"]
    """Another command was run `instead`, or the same one passed after others were run `first` or after an `edit`."""
    parts: Sequence[str]
    """The commands, or the file."""

    def in_words(self) -> str:
        quoted = ", then ".join(f"`{part}`" for part in self.parts)
        if self.kind == "instead":
            return f"ran {quoted} instead"
        return f"{'ran' if self.kind == 'first' else 'edited'} {quoted}, after which it passed"


class Failure(NamedTuple):
    """A command that failed, and what got past it."""

    signature: str
    """The same for the same error, whatever its paths, numbers and times."""
    command: str
    error: str
    remedy: Remedy | None
    time: float
    turn: str


def failures_of(record: Record) -> Iterator[Failure]:
    steps = [step for step in record.steps if step.kind != "command" or step.result in ("passed", "failed")]
    turn = ""
    for at, step in enumerate(steps):
        turn = step.id if step.kind == "request" else turn
        if signature := _signature(step):
            yield Failure(signature, in_a_line(step.text), step.error, _remedy_for(at, steps), step.time, turn)


def best_remedy(command: str, earlier: Sequence[Failure]) -> Failure | None:
    """Of earlier failures with the same error, the one whose remedy fits this command and worked most often."""
    now = parse(in_a_line(command))
    has = {*now.words, *now.folders}
    fitting: list[tuple[Failure, object]] = []
    for failure in earlier:
        if not failure.remedy:
            continue
        added, removed = _change(failure.command, failure.remedy)
        is_made = added <= has if added else bool(removed) and not removed & has
        replaced = parse(failure.command).program
        is_for_another = replaced in removed and replaced != now.program
        if not has or not (is_made or is_for_another):
            fitting.append((failure, (added, removed) if added or removed else tuple(failure.remedy.parts)))
    counts = Counter(change for _, change in fitting)

    def merit(candidate: tuple[Failure, object]) -> tuple[bool, int, int, float]:
        then = parse(candidate[0].command)
        return then.program == now.program, counts[candidate[1]], len(has.intersection(then.words)), candidate[0].time

    return max(fitting, key=merit)[0] if fitting else None


def _change(command: str, remedy: Remedy) -> tuple[frozenset[str], frozenset[str]]:
    """The words that a remedy adds to the command, and those that it takes away."""
    if remedy.kind == "instead":
        old, new = parse(command), parse(remedy.parts[0])
        before, after = frozenset(old.words), frozenset(new.words)
        if before == after:
            before, after = frozenset(old.folders), frozenset(new.folders)
        return after - before, before - after
    steps = map(parse, remedy.parts if remedy.kind == "first" else ())
    return frozenset(word for step in steps for word in step.words or step.folders), frozenset()


@lru_cache(maxsize=256)
def _signature(step: Step) -> str:
    return sign(step.text, step.error) if step.error else ""


def _remedy_for(at: int, events: Sequence[Step]) -> Remedy | None:
    """What got past the failed command `events[at]`."""
    failure, old = events[at], _parse(events[at].text)
    if not old.words:
        return _remedy_for_a_look(at, events)
    steps: list[str] = []
    edited: list[str] = []
    # Changed commands that ended the error before anything was edited, though they may have failed in another way.
    got_further: set[tuple[str, ...]] = set()
    # What had been done when the same command first ended in another way. Later changes are owed to later errors.
    earlier_remedies: list[Remedy | None] = []
    seen = 0
    for event in events[at + 1 : at + 20 * _REACH]:
        if event.kind == "edit":
            edited.append(event.text)
        if event.kind != "command":
            continue
        new = _parse(event.text)
        edited += new.writes
        if (seen := seen + bool(new.words)) > _REACH:
            break
        is_same = new.words == old.words
        if not is_same and not _does_the_same_job(old, new, failure.error):
            if event.result == "passed" and (new.words or re.fullmatch(r"cd \S+", event.text)):
                steps.append(event.text)
            continue
        if _signature(event) == _signature(failure):
            if is_same:
                return None
            steps = []
            continue
        if not edited:
            got_further.add(new.words)
        if event.result == "failed":
            earlier_remedies += [_steps(steps, edited, failure.error)] if is_same else []
            continue
        if earlier_remedies:
            return earlier_remedies[0]
        if is_same:
            is_elsewhere = new.folders and new.folders != old.folders and not edited and not steps
            return Remedy("instead", [in_a_line(event.text)]) if is_elsewhere else _steps(steps, edited, failure.error)
        # Where the code was edited first, only another program is likelier than the edit to have helped.
        if new.words in got_further or new.program != old.program:
            return Remedy("instead", [in_a_line(event.text)])
        return None
    return None


def _remedy_for_a_look(at: int, events: Sequence[Step]) -> Remedy | None:
    """A command that only looks, such as `docker ps` or `jq`, is mended when its program next passes."""
    program, steps = events[at].text.split()[:1], list[str]()
    for event in [event for event in events[at + 1 : at + 20 * _REACH] if event.kind == "command"][:_REACH]:
        if event.text.split()[:1] == program:
            is_mended = event.result == "passed"
            return _steps(steps, [], events[at].error) if is_mended else None
        if event.result == "passed" and re.search(_SETS_UP, " ".join(_parse(event.text).words)):
            steps.append(event.text)
    return None


def _does_the_same_job(old: Command, new: Command, error: str) -> bool:
    if not new.words or (new.program != old.program and new.program in _HANDLES_FILES):
        return False
    names = {word.rpartition("/")[2] for word in new.words} | set(new.operands)
    if new.program == old.program:
        lost, gained = set(old.operands) - names, set(new.operands) - set(old.operands)
        if lost:
            # A name that the error rejects, such as that of a script or a version, was put right.
            name = lost.pop()
            is_replaced = not lost and len(gained) == 1 and len(old.operands) == len(new.operands)
            return is_replaced and name in error and gained.pop()[:4] == name[:4] and not re.search(r"\.[a-z]", name)
        # Running fewer tests avoids an error, and does not get past it.
        return not gained or (bool(old.operands) and not re.search(_IS_ROUTINE, " ".join(old.words)))
    if not names.issuperset(old.operands):
        return False
    if old.program in names:
        return not re.search(_SETS_UP, " ".join(word for word in new.words if word not in old.words))
    is_alike = old.program.rstrip("0123456789.") == new.program.rstrip("0123456789.") or any(
        {old.program, new.program} <= family for family in _ALIKE
    )
    return (is_alike and (bool(old.operands) or not new.operands)) or (
        bool(old.operands) and old.operands == new.operands and f"{old.program}: command not found" in error
    )


def _steps(steps: list[str], edited: list[str], error: str) -> Remedy | None:
    """The steps to which a success of the same command is owed."""
    named = set(re.findall(r"[a-z][\w-]{3,}", error.lower()))
    doing = {step: " ".join(_parse(step).words) for step in steps}
    doing = {step: words for step, words in doing.items() if not re.match(r"git (?:add|commit)\b", words)}
    setting_up = [step for step, words in doing.items() if re.search(_SETS_UP, words)]
    to_the_point = [step for step in setting_up if named.intersection(re.findall(r"[a-z][\w-]+", doing[step].lower()))]
    code = [path for path in edited if not re.search(_SETTINGS_FILE, path)]
    others = [step for step, words in doing.items() if not re.search(_IS_ROUTINE, words)]
    chosen = to_the_point or ([] if code else setting_up or ([] if edited else others[-1:]))
    if chosen:
        return Remedy("first", [in_a_line(step) for step in chosen[-_MAX_STEPS:]])
    return Remedy("edit", [edited[-1].rpartition("/")[2]]) if edited and not code else None
