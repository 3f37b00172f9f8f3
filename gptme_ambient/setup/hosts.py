"""Adding our hooks and MCP server to a host, and taking them out again."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import AmbientError, UnreadableError
from ..hosts.base import HookHost, Launch
from ..hosts.registry import all_hosts, hook_hosts
from ..project import Project
from ..project.project import AUTO_MEMORY_SWITCH, MASTER_SWITCH
from ..settings import Environment
from ..settings.schema import READERS
from ..storage import locked, read_versioned, write_files, write_versioned
from ..text.decoding import read_bytes
from ..walk import OUTSIDE, is_within
from .host_entries import JsonEntries, TomlEntries
from .launcher import hook_command, program

_VERSION = 1
# What a file was like before, where that cannot be told from it afterwards: missing, blank, or with empty parts.
_BEFORE_FILE = "installed.json"
_MAX_BYTES = 64 * 2**20


class Installed(NamedTuple):
    changed: tuple[Path, ...]
    to_do: tuple[str, ...] = ()
    """What is left for the user, a sentence each."""


def installed_in(project: Project, host: str) -> list[Path]:
    """The user's and the project's files that hold our entries."""
    found = []
    for path, entries in _files_to_clear(project, host, in_project=False).items():
        with suppress(AmbientError), _refusing(path):
            found += [path] if entries.are_in(_read(path)) else []
    return found


def install(project: Project, host: str, *, in_project: bool = False) -> Installed:
    if sys.platform == "win32":
        raise AmbientError("`install` writes a command for a POSIX shell, which Windows lacks; run it under WSL")
    files = _files(project, host, in_project, Launch(hook_command(_known(host).name), program(), _passed_variables()))
    for path in files:
        if in_project and not is_within(path, project.workspace):
            raise AmbientError(f"{path} is {OUTSIDE}; nothing was changed")
    contents, notes = {}, {}
    with _earlier_states(project.environment) as before:
        for path, entries in files.items():
            with _refusing(path):
                text = _read(path)
                if not entries.are_in(text):
                    is_blank = entries.is_blank(text) and os.path.exists(path)
                    notes[os.path.realpath(path)] = {
                        "blank": text if is_blank else None,
                        "is_new": not os.path.exists(path),
                        "is_folder_new": not os.path.lexists(path.parent),
                        "hollows": entries.hollows(text),
                    }
                if (longer := entries.added(text)) != text:
                    contents[path] = longer.encode()
        _write(contents)
        before |= notes
    return Installed(tuple(contents), tuple(_to_do(project, host, in_project)))


def uninstall(project: Project, host: str, *, in_project: bool = False) -> Installed:
    """From the project's files, and unless `in_project` from the user's too."""
    contents, deleted = {}, {}
    with _earlier_states(project.environment) as before:
        for path, entries in _files_to_clear(project, host, in_project).items():
            with _refusing(path):
                if not entries.are_in(text := _read(path)):
                    continue
                earlier = before.pop(os.path.realpath(path), {})
                text = entries.removed(text, earlier.get("hollows", {}))
            if entries.is_blank(text) and earlier.get("is_new"):
                deleted[path] = earlier.get("is_folder_new")
            else:
                blank = earlier.get("blank") if entries.is_blank(text) else None
                contents[path] = (text if blank is None else blank).encode()
        _write(contents)
        for path, is_folder_new in deleted.items():
            os.unlink(os.path.realpath(path))
            if is_folder_new:
                with suppress(OSError):  # it holds other files by now
                    path.parent.rmdir()
    return Installed((*contents, *deleted))


def _known(name: str) -> HookHost:
    if name not in (hosts := hook_hosts()):
        raise AmbientError(f"unknown host {name[:50]!r}; the hosts are {', '.join(hosts)}")
    return hosts[name]


def _passed_variables() -> list[str]:
    """All that the MCP server reads."""
    return [
        *(name for switch in (MASTER_SWITCH, AUTO_MEMORY_SWITCH) for name in (switch, switch.removeprefix("GPTME_"))),
        *("XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "GPTME_MEMORY_DIRS", "GPTME_AGENT_WORKSPACE"),
        *(name for host in all_hosts() for name in host.variables),
        *("ANTE_HOME", "HF_HOME"),
        *(f"GPTME_AMBIENT_{name.upper()}" for name in READERS),
    ]


def _files(
    project: Project, host: str, in_project: bool, launch: Launch | None = None
) -> dict[Path, JsonEntries | TomlEntries]:
    """Only adding needs `launch`."""
    return {
        file.path: TomlEntries(file.server or {}) if file.path.suffix == ".toml" else JsonEntries(*file[1:])
        for file in _known(host).settings_files(project, in_project, launch or Launch())
    }


def _files_to_clear(project: Project, host: str, in_project: bool) -> dict[Path, JsonEntries | TomlEntries]:
    files = {} if in_project else _files(project, host, False)
    seen = set(map(os.path.realpath, files))
    for path, entries in _files(project, host, True).items():
        if is_within(path, project.workspace) and os.path.realpath(path) not in seen:
            files[path] = entries
    return files


def _to_do(project: Project, host: str, in_project: bool) -> Iterator[str]:
    yield from _known(host).obstacles(project)
    yield from _known(host).steps_after_install(project, in_project)
    if in_project:
        yield "The files name this machine's Python, so keep the change out of shared commits."
    if not project.enabled.value:
        yield f"Switch memory on: set {MASTER_SWITCH} to true, in your environment or under [env] in gptme.toml."


def _read(path: Path) -> str:
    """With its line ends and its byte order mark. A missing file is empty."""
    return read_bytes(path, _MAX_BYTES).decode() if os.path.lexists(os.path.realpath(path)) else ""


def _write(contents: dict[Path, bytes]) -> None:
    write_files({Path(os.path.realpath(path)): data for path, data in contents.items()})  # a link stays a link


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (UnreadableError, ValueError, RecursionError) as error:
        reason = "not UTF-8" if isinstance(error, UnicodeError) else error
        raise AmbientError(f"cannot edit {path}: {reason}; nothing was changed") from None


@contextmanager
def _earlier_states(environment: Environment) -> Iterator[dict[str, Any]]:
    path = environment.data_folder / _BEFORE_FILE
    with locked(path.with_suffix(".lock")):
        stored = read_versioned(path, _VERSION).get("files", {})
        yield (states := dict(stored))
        if states != stored:
            write_versioned(path, _VERSION, {"files": states})
