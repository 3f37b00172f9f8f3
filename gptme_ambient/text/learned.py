"""What marks a memory as learned by a model, and not saved by the user or their agent."""

from contextlib import suppress
from datetime import datetime, timezone
from typing import NamedTuple

from .values import Fields, text_of

FOLDER = "learned"
FIELD = "learned"

_MOST_WEIGHT, _USUAL_WEIGHT = 3, 2


class Learned(NamedTuple):
    conversation: str = ""
    """The conversation that it was learned from."""
    last_met: float = 0.0
    """When a conversation last bore it out, in seconds since 1970."""
    times_met: int = 1
    weight: int = _USUAL_WEIGHT
    """This is 3 if it will very likely be needed, 2 if it may be, and 1 for a long shot."""
    quote: str = ""
    """The words in that conversation which are its evidence."""
    branch: str = ""
    """If it is open work, it is given only while this branch exists."""
    turn: str = ""
    """The id of the quote's turn, which is the same in every fork of the conversation."""
    written: str = ""
    """A digest of the memory as the model wrote it. Once the user has edited it, learning leaves it alone."""


def is_learned(file: str, fields: Fields) -> bool:
    """`file` is its path in its memory folder. A user's own folder of that name has no such field."""
    return file.startswith(f"{FOLDER}/") and isinstance(fields.get(FIELD), dict)


def learned_in(fields: Fields, changed: float) -> Learned:
    """Read the field. A part that is missing or unclear gets its default, and `last_met` the file's last change."""
    told = {name: text_of(value) for name, value in fields[FIELD].items()}
    with suppress(ValueError, OverflowError, OSError):
        changed = datetime.fromisoformat(told.get("last_met", "").replace("Z", "+00:00")).timestamp()
    times_met, weight = _count(told.get("times_met", ""), 1), _count(told.get("weight", ""), _USUAL_WEIGHT)
    texts = (told.get(name, "") for name in ("quote", "branch", "turn", "written"))
    return Learned(told.get("conversation", ""), changed, times_met, min(weight, _MOST_WEIGHT), *texts)


def learned_fields(learned: Learned) -> Fields:
    """Lay the field out as a header has it."""
    last_met = datetime.fromtimestamp(learned.last_met, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {name: value for name, value in (learned._asdict() | {"last_met": last_met}).items() if value}


def _count(text: str, default: int) -> int:
    return max(1, int(text[:9])) if text.isdecimal() else default
