"""Every prompt and command of the real sessions, with its candidates, through the code that `replay` runs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gptme_ambient.history.replaying import events_of
from gptme_ambient.hosts.events import Prompted
from gptme_ambient.index.reading import Scope
from gptme_ambient.index.writing import Build
from gptme_ambient.recall.history import history_corpus
from gptme_ambient.recall.moments.cue import Cue, command_cue, prompt_cue
from gptme_ambient.recall.moments.features import Candidate, Rarity, candidates_for

from .histories import History, label_key, own_labels, seconds, words


class Moment(NamedTuple):
    project: str
    session: str
    cue: Cue
    candidates: list[Candidate]
    labels: list[str | None]
    """Of each candidate, its two digits as finding_labels.txt explains them, or None where it has none."""
    needs: list[Sequence[str]]
    """Of each candidate, the session's needs that it would meet in time."""
    is_needing: bool = False
    """Of a scene: whether it should get anything."""


def moments_of(history: History) -> Iterator[Moment]:
    rarity, labels = Rarity(history_corpus(history.project).update(Build(True))), own_labels("finding_labels.txt")
    for id, session in history.sessions.items():
        began, is_opening = seconds(session["began"]), True
        earlier = {key for key, other in history.sessions.items() if seconds(other["ended"]) < began}
        needs = [(n["fact"], seconds(n["by"]), [*map(words, n["quotes"])]) for n in session["needs"] or ()]
        for event, asker in events_of(history.store, history.records[id]):
            situation = (asker.latest_steps(), asker.now(), asker.work_branch(history.project.workspace))
            if isinstance(event, Prompted):
                cue, is_opening = prompt_cue(event.prompt, *situation, is_opening=is_opening), False
            else:
                cue = command_cue(event, *situation)
            found = candidates_for(cue, rarity, Scope(before=began))
            found = [candidate for candidate in found if candidate.hit.id.partition("/")[2] in earlier]
            texts = [words(f"{candidate.finding.lead} {candidate.finding.text}") for candidate in found]
            open_needs = [(fact, quotes) for fact, by, quotes in needs if cue.time < by or cue.moment == "opening"]
            met = [[fact for fact, quotes in open_needs if any(quote in text for quote in quotes)] for text in texts]
            marks = (labels.get(label_key(id, str(int(cue.time)), candidate.finding.text)) for candidate in found)
            yield Moment(history.name, id, cue, found, list(marks), met)
