"""How much of a MEMORY.md a session is given."""

MAX_LINES = 200
MAX_BYTES = 25_000


def lines_of(text: str) -> list[str]:
    return text.rstrip("\n").split("\n") if text.strip() else []


def lines_within_cap(lines: list[str]) -> int:
    size = 0
    for count, line in enumerate(lines):
        size += len(line.encode(errors="replace")) + 1
        if count == MAX_LINES or size > MAX_BYTES:
            return count
    return len(lines)
