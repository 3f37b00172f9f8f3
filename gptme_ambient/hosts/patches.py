"""The patches that OpenAI's models write, in any host."""

import re


def patched_files(patch: str) -> list[str]:
    return re.findall(r"(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+)", patch)
