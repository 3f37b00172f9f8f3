"""The `when` of a memory: reading it from a header, and taking it from a command line or a caller."""

import re
from collections.abc import Iterable, Iterator, Mapping

from ..errors import AmbientError
from ..text.quoting import one_line
from ..text.values import Fields, text_of, truth_of, values_named
from .cues import KINDS, Cue

MAX_CUES = 40
MAX_CUE_CHARS = 200
NO_CUES = "none"

When = Mapping[str, object] | Iterable[str]
"""A mapping as in a header, or texts such as `command=bun test`."""


def cues_in_header(fields: Fields) -> tuple[tuple[Cue, ...] | None, tuple[str, ...]]:
    """Return the cues, and what is wrong with the others. The cues are None if no `when` can be used."""
    when = next(iter(values_named(fields, "when")), "")
    if not (when or isinstance(when, dict)):
        return None, ("`when` is empty; indent its cues under it",) if "when" in fields else ()
    cues, problems = _read(when if isinstance(when, dict | list) else [when])
    return None if problems and not cues else cues, problems


def checked_cues(when: When) -> tuple[Cue, ...]:
    """Raises `AmbientError` for a cue that cannot be used."""
    cues, problems = _read([when] if isinstance(when, str) else when)
    if problems:
        raise AmbientError(problems[0])
    return cues


def as_fields(cues: Iterable[Cue]) -> Fields:
    """Lay out cues as a header does."""
    fields: Fields = {}
    for cue in cues:
        fields[cue.kind] = True if cue.kind == "always" else [*fields.get(cue.kind, ()), cue.text]
    return fields


def _read(when: Mapping[str, object] | Iterable[object]) -> tuple[tuple[Cue, ...], tuple[str, ...]]:
    cues: dict[Cue, None] = {}
    problems = []
    for kind, text in _pairs(when):
        if problem := _problem_with(kind, text):
            problems.append(problem)
        elif kind != "always":
            cues[Cue(kind, text)] = None
        elif truth_of(text):
            cues[Cue(kind)] = None
    if len(cues) > MAX_CUES:
        problems.append(f"a memory can have at most {MAX_CUES} cues")
    return tuple(cues)[:MAX_CUES], tuple(problems)


def _pairs(when: Mapping[str, object] | Iterable[object]) -> Iterator[tuple[str, str]]:
    if isinstance(when, Mapping):
        for kind, values in when.items():
            for value in values if isinstance(values, list | tuple) else [values]:
                if isinstance(value, dict):  # YAML reads `- error: no disk` as a mapping.
                    value = ", ".join(f"{name}: {text_of(rest)}" for name, rest in value.items())
                yield str(kind).strip().lower(), " ".join(text_of(value).strip("“”").split())
        return
    for item in when:
        if isinstance(item, dict):
            yield from _pairs(item)
        elif text_of(item).lower() != NO_CUES:
            kind, has_value, text = text_of(item).partition("=")
            yield from _pairs({kind: text if has_value or kind.lower() != "always" else "true"})


def _problem_with(kind: str, text: str) -> str:
    if kind not in KINDS:
        return f"unknown kind of cue {one_line(kind, 60)!r}; write KIND=CUE with one of {', '.join(KINDS)}"
    if kind == "always":
        return "" if truth_of(text) is not None else f"the cue `always` is true or false, not {one_line(text, 60)!r}"
    if len(text) > MAX_CUE_CHARS:
        return f"a `{kind}` cue is longer than the limit of {MAX_CUE_CHARS} characters"
    if kind != "output" and text.startswith("[") and "]" not in text:
        return f"the list of `{kind}` cues is not closed"
    if not text or (kind == "prompt" and not re.search(r"\w", text)):
        return f"a `{kind}` cue has nothing to look for; write {kind}=CUE"
    return ""
