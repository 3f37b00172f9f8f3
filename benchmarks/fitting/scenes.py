"""Made-up histories, from one conversation to a few dozen, in which it is known what each later moment needs."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gptme_ambient.history.records import Record
from gptme_ambient.hosts.events import CommandRan
from gptme_ambient.hosts.steps import Step
from gptme_ambient.index.reading import Scope
from gptme_ambient.index.writing import index_in_memory
from gptme_ambient.recall.moments.cue import Cue, command_cue, prompt_cue
from gptme_ambient.recall.moments.features import Rarity, candidates_for
from gptme_ambient.sources.documents import Reading, Source, Survey
from gptme_ambient.sources.history import history_documents

from .examples import own_lines
from .moments import Moment

FOLDS = 3

_NOW, _DAY = 1_780_000_000, 86_400
_HISTORIES = 210
_CLOSINGS = (
    "The changes are in place and all the tests pass.",
    "That is done, and I have committed it on this branch.",
)


class Scene(NamedTuple):
    request: str
    command: str
    error: str
    speaker: str
    said: str
    needing: str
    not_needing: str

    def record(self, number: int, time: float, chance: random.Random) -> Record:
        steps = [Step("request", self.request, id=str(number))]
        if self.command:
            steps.append(Step("command", self.command, result="failed", status=1, error=self.error))
        if self.speaker == "user":
            steps.append(Step("reply", "I have made a first version."))
        steps.append(Step("request" if self.speaker == "user" else "reply", self.said))
        steps.append(Step("reply", chance.choice(_CLOSINGS)))
        return Record("claude", str(number), [step._replace(time=time) for step in steps], family=str(number))

    def cues(self, other: "Scene", chance: random.Random) -> Iterator[tuple[Cue, bool]]:
        """Each with whether it needs what was said. `other` is a scene that is not in the history."""
        before = [Step("request", other.not_needing)]
        for prompts, is_needed in ((self.needing, True), (self.not_needing, False), (other.needing, False)):
            for prompt in prompts.split(";"):
                is_opening = chance.random() < 0.5
                yield prompt_cue(prompt, [] if is_opening else before, _NOW, "", is_opening=is_opening), is_needed
        if self.command:
            for ran, is_needed in (
                (CommandRan(self.command, self.error, 1), True),
                (CommandRan(f"{self.command} 2>&1 | tail -5", self.error, 0), True),
                (CommandRan(self.command, other.error or "Segmentation fault", 1), False),
                (CommandRan(self.command, "Done in 4 s, with no errors.", 0), False),
                (CommandRan("git status", "On branch main\nnothing to commit, working tree clean", 0), False),
            ):
                yield command_cue(ran, before, _NOW, ""), is_needed


class _Records(Source):
    def __init__(self, records: Sequence[Record]) -> None:
        super().__init__("conversation", "scenes")
        self._records = {record.key: record for record in records}

    def survey(self) -> Survey:
        return Survey(dict.fromkeys(self._records, 0), {}, 0)

    def read(self, ids: Sequence[str]) -> Iterator[Reading]:
        return (Reading(tuple(history_documents(self._records[id]))) for id in ids)

    def path(self, id: str) -> str:
        return id


def scene_moments(crowd: Sequence[Record]) -> Iterator[Moment]:
    """Some histories also hold real conversations from `crowd`. Each asks about scenes of one fold."""
    scenes = [Scene(*(cell.strip() for cell in line.split("|"))) for line in own_lines("scenes.txt")]
    chance = random.Random(0)
    for number in range(_HISTORIES):
        asked = chance.choice(scenes[number % FOLDS :: FOLDS])
        absent, *others = chance.sample([scene for scene in scenes if scene != asked], len(scenes) - 1)
        present = [asked, *others[: chance.choice([0, 0, 1, 2, 4, 8, 16, 30])]]
        times = (_NOW - chance.choice([0.1, 1, 3, 10, 60]) * _DAY for _ in present)
        records = [scene.record(at, time, chance) for at, (scene, time) in enumerate(zip(present, times, strict=True))]
        records += chance.sample(crowd, chance.choice([0, 0, 0, 0, 2, 10, 30]))
        rarity = Rarity(index_in_memory([_Records(records)]))
        for cue, is_needed in asked.cues(absent, chance):
            found = candidates_for(cue, rarity, Scope())
            labels = ["22" if is_needed and candidate.finding.text in asked.said else "00" for candidate in found]
            yield Moment(f"scenes {number % FOLDS}", str(number), cue, found, labels, [()] * len(found), is_needed)
