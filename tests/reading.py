"""Writing a transcript, and reading it back as documents."""

import pytest
from conftest import project_at
from transcripts import ask, say, write_transcript

from gptme_ambient.history.store import RecordStore
from gptme_ambient.hosts.registry import host_named
from gptme_ambient.recall.episodes import EpisodeSource

REQUEST = "Why do websocket clients reconnect in a storm?"
OUTCOME = "The backoff had no jitter, so every client retried at once."
TALK = [ask(REQUEST), say(OUTCOME)]


@pytest.fixture
def written():
    """The host of each transcript that a test has written."""
    return []


@pytest.fixture
def log(home, workspace, written):
    (workspace / ".git").mkdir()

    def log(host, steps=TALK, cwd=workspace, **options):
        written.append(host)
        return write_transcript(host, home, cwd, steps, **options)

    return log


@pytest.fixture
def source(workspace, written):
    return lambda: EpisodeSource(RecordStore(project_at(workspace), host_named(written[-1])))


@pytest.fixture
def documents(source):
    return lambda: [one for read in source().read(list(source().survey().stamps)) for one in read.documents]


def said(document):
    return [(passage.role, passage.text) for passage in document.passages]
