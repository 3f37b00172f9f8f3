"""A pending item, and the Pending Handoffs block."""

import datetime
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..text.echo import HANDOFFS_CAUTION, HANDOFFS_HEADING
from ..text.quoting import describe_age, one_line


class Handoff(NamedTuple):
    """One reply that is owed."""

    id: str
    path: str
    line: int
    text: str
    surface: str
    date: datetime.date
    context: str = ""
    """This is the list item, heading, title or subject that the request stands under."""

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "date": self.date.isoformat()}


def render_handoffs(pending: Sequence[Handoff], limit: int, today: datetime.date, *, unlisted: int = 0) -> str:
    """`unlisted` counts the items that are pending besides these."""
    if not pending:
        return ""
    shown = pending[: limit or None]
    items = [
        f"- [{item.id}] `{one_line(item.path, 400)}:{item.line}` ({item.surface}, {describe_age(item.date, today)}): "
        + _quoted(item.text)
        + (f", under {_quoted(item.context)}" if item.context else "")
        for item in shown
    ]
    closing = "`gptme-ambient dismiss ID` silences one that is settled."
    if more := len(pending) - len(shown) + unlisted:
        closing = f"{more} more not shown: `gptme-ambient preflight --pending-limit 0` lists all. {closing}"
    return "\n\n".join([HANDOFFS_HEADING, HANDOFFS_CAUTION, "\n".join(items), closing])


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', "'"))
