"""Topics whose notes are boosted when the work touches them."""

from ..errors import AmbientError
from ..language.terms import terms_of
from ..project import Project
from ..text.secrets import kind_of_secret
from .rankers import Candidate

MAX_TOPIC_CHARS = 200


def read_topics(project: Project) -> list[str]:
    return list(project.read_state("subscriptions").values())


def set_subscription(project: Project, topic: str, *, subscribed: bool) -> str:
    """Start or end a subscription, and return its topic as stored."""
    topic = " ".join(topic.split())
    if len(topic) > MAX_TOPIC_CHARS:
        raise AmbientError(f"the topic is longer than the limit of {MAX_TOPIC_CHARS} characters")
    if kind := kind_of_secret(topic):
        raise AmbientError(f"the topic holds what looks like {kind}")
    if subscribed and not terms_of(topic):
        raise AmbientError(f"the topic {topic!r} has no word to search for")
    if not subscribed and topic.casefold() not in project.read_state("subscriptions"):
        raise AmbientError(f"there is no subscription to {topic!r}")
    project.update_state("subscriptions", {topic.casefold(): topic if subscribed else None})
    return topic


def is_subscribed(candidate: Candidate, topics: list[set[str]]) -> bool:
    """Whether the document holds the terms of a topic that its query holds too."""
    return any(terms <= candidate.query.counts.keys() and terms <= candidate.hit.counts.keys() for terms in topics)
