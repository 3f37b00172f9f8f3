"""What a shell command does, as far as its words tell. Nothing is ever run."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

_TOKEN = r"""&&|\|\||\d?>&\d|&?\d?>>?|[|;\n&]|(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s|;&>])+"""
_WRAPPERS = frozenset("sudo env time timeout nohup exec nice".split())
_LOOKS = frozenset(
    "ls ll cat head tail less more grep egrep rg ag find fd pwd echo printf which whereis type wc stat file tree du df "
    "ps pgrep lsof ss netstat whoami id uname date printenv sed awk sort uniq cut diff jq nl sleep true test [ man "
    "command realpath readlink journalctl pg_isready tee clear free top".split()
)
_LOOKING_VERBS = frozenset("status log logs diff show list ls ps info inspect version freeze view images blame".split())
_LOOKING_FLAGS = frozenset("--version --help --dry-run --collect-only".split())
_CHATTY_FLAGS = frozenset("-v -vv -vvv -q -x -s -xvs --verbose --quiet".split())


class Command(NamedTuple):
    words: tuple[str, ...]
    """Of the parts that do something: no `cd`, looking around, redirection or filter of output."""
    program: str
    operands: tuple[str, ...]
    """What the last of those parts works on."""
    folders: tuple[str, ...]
    """Where it changes to."""
    writes: tuple[str, ...]
    """The files that it edits."""


def parse(command: str) -> Command:
    if here := re.search(r"<<-?\s*['\"]?(\w+)['\"]?([^\n]{0,300})\n", command):
        body, _, rest = command[here.end() :].partition(f"\n{here[1]}")
        command = f"{command[: here.start()]} {''.join(re.findall(r'[A-Za-z0-9]', body))} {here[2]}{rest}"
    parts: list[list[str]] = [[]]
    writes: list[str] = []
    before = ""
    for token in re.findall(_TOKEN, command.replace("\\\n", " ")):
        if token in ("&&", "||", ";", "\n", "&", "|"):
            parts.append([])
        elif re.fullmatch(r"&?\d?>>?", before):
            if parts[-1][:1] in (["cat"], ["echo"], ["printf"]) and token != "/dev/null":
                writes.append(token)
        elif not re.match(r"&?\d?>", token):
            parts[-1].append(token)
        before = token
    writes += [part[-1] for part in parts if part[:1] in (["sed"], ["perl"]) and {"-i", "-pi"} & set(part)]
    doing = [part for part in parts if part and part[0] != "cd" and not _only_looks(part)]
    main = _unwrapped(doing[-1]) if doing else []
    return Command(
        words=tuple(word for part in doing for word in part if word not in _CHATTY_FLAGS),
        program=main[0].rpartition("/")[2] if main else "",
        operands=_operands([word for word in main if word not in _CHATTY_FLAGS]),
        folders=tuple(part[-1] for part in parts if part[:1] == ["cd"]),
        writes=tuple(writes),
    )


def _unwrapped(part: list[str]) -> list[str]:
    for at, word in enumerate(part):
        if word not in _WRAPPERS and not re.match(r"\w+=|-|\d+\w?$", word):
            return part[at:]
    return []


def _only_looks(part: list[str]) -> bool:
    words = _unwrapped(part)
    if not words:
        return "=" not in part[-1]
    verbs = words[1:4] if words[1:2] == ["-m"] else words[1:3] if words[1:2] == ["compose"] else words[1:2]
    return words[0] in _LOOKS or bool(_LOOKING_FLAGS.intersection(words) or _LOOKING_VERBS.intersection(verbs))


def _operands(words: list[str]) -> tuple[str, ...]:
    found = []
    for before, word in pairwise(words):
        is_value = before.startswith("-") and "=" not in before and before not in ("-c", "-e", "-m", "--")
        if not word.startswith("-") and (not is_value or re.search(r"/|\.[a-z]", word)):
            found.append(word if word[0] in "'\"" else word.rstrip("/").rpartition("/")[2])
    return tuple(found)
