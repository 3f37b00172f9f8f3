"""A Gemini CLI conversation that begins with `/chat resume TAG`, which copies the saved messages under new ids."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from urllib.parse import unquote

from ...store.walk import names_in
from ..jsonl import Json, items, read_json, texts
from ..streaming import all_lines, opening_lines

COPIES_FOLLOW = "$copiesFollow"
"""The key of a line of our own, which tells the reader that it has already had the messages that come next."""


def inherited_lines(path: str) -> Iterator[Json]:
    """The lines of the conversation in which the tag was saved, up to that moment."""
    with suppress(OSError):
        chats = Path(path).parent
        for checkpoint in _checkpoints_copied(path):
            notice = f"Conversation checkpoint saved with tag: {unquote(checkpoint.stem.removeprefix('checkpoint-'))}."
            for parent in _written_since(chats, checkpoint.stat().st_mtime):
                lines = list(all_lines(parent)) if parent != path else []
                if saves := [at for at, line in enumerate(lines) if line.get("content") == notice]:
                    yield from lines[: saves[-1]]
                    yield {COPIES_FOLLOW: True}
                    return


def _checkpoints_copied(path: str) -> Iterator[Path]:
    """Only in a copy does a request share its message with the session's context."""
    messages = (texts(line.get("content")) for line in islice(opening_lines(path), 6) if line.get("type") == "user")
    if first := next((parts for parts in messages if len(parts) > 1 and parts[0].startswith("<session_context>")), []):
        copied = sum("id" in line for line in takewhile(lambda line: "$patch" not in line, all_lines(path))) - 1
        files = Path(path).parents[1].glob("checkpoint-*.json")
        saved = {file: items(read_json(file).get("history")) for file in files}
        matching = (
            file for file, history in saved.items() if history and texts(history[0].get("parts"))[:1] == first[:1]
        )
        yield from sorted(matching, key=lambda file: abs(len(saved[file]) - copied))[:1]


def _written_since(chats: Path, moment: float) -> list[str]:
    """The one that was written soonest after the moment comes first."""
    times = {f"{chats}/{name}": os.stat(chats / name).st_mtime for name in names_in(chats) if name.endswith(".jsonl")}
    return sorted((path for path, time in times.items() if time >= moment), key=times.__getitem__)
