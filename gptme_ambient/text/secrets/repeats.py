"""The secrets that a person has given in one conversation, which are redacted wherever it repeats them."""

import re
from collections.abc import Iterable, Sequence

from ..private import private_spans
from . import REDACTED, secrets_in
from .answers import ORDINARY_WORDS, chosen_words, names_a_secret, secrets_in_answer

_SHORTEST, _LONGEST = 4, 400
# Further on, a message is pasted material.
_TYPED_CHARS = 2_000
_TAG = r"</?(?i:private|pasted_content)\b[^<>]*>"


def answered_secrets(message: str, questions: Sequence[str]) -> list[str]:
    """Return the secrets with which a person answers the agent's last few messages. The latest of these comes first."""
    answer = re.sub(_TAG, " ", message[:_TYPED_CHARS]).strip()
    found = secrets_in_answer(questions[0], answer) if questions else []
    # A second try, or a password that took a while to find, comes alone and with no new question.
    if len(answer.split()) <= 3 and any(map(names_a_secret, questions)):
        found += [word for word in chosen_words(answer) if not any(word in question for question in questions)]
    return found


def marked_secrets(message: str) -> list[str]:
    """Return the secrets that a message marks by itself: by their form, their name or `<private>` tags."""
    message = message[:_TYPED_CHARS]
    # No value may hold a tag, since redacting the tag would expose the private text after it.
    values = [value.rstrip(".,;:") for value in secrets_in(re.sub(_TAG, " ", message))]
    # In pasted settings, a password that is a mere word tends to be the name of the project or of its database.
    values = [value for value in values if not (value.isalpha() and value.islower() and "\n" in message.strip())]
    values += [re.sub(_TAG, "", message[start:end]).strip().rstrip(".") for start, end in private_spans(message)]
    return [value for value in values if value.lower() not in ORDINARY_WORDS]


class KnownSecrets:
    """The values are held only in memory, and must never be stored."""

    def __init__(self) -> None:
        self._values: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return bool(self._values)

    def add(self, values: Iterable[str]) -> bool:
        """Return whether any of them is new."""
        new = {value for value in values if _SHORTEST <= len(value) <= _LONGEST and value not in REDACTED}
        new -= self._values
        self._values |= new
        if new:
            self._pattern = re.compile("|".join(map(_pattern_of, sorted(self._values, key=len, reverse=True))))
        return bool(new)

    def redact(self, text: str) -> str:
        return self._pattern.sub(REDACTED, text) if self._pattern else text


def _pattern_of(value: str) -> str:
    """Match a value as it was typed, escaped for a shell or encoded for a URL."""
    pattern = "".join(
        character if character.isalnum() else rf"(?:\\?{re.escape(character)}|(?i:%{ord(character):02x}))"
        for character in value
    )
    if value.isalpha() or value.isdigit():  # It may be a part of another word or number.
        return rf"(?:(?<![A-Za-z0-9])|(?<=-[A-Za-z]|\\n)){pattern}(?![A-Za-z0-9])"
    return pattern
