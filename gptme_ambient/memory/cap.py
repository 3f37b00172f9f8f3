"""How much of a MEMORY.md a session is given."""

from ..text.markdown import without_comments

MAX_LINES = 200
MAX_BYTES = 25_000

_NEAR_CAP = 0.9


def lines_of(text: str) -> list[str]:
    return text.rstrip("\n").split("\n") if text.strip() else []


def lines_within_cap(lines: list[str]) -> int:
    size = 0
    for count, line in enumerate(lines):
        size += len(line.encode(errors="replace")) + 1
        if count == MAX_LINES or size > MAX_BYTES:
            return count
    return len(lines)


def cap_warning(text: str) -> str:
    text = without_comments(text)
    lines, size = len(lines_of(text)), len(text.encode(errors="replace"))
    if lines < _NEAR_CAP * MAX_LINES and size < _NEAR_CAP * MAX_BYTES:
        return ""
    return (
        f"MEMORY.md is {'past' if lines_within_cap(lines_of(text)) < lines else 'near'} its cap: "
        f"{lines} of {MAX_LINES} lines, {size:,} of {MAX_BYTES:,} bytes. "
        "Lines past it are only recalled on a match; merge or forget some."
    )
