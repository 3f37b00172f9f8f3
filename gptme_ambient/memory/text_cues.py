"""The cues of a memory that has no `when`: the commands and paths in its backticks, and the errors that it quotes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..text.cleaning import clean
from ..text.markdown import without_comments
from ..text.shell import LOOKING_TOOLS, parse
from .cue_fields import MAX_CUE_CHARS, MAX_CUES
from .cues import Cue
from .entries import Entry, is_log

_MAX_BODY_CHARS = 20_000
_LEAST_ERROR_CHARS = 8
_QUOTED = r'``\s?(.+?)\s?``|`([^`]+)`|["“]([^"“”]{8,200})["”]'
_ERROR = (
    r"\w(?:Error|Exception)\b|\bE[A-Z]{5,}\b|\bERR_\w|(?i:\berror\b|\bfail(?:ed|s|ure)\b|\bfatal\b|\bpanic\b|\bcannot\b"
    r"|\bcan't\b|\bcould ?n[o']t\b|\bunable to\b|\bnot (?:found|a|permitted|allowed|supported|defined|set)\b"
    r"|\bno (?:such|module|matches|space)\b|\bdenied\b|\brefused\b|\btimed out\b|\binvalid\b|\bundefined\b"
    r"|\bunknown\b|\bunexpected\b|\bunrecogni[sz]ed\b|\bmissing\b|\bis locked\b|\balready (?:in use|exists)\b"
    r"|\bdoes ?n[o']t exist\b|\bexceeded\b|\bmismatch\b|\bconflict\b|\bfault\b|\bout of memory\b)"
)
_PLACEHOLDER = r"\.\.\.|…|<[^<>]*>|\{[^{}]*\}|\b[NX]\b"
_PATH = r"(?:[\w.@~*\[\]-]*/)+[\w.@*\[\]-]*|[\w.*-]*\.[a-z][a-z\d]{0,5}|[A-Z][a-z]+file"
# What these do depends on their first argument, so that is part of the cue.
_GENERAL_TOOLS = r"python[\d.]*|node|ruby|perl|sh|bash|zsh|source|rm|cp|mv|curl|ssh|git|docker|make|export"
# Without backticks, only a well-known program that is said to be run is taken for a command.
_PLAIN_COMMAND = (
    r"\b(?i:run|running|use|using|plain|bare) ((?:git|gh|npm|pnpm|yarn|bun|deno|cargo|pip|uv|poetry|docker|kubectl"
    r"|helm|terraform) (?!(?:and|or|for|to|in|on|with|as|at|not|here|instead|only|when|if)\b)[a-z][\w:-]*\w)"
)


def cues_of(entry: Entry) -> tuple[Cue, ...]:
    """Return the cues that give a memory. None of them holds a secret or private text."""
    if entry.cues is not None:
        return tuple(cue for cue in entry.cues if clean(cue.text) == cue.text)
    return () if is_log(entry) else _cues_in_text(clean(entry.description), clean(entry.body))


def _cues_in_text(description: str, body: str) -> tuple[Cue, ...]:
    found: dict[tuple[str, str], Cue] = {}
    for text, is_body in ((description, False), (without_comments(body)[:_MAX_BODY_CHARS], True)):
        for sentence, following in pairwise([*_sentences(text), ""]):
            for kind, cue in _cues_in(sentence):
                # What to do about an error usually comes in the next sentence.
                told = f"{sentence} {following}".strip() if kind == "output" else sentence
                if len(cue) <= MAX_CUE_CHARS:
                    found.setdefault((kind, cue.casefold()), Cue(kind, cue, True, told if is_body else ""))
    return tuple(found.values())[:MAX_CUES]


def _sentences(text: str) -> Iterator[str]:
    """A line of a shell block counts as a sentence in backticks, and other blocks of code are passed over.

    An item of a list or a line of a block comes with the heading or the words that lead up to it, such as "Never run:".
    """
    lead = ""
    for at, block in enumerate(re.split(r"(?m)^[ \t]*(?:```|~~~)", text)):
        if at % 2:
            language, _, code = block.partition("\n")
            lines = code.replace("\\\n", " ").split("\n") if language.strip() in ("", "sh", "bash", "shell") else []
            yield from (f"{lead}`{line.strip()}`" for line in lines if line.strip() and line.strip()[0] != "#")
            continue
        for paragraph in map(str.strip, re.split(r"\n\s*\n|\n(?=\s*(?:[-*+>] |#+ |\d+\. |\*\*))", block)):
            mark = re.match(r"[-*+>] |#+ |\d+\. |", paragraph)
            assert mark
            words = " ".join(paragraph[mark.end() :].split())
            sentences = [one.strip() for one in re.findall(r"(?:`[^`]*`|[^.!?]|[.!?](?!\s))+[.!?]?", words)]
            is_item = bool(mark[0]) and mark[0][0] != "#"
            yield from (f"{lead}{sentence}" if is_item else sentence for sentence in sentences)
            if sentences and (mark[0].startswith("#") or words.rstrip("*").endswith(":")):
                lead = f"{sentences[-1].strip('*:')}: "
            elif sentences and not is_item:
                lead = ""


def _cues_in(sentence: str) -> Iterator[tuple[str, str]]:
    yield from (("command", command) for command in re.findall(_PLAIN_COMMAND, sentence))
    for found in re.finditer(_QUOTED, sentence):
        span, is_code = (found[1] or found[2] or found[3]).strip().removeprefix("$ "), not found[3]
        path = re.sub(r":\d+(?:[-:]\d+)?$|::.*", "", span)
        if is_code and re.fullmatch(_PATH, path):
            if re.search(r"\w\w", path):
                yield "file", path
        elif re.search(_ERROR, re.sub(r" --?\w.*", "", span)) and not (is_code and _is_one_word_of_code(span)):
            literal = max(re.split(_PLACEHOLDER, span), key=len).strip(" .,:")
            if len(literal) >= _LEAST_ERROR_CHARS:
                yield "output", literal
        elif is_code and (" " in span or re.search(r"(?i)\b(?:run|running|use|plain) $", sentence[: found.start()])):
            yield from (("command", command) for command in _commands_in(span))


def _is_one_word_of_code(span: str) -> bool:
    """A name such as `TypeError` or `on_error` is in many outputs. A code such as `EADDRINUSE` is not."""
    return " " not in span and not span.isupper()


def _commands_in(span: str) -> Iterator[str]:
    """Yield each program with its subcommands. The options are left out, since forgetting one is the usual mistake."""
    for part in parse(re.sub(r"<[\w -]+>", "…", span)):
        arguments = part.values[part.start + 1 :]
        if not re.fullmatch(r"[a-z][\w.-]+", part.tool) or part.tool in LOOKING_TOOLS | {"cd"} or "=" in arguments:
            continue
        if part.verbs or not re.fullmatch(_GENERAL_TOOLS, part.tool):
            yield part.job
        elif first := next((at for at, word in enumerate(arguments, 1) if word[:1] != "-"), 0):
            yield " ".join([part.tool, *arguments[:first]])
