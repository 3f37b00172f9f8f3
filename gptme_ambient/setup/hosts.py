"""Adding our hooks and MCP server to a host, and taking them out again."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import AmbientError, describe
from ..hosts.base import HookHost, Launch
from ..hosts.registry import all_hosts, hook_hosts
from ..project import Project
from ..project.project import AUTO_MEMORY_SWITCH, MASTER_SWITCH
from ..project.settings.schema import READERS
from ..store.files import locked
from ..store.walk import OUTSIDE, is_within
from .editing import Texts, edit_files, read_file, refusing
from .host_entries import Entries, JsonEntries, PluginEntries, TomlEntries
from .json_text import JsonText
from .launcher import hook_command, program

# This kind of state says what a file was like before `install`, where that cannot be told from it afterwards.
_BEFORE = "installed"


class Installed(NamedTuple):
    changed: tuple[Path, ...]
    to_do: tuple[str, ...] = ()
    """What is left for the user, a sentence each."""


class Installation(NamedTuple):
    """Our entries in the user's files for a host, or in the project's."""

    in_project: bool
    commands: dict[str, str]
    is_current: bool
    """This is false if installing again would change them."""


def known_host(name: str) -> HookHost:
    if name in (hosts := hook_hosts()):
        return hosts[name]
    if name == "gptme":
        raise AmbientError("gptme loads this plugin by itself; `gptme-ambient init` switches it on")
    raise AmbientError(
        f"there are no hooks for {name[:50]!r}, only for {', '.join(hosts)}. Any other agent can use "
        "`gptme-ambient mcp` as an MCP server, and be given the briefing that `gptme-ambient context PROMPT` prints"
    )


def installed_in(project: Project, host: str) -> list[Path]:
    """List the user's and the project's files that hold our entries."""
    found = []
    for path, entries in _files_to_clear(project, host, in_project=False).items():
        with suppress(AmbientError), refusing(path):
            if entries.commands(read_file(path) or ""):
                found.append(path)
    return found


def installations(project: Project, host: str) -> list[Installation]:
    """Find what is installed, wholly or in part, for the user and for the project."""
    own, result = _entries_of(project, host, False), []
    for in_project in sorted({path not in own for path in installed_in(project, host)}):
        commands, is_current = dict[str, str](), True
        for path, entries in _entries_of(project, host, in_project, _launch(host)).items():
            text = read_file(path) or ""
            with refusing(path):
                commands |= entries.commands(text)
                is_current &= entries.added(text) == text
        result.append(Installation(in_project, commands, is_current))
    return result


def awaits_approval(project: Project, name: str) -> bool:
    """Whether the host skips one of our hooks until the user approves it."""
    host = known_host(name)
    for path, entries in _files_to_clear(project, name, in_project=False).items():
        with suppress(AmbientError, LookupError), refusing(path):
            if isinstance(entries, JsonEntries):
                for _, event, group, _, at in entries.handlers(JsonText(read_file(path) or "")):
                    if not host.is_approved(project, path, (str(event), int(group), int(at))):
                        return True
    return False


def install(project: Project, host: str, *, in_project: bool = False) -> Installed:
    if sys.platform == "win32":
        raise AmbientError("`install` writes a command for a POSIX shell, which Windows lacks; run it under WSL")
    files = _entries_of(project, host, in_project, _launch(host))
    for path in files:
        if in_project and not is_within(path, project.workspace):
            raise AmbientError(f"{path} is {OUTSIDE}; nothing was changed")
    missing_folders = {path: sum(not os.path.lexists(folder) for folder in path.parents) for path in files}

    def plan(texts: Texts) -> Texts:
        longer, notes = {}, {}
        for path, entries in files.items():
            with refusing(path):
                text = texts[path] or ""
                longer[path] = entries.added(text)
                if not entries.commands(text):
                    notes[os.path.realpath(path)] = {
                        "blank": texts[path] if _is_blank(text) else None,
                        "is_new": texts[path] is None,
                        "new_folders": missing_folders[path],
                        "empty_containers": entries.empty_containers(text) if isinstance(entries, JsonEntries) else {},
                    }
        # They are noted first, so that `uninstall` can undo an install that was killed halfway.
        _store_states(project, notes)
        return longer

    with locked(project.environment.data_folder / "install.lock"):
        changed = edit_files(list(files), plan, _lockable(project, host))
    return Installed(tuple(changed), tuple(_to_do(project, host, in_project)))


def uninstall(project: Project, host: str, *, in_project: bool = False) -> Installed:
    """Remove our entries from the project's files, and unless `in_project` from the user's too."""
    files = _files_to_clear(project, host, in_project)

    def plan(texts: Texts) -> Texts:
        shorter = {}
        for path, entries in files.items():
            with refusing(path):
                if entries.commands(text := texts[path] or ""):
                    shorter[path] = _as_before(entries, text, before.get(os.path.realpath(path), {}))
        return shorter

    with locked(project.environment.data_folder / "install.lock"):
        with project.database() as database:
            before = database.read_state("", _BEFORE)
        changed = edit_files(list(files), plan, _lockable(project, host))
        for path in changed:
            for folder in list(path.parents)[: before.get(os.path.realpath(path), {}).get("new_folders", 0)]:
                with suppress(OSError):  # It holds other files by now.
                    folder.rmdir()
        _store_states(project, dict.fromkeys(map(os.path.realpath, changed)))
    return Installed(tuple(changed))


def uninstall_all(project: Project, *, in_project: bool = False) -> Installed:
    """A host whose files cannot be changed is left to the user, and does not stop the others."""
    changed, to_do = list[Path](), []
    for host in hook_hosts():
        try:
            changed += uninstall(project, host, in_project=in_project).changed
        except (AmbientError, OSError) as error:
            to_do.append(f"{describe(error)}; then run `gptme-ambient uninstall {host}{' --project' * in_project}`")
    return Installed(tuple(changed), tuple(to_do))


def _as_before(entries: Entries, text: str, earlier: dict[str, Any]) -> str | None:
    """Return the text without our entries, or None if the file should go."""
    text = entries.removed(text, earlier.get("empty_containers", {}))
    if not _is_blank(text):
        return text
    if earlier.get("is_new") or isinstance(entries, PluginEntries):
        return None
    return text if earlier.get("blank") is None else str(earlier["blank"])


def _is_blank(text: str) -> bool:
    return text.strip() in ("", "{}")


def _launch(host: str) -> Launch:
    server_variables = [
        *(name for switch in (MASTER_SWITCH, AUTO_MEMORY_SWITCH) for name in (switch, switch.removeprefix("GPTME_"))),
        *("XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "GPTME_MEMORY_DIRS", "GPTME_AGENT_WORKSPACE"),
        *(name for one in all_hosts() for name in one.variables),
        *("ANTE_HOME", "HF_HOME"),
        *(f"GPTME_AMBIENT_{name.upper()}" for name in READERS),
    ]
    return Launch(hook_command(host), program(), server_variables)


def _entries_of(project: Project, name: str, in_project: bool, launch: Launch | None = None) -> dict[Path, Entries]:
    """Return a host's entries by file. Only adding them needs `launch`."""
    host, entries = known_host(name), dict[Path, Entries]()
    for file in host.settings_files(project, in_project, launch or Launch()):
        if file.plugin:
            entries[file.path] = PluginEntries(host, file.plugin)
        elif file.path.suffix == ".toml":
            entries[file.path] = TomlEntries(file.server or {})
        else:
            entries[file.path] = JsonEntries(file.hooks, file.server)
    return entries


def _lockable(project: Project, host: str) -> list[Path]:
    return [file.path for file in known_host(host).settings_files(project, False, Launch()) if file.has_lock_folder]


def _files_to_clear(project: Project, host: str, in_project: bool) -> dict[Path, Entries]:
    files = {} if in_project else _entries_of(project, host, False)
    seen = set(map(os.path.realpath, files))
    for path, entries in _entries_of(project, host, True).items():
        if is_within(path, project.workspace) and os.path.realpath(path) not in seen:
            files[path] = entries
    return files


def _to_do(project: Project, host: str, in_project: bool) -> Iterator[str]:
    yield from known_host(host).obstacles(project)
    yield from known_host(host).steps_after_install(project, in_project)
    if in_project:
        yield "The files name this machine's Python, so keep the change out of shared commits."
    if not project.enabled.value:
        yield f"Switch memory on: run `gptme-ambient init`, or set {MASTER_SWITCH} to true under [env] in gptme.toml."


def _store_states(project: Project, states: Mapping[str, object]) -> None:
    if states:
        with project.database(write=True) as database:
            for path, state in states.items():
                database.set_state("", _BEFORE, path, state)
