"""OpenCode's prompts and command results, which both its hooks and its transcripts hold."""

from ..jsonl import Json, string, without_spans
from ..patches import patched_files
from ..prompts import without_preamble

# Versions 1 and 2 have different names for some tools and their arguments.
SHELL_TOOLS = ("bash", "shell")
EDIT_TOOLS = ("edit", "multiedit", "write", "apply_patch", "patch")


def typed(prompt: str) -> str:
    """What the person wrote, without the quotes that `opencode run` puts around an argument."""
    text = prompt.strip()
    is_quoted = len(text) > 2 and text[0] == text[-1] == '"' and '"' not in text[1:-1].replace('\\"', "")
    return without_preamble(text[1:-1].replace('\\"', '"') if is_quoted else text)


def shell_result(output: object, status: object) -> tuple[str, int | None]:
    """A command that timed out or was interrupted has no status."""
    text = without_spans(string(output), "system-reminder", "shell_metadata", "bash_metadata")
    return "" if text == "(no output)" else text, status if isinstance(status, int) else None


def files_in(arguments: Json) -> list[str]:
    """The files that a call of `read` or of an editing tool names."""
    path = string(arguments.get("filePath") or arguments.get("path"))
    return [path] if path else patched_files(string(arguments.get("patchText")))
