"""The one type of everything that a conversation is given."""

import datetime
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "index", "handoffs", "notes", "problems", "recap", "remedy", "explanation", "hold", "rule", "team rule", "memory"
]
CUED_KINDS = ("hold", "rule", "team rule", "memory")
"""These are memories that a cue gives, in the order in which they are read."""


class Item(NamedTuple):
    kind: Kind
    id: str
    """The name that `show` and `forget` take."""
    date: datetime.date
    text: str
    """Its lines as the model reads them, redacted and defused. `render` adds the heading of its kind."""
    score: float = 0.0
    origin: str = ""
    """The conversation, memory or note that the text is from. Erasing that erases every copy that we kept."""
    facts: tuple[str, ...] = ()
    """Keys for what it says. It is not given to a conversation that has had an item with one of them."""
    details: Mapping[str, Any] = {}
    """More about it, as JSON, for the log and `--json`."""
    covers: tuple[str, ...] = ()
    """Keys of other facts, which a conversation does not need once it has had this item."""

    @property
    def is_recalled(self) -> bool:
        """Whether it comes from the past by our choice, and was not saved by the user or their agent to be given."""
        return "learned_from" in self.details if self.kind in CUED_KINDS else self.kind not in ("index", "handoffs")

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "date": self.date.isoformat()}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Item":
        item = cls(**fields)
        return item._replace(
            date=datetime.date.fromisoformat(fields["date"]), facts=(*item.facts,), covers=(*item.covers,)
        )


def memory_origin(path: str) -> str:
    """Name a memory as an origin. Its folder is left out, so that the name still holds after the memory has moved."""
    return "memory:" + path.replace("\\", "/").rpartition("/")[2].casefold()
