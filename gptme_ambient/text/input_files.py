"""Reading the data files that a user names on the command line."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import AmbientError
from .decoding import decode, normalise

MAX_INPUT_BYTES = 256 * 2**20


def read_input(path: Path, limit: int = MAX_INPUT_BYTES) -> str:
    """Read a file, a pipe, or `-` for standard input."""
    is_standard = str(path) == "-"
    name = "standard input" if is_standard else path
    try:
        with open(sys.stdin.fileno() if is_standard else path, "rb", closefd=not is_standard) as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise AmbientError(f"cannot read {name}: {error.strerror}") from None
    if len(data) > limit:
        raise AmbientError(f"cannot read {name}: larger than the limit of {limit // 2**20} MiB")
    return normalise(decode(data))


def json_lines(text: str, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the object on each line that is not blank, with the line's number."""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise AmbientError(f"{path}, line {number}: not valid JSON ({reason}); write one object a line") from None
        if not isinstance(value, dict):
            raise AmbientError(f"{path}, line {number}: each line must be a JSON object")
        yield number, value


def read_queries(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the objects of a batch file. Each has a `query`, or else the `command` and `output` of a failed command."""
    for line, value in json_lines(read_input(path), path):
        fields = {name.strip().lower(): value for name, value in value.items()}
        needed = ["query"]
        if fields.get("query") is None and ("output" in fields or "command" in fields):
            fields.pop("query", None)
            needed = ["output", "command"]
            if fields.get("command") is None:
                fields["command"] = ""
        for name in needed:
            if not isinstance(fields.get(name), str):
                article = "an" if name == "output" else "a"
                raise AmbientError(f'{path}, line {line}: needs {article} "{name}" with text in quotes')
        yield fields
