"""Telling what a person asked from what a program wrapped around it."""

from __future__ import annotations

import re

_LEADING_TAG = r"\s*<([A-Za-z][\w-]{0,60})(?:\s[^<>]{0,300})?>"
_FOR_THE_AGENT = r"<((?:[\w-]{0,30}[_-])?(?:system[_-](?:instruction|prompt|reminder|message)|preamble)s?)>"
# A tag with one of these words holds the request itself, the material that it is about, or a private part.
_HOLDS_THE_REQUEST = (
    r"(?i)task|request|question|query|issue|ticket|problem|bug|goal|objective|plan|spec|feedback|comment|review"
    r"|error|log|trace|output|code|diff|file|doc|paste|private|user.?(?:prompt|message|input)|^(?:prompt|message|input)$"
)
_AROUND_PASTED = r"</?pasted[_-](?:content|text)\b[^<>\n]{0,100}>|\[Pasted (?:[Tt]ext|Content|~)[^\]\n]{0,40}\] ?"


def without_paste_marks(prompt: str) -> str:
    """Remove the tags that a host puts around pasted text, and the labels that it shows in its place."""
    return re.sub(_AROUND_PASTED, "", prompt)


def without_preamble(prompt: str) -> str:
    """The prompt without a launcher's tagged blocks, such as `<system_instruction>…</system_instruction>`."""
    for tag in set(re.findall(_FOR_THE_AGENT, prompt)):
        first, *others = prompt.split(f"<{tag}>")
        prompt = first + "".join(part.partition(f"</{tag}>")[2] if f"</{tag}>" in part else part for part in others)
    while (opening := re.match(_LEADING_TAG, prompt)) and not re.search(_HOLDS_THE_REQUEST, opening[1]):
        rest = prompt.partition(f"</{opening[1]}>")[2]
        if not (rest.strip() and re.match(r"[ \t]*[\r\n<]", rest)):
            break
        prompt = rest
    return prompt.strip()


def split_attachments(prompt: str) -> tuple[str, dict[str, str]]:
    """What was typed, and by name the files and piped input that stand in four-backtick fences after it."""
    typed: list[str] = []
    attached: dict[str, list[str]] = {}
    lines = typed
    for line in prompt.split("\n"):
        if lines is typed and line.startswith("````") and line.strip("` "):
            lines = attached.setdefault(line.strip("` "), [])
        elif lines is not typed and line.rstrip() == "````":
            lines = typed
        else:
            lines.append(line)
    request = without_paste_marks(without_preamble("\n".join(typed))).strip()
    return request, {name: "\n".join(body) for name, body in attached.items()}
