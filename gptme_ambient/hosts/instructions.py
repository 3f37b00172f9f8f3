"""The files of instructions that a host loads, such as CLAUDE.md."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import UnreadableError
from ..settings import Environment
from ..text.decoding import read_utf8
from ..text.markdown import without_code


def imported_indexes(instructions: Iterable[Path], environment: Environment) -> Iterator[Path]:
    """Each MEMORY.md that these files bring in with `@path`."""
    for file in instructions:
        try:
            text = read_utf8(file)
        except UnreadableError:
            continue
        if "@" in text and "memory.md" in text.lower():
            for name in re.findall(r"(?i)(?<!\S)@(\S{0,1000}memory\.md)(?!\S)", without_code(text)):
                yield Path(os.path.normpath(file.parent / environment.expand(name)))
