"""The places that can set a switch or a setting, and how they combine."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import AmbientError, UnreadableError
from ..text.decoding import read_utf8
from ..text.values import Fields, parse_toml, text_of, truth_of
from ..walk import OUTSIDE, is_within
from .environment import Environment
from .schema import READERS, Settings
from .trust import objection

PLUGIN_NAME = "ambient"
MAX_CONFIG_BYTES = 2**20

_FOLDER_VARIABLES = (
    *("GPTME_MEMORY_DIRS", "GPTME_AGENT_WORKSPACE", "GPTME_LOGS_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"),
    *("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "ANTE_HOME"),
)


class Layer(NamedTuple):
    origin: str
    fields: Fields
    is_trusted: bool

    def table(self, *names: str) -> Fields:
        found: Any = self.fields
        for name in names:
            found = found.get(name) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}


class Switch(NamedTuple):
    value: bool | None = None
    """None when nothing sets it."""
    origin: str = ""


def read_layers(
    workspace: Path, environment: Environment, conversation_env: Mapping[str, object], problems: list[str]
) -> list[Layer]:
    """Strongest first. A project's files may come with a clone, so they are not trusted."""
    from_dotenv = environment.from_dotenv(workspace)
    layers = [
        _of_variables("the environment", environment.variables, True),
        _of_variables(str(workspace / ".env"), {name: text for name, text in from_dotenv.items() if text}, False),
        Layer("the conversation's config", {"env": dict(conversation_env)}, False),
    ]
    problems += [
        f"{name} in {workspace / '.env'} is ignored; only your own environment can name such a folder"
        for name in from_dotenv
        if name in _FOLDER_VARIABLES
    ]
    in_github = not (workspace / "gptme.toml").exists() and (workspace / ".github/gptme.toml").exists()
    project, user = workspace / (".github" * in_github), environment.home / ".config/gptme"
    for path, is_trusted in (
        (project / "gptme.local.toml", False),
        (project / "gptme.toml", False),
        (user / "config.local.toml", True),
        (user / "config.toml", True),
        (user / "config.runtime.toml", True),
    ):
        if not os.path.exists(path):
            continue
        if not is_trusted and not is_within(path, workspace):
            problems.append(f"{path} is {OUTSIDE}; it is ignored")
        else:
            try:
                layers.append(Layer(str(path), parse_toml(read_utf8(path, MAX_CONFIG_BYTES)), is_trusted))
            except (UnreadableError, ValueError) as error:
                raise AmbientError(f"cannot read the settings in {path}: {error}") from None
    return layers


def _of_variables(origin: str, variables: Mapping[str, str], is_trusted: bool) -> Layer:
    texts = {name: variables.get(f"GPTME_AMBIENT_{name.upper()}", "").strip() for name in READERS}
    settings = {name: _from_variable(text) for name, text in texts.items() if text}
    return Layer(origin, {"env": dict(variables), "plugin": {PLUGIN_NAME: settings}}, is_trusted)


def _from_variable(text: str) -> object:
    try:
        return parse_toml(f"value = {text}")["value"] if text.startswith(("[", "{")) else text
    except ValueError:
        return None


def read_switch(name: str, layers: list[Layer], problems: list[str]) -> Switch:
    # gptme's own lookup misses the prefixed name in files, and fails on TOML booleans.
    for layer in layers:
        for spelling in (name, name.removeprefix("GPTME_")):
            value = layer.table("env").get(spelling)
            if text_of(value):
                if truth_of(value) is None:
                    problems.append(f"{spelling} in {layer.origin} must be true or false; it is taken as off")
                return Switch(bool(truth_of(value)), f"{spelling} in {layer.origin}")
            if spelling in layer.fields or spelling in layer.table("plugin", PLUGIN_NAME):
                problems.append(f"{spelling} in {layer.origin} has no effect; move it under [env]")
    return Switch()


def read_settings(workspace: Path, environment: Environment, layers: list[Layer], problems: list[str]) -> Settings:
    """A setting that cannot be used is reported, and the next layer or the default stands."""
    values: dict[str, Any] = {}
    for layer in reversed(layers):
        for table in layer.table("plugin"):
            if table != PLUGIN_NAME and _nearest(table, [PLUGIN_NAME], 0.7):
                problems.append(f"[plugin.{table}] in {layer.origin} is not read; did you mean [plugin.ambient]?")
        for name, given in layer.table("plugin", PLUGIN_NAME).items():
            if name not in READERS:
                nearest = _nearest(name, list(READERS), 0)
                problems.append(f"unknown setting {name!r} in {layer.origin}; did you mean {nearest!r}?")
                continue
            try:
                value = READERS[name](given)
            except ValueError as wanted:
                problems.append(f"{name} in {layer.origin} must be {wanted}; it is ignored")
                continue
            refused = {} if layer.is_trusted else _refused_paths(name, value, workspace, environment)
            if refused:
                path, reason = next(iter(refused.items()))
                problems.append(
                    f"{name} in {layer.origin} {reason} ({path}), which is ignored; "
                    "only your own gptme config or environment can name such a folder"
                )
                if not isinstance(value, tuple):
                    continue
                value = tuple(item for item in value if _path_in(item) not in refused)
            values[name] = value
    return Settings(**values)


def _path_in(item: str | tuple[str, str]) -> str:
    return item if isinstance(item, str) else item[1]


def _refused_paths(name: str, value: Any, workspace: Path, environment: Environment) -> dict[str, str]:
    if name not in ("sources", "surfaces", "memory_dir", "semantic_model") or not value:
        return {}
    paths = map(_path_in, value if isinstance(value, tuple) else [value])
    return {path: why for path in paths if (why := objection(name, workspace / environment.expand(path), workspace))}


def _nearest(name: str, valid: list[str], cutoff: float) -> str:
    from difflib import get_close_matches

    spelled = name.lower().replace("-", "_").removeprefix("gptme_")
    return next(iter(get_close_matches(spelled, valid, 1, cutoff)), "")


def plugin_is_left_out(layers: list[Layer]) -> str:
    """The file whose `[plugins] enabled` keeps gptme from loading this plugin, if any."""
    lists: dict[str, Any] = {}
    for layer in layers:
        # A local file's list takes the place of its sibling's.
        is_replaced = any(os.path.dirname(origin) == os.path.dirname(layer.origin) for origin in lists)
        if (names := layer.table("plugins").get("enabled")) and not is_replaced:
            lists[layer.origin] = names
    is_named = any(isinstance(names, list) and PLUGIN_NAME in names for names in lists.values())
    return "" if is_named else next(iter(lists), "")
