"""Where gptme keeps its conversations."""

from __future__ import annotations

from pathlib import Path

from ...settings import Environment


def gptme_logs(environment: Environment) -> Path:
    if logs := environment.get("GPTME_LOGS_HOME"):
        return Path(logs)
    legacy = environment.home / ".local/share/gptme"
    is_legacy = not environment.get("XDG_DATA_HOME") and legacy.exists()
    return (legacy if is_legacy else environment.gptme_data_folder) / "logs"
