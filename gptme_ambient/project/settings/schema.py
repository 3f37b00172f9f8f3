"""Every setting, with its default and the values that it takes."""

from collections.abc import Callable
from typing import NamedTuple

from ...text.values import text_of, truth_of

SURFACE_NAMES = ("journal", "tasks", "email", "messages", "dispatch", "queue")
LEARNING_CLIENTS = ("gptme", "claude", "codex", "opencode")
USERS_OWN = ("sync_folder", "learn_with", "learn_model", "learn_calls_a_day", "learn_timeout")
"""These settings send text away or spend money, so a project's files can only set them to `""`."""

_TOKENS_AFTER_THE_OPENING = 1500


class Settings(NamedTuple):
    """`[plugin.ambient]`. None stands for `"auto"`."""

    sources: tuple[str, ...] = ("journal", "knowledge")
    exclude: tuple[str, ...] = ()
    conversations: bool | None = None
    conversation_hosts: tuple[str, ...] | None = None
    keep_conversations: bool = True
    commits: bool | None = None
    on_failure: bool = True
    max_results: int = 3
    max_tokens: int = 1000
    max_conversation_tokens: int | None = None
    max_age_days: int = 0
    min_similarity: float | None = None
    ranker: str = "tfidf"
    semantic: bool = False
    semantic_model: str | None = None
    per_turn: bool | None = None
    cooldown_turns: int = 50
    memory_dir: str | None = None
    sync_folder: str = ""
    learn_with: str | tuple[str, ...] = ""
    """This is empty, a client's name, or a command."""
    learn_model: str | None = None
    learn_calls_a_day: int = 30
    learn_timeout: float = 180.0
    pending_limit: int = 5
    people: tuple[str, ...] = ()
    surfaces: tuple[tuple[str, str], ...] = ()
    deadline: float = 2.0
    subagents: bool = False
    holdout: float = 0.0

    @property
    def conversation_budget(self) -> int:
        """In tokens, for all that one conversation is given from the past."""
        budget = self.max_conversation_tokens
        return self.max_tokens + _TOKENS_AFTER_THE_OPENING if budget is None else budget


Reader = Callable[[object], object]


def _switch(value: object) -> bool:
    truth = truth_of(value)
    if truth is None:
        raise ValueError("true or false")
    return truth


def _number(kind: type[float], least: float, most: float) -> Reader:
    def read(value: object) -> float:
        try:
            number = float(text_of(value))
        except ValueError:
            number = least - 1
        if not least <= number <= most or kind(number) != number:
            raise ValueError(f"a {'whole ' * (kind is int)}number from {least:g} to {most:g}")
        return kind(number)

    return read


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("text in quotes")
    return value.strip()


def _texts(value: object) -> tuple[str, ...]:
    try:
        return tuple(map(_text, value if isinstance(value, list) else [value]))
    except ValueError:
        raise ValueError("a list of texts in quotes") from None


def _hosts(value: object) -> tuple[str, ...]:
    return tuple(host.lower() for host in _texts(value))


def _ranker(value: object) -> str:
    if text_of(value).lower() not in ("tfidf", "sklearn"):
        raise ValueError('"tfidf" or "sklearn"')
    return text_of(value).lower()


def _learner(value: object) -> str | tuple[str, ...]:
    if value in ("", []) or truth_of(value) is False:
        return ""
    if isinstance(value, list) and value[0] and all(isinstance(word, str) and "\0" not in word for word in value):
        return tuple(value)
    if text_of(value).lower() not in LEARNING_CLIENTS:
        raise ValueError(f"one of {', '.join(LEARNING_CLIENTS)}, or a command as a list of texts in quotes")
    return text_of(value).lower()


def _surfaces(value: object) -> tuple[tuple[str, str], ...]:
    if not isinstance(value, dict) or not set(value) <= set(SURFACE_NAMES):
        raise ValueError(f"a table of folders or globs under the names {', '.join(SURFACE_NAMES)}")
    return tuple((name, pattern) for name, patterns in value.items() for pattern in _texts(patterns))


def _or_auto(read: Reader) -> Reader:
    return lambda value: None if text_of(value).lower() == "auto" else read(value)


READERS: dict[str, Reader] = {
    "sources": _texts,
    "exclude": _texts,
    "conversations": _or_auto(_switch),
    "conversation_hosts": _or_auto(_hosts),
    "keep_conversations": _switch,
    "commits": _or_auto(_switch),
    "on_failure": _switch,
    "max_results": _number(int, 0, 20),
    "max_tokens": _number(int, 50, 20_000),
    "max_conversation_tokens": _or_auto(_number(int, 0, 1_000_000)),
    "max_age_days": _number(int, 0, 100_000),
    "min_similarity": _or_auto(_number(float, 0, 1)),
    "ranker": _ranker,
    "semantic": _switch,
    "semantic_model": _or_auto(_text),
    "per_turn": _or_auto(_switch),
    "cooldown_turns": _number(int, 1, 100_000),
    "memory_dir": _or_auto(_text),
    "sync_folder": lambda value: "" if value == "" else _text(value),
    "learn_with": _learner,
    "learn_model": _or_auto(_text),
    "learn_calls_a_day": _number(int, 0, 10_000),
    "learn_timeout": _number(float, 0.1, 3600),
    "pending_limit": _number(int, 0, 100_000),
    "people": _texts,
    "surfaces": _surfaces,
    "deadline": _number(float, 0.001, 600),
    "subagents": _switch,
    "holdout": _number(float, 0, 1),
}
