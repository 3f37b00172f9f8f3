"""Which conversations go without their recalled memories."""

from __future__ import annotations

import os
from hashlib import sha256

from ..project import Project


def is_withheld(project: Project, conversation: str) -> bool:
    """A hash is as good as a coin, and falls the same way on every resume."""
    digest = sha256(os.fsencode(f"{project.root}\n{conversation}")).digest()
    return int.from_bytes(digest[:6], "big") / 2**48 < project.settings.holdout
