"""gptme as a host whose conversations are read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...project.settings import Environment
from ...store.walk import names_in
from ..base import Host, Start, Transcript
from ..jsonl import seconds, string
from ..steps import Condense, Dialogue, Step
from ..streaming import opening_lines
from .log import LOG_NAME, chat_config, whole_log, workspace_of


class Gptme(Host):
    name, title = "gptme", "gptme"
    variables = ("GPTME_LOGS_HOME",)

    def home(self, environment: Environment) -> Path:
        return environment.gptme_logs

    def transcripts(self, environment: Environment, places: Sequence[str]) -> Iterator[Transcript]:
        """All projects share its folder."""
        root = self.home(environment).absolute()
        names = (name for name in names_in(root) if not name.startswith("subagent-"))
        return self.transcripts_at(f"{root}/{name}/{LOG_NAME}" for name in names)

    def name_of(self, path: str) -> str:
        return os.path.basename(os.path.dirname(path))

    def store_of(self, path: str) -> str:
        return os.path.dirname(os.path.dirname(path))

    def start(self, transcript: Transcript) -> Start:
        folder = os.path.dirname(transcript.path)
        first = next(opening_lines(whole_log(folder)), None)
        return Start(workspace_of(folder), seconds(first.get("timestamp"))) if first else Start()

    def read(self, transcript: Transcript, condense: Condense, checkpoint: Path | None) -> Dialogue:
        folder = os.path.dirname(transcript.path)
        dialogue = super().read(transcript._replace(path=whole_log(folder)), condense, checkpoint)
        config = chat_config(folder)
        title = condense(Step("remark", string(config.get("name")))).text
        return dialogue._replace(title=title, is_headless=config.get("interactive") is False)

    def opening(self, path: str, condense: Condense) -> Dialogue:
        return super().opening(whole_log(os.path.dirname(path)), condense)


HOST = Gptme()
