"""The files of instructions that a host loads, such as CLAUDE.md."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import UnreadableError
from ..project.settings import Environment
from ..text.decoding import read_text, read_utf8

_MAX_DEPTH = 4
_IMPORT = r"(?i)(?<!\S)@([^\s\0]{1,1000}\.md)(?!\S)"


def imported_indexes(instructions: Iterable[Path], environment: Environment, boundary: Path | None) -> Iterator[Path]:
    """Each MEMORY.md that these files bring in."""
    return (path for path in _imported(instructions, environment, boundary) if path.name.lower() == "memory.md")


def instructions_text(files: Sequence[Path], environment: Environment, boundary: Path) -> str:
    """The text of these files, and of those that they bring in."""
    texts = []
    for file in [*files, *_imported(files, environment, boundary)]:
        with suppress(UnreadableError):
            texts.append(read_text(file))
    return "\n".join(texts)


def _imported(instructions: Iterable[Path], environment: Environment, boundary: Path | None) -> Iterator[Path]:
    """What these files bring in with `@path`, also through other files, from within the boundary."""
    files = list(instructions)
    seen = set(files)
    for _ in range(_MAX_DEPTH):
        imported = dict.fromkeys(path for file in files for path in _imports(file, environment))
        files = [path for path in imported if path not in seen and (not boundary or path.is_relative_to(boundary))]
        seen.update(files)
        yield from files


def _imports(file: Path, environment: Environment) -> list[Path]:
    from ..text.markdown import without_code

    try:
        text = read_utf8(file)
    except UnreadableError:
        return []
    names = re.findall(_IMPORT, without_code(text)) if re.search(_IMPORT, text) else []
    return [Path(os.path.normpath(file.parent / environment.expand(name))) for name in names]
