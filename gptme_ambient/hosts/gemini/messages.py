"""Gemini CLI's prompts and command results, which both its hooks and its transcripts hold."""

import re

from ..jsonl import texts, without_spans
from ..prompts import without_preamble

AFTER_SUMMARY = "Got it. Thanks for the additional context!"
EDIT_TOOLS = ("write_file", "replace", "edit")

_NOT_TYPED = (
    *("<session_context>", "<state_snapshot>", "I ran the following shell command", "System: Please continue"),
    *(
        "[System: ",
        "System: Potential loop detected",
        "Background execution update",
        "Here is the user's editor context",
    ),
    "Here is a summary of changes in the user's editor context",
)
STEERING = r"(?s)User (?:steering update|hints):\s*<user_input>(.*)</user_input>"
ATTACHED = "--- Content from referenced files ---"
UNFINISHED = (
    r"(?m)^(?:Command (?:moved to|is running in|terminated by signal|was (?:automatically )?cancelled)|Signal: [^(])"
)


def typed(prompt: str) -> str:
    """What the person wrote, without hook context or the content of the files that they named with `@`."""
    text = without_spans(prompt, "hook_context")
    if steering := re.match(STEERING, text):
        return steering[1].strip()
    return "" if text.startswith(_NOT_TYPED) else without_preamble(text.partition(ATTACHED)[0])


def shell_result(llm_content: object) -> tuple[str, int | None]:
    """The output and the exit status in what the shell tool tells the model.

    It names no status for a command that passed, nor for one that was cancelled or went to the background.
    """
    text = without_spans("\n".join(texts(llm_content)), "hook_context")
    text = text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    lines, status = text.split("\n"), None if re.search(UNFINISHED, text) else 0
    while lines and re.match(r"(?:Exit Code|Signal|Background PIDs|Process Group PGID): |Error: \(none\)$", lines[-1]):
        if found := re.fullmatch(r"Exit Code: (-?\d{1,10})", lines.pop()):
            status = int(found[1])
    output = re.sub(r"\A(?:Command: (?s:.*?)\nDirectory: .*\n)?(?:Output|Stdout): ", "", "\n".join(lines))
    return "" if output == "(empty)" else output, status
