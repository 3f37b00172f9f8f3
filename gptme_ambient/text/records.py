"""Files of records that a user names on the command line."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import AmbientError, UnreadableError
from .decoding import decode, normalise

MAX_INPUT_BYTES = 256 * 2**20


def read_input(path: Path, limit: int = MAX_INPUT_BYTES) -> str:
    """Unlike a note, this may be a pipe, or `-` for standard input."""
    try:
        with open(sys.stdin.fileno() if str(path) == "-" else path, "rb", closefd=str(path) != "-") as file:
            is_too_large = path.is_file() and path.stat().st_size > limit
            data = bytearray()
            while not is_too_large and (more := file.read(2**20)):
                data += more
                is_too_large = len(data) > limit
        if is_too_large:
            raise UnreadableError(f"larger than the limit of {limit // 2**20} MiB")
        return normalise(decode(bytes(data)))
    except (UnreadableError, OSError) as error:
        name = "standard input" if str(path) == "-" else path
        raise AmbientError(f"cannot read {name}: {getattr(error, 'strerror', error)}") from None


def json_records(text: str, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line, from JSON Lines, an array, or objects laid out over several lines."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    while True:
        while text[position : position + 1] in (" ", "\t", "\n", "\ufeff", ",", "[", "]"):
            line += text[position] == "\n"
            position += 1
        if position == len(text):
            return
        try:
            record, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "nested too deeply")
            raise AmbientError(f"{path}, line {line}: not valid JSON ({reason})") from None
        if not isinstance(record, dict):
            raise AmbientError(f"{path}, line {line}: each line must be a JSON object")
        yield line, record
        line, position = line + text.count("\n", position, end), end


def read_queries(path: Path) -> list[dict[str, Any]]:
    queries = []
    for line, record in json_records(read_input(path), path):
        fields = {name.strip().lower(): value for name, value in record.items()}
        if not isinstance(fields.get("query"), str):
            raise AmbientError(f'{path}, line {line}: needs a "query" with text in quotes')
        queries.append(fields)
    return queries
