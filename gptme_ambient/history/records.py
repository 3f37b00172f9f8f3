"""A record: one conversation in our own words, and the file that holds it."""

import json
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

from ..errors import UnreadableError
from ..hosts.steps import Kind, Result, Step

VERSION = 1
SUFFIX = ".jsonl"
MAX_RECORD_BYTES = 64 * 2**20

LATEST_TIME = 32_503_680_000
"""The year 3000, in seconds since 1970."""

_MAX_HEADER_BYTES = 2**20
_KINDS, _RESULTS = get_args(Kind), get_args(Result)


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
        """List the distinct texts of the steps of one kind."""
        return list(dict.fromkeys(step.text for step in self.steps if step.kind == kind))


class Record(NamedTuple):
    """All its text is redacted, and the paths of its files are relative to the project."""

    host: str
    name: str
    """This is the transcript's name, made safe for a file."""
    steps: Sequence[Step] = ()
    title: str = ""
    """The name that the conversation has in its host, if any."""
    is_headless: bool = False
    family: str = ""
    """The same for a conversation and its forks."""
    modified: float = 0.0
    """When its transcript was last written."""
    transcript: str = ""
    """This is empty once the transcript has gone, and in a record that came from another machine."""
    stamp: int = 0
    """This is the transcript's stamp at the time that it was read."""

    @property
    def key(self) -> str:
        return f"{self.host}/{self.name}"

    @property
    def id(self) -> str:
        return conversation_id(self.key)

    @property
    def shared_key(self) -> str:
        """Return a key that is unique among machines. A name such as `demo` may be in use on more than one."""
        if re.search(r"[0-9a-f]{8}", self.name):
            return self.key
        return f"{self.key}-{zlib.crc32(self.family.encode(errors='replace')):08x}"

    def detached(self) -> "Record":
        """Return a copy that is not tied to a transcript on this machine."""
        return self._replace(transcript="", stamp=0)

    def turns(self) -> list[Turn]:
        starts = [at for at, step in enumerate(self.steps) if step.kind == "request" or at == 0]
        return [Turn(at, self.steps[at:end]) for at, end in zip(starts, [*starts[1:], len(self.steps)], strict=False)]

    def without_turns(self, ids: frozenset[str]) -> "Record":
        """The title and whatever precedes the first request go with that request, since a fork copies them too."""
        turns = self.turns() if ids else []
        if not any(turn.id in ids for turn in turns):
            return self
        kept = [turn for turn in turns if turn.id not in ids]
        if next((turn.id for turn in turns if turn.request), "") in ids:
            return self._replace(title="", steps=[step for turn in kept if turn.request for step in turn.steps])
        return self._replace(steps=[step for turn in kept for step in turn.steps])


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


def split_name(name: str) -> tuple[str, str]:
    """Split the id of a remedy or a quote into its conversation's and its own. The second is empty for other names."""
    found = re.fullmatch(r"(.+):([0-9a-f]{5})", name.strip())
    return (found[1], found[2]) if found else (name, "")


def record_bytes(record: Record) -> bytes:
    """A line about the conversation, then one a step. Defaults are left out, and so is a branch that stays."""
    # The first line is in ASCII, so that a path which is not valid Unicode is read back as it was.
    lines = [json.dumps({"version": VERSION, **record._asdict(), "steps": len(record.steps)}, separators=(",", ":"))]
    branch = ""
    for step in record.steps:
        fields = {name: value for name, value in step._asdict().items() if value and name != "branch"}
        if step.branch != branch:
            fields["branch"] = branch = step.branch
        lines.append(json.dumps(fields, ensure_ascii=False, separators=(",", ":")))
    return "".join(line + "\n" for line in lines).encode(errors="replace")


def parse_record(data: bytes, *, with_steps: bool = True) -> Record:
    """Raises `UnreadableError` for anything but a whole record. Without steps, only the first line is checked."""
    first, _, rest = data.partition(b"\n")
    try:
        header = json.loads(first)
        if header["version"] > VERSION:
            raise NewerRecordError(f"has format {header['version']}; upgrade gptme-ambient to read it")
        record: Record = _checked(Record(**{name: header[name] for name in _HEADER_FIELDS if name in header}))
        if not with_steps:
            return record
        steps: list[Step] = []
        for line in rest.splitlines():
            steps.append(_checked(Step(**{"branch": steps[-1].branch if steps else "", **json.loads(line)})))
        if header["steps"] != len(steps):
            raise ValueError("some steps are missing")
        return record._replace(steps=steps)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise UnreadableError(f"is a damaged record ({str(error)[:100]})") from None


def read_record(path: Path, *, with_steps: bool = True) -> Record:
    with open(path, "rb") as file:
        data = file.read(MAX_RECORD_BYTES) if with_steps else file.readline(_MAX_HEADER_BYTES)
    return parse_record(data, with_steps=with_steps)


_HEADER_FIELDS = [name for name in Record._fields if name != "steps"]
_TYPES = {
    kind: [(int, float) if type(default) is float else type(default) for default in kind("", "")]  # type: ignore[arg-type]
    for kind in (Record, Step)
}


def _checked(item: Any) -> Any:
    if not all(map(isinstance, item, _TYPES[type(item)])):
        raise TypeError("a field is of the wrong type")
    if not 0 <= (item.time if isinstance(item, Step) else item.modified) <= LATEST_TIME:
        raise ValueError("a time is out of range")
    if isinstance(item, Step) and (item.kind not in _KINDS or item.result not in _RESULTS):
        raise ValueError("a step is of an unknown kind")
    return item
