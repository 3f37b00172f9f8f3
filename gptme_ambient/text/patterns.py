"""Compiling a regular expression when it is first used, since compiling them all at import would slow every command."""

import re
from functools import cache


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
