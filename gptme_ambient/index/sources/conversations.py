"""One host's conversations in this project, read from their records."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from ...errors import UnreadableError
from ...history.records import Record, conversation_id, read_record, record_key
from ...history.store import RecordStore
from ...project import Project
from .documents import Document, Reading, Source, Survey, digest
from .notes import has_notes

CONVERSATION = "conversation"


class RecordSource(Source):
    """An id is a record's key. What documents a record gives is up to each subclass."""

    gives_remedies, topics_in, is_erasable = "never", "nothing", True

    def __init__(self, store: RecordStore, current: str = "") -> None:
        """`current` is the key of the conversation that is asking, which changes all the time."""
        super().__init__(CONVERSATION, store.host.name)
        self.store, self.unawaited = store, [current] if current else []

    @abstractmethod
    def documents(self, record: Record) -> Iterable[Document]: ...

    def survey(self) -> Survey:
        found = sorted(self.store.survey().items(), key=lambda item: (item[1], item[0]), reverse=True)
        stamps = {key: stamped.stamp for key, stamped in found}
        return Survey(stamps, dict(self.store.skipped), digest(list(stamps), list(stamps.values())))

    def read(self, ids: Sequence[str]) -> Iterator[Reading]:
        for key in ids:
            try:
                yield Reading(tuple(self.documents(self.store.load(key))))
            except UnreadableError as reason:
                yield Reading(remark=str(reason))

    def path(self, id: str) -> str:
        """Return the transcript's path while it exists, and then the record's."""
        with suppress(UnreadableError, OSError):
            transcript = read_record(self.store.file_of(id), with_steps=False).transcript
            if not transcript or os.path.exists(transcript):
                return transcript or str(self.store.file_of(id))
        listed = self.store.transcripts.get(id)
        return listed.transcript.path if listed and listed.is_ours else str(self.store.file_of(id))

    def short_name(self, id: str) -> str:
        return conversation_id(id)

    def find(self, name: str) -> list[str]:
        """A conversation is also known by its transcript's name, and by its host's id for it."""
        host = self.store.host
        as_path = os.path.normpath(name).lstrip("~")
        names = {conversation_id(record_key(host.name, one)) for one in (name, host.name_of(name))}
        found = [key for key in self.store.survey() if conversation_id(key) in names]
        return [key for key in found if os.sep not in as_path or self.path(key).endswith(as_path)]

    def exists(self, id: str) -> bool:
        return not self.store.is_deleted(id)


def recalls_conversations(project: Project) -> bool:
    """Whether whole conversations are among what a prompt recalls. Remedies and recaps are given anyway."""
    return not has_notes(project) if project.settings.conversations is None else project.settings.conversations
