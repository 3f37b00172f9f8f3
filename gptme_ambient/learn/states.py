"""The kinds of state that learning keeps, and what a session does with them. This must stay light to import."""

import time
from contextlib import suppress

from ..errors import AmbientError
from ..project import Project

READ = "learning read"
"""By a record's key, this has how far its conversation has been read."""
ENDED = "learning ended"
"""By a record's key, this has when its host told of its ending."""
SINCE = "learning since"
NEWS = "learning news"
"""By a digest of its name, this has what was done to each memory that the user has not been told of."""


def note_ending(project: Project, key: str, *, has_ended: bool) -> None:
    """Note that a conversation has ended, or that it goes on."""
    if key:
        with suppress(AmbientError, OSError):  # It is then read once it is idle.
            project.update_state(ENDED, {key: time.time() if has_ended else None})
