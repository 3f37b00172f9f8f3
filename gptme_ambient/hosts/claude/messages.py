"""Claude Code's prompts and command results, which both its hooks and its transcripts hold."""

import re

from ..jsonl import Json, without_spans
from ..prompts import without_preamble

EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")

_NOT_TYPED = (
    *("<local-command-", "<bash-", "<task-notification>", "<agent-notification>", "<teammate-message", '{"task_id"'),
    *("[Request interrupted by user", "Operation stopped by hook:"),
)
_ADDED = ("system-reminder", "ide_opened_file", "ide_selection")
_AFTER_A_PLAN = "\n\nIf you need specific details from before exiting plan mode"


def typed(prompt: str) -> str:
    """What the person wrote. It is empty for a notification, or for the output of a local command."""
    text = without_spans(prompt, *_ADDED)
    if text.startswith("<command-"):
        parts = (re.search(rf"(?s)<command-{part}>(.*?)</command-{part}>", text) for part in ("name", "args"))
        return " ".join(found[1].strip() for found in parts if found).strip()
    return "" if text.startswith(_NOT_TYPED) else without_preamble(text.partition(_AFTER_A_PLAN)[0])


def shell_result(text: str, details: Json, *, is_error: bool) -> tuple[str, int | None]:
    """A command's output and exit status. There is no status if it was interrupted or went to the background."""
    output = without_spans(text, "system-reminder")
    if is_error:
        status = re.match(r"(?:Error: )?Exit code (-?\d{1,10})\s?", output)
        is_finished = status and not output.startswith("[Request interrupted by user", status.end())
        return (output[status.end() :], int(status[1])) if status and is_finished else (output, None)
    is_unfinished = details.get("backgroundTaskId") or details.get("interrupted")
    return output, None if is_unfinished or re.match(r"Command .{0,80}background.{0,20}\bID\b", output) else 0
