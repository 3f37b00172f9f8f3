"""What earlier sessions opened with and were shown, kept as hashes."""

import re
import time
import zlib
from collections import Counter
from collections.abc import Iterable

from ..project import Project
from ..store.database import Database

_PROMPTS_KEPT = 50
_LINES_KEPT = 500
_PAGE_CHARS = 800
_MOST_RETRIES = 2
_BURST_SESSIONS = 10
_BURST_SECONDS = 6 * 3600
_BURST_WINS = 2
# A launcher's template changes these parts on each run.
_CLOCK = r"\d{4}-\d\d-\d\d(?:[T ]?\d\d:\d\d[\d:.+Z-]*)?|\d\d?:\d\d(?::\d\d)?|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w*"


def _digest(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _line_digests(prompt: str) -> dict[str, int]:
    lines = [line for line in prompt.split("\n") if line.strip()]
    return {line: _digest(" ".join(re.sub(_CLOCK, "", line).split())) for line in lines}


def _signature(prompt: str) -> list[int]:
    return sorted(set(_line_digests(prompt).values()))[:_LINES_KEPT]


def _key(signature: list[int]) -> str:
    return str(_digest(str(signature)))


def is_page(text: str) -> bool:
    return len(text) >= _PAGE_CHARS


class PromptHistory:
    def __init__(self) -> None:
        self.prompts: list[list[int]] = []
        """The lines of distinct opening prompts, oldest first."""
        self.repeats: dict[str, int] = {}
        """For each prompt that came more than once, this maps the checksum of its lines to its count."""
        self.sessions: list[tuple[float, int, list[int]]] = []
        """When each recent session began, its query, and the notes that it was shown."""

    @classmethod
    def load(cls, project: Project) -> "PromptHistory":
        name = project.data_folder.name
        with project.database() as database:
            return cls.read(database, name)

    @classmethod
    def read(cls, database: Database, project: str) -> "PromptHistory":
        history = cls()
        vars(history).update(database.read_state(project, "prompts").get("", {}))
        return history

    def times_seen(self, prompt: str) -> int:
        signature = _signature(prompt)
        return self.repeats.get(_key(signature), 1) if signature in self.prompts else 0

    def standing_lines(self, prompt: str) -> set[str]:
        """The lines that came with other prompts too. An earlier try of this very prompt does not count."""
        if not self.prompts:
            return set()
        signature, digests = _signature(prompt), _line_digests(prompt)
        seen = Counter(digest for lines in self.prompts if lines != signature for digest in lines)
        counts = {line: seen[digest] for line, digest in digests.items() if seen[digest]}
        if not counts:
            return set()
        # A task that is retried with a new remark or wrapper recurs too, but far less than the wrapper.
        usual = sorted(counts.values())[len(counts) // 2]
        standing = {line for line, count in counts.items() if count > min(usual / 2, _MOST_RETRIES)}
        is_bare_task = usual <= _MOST_RETRIES and len(standing) <= 2 and not is_page("".join(standing))
        return set() if is_bare_task else standing

    def is_overexposed(self, path: str, query: str) -> bool:
        """Whether a note keeps winning in a burst of sessions with other prompts."""
        since, note, asked = time.time() - _BURST_SECONDS, _digest(path), _digest(query)
        wins = [earlier for at, earlier, notes in self.sessions if at > since and note in notes]
        return len(wins) >= _BURST_WINS and asked not in wins

    def learn_prompt(self, prompt: str) -> None:
        if signature := _signature(prompt):
            if times := self.times_seen(prompt):
                self.repeats[_key(signature)] = times + 1
            self.prompts = [*(lines for lines in self.prompts if lines != signature), signature][-_PROMPTS_KEPT:]
            self.repeats = {key: self.repeats[key] for key in map(_key, self.prompts) if key in self.repeats}


def record_session(project: Project, prompt: str, query: str, shown: Iterable[str]) -> None:
    """`query` is empty unless it came from the prompt, since only a prompt can be retried."""
    name, session = project.data_folder.name, (time.time(), _digest(query) if query else -1, list(map(_digest, shown)))
    with project.database(write=True) as database:
        history = PromptHistory.read(database, name)
        history.learn_prompt(prompt)
        history.sessions = [*history.sessions, session][-_BURST_SESSIONS:]
        database.set_state(name, "prompts", "", vars(history))
