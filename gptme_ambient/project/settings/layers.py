"""The places that can set a switch or a setting, and how they combine."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import AmbientError, UnreadableError
from ...store.walk import OUTSIDE, is_within
from ...text.decoding import read_utf8
from ...text.values import Fields, parse_toml, text_of, truth_of
from .dotenv_files import names_a_path
from .environment import Environment
from .schema import READERS, USERS_OWN, Settings
from .trust import objection

PLUGIN_NAME = "ambient"
MAX_CONFIG_BYTES = 2**20

_TEAM_FILE = "gptme.toml"
_USER_FILES = ("config.local.toml", "config.toml", "config.runtime.toml")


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
    workspace: Path,
    environment: Environment,
    conversation_env: Mapping[str, object],
    problems: list[str],
    main_workspace: Path | None = None,
) -> list[Layer]:
    """Strongest first. A project's files may come with a clone, so they are not trusted.

    A worktree names its `main_workspace`, whose files then lie beneath its own.
    """
    from_dotenv = environment.from_dotenv(workspace)
    project_files = _project_files(workspace, problems)
    if main_workspace and main_workspace != workspace:
        project_files = _with_inherited(project_files, _project_files(main_workspace, problems))
    user_files = (environment.home / ".config/gptme" / name for name in _USER_FILES)
    return [
        _of_variables("the environment", environment.variables, True),
        _of_variables(str(workspace / ".env"), {name: text for name, text in from_dotenv.items() if text}, False),
        Layer("the conversation's config", {"env": dict(conversation_env)}, False),
        *project_files,
        *(_of_file(path, True) for path in user_files if os.path.exists(path)),
    ]


def ignored_variables(workspace: Path, environment: Environment) -> list[str]:
    """A problem for each variable by which the workspace's `.env` would have moved a folder that was looked for."""
    return [
        f"{name} in {workspace / '.env'} is ignored; only your own environment can name such a folder"
        for name in environment.from_dotenv(workspace)
        if name in (environment.refused or ()) and names_a_path(name)
    ]


def opts_out(workspace: Path, setting: str) -> bool:
    """Whether one of a folder's own settings files turns a setting off."""
    values = (layer.table("plugin", PLUGIN_NAME).get(setting) for layer in _project_files(workspace, []))
    return any(value in ("", []) or truth_of(value) is False for value in values)


def _project_files(workspace: Path, problems: list[str]) -> list[Layer]:
    folder, layers = workspace, []
    if not os.path.exists(workspace / _TEAM_FILE) and os.path.exists(workspace / ".github" / _TEAM_FILE):
        folder = workspace / ".github"
    for path in filter(os.path.exists, (folder / "gptme.local.toml", folder / _TEAM_FILE)):
        if is_within(path, workspace):
            layers.append(_of_file(path, False))
        else:
            problems.append(f"{path} is {OUTSIDE}; it is ignored")
    return layers


def _with_inherited(own: list[Layer], inherited: list[Layer]) -> list[Layer]:
    """What a worktree's gptme.toml only repeats from the main checkout's must not undo that one's local file."""
    # gptme reads `[plugins] enabled` from the workspace's own files alone.
    inherited = [layer._replace(fields={**layer.fields, "plugins": {}}) for layer in inherited]
    if own and inherited and own[-1].origin.endswith(_TEAM_FILE) and inherited[-1].origin.endswith(_TEAM_FILE):
        own = [*own[:-1], own[-1]._replace(fields=_differences(own[-1].fields, inherited[-1].fields, 3))]
    return [*own, *inherited]


def _differences(fields: Fields, others: Fields, depth: int) -> Fields:
    """Tables are compared key by key down to a depth, below which a table is one setting's value."""
    found = {}
    for name, value in fields.items():
        other = others.get(name)
        if value != other:
            are_tables = depth > 1 and isinstance(value, dict) and isinstance(other, dict)
            found[name] = _differences(value, others[name], depth - 1) if are_tables else value
    return found


def _of_file(path: Path, is_trusted: bool) -> Layer:
    try:
        return Layer(str(path), parse_toml(read_utf8(path, MAX_CONFIG_BYTES)), is_trusted)
    except (UnreadableError, ValueError) as error:
        raise AmbientError(f"cannot read the settings in {path}: {error}") from None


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
            if name in USERS_OWN and value != "" and not layer.is_trusted:
                if value != Settings._field_defaults[name]:  # A copy of the example is no mistake.
                    problems.append(
                        f"{name} in {layer.origin} is ignored; only your own gptme config or environment can set it"
                    )
                continue
            refused = {} if layer.is_trusted else _refused_paths(name, value, workspace, environment)
            if refused:
                problems += (
                    f"{name} in {layer.origin} {reason} ({path}), which is ignored; "
                    "only your own gptme config or environment can name such a folder"
                    for path, reason in refused.items()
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
    spelled = name.lower().replace("-", "_").removeprefix("gptme_")
    from difflib import get_close_matches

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
