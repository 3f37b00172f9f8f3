"""Words that read like a key, although no name or flag says that they are one."""

import re

from . import REDACTED

_SIGNS_IN = (
    r"(?i)(?<![\w-])(?:log-?in|sign-?in|auth\w*|unseal|unlock|[\w-]*(?:token|api-?key|password|secrets?))"
    r"(?: +[^\s|;&]+){1,4}"
)


def without_credentials(command: str) -> str:
    """Redact a credential that no flag or name labels, and only its place tells, as in `vault login TOKEN`."""

    def redacted(arguments: re.Match[str]) -> str:
        return re.sub(r"(?<= )[^\s|;&]+", lambda word: REDACTED if _is_opaque(word[0], 8) else word[0], arguments[0])

    return re.sub(_SIGNS_IN, redacted, command)


def without_opaque_words(text: str) -> str:
    """Redact any long word that reads like a key. If it is only a hash or an id, it was of that one task anyway."""
    return re.sub(r"[\w.+-]{20,}", lambda word: REDACTED if _is_opaque(word[0], 20) else word[0], text)


def _is_opaque(word: str, least: int) -> bool:
    """Whether it has a run of letters and digits that changes between the two too often to be a name."""
    word = word.strip("\"'")
    if len(word) < least or not re.fullmatch(r"\w[\w.+=!@#%^*~-]*", word):
        return False
    changes = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z](?![a-z]{2})", word))
    return changes >= 3 or bool(re.match(r"(?:hv[sbr]|[sbr])\.\w{8}", word))
