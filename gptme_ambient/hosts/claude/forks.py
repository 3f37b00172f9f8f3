"""A fork of a compacted Claude Code conversation, which copies only what came after the summary."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from ..jsonl import Json, fields, texts
from ..streaming import all_lines, opening_lines

_WHOLE_TRANSCRIPT = r"read the full transcript at: .*?([\w-]+\.jsonl)"


def inherited_lines(path: str, descendants: tuple[str, ...] = ()) -> Iterator[Json]:
    """The parent's lines before that summary, which names the parent's transcript."""
    first: Json = {}
    with suppress(OSError):
        first = next((line for line in opening_lines(path) if line.get("type") == "user"), {})
    summary = "\n".join(texts(fields(first.get("message")).get("content"))) if first.get("isCompactSummary") else ""
    for name in re.findall(_WHOLE_TRANSCRIPT, summary)[-1:]:
        parent = os.path.join(os.path.dirname(path), name)
        if parent not in (path, *descendants):
            yield from inherited_lines(parent, (path, *descendants))
            yield from takewhile(lambda line: line.get("uuid") != first.get("uuid"), all_lines(parent))
