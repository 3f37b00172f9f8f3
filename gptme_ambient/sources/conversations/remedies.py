"""Pairing a conversation's failed commands with what got past them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from ..failures import in_a_line
from ..shell import Command, parse
from .events import Event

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


def remedy_for(at: int, events: Sequence[Event]) -> str:
    """What got past the failed command `events[at]`, in words, or nothing."""
    failure, old = events[at], _parse(events[at].text)
    if not old.words:
        return _remedy_for_a_look(at, events)
    steps: list[str] = []
    edited: list[str] = []
    # Changed commands that ended the error before anything was edited, though they may have failed in another way.
    got_further: set[tuple[str, ...]] = set()
    # What had been done when the same command first ended in another way. Later changes are owed to later errors.
    earlier_remedy: str | None = None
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
            if not event.failed and (new.words or re.fullmatch(r"cd \S+", event.text)):
                steps.append(event.text)
            continue
        if event.signature == failure.signature:
            if is_same:
                return ""
            steps = []
            continue
        if not edited:
            got_further.add(new.words)
        if event.failed or event.signature:
            if is_same and earlier_remedy is None:
                earlier_remedy = _steps(steps, edited, failure.error)
            continue
        if earlier_remedy is not None:
            return earlier_remedy
        if is_same:
            is_elsewhere = new.folders and new.folders != old.folders and not edited and not steps
            return f"ran `{in_a_line(event.text)}` instead" if is_elsewhere else _steps(steps, edited, failure.error)
        # Where the code was edited first, only another program is likelier than the edit to have helped.
        if new.words in got_further or new.program != old.program:
            return f"ran `{in_a_line(event.text)}` instead"
        return ""
    return ""


def _remedy_for_a_look(at: int, events: Sequence[Event]) -> str:
    """A command that only looks, such as `docker ps` or `jq`, is mended when its program next passes."""
    program, steps = events[at].text.split()[:1], list[str]()
    for event in [event for event in events[at + 1 : at + 20 * _REACH] if event.kind == "command"][:_REACH]:
        if event.text.split()[:1] == program:
            is_mended = not (event.failed or event.signature)
            return _steps(steps, [], events[at].error) if is_mended else ""
        if not event.failed and re.search(_SETS_UP, " ".join(_parse(event.text).words)):
            steps.append(event.text)
    return ""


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


def _steps(steps: list[str], edited: list[str], error: str) -> str:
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
        return f"ran {', then '.join(f'`{in_a_line(step)}`' for step in chosen[-_MAX_STEPS:])}, after which it passed"
    return f"edited `{edited[-1].rpartition('/')[2]}`, after which it passed" if edited and not code else ""
