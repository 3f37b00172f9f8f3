"""Where a program keeps a user's files."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Literal

_ON_LINUX = {"data": ".local/share", "cache": ".cache", "config": ".config"}


def user_folder(kind: Literal["data", "cache", "config"], program: str) -> Path:
    # Importing platformdirs is a tenth of a query's time, so its answer for the plainest case is given here.
    named = os.environ.get(f"XDG_{kind.upper()}_HOME")
    if sys.platform == "linux" and "ANDROID_DATA" not in os.environ and (named is None or os.path.isabs(named)):
        return Path(named or Path.home() / _ON_LINUX[kind], program)
    import platformdirs

    # gptme leaves the author unset, which on Windows repeats its name.
    return Path(getattr(platformdirs, f"user_{kind}_dir")(program, appauthor=None if program == "gptme" else False))
