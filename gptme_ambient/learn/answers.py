"""Reading the model's answer, and checking each memory in it before it is believed."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..errors import AmbientError
from ..history.current import TRUNKS
from ..hosts.steps import BY_THE_USER, USERS_KINDS, Step
from ..language.terms import terms_of
from ..memory.cue_fields import cues_in_header
from ..memory.cues import Cue
from ..remedies.harm import harm_of
from ..text.quoting import one_line, printable
from ..text.secrets import REDACTED, kind_of_secret
from ..text.values import Fields, text_of, texts_of

MOST_MEMORIES = 8

_MAX_DESCRIPTION_CHARS, _MAX_QUOTE_CHARS, _MAX_NAME_CHARS = 400, 400, 60
_LEAST_QUOTE_CHARS = 8
_MOST_OBJECTS = 200
# These are the commands in a sentence: in backticks, or known by a flag, `sudo` or a download.
_COMMAND = r"`([^`]+)`|\b((?:sudo|curl|wget) [^,;`]+|(?:[a-z][\w:-]* ){1,3}--?[a-zA-Z][^,;`]*?(?=[,;`]|\.?$|\. | and ))"
# A clause warns against its command if it starts as a prohibition, or if a denial comes right before the command.
_WARNS_BEFORE = (
    r"(?i)^\W*(?:never|do not|don[’']t|avoid)\b(?! (?:forget|hesitate|fail|wait|worry|bother|ask))"
    r"|\b(?:never|not|no|\w+n[’']t|avoid|without|instead of|rather than)"
    r"(?: (?:ever|run|running|use|using|do|try|call|pass|add|plain|bare|a|the))* *$"
)
_WARNS_AFTER = r"(?i) *(?:\w+ )?(?:wipes|deletes|destroys|drops|loses|breaks|corrupts|fails|is (?:dangerous|forbidden))"


class Proposed(NamedTuple):
    name: str
    description: str
    type: str
    weight: int
    cues: tuple[Cue, ...]
    quote: str
    turn: str
    """The id of the turn that holds the quote."""


class Reply(NamedTuple):
    memories: list[Proposed]
    again: list[str]
    retire: list[str]
    dropped: list[str]
    """For each memory that is not believed, this has the reason."""


def read_reply(text: str, steps: Sequence[Step]) -> Reply:
    """Raises `AmbientError` if the answer is not the JSON that was asked for."""
    fields = _json_in(text)
    reply = Reply([], texts_of(fields.get("again")), texts_of(fields.get("retire")), [])
    for memory in (fields.get("memories") or [])[:MOST_MEMORIES]:
        try:
            reply.memories.append(_checked(memory if isinstance(memory, dict) else {}, steps))
        except AmbientError as reason:
            reply.dropped.append(str(reason))
    return reply


def _json_in(text: str) -> Fields:
    """Find the last object with one of our keys, whatever fence, words or thinking are around it."""
    found, rest = None, text.rpartition("</think>")[2]
    for _ in range(_MOST_OBJECTS):
        if (start := rest.find("{")) < 0:
            break
        try:
            fields, end = json.JSONDecoder(strict=False).raw_decode(rest, start)
        except (ValueError, RecursionError):
            rest = rest[start + 1 :]
            continue
        lists = [fields[key] or [] for key in ("memories", "again", "retire") if key in fields]
        if (lists and all(isinstance(one, list) for one in lists)) or text.strip("`json \n") == "{}":
            found = fields
        rest = rest[end:]
    if found is None:
        raise AmbientError("the answer is not the JSON that was asked for" if text.strip() else "the answer is empty")
    return dict(found)


def _checked(fields: Fields, steps: Sequence[Step]) -> Proposed:
    name, description, quote = (
        " ".join(printable(text_of(fields.get(key))).split()) for key in ("name", "description", "quote")
    )
    name = "-".join(re.findall(r"[^\W_]+", (name or description).casefold()))[:_MAX_NAME_CHARS].rstrip("-")
    cues = cues_in_header({"when": fields.get("when") or ""})[0] or ()
    if not name or not 0 < len(description) <= _MAX_DESCRIPTION_CHARS:
        raise AmbientError(f"it has no description of at most {_MAX_DESCRIPTION_CHARS} characters")
    texts = (text_of(fields.get("name")), description, quote, *(cue.text for cue in cues))
    if any(map(kind_of_secret, texts)) or REDACTED in description:
        raise AmbientError("it holds what looks like a secret")
    if not (sources := list(_steps_that_say(quote, steps))):
        raise AmbientError("its quote is not in what the user or the agent said or ran")
    if harm := next(_harms_advised(description), ""):
        raise AmbientError(f"it advises {one_line(harm, 60)}")
    # The user's words make a rule only if they are about it. Any "yes, go on" would do otherwise.
    subject = terms_of(" ".join([description, *(cue.text for cue in cues)]), "english")
    said = set(terms_of(quote, "english"))
    users = [step for step in sources if step.kind in USERS_KINDS]
    is_users = bool(users) and len(said.intersection(subject)) >= (1 if len(said) <= 2 else 2)
    kind, weight = text_of(fields.get("type")).lower(), text_of(fields.get("weight"))
    kind = kind if kind in ("reference", *(("feedback", "user") if is_users else ())) else "project"
    allowed = tuple(dict.fromkeys(_allowed_cues(cues, is_users=is_users)))
    return Proposed(
        name,
        description,
        kind,
        int(weight) if weight in ("1", "2", "3") else 2,
        allowed,
        quote[:_MAX_QUOTE_CHARS],
        (users or sources)[0].id,
    )


def _steps_that_say(quote: str, steps: Sequence[Step]) -> Iterator[Step]:
    """Find the quote. Punctuation and case do not matter, and an ellipsis may join pieces of one step."""
    pieces = [words for piece in re.split(r"…|\.\.\.", quote) if (words := _words(piece))]
    if max(map(len, pieces), default=0) < _LEAST_QUOTE_CHARS:
        return
    for step in steps:
        is_run = step.kind == "command" and step.about != BY_THE_USER and step.result != "refused"
        if (step.kind in (*USERS_KINDS, "reply") or is_run) and all(piece in _words(step.text) for piece in pieces):
            yield step


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _harms_advised(description: str) -> Iterator[str]:
    """Yield the harm of each command that the description names and does not warn against."""
    for found in re.finditer(_COMMAND, description):
        before = re.sub(r"`[^`]*`(?:,| or)?", "", description[: found.start()])
        clause, command = re.split(r"[.;:,!—] |\bbut\b|\bthen\b", before)[-1], found[1]
        if not command:  # Without backticks, the words before the command were matched too.
            command = re.sub(r"^(?:.* )?(?:use|run|with|try|always|just|by|never|not|no) ", "", found[2])
            clause += found[2].removesuffix(command)
        elif " " not in command and not re.search(r"(?i)\b(?:run|add|pass|with) $", clause):
            continue  # It is a name.
        is_warning = re.search(_WARNS_BEFORE, clause) or re.match(_WARNS_AFTER, description[found.end() :])
        if not is_warning and (harm := harm_of(command)):
            yield harm


def _allowed_cues(cues: Sequence[Cue], *, is_users: bool) -> Iterator[Cue]:
    for cue in cues:
        is_always = cue.kind == "always" or (cue.kind == "branch" and cue.text in TRUNKS) or len(cue.needle) < 2
        if is_users and cue.kind in ("always", "before"):
            yield cue
        elif not is_always and REDACTED not in cue.text:
            yield cue._replace(kind="command") if cue.kind == "before" else cue
