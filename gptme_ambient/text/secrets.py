"""Finding and removing credentials."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

REDACTED = "[REDACTED]"


class _Rule(NamedTuple):
    kind: str
    # Lower-case text without which the pattern cannot match: most notes never pay for the pattern.
    clues: tuple[str, ...]
    pattern: str
    confirms: Callable[[re.Match[str]], bool] = lambda found: True


def _is_random(value: str) -> bool:
    """Whether a run of characters looks generated, unlike words joined by dashes."""
    return any(
        len(run) >= 20 or (len(run) >= 12 and not (run.isalpha() and run.islower()))
        for run in re.split(r"[-_.]", value)
    ) or bool(re.search(r"\d", value) and re.search(r"[A-Z]", value) and re.search(r"[a-z]", value))


def _is_literal(value: str) -> bool:
    """Whether a value is written out, unlike a variable, a call, a path or a placeholder."""
    return not re.match(
        r"\$[({A-Z_]|\$[a-z_]+$|%[(\w]+[%)]|[<{\[(]|[~.]*/[\w.-]+/|https?://|[*x.…_-]+$|[A-Za-z_.]+[(\[]"
        r"|(?i:your|example|placeholder|redacted)|[A-Z]+(?:_[A-Z]+)+$|[a-z_]+(?:\.[A-Za-z_]+)+$",
        value,
    )


_NOT_PASSWORDS = frozenset(
    "none null true false required optional string password secret unset empty hidden missing reset "
    "changed unchanged stored rotated expired unknown incorrect invalid".split()
)


def _is_assigned_secret(found: re.Match[str]) -> bool:
    value, is_password = found["secret"].rstrip("."), found["name"].lower().startswith(("pass", "pwd"))
    if not _is_literal(value) or value.lower() in _NOT_PASSWORDS:
        return False
    is_words = bool(re.fullmatch(r"[^\W\d_]+(?:[-_ /][^\W\d_]+)*", value)) and value[1:].islower()
    is_shell = found["sign"] == "=" and found["name"].isupper()
    if is_password:
        ends_line = bool(re.match(r"[ \t]*(?:\n|$)", found.string[found.end() : found.end() + 20]))
        return len(value) >= 4 and (not is_words or bool(found["quote"]) or "=" in found["sign"] or ends_line)
    if is_words:
        return _is_random(value) or (len(value) >= 12 and (is_shell or bool(found["quote"])))
    return len(value) >= 8 and bool(re.search(r"[A-Za-z]", value)) and " " not in value


_START = r"(?<![A-Za-z0-9_-])"
_RULES = (
    _Rule(
        "a private key",
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,8}-----"
        r"(?:(?:[\s>]|\\n)+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+(?=\n|\\n)|(?:Proc-Type|DEK-Info|Version): .*))*"
        r"(?:(?:[^-]|-(?!----)){0,8000}-----END [A-Z0-9 ]{0,46}-----)?)",
    ),
    _Rule(
        "a password in a URL",
        ("@",),
        r"://[^\s:/]{0,200}:(?!\d+/)(?P<secret>[^\s/]{1,200})@(?=[\w\[])",
        lambda found: _is_literal(found["secret"]),
    ),
    _Rule(
        "an authorization header",
        ("bearer ", ": basic "),
        r"(?i:bearer|authorization: basic) (?P<secret>[\w.~+/=-]{12,})",
        lambda found: _is_literal(found["secret"]) and _is_random(found["secret"]),
    ),
)
_TOKEN_RULES = (
    _Rule(
        "a provider token",
        ("sk-", "k_live_", "k_test_", "whsec_", "hf_", "npm_", "gsk_", "xai-", "pypi-", "r8_", "dop_v1_"),
        _START + r"(?P<secret>(?:sk-|[sr]k_(?:live|test)_|whsec_|hf_|npm_|gsk_|xai-|pypi-|r8_|dop_v1_)"
        r"(?P<key>[A-Za-z0-9_-]{16,}))",
        lambda found: _is_random(found["key"]),
    ),
    _Rule(
        "a provider token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "xox", "xapp-", "akia", "asia", "aiza"),
        _START + r"(?P<secret>gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{20,}|glpat-[\w-]{16,}"
        r"|(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,})",
    ),
    _Rule(
        "a provider token",
        ("ya29.", "sg.", ":aa", "age-secret"),
        _START + r"(?P<secret>ya29\.[\w-]{20,}|SG\.[\w-]{16,80}\.[\w-]{16,}|\d{8,10}:AA[\w-]{30,}"
        r"|AGE-SECRET-KEY-1\w{40,})",
    ),
    _Rule(
        "a webhook address",
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<secret>[\w/-]{24,})",
    ),
    _Rule("a JWT", ("eyj",), _START + r"(?P<secret>eyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*)"),
)
_ASSIGNMENT = (
    r"(?P<name>(?i:pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd)|secret|token|credentials?"
    r"|(?:(?<=api)|(?<=(?:api)[ _-])|(?<=(?:secret|access)[_-])|(?<=(?:private|signing)[_-])"
    r"|(?<=encryption[_-])|(?<=secret|access))key))"
    r"""["'`*]{0,2}(?P<sign>[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20})(?:\*\*[ \t]?)?(?P<quote>["'`])?"""
    r"""(?P<secret>(?(quote)[^\n"'`]{1,2000}|[^\s"'`,;=][^\s"'`]{0,2000}(?<![,;)])))"""
)
_TOKEN_MASK = bytes(ord("x" if chr(byte).isalnum() or chr(byte) in "_-./:" else " ") for byte in range(256))
_SHORTEST_TOKEN = b"x" * 15
_ASSIGNED_NAMES = ("pass", "pwd", "secret", "token", "credential", "key")


def _assignments(text: str, lowered: str) -> Iterator[re.Match[str]]:
    """Try the pattern only where a name stands: searching with it is 20 times slower."""
    if len(lowered) != len(text):
        yield from re.finditer(_ASSIGNMENT, text)
        return
    for name in _ASSIGNED_NAMES:
        position = lowered.find(name)
        while position >= 0:
            after = lowered[position : position + 36]
            if (":" in after or "=" in after) and (found := re.compile(_ASSIGNMENT).match(text, position)):
                yield found
            position = lowered.find(name, position + 1)


def _long_runs(text: str) -> str:
    """The stretches that are long enough to be a token: a small part of any prose."""
    data = text.encode("ascii", "replace")
    mask, runs, end = data.translate(_TOKEN_MASK) + b" ", [], 0
    while (start := mask.find(_SHORTEST_TOKEN, end)) >= 0:
        end = mask.find(b" ", start)
        runs.append(text[start:end])
    return " ".join(runs)


def _secrets(text: str) -> Iterator[tuple[int, int, str]]:
    lowered = text.lower()
    for rules, clue_text in ((_RULES, lowered), (_TOKEN_RULES, _long_runs(lowered))):
        for rule in rules if clue_text else ():
            if any(map(clue_text.__contains__, rule.clues)):
                for found in re.finditer(rule.pattern, text):
                    if rule.confirms(found):
                        yield *found.span("secret"), rule.kind
    for found in _assignments(text, lowered):
        if _is_assigned_secret(found):
            yield *found.span("secret"), "an assigned password or key"


def kind_of_secret(text: str) -> str | None:
    """What kind of secret the text holds, if any, in words that do not reveal it."""
    return next((kind for _, _, kind in _secrets(text)), None)


def redact(text: str) -> str:
    """Replace each secret. Line numbers stay as they were."""
    pieces, kept_from = [], 0
    for start, end, _ in sorted(_secrets(text)):
        if start >= kept_from:
            pieces += [text[kept_from:start], REDACTED]
        pieces.append("\n" * text.count("\n", max(start, kept_from), end))
        kept_from = max(kept_from, end)
    return "".join(pieces) + text[kept_from:]
