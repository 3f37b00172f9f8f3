"""The copy that holds a memory's other version after two machines changed it at once."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence

from ..memory.entries import Entry
from ..memory.review import ReviewItem
from ..memory.scopes import name_for
from ..text.quoting import one_line
from ..text.secrets import redact

_MARK = r"-conflict-[0-9a-f]{6}"
# It ends before the closing quote of the name in a header, if there is one.
_NAME_IN_HEADER = r"""\A(?:---|\+\+\+)\n(?:(?!---|\+\+\+).*\n)*?name *[:=] *\S.*?(?=["']? *\n)"""


def as_copy(file: str, text: str, version_id: str) -> tuple[str, str]:
    """The file and the text of the copy, which has a name of its own."""
    (stem, suffix), mark = os.path.splitext(file), f"-conflict-{version_id[:6]}"
    return stem + mark + suffix, re.sub(_NAME_IN_HEADER, lambda found: found[0] + mark, text)


def with_conflicts(items: Sequence[ReviewItem], entries: list[Entry]) -> list[ReviewItem]:
    """The items of a review, after one for each conflict. That two versions of a memory overlap is not said again."""
    current = {entry.path: entry for entry in entries if not entry.is_superseded}
    conflicts = []
    for copy in current.values():
        mark = re.fullmatch(rf"(.+){_MARK}", copy.path.stem)
        if mark and (original := current.get(copy.path.with_stem(mark[1]))):
            names = name_for(copy, entries), name_for(original, entries)
            summary = (
                f"two machines changed {names[1]!r} at once. It says: {_difference(original, copy)} "
                f"The other version, {names[0]!r}, says: {_difference(copy, original)}"
            )
            conflicts.append(ReviewItem("conflict", redact(summary), names, shlex.join(["supersede", *names])))
    pairs = [set(conflict.names) for conflict in conflicts]
    return [*conflicts, *(item for item in items if set(item.names) not in pairs)]


def _difference(entry: Entry, other: Entry) -> str:
    theirs = {other.description, *other.body.split("\n")}
    own = dict.fromkeys(line for line in (entry.description, *entry.body.split("\n")) if line not in theirs)
    return f'"{one_line(redact(" ".join(own) or entry.description), 200)}"'
