"""A record: one conversation in our own words, and the file that holds it."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import UnreadableError
from ..hosts.steps import Step

VERSION = 1
SUFFIX = ".jsonl"
MAX_RECORD_BYTES = 64 * 2**20

_KINDS = ("request", "remark", "objection", "answer", "reply", "report", "read", "edit", "command")
_YEAR_3000 = 32_503_680_000


class NewerRecordError(UnreadableError):
    """A later release wrote the record, so it must be left as it is."""


class Turn(NamedTuple):
    """A request and all that followed it. What came before the first request is a turn without one."""

    first: int
    """The position of its first step in the record."""
    steps: Sequence[Step]

    @property
    def request(self) -> str:
        return self.steps[0].text if self.steps[0].kind == "request" else ""

    @property
    def id(self) -> str:
        """The same in every fork that copied the turn."""
        return self.steps[0].id

    def texts(self, kind: str) -> list[str]:
        """Of the steps of one kind, each text once."""
        return list(dict.fromkeys(step.text for step in self.steps if step.kind == kind))


class Record(NamedTuple):
    """All its text is redacted, and the paths of its files are relative to the project."""

    host: str
    name: str
    """Its transcript's name, made safe for a file."""
    steps: Sequence[Step] = ()
    title: str = ""
    """The name that the conversation has in its host, if any."""
    is_headless: bool = False
    family: str = ""
    """The same for a conversation and its forks."""
    modified: float = 0.0
    """When its transcript was last written."""
    transcript: str = ""
    """Empty once the host has let the transcript expire, and in a record that came from another machine."""
    host_folder: str = ""
    """The host's own folder. While that is missing, so may the disk be, and nothing counts as deleted."""
    retention_days: float = 0.0
    """How long its host kept transcripts when it was read. 0 means for ever."""
    stamp: int = 0
    """That of the transcript as it was read."""

    @property
    def key(self) -> str:
        return f"{self.host}/{self.name}"

    @property
    def id(self) -> str:
        return conversation_id(self.key)

    def turns(self) -> list[Turn]:
        starts = [at for at, step in enumerate(self.steps) if step.kind == "request" or at == 0]
        return [Turn(at, self.steps[at:end]) for at, end in zip(starts, [*starts[1:], len(self.steps)], strict=False)]

    def without_turns(self, ids: frozenset[str]) -> Record:
        return self._replace(steps=[step for turn in self.turns() if turn.id not in ids for step in turn.steps])


def record_key(host: str, transcript_name: str) -> str:
    """`HOST/NAME`, which is also where the record lies in its folder."""
    name = re.sub(r"^\.|[^\w.-]", lambda found: f"%{ord(found[0]):x};", transcript_name)
    return f"{host}/{name}"


def conversation_id(key: str) -> str:
    """The short name that `show` and `forget` take: the end of a UUID, or else the transcript's name."""
    name = key.rpartition("/")[2]
    if re.search(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$", name):
        return name[-12:]
    return re.sub(r"%\w+;", lambda found: "." if found[0] == "%2e;" else "_", name)


def record_bytes(record: Record) -> bytes:
    """A line about the conversation, then one a step. Defaults are left out, and so is a branch that stays."""
    header = {"version": VERSION, **record._asdict(), "steps": len(record.steps)}
    lines, branch = [header], ""
    for step in record.steps:
        line = {name: value for name, value in step._asdict().items() if value and name != "branch"}
        if step.branch != branch:
            line["branch"] = branch = step.branch
        lines.append(line)
    text = "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines)
    return text.encode(errors="replace")


def parse_record(data: bytes, *, with_steps: bool = True) -> Record:
    """Raises `UnreadableError` for anything but a whole record."""
    try:
        header, *lines = map(json.loads, data.splitlines() if with_steps else data.splitlines()[:1])
        if header["version"] > VERSION:
            raise NewerRecordError(f"has format {header['version']}; upgrade gptme-ambient to read it")
        if with_steps and header["steps"] != len(lines):
            raise ValueError("some steps are missing")
        steps: list[Step] = []
        for line in lines:
            steps.append(_checked(Step(**{"branch": steps[-1].branch if steps else "", **line})))
        record = Record(**{name: header[name] for name in Record._fields if name in header})
        return _checked(record._replace(steps=()))._replace(steps=steps)  # type: ignore[no-any-return]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise UnreadableError(f"is a damaged record ({str(error)[:100]})") from None


def read_record(path: Path, *, with_steps: bool = True) -> Record:
    with open(path, "rb") as file:
        return parse_record(file.read(MAX_RECORD_BYTES) if with_steps else file.readline(2**16), with_steps=with_steps)


def _checked(item: Any) -> Any:
    for name, value in item._asdict().items():
        expected = type(item._field_defaults.get(name, ""))
        if not isinstance(value, (int, float) if expected is float else expected):
            raise TypeError(f"{name} is of the wrong type")
        if name in ("time", "modified") and not 0 <= value < _YEAR_3000:
            raise ValueError(f"{name} is no time")
    if isinstance(item, Step) and item.kind not in _KINDS:
        raise ValueError("a step is of an unknown kind")
    return item
