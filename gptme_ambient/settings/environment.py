"""All that the package takes from the process around it. Nothing else reads `os.environ`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple

import platformdirs

APP_NAME = "gptme-ambient"


class Environment(NamedTuple):
    variables: Mapping[str, str]
    home: Path
    today: date
    data_folder: Path
    cache_folder: Path
    gptme_config_folder: Path
    gptme_data_folder: Path

    @classmethod
    def current(cls, today: date | None = None) -> Environment:
        return cls(
            variables=dict(os.environ),
            home=Path.home(),
            today=today or date.today(),
            data_folder=platformdirs.user_data_path(APP_NAME, appauthor=False),
            cache_folder=platformdirs.user_cache_path(APP_NAME, appauthor=False),
            gptme_config_folder=platformdirs.user_config_path("gptme"),
            gptme_data_folder=platformdirs.user_data_path("gptme"),
        )

    def get(self, name: str) -> str:
        """A variable's value. An unset one is empty."""
        return self.variables.get(name, "").strip()

    def expand(self, path: str | os.PathLike[str]) -> Path:
        """The path with a leading `~` made the home folder."""
        named = Path(path)
        return self.home.joinpath(*named.parts[1:]) if named.parts[:1] == ("~",) else Path(os.path.expanduser(named))

    def folder(self, variable: str, default: str) -> Path:
        """The folder that a variable names, or else its default under the home folder."""
        return self.expand(self.get(variable) or self.home / default)
