"""Which conversations go without their recalled memories."""

import os

from ..project import Project
from ..text.hashing import sha256_hex


def is_withheld(project: Project, conversation: str) -> bool:
    """Decide by a hash of the conversation's id, so that a resumed conversation stays in the same arm."""
    digest = sha256_hex(os.fsencode(f"{project.root}\n{conversation}"))
    return int(digest[:12], 16) / 16**12 < project.settings.holdout
