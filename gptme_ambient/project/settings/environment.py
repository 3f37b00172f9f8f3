"""All that the package takes from the process around it. Nothing else reads `os.environ`."""

import json
import os
import sys
from _thread import allocate_lock  # what threading.Lock is, without the time that importing threading takes
from collections.abc import Mapping
from datetime import date
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from .dotenv_files import LEDGER, Ledger, entry, is_guarded, parse_ledger, set_by, united

APP_NAME = "gptme-ambient"

_AT_IMPORT = dict(os.environ)
# gptme's server loads its plugins before any conversation, and sets none of our variables itself.
_IS_SERVER = "gptme.server.app" in sys.modules
# A .env can set the ledger's variable too, so only these values of it count.
_own_ledgers: set[str] = set()
_publishing = allocate_lock()
_OUR_FOLDER_VARIABLES = {"XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"}
_ON_LINUX = {"data": ".local/share", "cache": ".cache", "config": ".config"}


def _user_folder(kind: Literal["data", "cache", "config"], program: str) -> Path:
    # Importing platformdirs takes a hook past 2.5 times the bare imports, so its plainest answer is given here.
    named = os.environ.get(f"XDG_{kind.upper()}_HOME")
    if sys.platform == "linux" and "ANDROID_DATA" not in os.environ and (named is None or os.path.isabs(named)):
        return Path(named or Path.home() / _ON_LINUX[kind], program)
    import platformdirs

    # gptme leaves the author unset, which on Windows repeats its name.
    return Path(getattr(platformdirs, f"user_{kind}_dir")(program, appauthor=None if program == "gptme" else False))


class Environment(NamedTuple):
    variables: Mapping[str, str]
    home: Path
    today: date
    data_folder: Path
    cache_folder: Path
    gptme_config_folder: Path
    gptme_data_folder: Path
    withheld: Mapping[str, str] = {}
    """The process's variables that came from some project's `.env`, and so are not in `variables`."""
    refused: set[str] | None = None
    """The withheld variables that some code has asked for. Ignoring any other is not worth a word to the user."""

    @classmethod
    def current(cls, today: date | None = None) -> "Environment":
        variables = dict(os.environ)
        variables.pop(LEDGER, None)
        environment = cls(
            variables=variables,
            home=Path.home(),
            today=today or date.today(),
            data_folder=_user_folder("data", APP_NAME),
            cache_folder=_user_folder("cache", APP_NAME),
            gptme_config_folder=_user_folder("config", "gptme"),
            gptme_data_folder=_user_folder("data", "gptme"),
        )
        if _IS_SERVER:
            known = {name for names in _process_ledger().values() for name in names}
            later = {name: variables[name] for name in variables.keys() - _AT_IMPORT.keys() - known}
            _publish("", {name: value for name, value in later.items() if is_guarded(name)})
        return environment._without(_process_ledger())

    def for_workspace(self, workspace: Path, folder: Path | None = None) -> "Environment":
        """Without the variables that the `.env` of a workspace, or of a folder in it, put into the process."""
        file, found = (folder or workspace) / ".env", {}
        if os.path.exists(file):
            found = set_by(file, {**self.withheld, **self.variables}, _at_start())
            # What the process began with may be the user's own as well, so other workspaces keep it.
            _publish(str(workspace), {name: value for name, value in found.items() if name not in _at_start()})
        return self._without(united(_process_ledger(), {str(workspace): entry(found)} if found else {}))

    def from_dotenv(self, workspace: Path) -> dict[str, str | None]:
        """The variables that came from this workspace's `.env`, with the values of those that are settings."""
        return parse_ledger(self.get(LEDGER)).get(str(workspace), {})

    def _without(self, ledger: Ledger) -> "Environment":
        if not ledger:
            return self
        ledger = united(parse_ledger(self.get(LEDGER)), ledger)
        dropped = {
            name: self.variables[name]
            for names in ledger.values()
            for name, value in names.items()
            if name in self.variables and value in (None, self.variables[name])
        }
        kept = {name: value for name, value in self.variables.items() if name not in dropped}
        changed = self._replace(
            variables=kept | {LEDGER: json.dumps(ledger)},
            withheld={**self.withheld, **dropped},
            refused={*(self.refused or ()), *dropped.keys() & _OUR_FOLDER_VARIABLES},
        )
        if sys.platform == "win32":
            return changed
        # platformdirs reads the process's variables, and takes no others.
        is_mac, support = sys.platform == "darwin", "Library/Application Support"
        if "XDG_DATA_HOME" in dropped:
            data = self.home / (support if is_mac else ".local/share")
            changed = changed._replace(data_folder=data / APP_NAME, gptme_data_folder=data / "gptme")
        if "XDG_CACHE_HOME" in dropped:
            changed = changed._replace(cache_folder=self.home / ("Library/Caches" if is_mac else ".cache") / APP_NAME)
        if "XDG_CONFIG_HOME" in dropped:
            changed = changed._replace(gptme_config_folder=self.home / (support if is_mac else ".config") / "gptme")
        return changed

    @property
    def gptme_logs(self) -> Path:
        """The folder in which gptme keeps its conversations."""
        if logs := self.get("GPTME_LOGS_HOME"):
            return Path(logs)
        legacy = self.home / ".local/share/gptme"
        is_legacy = not self.get("XDG_DATA_HOME") and legacy.exists()
        return (legacy if is_legacy else self.gptme_data_folder) / "logs"

    def get(self, name: str) -> str:
        """A variable's value. An unset one is empty."""
        if self.refused is not None and name in self.withheld:
            self.refused.add(name)
        return self.variables.get(name, "").strip()

    def expand(self, path: str | os.PathLike[str]) -> Path:
        """The path with a leading `~` made the home folder."""
        named = Path(path)
        return self.home.joinpath(*named.parts[1:]) if named.parts[:1] == ("~",) else Path(os.path.expanduser(named))

    def folder(self, variable: str, default: str) -> Path:
        """The folder that a variable names, or else its default under the home folder."""
        return self.expand(self.get(variable) or self.home / default)


@cache
def _at_start() -> Mapping[str, str]:
    """The variables that the process began with, where the system keeps them."""
    try:
        pairs = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    except OSError:
        return _AT_IMPORT
    return dict(pair.partition("=")[::2] for pair in pairs)


def _process_ledger() -> Ledger:
    text = os.environ.get(LEDGER)
    return parse_ledger(text) if text and (text in _own_ledgers or text == _at_start().get(LEDGER)) else {}


def _publish(workspace: str, variables: Mapping[str, str]) -> None:
    """Note in the process, which subagents inherit, that these of its variables came with a workspace."""
    if loaded := {name: value for name, value in variables.items() if os.environ.get(name) == value}:
        with _publishing:
            text = json.dumps(united(_process_ledger(), {workspace: entry(loaded)}))
            _own_ledgers.add(text)
            os.environ[LEDGER] = text
