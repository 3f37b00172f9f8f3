"""Following the steps after a failed command until its job passes, to tell what that is owed to."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..history.error_lines import LOCATED, MISSING, USAGE
from ..hosts.steps import Step
from ..text.shell import Part, parse
from .changes import SETS_UP, Change, change_between, names
from .harm import ANOTHER_TARGET, harm_of
from .remedy import Remedy
from .signatures import is_generic, last_name, names_in, sign

MAX_STEP_CHARS = 160

# How many commands later a success can still be put down to what was done. One that only looks counts as a third.
_REACH = 20
_MAX_STEPS = 2
_IS_THE_TASK = (
    r"\bgit (?:add|commit|tag|checkout -b|switch -c|stash (?:pop|apply))\b|\bg(?:h|lab) (?:api|pr|mr|issue|release)\b"
    r"|(?<!migrate )\b(?:deploy|publish|curl|ssh|scp)(?!\S)|^\w+=\S*$"
    r"|^(?:\S*python[\d.]*|node|ruby|perl) (?:-[ce]? |<<)"
)
_CHECKS = r"\b(?:pytest|unittest|jest|vitest|rspec|test|lint|ruff|black|mypy|prettier|eslint|tsc|typecheck|vet|check)\b"
_MENDS = r"\b(?:fix|fmt|format|write)\b"
_RUNS_A_SCRIPT = r"^(?:\S*/\S+|make|just|task|rake|(?:ba)?sh|npm|pnpm|yarn|bun|mise)(?: |$)|\bbuild\b"
_CHANGES_FILES = r"\bgit (?:stash|checkout|switch|reset|revert|merge|rebase|pull)\b"
_SETTINGS_FILE = r"(?:^|/)\.env[\w.]*$|\.(?:toml|ya?ml|ini|cfg|conf)$|(?:package|tsconfig)\.json$|rc$"


class Success(NamedTuple):
    old: Part
    new: Part
    remedy: Remedy
    at: int
    """The position of the command that got past the error, among the steps after the failure."""
    harm: str
    """What harm was done on the way, in words."""


def success_after(failed: Step, suspects: Sequence[Part], after: Sequence[Step]) -> Success | None:
    """`suspects` are the parts of the failed command that the error may have come from."""
    search, spent = _Search(failed, suspects), 0.0
    for at, step in enumerate(after):
        if step.kind == "edit":
            search.edited.append(step.text)
        elif step.kind == "request":
            search.has_user_acted = True
        elif step.kind == "command" and step.result != "refused":
            spent += 1 / 3 if all(part.only_looks for part in parse(step.text)) else 1
            if spent > _REACH or not search.suspects:
                break
            if found := search.take(at, step):
                return found
    return None


@lru_cache(maxsize=256)
def signature_of_step(step: Step) -> str:
    return sign(step.text, step.error) if step.error else ""


def sets_up(part: Part) -> bool:
    return bool(re.search(SETS_UP, " ".join([part.tool, *part.values[part.start + 1 : part.start + 6]])))


def is_the_task(part: Part) -> bool:
    """Whether it is the work itself, such as a commit or a comment, which no other conversation should repeat."""
    return bool(re.search(_IS_THE_TASK, part.pipeline))


class _Search:
    def __init__(self, failed: Step, suspects: Sequence[Part]) -> None:
        self.suspects, self.edited, self.has_user_acted = list(suspects), list[str](), False
        self._error, self._signature = failed.error, signature_of_step(failed)
        self._command = failed.text
        self._own = {part.words for part in parse(failed.text)}
        self._steps: list[Part] = []
        self._harm, self._folder, self._tries = "", "", 0
        # What ended the error, although the command then failed in another way. Later changes are owed to that.
        self._further: list[Success] = []

    def take(self, at: int, step: Step) -> Success | None:
        parts, has_same_error = parse(step.text), signature_of_step(step) == self._signature
        self._harm = self._harm or harm_of(step.text, self._command)
        if step.result == "passed" and (moved := re.fullmatch(r"cd (\S+)(?: && (?:pwd|ls))?", step.text)):
            self._folder = moved[1]  # Most hosts' shells stay there.
        parts = tuple(part._replace(folder=part.folder or self._folder) for part in parts)
        retry = self._retry_in(parts)
        if retry is None:
            self._note(parts, is_done=step.result != "failed")
            is_try = self.suspects[0].only_looks or not all(part.only_looks for part in parts)
            if is_try and step.result and not has_same_error:
                self._tries += 1
            return None
        old, position, change = retry
        new = parts[position]
        if has_same_error:
            self._steps = []
            if not change and new.folder == old.folder:
                self.suspects = []  # What follows belongs to that failure.
            return None
        if any(step.error.startswith(f"{part.tool}: ") for part in parts[:position]):
            return None  # It failed before it came to the job.
        self._note(parts[:position], is_done=True)
        if not step.result or new.is_muted:
            return None
        found = self._success(old, new, change, at)
        if step.result == "passed" or self._has_run(step, new, found):
            self.suspects.remove(old)
            return next((one for one in self._further if _is_kept(one.remedy.change, new)), found)
        self._tries += 1
        if found and not re.search(USAGE, step.error.lower()):
            self._further.append(found)
        elif not (found or change or self._further):
            self.suspects = []
        return None

    def _has_run(self, failed_again: Step, new: Part, found: Success | None) -> bool:
        """Whether a command that failed in another way has surely got past the first error."""
        if not failed_again.error:  # Tests have run, and some failed.
            return bool(failed_again.output and re.search(_CHECKS, new.pipeline))
        was_miswritten, is_miswritten = (
            bool(re.search(f"{USAGE}|{MISSING}", error.lower())) for error in (self._error, failed_again.error)
        )
        if not found or found.remedy.steps or found.old.tool != new.tool:
            return False
        return was_miswritten and not is_miswritten and bool(found.remedy.change.blamed or not found.remedy.change)

    def _retry_in(self, parts: Sequence[Part]) -> tuple[Part, int, Change] | None:
        """The part that failed, the position of one that does its job, and how the two differ."""
        found = []
        for old in reversed(self.suspects):
            for position, new in enumerate(parts):
                is_next = not (self._tries or self.edited or new.words in self._own)
                change = change_between(old, self._with_streams(old, parts, position), self._error, is_next=is_next)
                is_prepared = old.job == new.job and not old.only_looks and self._to_the_point(parts[:position])
                if change is not None or is_prepared:
                    found.append((old, position, change or Change()))
        return max(found, key=lambda retry: retry[0].tool == parts[retry[1]].tool, default=None)

    def _with_streams(self, old: Part, parts: Sequence[Part], position: int) -> Part:
        """A part with a pipe that now feeds it, or with where its output now goes, as more of its words."""
        new, feeder = parts[position], parts[position - 1]
        # What is typed into `echo` is that task's own, and may be a password.
        is_fed = new.is_piped and not feeder.is_piped and feeder.tool not in ("echo", "printf")
        if is_fed and not (old.is_piped or old.only_looks):
            new = new._replace(words=(*feeder.words, "|", *new.words), start=new.start + len(feeder.words) + 1)
        if new.output and not old.output and re.search(r"(?i)\b(?:terminal|tty|stdout|redirect)", self._error):
            new = new._replace(words=(*new.words, ">", new.output))
        return new

    def _note(self, parts: Sequence[Part], *, is_done: bool) -> None:
        for part in parts:
            if part.writes:
                self.edited.append(part.writes)
            elif is_done and not part.only_looks and part.words not in self._own and not is_the_task(part):
                self._steps.append(part)

    def _success(self, old: Part, new: Part, change: Change, at: int) -> Success | None:
        is_misuse = bool(change.blamed) and not re.search(LOCATED, self._error.lower())
        # Where the code was edited first, only another program is likelier than the edit to have helped.
        is_owed_to_an_edit = self.edited and not is_misuse and old.tool == new.tool
        if change and (is_owed_to_an_edit or (old.only_looks and self._tries > 1)):
            return None
        steps = [] if is_misuse else self._chosen_steps(old, is_changed=bool(change))
        is_elsewhere = new.folder and os.path.normpath(new.folder) != os.path.normpath(old.folder)
        folder = new.folder if is_elsewhere and not (is_owed_to_an_edit or (is_misuse and change.is_general)) else ""
        texts = [_with_folder(step, new.folder) for step in steps]
        if re.search(r"\bcd:", self._error):  # The rest of the command never ran, so only the folder was at fault.
            change, texts = Change(), [step.pipeline for step in steps if step.tool == "mkdir"]
        if not (change or folder or texts) or any(len(text) > MAX_STEP_CHARS for text in texts):
            return None
        # Any harm on the way may be what really helped, unless the command was only miswritten.
        harm = _harm_of_change(old, new, change, self._error) or ("" if is_misuse else self._harm)
        return Success(old, new, Remedy(texts, folder, change), at, harm)

    def _chosen_steps(self, old: Part, *, is_changed: bool) -> list[Part]:
        """The steps to which a success is owed."""
        steps = list({step.pipeline: step for step in self._steps}.values())
        has_new_code = any(not re.search(_SETTINGS_FILE, path) for path in self.edited)
        if (chosen := self._to_the_point(steps)) or has_new_code or is_changed:
            return chosen[-_MAX_STEPS:]
        others = [step for step in steps if re.search(_MENDS, step.pipeline) or _sets_up_or_is_no_check(step)]
        # What git does to the files may hide any error, and mends only its own.
        if old.tool not in ("git", "gh") and any(re.search(_CHANGES_FILES, step.pipeline) for step in others):
            return []
        setting_up = [step for step in others if sets_up(step)]
        if self.has_user_acted or is_generic(self._error) or old.only_looks:
            return setting_up if len(others) == 1 else []
        if setting_up:
            return setting_up if len(setting_up) <= _MAX_STEPS else []
        is_script = len(others) == 1 and re.search(f"{_MENDS}|{_RUNS_A_SCRIPT}", others[0].pipeline)
        return others if is_script and not self.edited else []

    def _to_the_point(self, parts: Sequence[Part]) -> list[Part]:
        """The parts that set up something which the error names."""
        named = names_in(self._error)
        candidates = (part for part in parts if part.words not in self._own and not part.only_looks)
        return [
            part
            for part in candidates
            if self._makes_the_missing_file(part)
            or ((sets_up(part) or part.job == "git push") and named & (names_in(part.pipeline) - {part.tool}))
        ]

    def _makes_the_missing_file(self, part: Part) -> bool:
        """A copy may overwrite the user's file, so it is a remedy only where the error says that there is none."""
        is_missing = "no such file" in self._error.lower()
        return part.tool == "cp" and is_missing and names(self._error, last_name(part.values[-1]))


def _harm_of_change(old: Part, new: Part, change: Change, error: str) -> str:
    """Leaving out a target switches to the default one. Putting right a repository's name switches nothing."""
    if change.right_name and "repository" in error.lower():
        return harm_of(new.pipeline.replace(change.right_name, change.blamed[0]), old.pipeline)
    if not change.added and harm_of(old.pipeline, new.pipeline) == ANOTHER_TARGET:
        return ANOTHER_TARGET
    return harm_of(new.pipeline, old.pipeline)


def _sets_up_or_is_no_check(part: Part) -> bool:
    return sets_up(part) or not re.search(_CHECKS, part.pipeline)


def _is_kept(change: Change, new: Part) -> bool:
    """Whether the run that passed still has the change that first ended the error."""
    return set(change.added) <= set(new.words) and not {*change.removed, *change.blamed} & set(new.words)


def _with_folder(step: Part, folder: str) -> str:
    return f"cd {step.folder} && {step.pipeline}" if step.folder and step.folder != folder else step.pipeline
