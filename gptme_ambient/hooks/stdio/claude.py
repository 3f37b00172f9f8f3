"""Claude Code's hooks."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from ...errors import UnreadableError
from ...hosts.claude.folders import claude_home, claude_id, claude_memory_folder
from ...project import Project
from ...session import Event, Opened
from ...sources.conversations.claude import is_from_person
from ...sources.conversations.records import record_of
from ...text.decoding import read_bytes
from ...text.values import truth_of
from .adapter import Payload, compacted, imported_indexes, prompted

# Its limit is in UTF-16 units, of which no text has more than it has bytes.
MAX_BYTES = 10_000


def events(payload: Payload) -> list[Event]:
    name = payload.event_name
    if name == "SessionStart" and payload.text("source") == "compact":
        return [compacted(payload, b'"compact_boundary"', payload.text("prompt_id"))]
    if name == "SessionStart":
        return [Opened()]
    if name == "UserPromptSubmit" and is_from_person(prompt := payload.text("prompt")):
        return [prompted(prompt, payload.text("prompt_id"))]
    if name == "PostToolUseFailure" and payload.text("tool_name") == "Bash" and not payload.record.get("is_interrupt"):
        error = payload.text("error")
        # Any other error is a command that was refused or cut off.
        if status := re.match(r"(?:Error: )?Exit code -?\d+\s?", error):
            return [payload.failure(error[status.end() :])]
    return []


def launch_folder(payload: Payload) -> Path:
    """`cwd` follows the agent's `cd`, even into another repository. The transcript's folder confirms the variable."""
    named = Path(payload.environment.get("CLAUDE_PROJECT_DIR"))
    return named if named.is_absolute() and claude_id(named) == Path(payload.transcript).parent.name else payload.folder


def loaded(project: Project, launch_folder: Path) -> list[Path]:
    environment, home = project.environment, claude_home(project.environment)
    folders = (launch_folder, *launch_folder.parents)
    files = (folder / name for folder in folders for name in ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"))
    # A project's import from further away waits for an approval that we cannot see.
    indexes = [path for path in imported_indexes(files, environment) if path.is_relative_to(launch_folder)]
    indexes += imported_indexes([home / "CLAUDE.md"], environment)
    if _has_auto_memory(project, launch_folder):
        moved = claude_memory_folder(project.root, project.workspace, environment)
        indexes.append((moved or home / "projects" / claude_id(project.root) / "memory") / "MEMORY.md")
    return indexes


def _has_auto_memory(project: Project, launch_folder: Path) -> bool:
    if (is_off := truth_of(project.environment.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY"))) is not None:
        return not is_off
    local, home = launch_folder / ".claude", claude_home(project.environment)
    for file in (local / "settings.local.json", local / "settings.json", home / "settings.json"):
        with suppress(UnreadableError):
            if isinstance(is_on := record_of(read_bytes(file)).get("autoMemoryEnabled"), bool):
                return is_on
    return True
