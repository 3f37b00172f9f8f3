"""Reading the data files that a user names on the command line, a part at a time."""

from __future__ import annotations

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from ..errors import AmbientError, UnreadableError
from .decoding import decode_with_encoding, normalise

MAX_INPUT_BYTES = 256 * 2**20

_BLOCK = 2**16
_SAMPLE_BLOCKS = 16
# A parser that stops this near the end of the window may have met half a number, literal or escape.
_LONGEST_ATOM = 16


@contextmanager
def open_input(path: Path, limit: int = MAX_INPUT_BYTES) -> Iterator[IO[str]]:
    """Open a file, a pipe, or `-` for standard input. The stream can be rewound, and its text is not normalised."""
    is_standard = str(path) == "-"
    try:
        with ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(
                open(sys.stdin.fileno() if is_standard else path, "rb", closefd=not is_standard)
            )
            if is_standard or not path.is_file():
                from tempfile import TemporaryFile

                pipe, file = file, stack.enter_context(TemporaryFile())
                while file.tell() <= limit and (block := pipe.read(_BLOCK)):
                    file.write(block)
            if file.seek(0, io.SEEK_END) > limit:
                raise UnreadableError(f"larger than the limit of {limit // 2**20} MiB")
            encoding = decode_with_encoding(_sample(file)).encoding
            yield stack.enter_context(io.TextIOWrapper(file, encoding, "replace"))
    except (UnreadableError, OSError) as error:
        name = "standard input" if is_standard else path
        raise AmbientError(f"cannot read {name}: {getattr(error, 'strerror', error)}") from None


def _sample(file: IO[bytes]) -> bytes:
    """The first block, and the first few that are not ASCII, since a file's only accent may be in its last line."""
    file.seek(0)
    start = _read_block(file)
    non_ascii = (block for block in iter(partial(_read_block, file), b"") if not block.isascii())
    sample = b"".join([start, *islice(non_ascii, _SAMPLE_BLOCKS)])
    file.seek(0)
    return sample


def _read_block(file: IO[bytes]) -> bytes:
    """Read on until the block ends in four ASCII bytes, so that it does not end inside a character."""
    block = bytearray(file.read(_BLOCK))
    while not block[-4:].isascii() and (more := file.read(4)):
        block += more
    return bytes(block)


def read_input(path: Path, limit: int = MAX_INPUT_BYTES) -> str:
    with open_input(path, limit) as stream:
        return normalise(stream.read())


def json_objects(stream: IO[str], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line, from JSON Lines, an array, or objects laid out over several lines."""
    decoder, content = json.JSONDecoder(), re.compile(r"[^ \t\n\ufeff,\[\]]")
    window, position, line, has_more = "", 0, 1, True
    while True:
        found = content.search(window, position)
        start = found.start() if found else len(window)
        line, position = line + window.count("\n", position, start), start
        try:
            value, end = decoder.raw_decode(window, position)
        except json.JSONDecodeError as error:
            is_cut = error.msg.startswith("Unterminated") or error.pos > len(window) - _LONGEST_ATOM
            if is_cut and has_more:
                # The window at least doubles, so that one huge object is not parsed over and over.
                more = stream.read(max(_BLOCK, len(window) - position))
                window, position, has_more = normalise(window[position:] + more), 0, bool(more)
                continue
            if not found:
                return
            raise AmbientError(f"{path}, line {line}: not valid JSON ({error.msg})") from None
        except (ValueError, RecursionError) as error:
            reason = "nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
            raise AmbientError(f"{path}, line {line}: not valid JSON ({reason})") from None
        if not isinstance(value, dict):
            raise AmbientError(f"{path}, line {line}: each line must be a JSON object")
        yield line, value
        line, position = line + window.count("\n", position, end), end


def read_queries(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the objects of a batch file. Each has a `query`, or else the `command` and `output` of a failed command."""
    with open_input(path) as stream:
        for line, value in json_objects(stream, path):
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
