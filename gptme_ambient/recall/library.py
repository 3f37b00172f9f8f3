"""All that can be searched in one project, with the filter on what may be given from it."""

from collections import Counter

from ..errors import Fault
from ..history.current import CurrentConversation
from ..index.freshness import Freshness
from ..index.sources.conversations import RecordSource
from ..memory.visibility import Filter
from ..project import Project
from ..remedies.documents import history_corpus
from ..remedies.finder import RemedyFinder
from .documents import documents_corpus


class Library:
    """Use one instance for each request, since it checks the sources for changes once."""

    def __init__(
        self, project: Project, freshness: Freshness | None = None, current: CurrentConversation | None = None
    ) -> None:
        """`current` is the conversation that the answers are for, if there is one."""
        self.project, self.freshness, self.filter = project, freshness or Freshness(), Filter(project, current)
        self.documents = documents_corpus(project, self.freshness, self.filter.current.key)
        """The notes, memories, conversations and commits that prompts and searches are answered from."""
        self.history = history_corpus(project, self.freshness, self.filter.current.key)
        """The failures, explanations and recaps of earlier conversations."""
        self.remedies = RemedyFinder(self.documents, self.history, self.filter)

    @property
    def faults(self) -> list[Fault]:
        return [*self.documents.faults, *self.history.faults]

    def conversation_counts(self) -> Counter[str]:
        """Count by host the conversations in the indexes that have been used."""
        found: Counter[str] = Counter()
        for source, count in (*self.documents.counts(), *self.history.counts()):
            if isinstance(source, RecordSource):
                found |= {source.store.host.name: count}
        return found
