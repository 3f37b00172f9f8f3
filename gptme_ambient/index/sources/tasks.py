"""Tasks in gptodo's layout."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from pathlib import Path

from ...store.walk import find_any_case, walk_notes
from ...text.dates import parse_date
from ...text.values import Fields, text_of, truth_of

_CLOSED = ("done", "complete", "completed", "closed", "cancelled", "canceled", "expired", "archived")
_PRIORITIES = {"urgent": 0, "high": 1, "medium": 2, "low": 3}
_UNSET_PRIORITY, _SHELVED_PRIORITY = 4, 5
USUAL_PRIORITY = _PRIORITIES["medium"]
STANDING_FIELDS = ("state", "status", "archived", "wait", "priority")
"""These are the only fields that `is_dormant` and `priority_of` read."""

_TIME = r"(?i)[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?(?:([ap])m\b ?)?(?:(Z|UTC|GMT)|([+-])(\d\d?):?(\d\d)?)?"


def task_files(workspace: Path) -> list[Path]:
    """Subfolders hold templates and archives, so only the top level has tasks."""
    return sorted(
        folder / name
        for folder in find_any_case(workspace, "tasks")
        for _, notes in walk_notes(folder, workspace, {}, enters=lambda inner: False)
        for name, _ in notes
        if not name.lower().startswith("readme.")
    )


def state_of(fields: Fields) -> str:
    return text_of(fields.get("state") or fields.get("status")).lower()


def now_on(today: date) -> datetime:
    """Combine a day with the clock's local time."""
    return datetime.combine(today, datetime.now().time())


def parse_moment(text: str, zone: timezone | None = None) -> datetime | None:
    """Parse a text into local time. A date alone is its midnight. A time with no zone is in `zone`, or else local."""
    day = parse_date(text)
    if day and (clock := re.search(_TIME, text[:200])):
        hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
        with suppress(ValueError, OverflowError, OSError):
            if clock[5] or clock[6]:
                offset = timedelta(hours=int(clock[7] or 0), minutes=int(clock[8] or 0))
                zone = timezone(-offset if clock[6] == "-" else offset)
            moment = datetime.combine(day, time(hour, int(clock[2]), int(clock[3] or 0)), zone)
            return moment.astimezone().replace(tzinfo=None)
    return datetime.combine(day, time()) if day else None


def is_dormant(fields: Fields, now: datetime) -> bool:
    """Whether the task is over, or waits for a later time. `now` is in local time."""
    if state_of(fields) in _CLOSED or truth_of(fields.get("archived")):
        return True
    wakes = parse_moment(text_of(fields["wait"])) if "wait" in fields else None
    return bool(wakes and wakes > now)


def priority_of(fields: Fields) -> int:
    """Lower is more pressing. As in gptodo, an unset or unknown priority comes after `low`."""
    if state_of(fields) in ("someday", "draft"):
        return _SHELVED_PRIORITY
    return _PRIORITIES.get(text_of(fields.get("priority")).lower(), _UNSET_PRIORITY)
