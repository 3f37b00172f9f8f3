"""Pairing a conversation's failed commands with what got past them."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ..history.records import Record
from ..hosts.steps import Step
from ..text.secrets.opaque import without_opaque_words
from ..text.shell import Part, parse
from .changes import Change, change_between, is_unknown_tool, names
from .harm import harm_of
from .reactions import does_something, explanation_in, reason_for_refusal, rebuke_of
from .remedy import Remedy, form_of
from .retries import MAX_STEP_CHARS, is_the_task, sets_up, signature_of_step, success_after
from .signatures import branches_in

MAX_COMMAND_CHARS = 200

_MOST_STEPS_AFTER = 400
_ATTEMPTS = 3


class Objection(NamedTuple):
    """The user refused or rebuked an attempt to get past an error."""

    to: str
    """What was attempted, in words."""
    words: str
    gist: str = ""
    """The gist of the remedy, by which the same one is known in other conversations."""


class Failure(NamedTuple):
    """A command that failed, and what came of it."""

    signature: str
    """The same for the same error, whatever its paths, numbers and times."""
    command: str
    """The part that failed, on one line."""
    error: str
    remedy: Remedy | None
    time: float
    turn: str
    objection: Objection | None = None
    form: str = ""
    """What `forms_of` gives for a later command that is run in the same way."""
    may_be_foreign: bool = False
    """Whether it may have happened on another machine, since its record has no transcript here."""

    @property
    def id(self) -> str:
        """Short, and the same wherever this error had this remedy."""
        told = self.remedy.gist if self.remedy else self.objection.gist if self.objection else ""
        return f"{zlib.crc32(f'{self.signature} {told}'.encode(errors='replace')) & 0xFFFFF:05x}"

    @classmethod
    def from_json(cls, fields: Any) -> Failure:
        failure = cls(**fields)
        remedy, objection = failure.remedy, failure.objection
        return failure._replace(
            remedy=remedy and Remedy.from_json(remedy), objection=objection and Objection(*objection)
        )


def failures_of(record: Record) -> Iterator[Failure]:
    turn, has_edited = "", False
    for at, step in enumerate(record.steps):
        if step.kind == "request":
            turn, has_edited = step.id, False
        has_edited = has_edited or step.kind == "edit"
        if step.result == "failed" and (signature := signature_of_step(step)) and (suspects := suspects_of(step)):
            failure = Failure(signature, _in_a_line(suspects[-1]), step.error, None, step.time, turn)
            failure = failure._replace(may_be_foreign=not record.transcript)
            yield _with_sequel(failure, step, suspects, record.steps[at + 1 : at + _MOST_STEPS_AFTER], has_edited)


def suspects_of(failed: Step) -> list[Part]:
    """The parts of a command that may have failed: the ones that the error names, or else all that do something."""
    error, parts = failed.error, [part for part in parse(failed.text) if part.tool]
    label = error.partition(": ")[0].rpartition("/")[2]
    if named := [part for part in parts if part.tool == label or is_unknown_tool(error, part)]:
        parts = named
    parts = [part for part in parts if part.tool != "cd"] or parts
    at_work = [part for part in parts if not part.only_looks]
    leading = [part for part in parts if not part.is_piped]
    parts = at_work or leading or parts
    said = f"{error.partition(chr(10))[0]} {failed.output}"
    return [part for part in parts if any(names(said, word) for word in part.words[part.start + 1 :])] or parts


def forms_of(part: Part) -> tuple[str, str]:
    """How it is run, without and with what it is run on."""
    manner = [value.partition("=")[0] for at, value in enumerate(part.values) if at < part.start or value[:1] == "-"]
    place = "cd" if part.folder else ""
    return " ".join([place, part.job, *sorted(manner)]), " ".join([place, *part.values])


def _with_sequel(failure: Failure, failed: Step, suspects: list[Part], after: Sequence[Step], edited: bool) -> Failure:
    success = success_after(failed, suspects, after)
    objection = _objection(failed, suspects, after, success.at if success else len(after))
    if not success:
        return failure._replace(objection=objection)
    remedy = _for_any_task(success.remedy, failed)
    remedy = remedy._replace(reason=explanation_in(after[: success.at], failed.error, remedy.gist))
    attempt = " ".join([*remedy.steps, *remedy.change.added])
    is_risky = bool(success.harm) or remedy.skips_a_check
    if words := rebuke_of(attempt, after[success.at + 1 :], is_risky=is_risky, has_edited=edited):
        return failure._replace(objection=Objection(success.harm or _attempt_in_words(remedy), words, remedy.gist))
    if success.harm:
        return failure._replace(objection=objection)
    old, new = forms_of(success.old), forms_of(success.new)
    form = old[1] if remedy.change and old[0] == new[0] else old[0]
    return failure._replace(command=_in_a_line(success.old), remedy=remedy, objection=objection, form=form)


def _objection(failed: Step, suspects: list[Part], after: Sequence[Step], end: int) -> Objection | None:
    """The user's refusal of one of the first attempts before `end`, or their rebuke of one that did harm."""
    attempts = [at for at, step in enumerate(after[:end]) if step.kind in ("edit", "request") or does_something(step)]
    for at in attempts[:_ATTEMPTS]:
        step, later = after[at], after[at + 1 :]
        if step.kind != "command":
            break
        harm, parts = harm_of(step.text, failed.text), parse(step.text)
        if step.result != "refused":
            if harm and (words := rebuke_of(step.text, later, is_risky=True, has_edited=False)):
                return Objection(harm, words)
        elif not any(one.text == step.text and one.result == "passed" for one in later):
            changes = (change_between(old, new, failed.error, is_next=False) for old in suspects for new in parts)
            change = next(filter(None, changes), Change())
            steps = [part.pipeline for part in parts if sets_up(part) and not is_the_task(part) and not change]
            remedy, words = _for_any_task(Remedy(steps[:1], "", change), failed), reason_for_refusal(later)
            # With no reason given, the user may only have wanted to say something else.
            if harm or (words and 0 < len(remedy.gist) <= MAX_STEP_CHARS):
                return Objection(harm or _attempt_in_words(remedy), words, remedy.gist)
    return None


def _attempt_in_words(remedy: Remedy) -> str:
    attempts = [*remedy.steps, *([form_of(remedy.change, "")] if remedy.change else [])]
    return " and ".join(f"`{attempt}`" for attempt in attempts or [remedy.gist])


def _for_any_task(remedy: Remedy, failed: Step) -> Remedy:
    """With placeholders for that day's branch and processes, and without anything that reads like a key."""
    branches = {failed.branch, *branches_in(failed.error)} - {"", "main", "master", "develop", "HEAD"}
    if remedy.change.job in ("git checkout", "git switch"):
        branches |= {name for flag, name in pairwise(remedy.change.words) if flag in ("-b", "-c") and name}

    def general(text: str, is_of_git: bool) -> str:
        if is_of_git:
            for branch in sorted(branches, key=len, reverse=True):
                text = re.sub(rf"(?<![\w.-]){re.escape(branch)}(?![\w./-])", "BRANCH", text)
        return without_opaque_words(re.sub(r"(\bkill(?: -\w+)?)(?: \d+)+", r"\1 PID", text))

    change, is_of_git = remedy.change, remedy.change.job.startswith(("git ", "gh "))
    words, added = ([general(word, is_of_git) for word in some] for some in (change.words, change.added))
    steps = [general(step, "git " in step) for step in remedy.steps]
    return remedy._replace(steps=steps, change=change._replace(words=words, added=added))


def _in_a_line(part: Part) -> str:
    # A script or a long message would take the room of the words after it.
    words = ["'…'" if len(word) > 60 and " " in word else word for word in part.words]
    line = " ".join(" ".join([*(["cd", part.folder, "&&"] if part.folder else []), *words]).split())
    return line if len(line) <= MAX_COMMAND_CHARS else line[: MAX_COMMAND_CHARS - 1] + "…"
