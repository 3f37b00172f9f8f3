"""Our entries in a host's files, which can be found, added and removed. Text that is unfit raises ValueError."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from ..hosts.base import HOOK_TOOL, PROGRAM_IN_PLUGIN, SERVER_NAME, HookHost, Launch
from ..hosts.jsonl import Json, fields, string
from ..text.values import parse_toml, texts_of
from .json_text import JsonText, Route
from .launcher import is_hook_command
from .toml_text import with_values

SERVER = "server"
"""`commands` maps each event that has a hook of ours to its shell command, and this key to the server's."""

_SERVER = ("mcpServers", SERVER_NAME)
_WHAT_A_HANDLER_RUNS = ("type", "command", "server", "tool", "input")
_TOML_SERVERS = "mcp_servers"
_TOML_SERVER = (_TOML_SERVERS, SERVER_NAME)
# One of our tables, with the blank line before it, up to its last line that is no comment.
_TOML_TABLE = (
    rf"""(?:\r?\n){{0,2}}^[ \t]*\[{_TOML_SERVERS}\.["']?{SERVER_NAME}["']?[.\]][^\r\n]*"""
    r"(?:(?:\r?\n[ \t]*(?:#[^\r\n]*)?)*\r?\n[ \t]*[^\s#\[][^\r\n]*)*"
)


class JsonEntries(NamedTuple):
    hooks: Mapping[str, Json]
    """By event, a group that holds one handler of ours."""
    server: Json | None

    def commands(self, text: str) -> dict[str, str]:
        document = JsonText(text)
        found = {str(route[1]): string(document.get((*route, "command"))) for route in self.handlers(document)}
        return found | _server_command(document.get(_SERVER) if self.server else None)

    def added(self, text: str) -> str:
        """A handler that is there under the same event keeps its timeout, and under the same matcher its place too."""
        document = JsonText(text)
        missing = dict(self.hooks)
        needless = []
        for route in self.handlers(document):
            event = str(route[1])
            if event in missing and missing[event].get("matcher") == document.get((*route[:3], "matcher")):
                _update_handler(document, route, missing.pop(event)["hooks"][0])
                continue
            needless.append(route)
            if event in missing and (timeout := document.get((*route, "timeout"))):
                missing[event] = {**missing[event], "hooks": [{**missing[event]["hooks"][0], "timeout": timeout}]}
        for event, group in missing.items():
            _make(document, ("hooks", event), [])
            document.append(("hooks", event), group)
        for route in reversed(needless):
            _remove(document, route, {})
        if self.server:
            _make(document, _SERVER, {})
            for key, value in self.server.items():
                _put(document, (*_SERVER, key), value)
        return document.text

    def empty_containers(self, text: str) -> dict[str, str]:
        """Return the empty objects and lists that adding fills, as they are written. Removing puts them back."""
        document = JsonText(text)
        routes = [(), ("hooks",), _SERVER[:1], *(("hooks", event) for event in self.hooks)]
        return {_name(route): document.source(route) for route in routes if document.is_bare(route)}

    def removed(self, text: str, empty_containers: Mapping[str, str]) -> str:
        document = JsonText(text)
        for route in reversed(self.handlers(document)):
            _remove(document, route, empty_containers)
        if self.server and document.get(_SERVER) is not None:
            _remove(document, _SERVER, empty_containers)
        return document.text

    def handlers(self, document: JsonText) -> list[Route]:
        """Find our handlers, whichever release or environment installed them."""
        routes: list[Route] = []
        for event in fields(document.get(["hooks"])):
            for group in document.positions(("hooks", event)):
                for at in document.positions(("hooks", event, group, "hooks")):
                    handler = fields(document.get(route := ("hooks", event, group, "hooks", at)))
                    is_served = (handler.get("server"), handler.get("tool")) == (SERVER_NAME, HOOK_TOOL)
                    if is_served or is_hook_command(string(handler.get("command"))):
                        routes.append(route)
        return routes if self.hooks else []


class TomlEntries(NamedTuple):
    """Our table is added and removed as text, since tomlkit would delete the user's comments after it too."""

    server: Json

    def commands(self, text: str) -> dict[str, str]:
        return _server_command(_split_toml(text)[0])

    def added(self, text: str) -> str:
        import tomlkit

        ours, theirs = _split_toml(text)
        if ours is None:
            newline, end = "\r\n" if "\r\n" in text else "\n", len(text.rstrip("\r\n"))
            table = tomlkit.dumps({_TOML_SERVERS: {SERVER_NAME: self.server}}).strip().replace("\n", newline)
            longer = text[:end] + newline * 2 + table + text[end:] if end else table + newline
            if _holds(longer, self.server, theirs):  # It does not if the servers are written inline.
                return longer
        variables = list(dict.fromkeys([*texts_of(fields(ours).get("env_vars")), *self.server["env_vars"]]))
        wanted = {**self.server, "env_vars": variables}
        return with_values(text, {(*_TOML_SERVER, key): value for key, value in wanted.items()})

    def removed(self, text: str, empty_containers: Mapping[str, str]) -> str:
        shorter = re.sub(_TOML_TABLE, "", text, flags=re.MULTILINE)
        return shorter if _holds(shorter, None, _split_toml(text)[1]) else with_values(text, {_TOML_SERVER: None})


class PluginEntries(NamedTuple):
    """A file that is all ours. It is known by its first line."""

    host: HookHost
    source: str

    def commands(self, text: str) -> dict[str, str]:
        if f"`{SERVER_NAME} install {self.host.name}`" not in text.partition("\n")[0]:
            return {}
        listed = re.search(PROGRAM_IN_PLUGIN, text)
        program = texts_of(listed and json.loads(listed[0])) or [""]
        hook = shlex.join([*program, "hook", self.host.name])
        events = [self.host.prompt_event, *re.findall(self.host.before_event, text)]
        return {**dict.fromkeys(events, hook), **_server_command(self.host.server(Launch(program=program)))}

    def added(self, text: str) -> str:
        if text.strip() and not self.commands(text):
            raise ValueError("it is a plugin that `install` did not write")
        return self.source

    def removed(self, text: str, empty_containers: Mapping[str, str]) -> str:
        return ""


Entries = JsonEntries | TomlEntries | PluginEntries


def _server_command(server: object) -> dict[str, str]:
    words = texts_of(fields(server).get("command")) + texts_of(fields(server).get("args"))
    return {} if server is None else {SERVER: shlex.join(words)}


def _name(route: Route) -> str:
    return "/".join(map(str, route))


def _update_handler(document: JsonText, route: Route, wanted: Json) -> None:
    for key in _WHAT_A_HANDLER_RUNS:
        if key in wanted:
            _put(document, (*route, key), wanted[key])
        elif key in document.get(route):
            document.remove((*route, key))


def _remove(document: JsonText, route: Route, empty_containers: Mapping[str, str]) -> None:
    """Remove an entry, and the containers that it leaves empty, but for those that were there before it."""
    document.remove(route)
    while route and document.is_bare(route := route[:-1]):
        if not route or _name(route) in empty_containers:
            document.replace(route, empty_containers.get(_name(route), "{}"))
            break
        # A group is nothing without its handlers, whatever its matcher.
        document.remove(route := route[:3])


def _make(document: JsonText, route: tuple[str, ...], empty: object) -> None:
    if route:
        _make(document, route[:-1], {})
        if route[-1] not in document.get(route[:-1]):
            document.append(route[:-1], empty, route[-1])
        if type(document.get(route)) is not type(empty):
            raise ValueError(f"{'.'.join(route)} is no {'list' if empty == [] else 'JSON object'}")


def _put(document: JsonText, route: Route, value: object) -> None:
    if route[-1] not in document.get(route[:-1]):
        document.append(route[:-1], value, str(route[-1]))
    elif document.get(route) != value:
        document.replace(route, json.dumps(value, ensure_ascii=False))


def _split_toml(text: str) -> tuple[object, Json]:
    """Return our server, if it is there, and all the other settings."""
    settings = parse_toml(text.removeprefix("\ufeff"))
    servers = settings.setdefault(_TOML_SERVERS, {})
    if not isinstance(servers, dict):
        raise ValueError(f"{_TOML_SERVERS} is no table")
    return servers.pop(SERVER_NAME, None), settings


def _holds(text: str, server: Json | None, others: Json) -> bool:
    try:
        return _split_toml(text) == (server, others)
    except ValueError:
        return False
