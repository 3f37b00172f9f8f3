"""Our entries in a host's files: each kind can be found, added and removed. Text that is unfit is a ValueError."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..hosts.base import HOOK_TOOL, PROGRAM_IN_PLUGIN, SERVER_NAME, HookHost, Launch
from ..hosts.jsonl import Json, fields, parse_line, string
from ..text.values import parse_toml
from .json_text import JsonText, Route
from .launcher import is_hook_command

_SERVER = ("mcpServers", SERVER_NAME)
_WHAT_A_HANDLER_RUNS = ("type", "command", "server", "tool", "input")
_TOML_SERVERS = "mcp_servers"
# One of our tables, with the blank line before it, up to its last line that is no comment.
_TOML_TABLE = (
    rf"""(?:\r?\n){{0,2}}^[ \t]*\[{_TOML_SERVERS}\.["']?{SERVER_NAME}["']?[.\]][^\r\n]*"""
    r"(?:(?:\r?\n[ \t]*(?:#[^\r\n]*)?)*\r?\n[ \t]*[^\s#\[][^\r\n]*)*"
)


class Found(NamedTuple):
    """Our entries in a file."""

    hooks: Mapping[str, Json] = {}
    """By event, our handler."""
    server: Json | None = None


class JsonEntries(NamedTuple):
    hooks: Mapping[str, dict[str, Any]] = {}
    """By event, a group with our one handler."""
    server: dict[str, Any] | None = None

    def are_in(self, text: str) -> bool:
        return bool(self._routes(JsonText(text)))

    def found(self, text: str) -> Found:
        routes = self._routes(document := JsonText(text))
        hooks = {str(route[1]): document.get(route) for route in routes if route != _SERVER}
        return Found(hooks, fields(document.get(_SERVER)) if _SERVER in routes else None)

    def added(self, text: str) -> str:
        """Entries that are there keep their place and what the user changed, but for what they run."""
        document = JsonText(text)
        for event, group in self.hooks.items():
            _make(document, ("hooks", event), [])
            ours = [route for route in _handlers(document) if route[1] == event]
            for route in ours:
                _update_handler(document, route, group["hooks"][0])
            if not ours:
                document.append(("hooks", event), group)
        if self.server:
            _make(document, _SERVER[:1], {})
            if SERVER_NAME not in document.get(_SERVER[:1]):
                document.append(_SERVER[:1], self.server, SERVER_NAME)
            _make(document, _SERVER, {})
            for key, value in self.server.items():
                _put(document, (*_SERVER, key), value)
        return document.text

    def empty_containers(self, text: str) -> dict[str, str]:
        """The empty objects and lists that adding fills, as they are written. Removing puts them back."""
        document = JsonText(text)
        routes = [(), ("hooks",), _SERVER[:1], *(("hooks", event) for event in self.hooks)]
        return {_name(route): document.source(route) for route in routes if document.is_bare(route)}

    def removed(self, text: str, empty_containers: Mapping[str, str]) -> str:
        document = JsonText(text)
        while routes := self._routes(document):
            route = routes[-1]
            document.remove(route)
            while route and document.is_bare(route := route[:-1]):
                if not route or _name(route) in empty_containers:
                    document.replace(route, empty_containers.get(_name(route), "{}"))
                    break
                # A group is nothing without its handlers, whatever its matcher.
                document.remove(route := route[:3])
        return document.text

    def is_blank(self, text: str) -> bool:
        return text.strip() in ("", "{}")

    def _routes(self, document: JsonText) -> list[Route]:
        if not isinstance(document.data, dict):
            raise ValueError("it holds no JSON object")
        routes: list[Route] = [_SERVER] if self.server and document.get(_SERVER) is not None else []
        return [*routes, *(_handlers(document) if self.hooks else ())]


class TomlEntries(NamedTuple):
    """tomlkit would put a table among the user's, and delete the comments after it too. So tables go by text."""

    server: dict[str, Any]

    def are_in(self, text: str) -> bool:
        return SERVER_NAME in _servers(_parsed(text))

    def found(self, text: str) -> Found:
        return Found(server=fields(_servers(_parsed(text)).get(SERVER_NAME)) or None)

    def added(self, text: str) -> str:
        import tomlkit

        known = _servers(_parsed(text)).get(SERVER_NAME)
        if known is None:
            newline, end = "\r\n" if "\r\n" in text else "\n", len(text.rstrip("\r\n"))
            table = tomlkit.dumps({_TOML_SERVERS: {SERVER_NAME: self.server}}).strip().replace("\n", newline)
            longer = text[:end] + newline * 2 + table + text[end:] if end else table + newline
            if _means(longer, _with_server(text, self.server)):
                return longer
            return _edited(text, self.server)
        if not isinstance(known, dict) or not isinstance(passed := known.get("env_vars", []), list):
            raise ValueError(f"{_TOML_SERVERS}.{SERVER_NAME} is no server's table")
        wanted = {**self.server, "env_vars": [*passed, *(v for v in self.server["env_vars"] if v not in passed)]}
        changes = {key: value for key, value in wanted.items() if known.get(key) != value}
        return _edited(text, changes) if changes else text

    def empty_containers(self, text: str) -> dict[str, str]:
        return {}

    def removed(self, text: str, empty_containers: Mapping[str, str]) -> str:
        shorter = re.sub(_TOML_TABLE, "", text, flags=re.MULTILINE)
        return shorter if _means(shorter, _with_server(text, None)) else _edited(text, None)

    def is_blank(self, text: str) -> bool:
        return not text.strip()


class PluginEntries(NamedTuple):
    """A file that is all ours. It is known by its first line."""

    host: HookHost
    source: str

    def are_in(self, text: str) -> bool:
        return f"`{SERVER_NAME} install {self.host.name}`" in text.partition("\n")[0]

    def found(self, text: str) -> Found:
        listed = re.search(PROGRAM_IN_PLUGIN, text) if self.are_in(text) else None
        program = list(map(string, parse_line(f'{{"words": {listed[0]}}}').get("words", ()))) if listed else []
        if not program:
            return Found()
        hook = {"command": shlex.join([*program, "hook", self.host.name])}
        return Found({self.host.prompt_event: hook}, self.host.server(Launch(program=program)))

    def added(self, text: str) -> str:
        if text.strip() and not self.are_in(text):
            raise ValueError("it is a plugin that `install` did not write")
        return self.source

    def empty_containers(self, text: str) -> dict[str, str]:
        return {}

    def removed(self, text: str, empty_containers: Mapping[str, str]) -> str:
        return ""

    def is_blank(self, text: str) -> bool:
        return not text.strip()


Entries = JsonEntries | TomlEntries | PluginEntries


def _name(route: Route) -> str:
    return "/".join(map(str, route))


def _handlers(document: JsonText) -> Iterator[Route]:
    events = document.get(["hooks"])
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group in range(len(groups)) if isinstance(groups, list) else ():
            handlers = document.get(route := ("hooks", event, group, "hooks"))
            for at in range(len(handlers)) if isinstance(handlers, list) else ():
                handler = fields(handlers[at])
                is_served = (handler.get("server"), handler.get("tool")) == (SERVER_NAME, HOOK_TOOL)
                if is_served or is_hook_command(handler.get("command")):
                    yield (*route, at)


def _update_handler(document: JsonText, route: Route, wanted: Json) -> None:
    for key in _WHAT_A_HANDLER_RUNS:
        if key in wanted:
            _put(document, (*route, key), wanted[key])
        elif key in document.get(route):
            document.remove((*route, key))


def _make(document: JsonText, route: tuple[str, ...], empty: object) -> None:
    if route:
        _make(document, route[:-1], {})
        if route[-1] not in document.get(route[:-1]):
            document.append(route[:-1], empty, route[-1])
    if type(document.get(route)) is not type(empty):
        raise ValueError(f"{'.'.join(route) or 'its content'} is no {'list' if empty == [] else 'JSON object'}")


def _put(document: JsonText, route: Route, value: object) -> None:
    if route[-1] not in document.get(route[:-1]):
        document.append(route[:-1], value, str(route[-1]))
    elif document.get(route) != value:
        document.replace(route, json.dumps(value, ensure_ascii=False))


def _parsed(text: str) -> dict[str, Any]:
    return parse_toml(text.removeprefix("\ufeff"))


def _servers(data: dict[str, Any]) -> dict[str, Any]:
    servers = data.setdefault(_TOML_SERVERS, {})
    if not isinstance(servers, dict):
        raise ValueError(f"{_TOML_SERVERS} is no table")
    return servers


def _with_server(text: str, server: dict[str, Any] | None) -> dict[str, Any]:
    data = _parsed(text)
    _servers(data).pop(SERVER_NAME, None)
    _servers(data).update({SERVER_NAME: server} if server else {})
    return data


def _means(text: str, wanted: dict[str, Any]) -> bool:
    try:
        _servers(data := _parsed(text))
    except ValueError:
        return False
    return data == wanted


def _edited(text: str, changes: dict[str, Any] | None) -> str:
    """For a server that is there already, and for servers that are written inline. None removes it."""
    import tomlkit

    body = text.removeprefix("\ufeff")
    document: Any = tomlkit.parse(body)
    servers = document[_TOML_SERVERS]
    if changes is None:
        del servers[SERVER_NAME]
    elif SERVER_NAME in servers:
        servers[SERVER_NAME].update(changes)
    else:
        servers[SERVER_NAME] = tomlkit.inline_table()
        servers[SERVER_NAME].update(changes)
    _parsed(edited := text[: len(text) - len(body)] + tomlkit.dumps(document))
    return edited
