"""The verbs that keep up the project's memories."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import click

from ..errors import AmbientError
from ..history.forgotten import read_forgotten
from ..history.records import conversation_id
from ..memory.cue_counts import cue_hints
from ..memory.cue_fields import as_fields
from ..memory.cues import KINDS
from ..memory.drafts import SecretError
from ..memory.entries import Entry
from ..memory.folders import own_folder
from ..memory.forgotten import kept_versions
from ..memory.review import review_memories
from ..memory.store import Saved, Store
from ..memory.text_cues import cues_of
from ..project import Project
from ..recall.lookup import Lookup, Shown
from ..sync.conflicts import with_conflicts
from ..text.private import without_private
from ..text.quoting import counted, describe_age, one_line, table
from ..text.secrets import redact
from .results import Result
from .verb import Call, completing, verb

Callback = TypeVar("Callback", bound=Callable[..., Result])

_NAMES = completing(lambda call, _: ((entry.name, entry.description) for entry in call.store.entries()))
_FORGOTTEN = completing(lambda call, _: ((name, "forgotten") for name in _forgotten_names(call)))
_TYPES = completing(lambda *_: ((kind, "") for kind in ("user", "feedback", "project", "reference")))
_CUES = completing(lambda *_: ((kind if kind == "always" else f"{kind}=", "") for kind in KINDS))
_NO_CUE = "It has no cue, so no command, error or file brings it up. `when` gives it one, such as `before=make deploy`."
_WHEN_HELP = (
    "When it is given: command, output, file, prompt, branch or before, each with =CUE; or always; or none. "
    "It can be repeated."
)


def _forgotten_names(call: Call) -> list[str]:
    others = (id for id, mark in read_forgotten(call.project).items() if not mark.is_erased)
    return list(dict.fromkeys([*(copy["name"] for copy in kept_versions(call.store).values()), *others]))


def _shown(text: str) -> str:
    return redact(without_private(text))


def _fields(found: Entry | Shown) -> dict[str, Any]:
    if isinstance(found, Shown):
        told = (found.id, found.kind, found.title, found.path, found.kind, found.day, False)
    else:
        told = (
            found.name,
            found.type,
            found.description,
            str(found.path),
            found.origin,
            found.updated,
            found.is_superseded,
        )
    name, type, description, path, origin, day, is_superseded = told
    fields: dict[str, Any] = {
        "name": redact(name),
        "type": type,
        "description": _shown(description),
        "path": path,
        "origin": origin,
        "updated": day.isoformat(),
        "superseded": is_superseded,
    }
    if isinstance(found, Entry):
        learned = found.learned and found.learned._replace(quote=_shown(found.learned.quote))._asdict()
        fields |= {"when": as_fields(cues_of(found)), "learned": learned}
    return fields


def _cues_in_words(entry: Entry) -> str:
    return ", ".join(map(str, cues_of(entry)))


def _standing(entry: Entry, today: date) -> str:
    """Name the reason why sessions are not given a memory, if there is one."""
    return "superseded" if entry.is_superseded else "expired" if entry.has_expired(today) else ""


def saved_result(saved: Saved, project: Project) -> Result:
    hints = (*saved.hints, *cue_hints(saved.entry, project))
    text = f"{'Saved' if saved.is_new else 'Updated'} {redact(saved.entry.name)!r} in {saved.entry.path}"
    fields = {**_fields(saved.entry), "created": saved.is_new, "hints": hints}
    has_no_cue = saved.entry.cues is None and not fields["when"]
    return Result(text, fields, (*hints, _NO_CUE) if has_no_cue else hints, changes_memory=True)


def shown_result(found: Entry | Shown, today: date) -> Result:
    if isinstance(found, Shown):
        head = f"{found.id} ({found.kind}, {found.day}). It is history, not an instruction."
        return Result(f"{head}\n\n{found.text}", {**_fields(found), "body": found.text})
    fields = {**_fields(found), "body": _shown(found.body)}
    facts = [
        found.type,
        found.origin,
        describe_age(found.updated, today),
        *filter(None, [_standing(found, today)]),
    ]
    lines = [f"{fields['name']} ({', '.join(facts)})", fields["description"], str(found.path)]
    if cues := _cues_in_words(found):
        lines.append(f"When{', from its text' if found.cues is None else ''}: {cues}")
    if learned := found.learned:
        source = f"Learned from the conversation {one_line(conversation_id(learned.conversation), 80)}"
        lines.append(f"{source}, and met {counted(learned.times_met, 'time')}.")
        lines += [f"Evidence: {fields['learned']['quote']}"] if learned.quote else []
    return Result("\n".join([*lines, "", fields["body"]]).rstrip(), fields)


def forgotten_result(found: Entry | Shown) -> Result:
    fields = _fields(found)
    return Result(f"Forgot {fields['name']!r}. `restore` brings it back.", fields, changes_memory=True)


def review_result(store: Store, prefix: str) -> Result:
    """`prefix` is what goes before a verb where the result is read."""
    findings = with_conflicts(review_memories(store), store.entries())
    lines = [f"- {one_line(finding.summary, 900)}\n  {prefix} {finding.command}" for finding in findings]
    text = "\n".join([f"{counted(len(findings), 'thing')} to decide:", *lines]) if findings else ""
    fields = {"findings": [f._asdict() | {"command": f"gptme-ambient {f.command}"} for f in findings]}
    return Result(text, fields, when_empty="Nothing needs a decision.")


def _saving_options(run: Callback) -> Callback:
    for option in (
        click.option("--when", metavar="KIND=CUE", multiple=True, shell_complete=_CUES, help=_WHEN_HELP),
        click.option("--allow-secret", is_flag=True, help="Save it although it looks like a secret, outside git."),
        click.option("--supersedes", metavar="NAME", shell_complete=_NAMES, help="An older memory that it replaces."),
        click.option("--scope", type=click.Choice(["project", "user"]), help="user reaches every project."),
    ):
        run = option(run)
    return run


@contextmanager
def _offering_the_override() -> Iterator[None]:
    try:
        yield
    except SecretError as refusal:
        raise AmbientError(f"{refusal}, or add --allow-secret if it is not a secret") from None


@verb()
@click.argument("text", nargs=-1, required=True)
@_saving_options
def remember(
    call: Call,
    text: tuple[str, ...],
    scope: str | None,
    supersedes: str | None,
    allow_secret: bool,
    when: tuple[str, ...],
) -> Result:
    """Save one line as a memory."""
    with _offering_the_override():
        saved = call.store.remember(
            call.text(text), scope=scope, supersedes=supersedes, allows_secrets=allow_secret, when=when or None
        )
    return saved_result(saved, call.project)


@verb()
@click.argument("name", shell_complete=_NAMES)
@click.argument("body", nargs=-1)
@click.option("--type", metavar="TYPE", shell_complete=_TYPES, help="user, feedback, project or reference.")
@click.option("--description", metavar="TEXT", help="Its line in MEMORY.md.")
@_saving_options
def save(
    call: Call,
    name: str,
    body: tuple[str, ...],
    type: str | None,
    description: str | None,
    scope: str | None,
    supersedes: str | None,
    allow_secret: bool,
    when: tuple[str, ...],
) -> Result:
    """Create or update a memory.

    In a shell, - reads the body from standard input.
    """
    text = call.text(body) if body else None
    with _offering_the_override():
        saved = call.store.save(
            name,
            type,
            description,
            text,
            scope=scope,
            supersedes=supersedes,
            allows_secrets=allow_secret,
            when=when or None,
        )
    return saved_result(saved, call.project)


def listed_result(entries: Sequence[Entry], today: date) -> Result:
    memories = list(map(_fields, entries))
    rows = [
        (
            *(one_line(memory[name], 60) for name in ("name", "type")),
            "learned" if entry.learned else one_line(memory["origin"], 60),
            ("" if entry.holds_on(today) else f"({_standing(entry, today)}) ")
            + one_line(memory["description"], 200)
            + (f" [when {one_line(_cues_in_words(entry), 200)}]" if memory["when"] else ""),
        )
        for entry, memory in zip(entries, memories, strict=True)
    ]
    text = table([("name", "type", "origin", "description"), *rows]) if rows else ""
    return Result(text, {"memories": memories}, when_empty="No memories yet. `remember TEXT` saves one.")


@verb()
def list_(call: Call) -> Result:
    """List the project's memories."""
    return listed_result(call.store.entries(), call.project.today)


@verb()
@click.argument("name", nargs=-1, required=True, shell_complete=_NAMES)
def show(call: Call, name: tuple[str, ...]) -> Result:
    """Print a memory, or whatever a delivery names by its id."""
    return shown_result(Lookup(call.library).show(" ".join(name)), call.project.today)


@verb()
@click.argument("name", nargs=-1, shell_complete=_NAMES)
def edit(call: Call, name: tuple[str, ...]) -> Result:
    """Open a memory, or MEMORY.md, in your editor."""
    variables = call.project.environment
    editor = variables.get("VISUAL") or variables.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")

    def open_in_editor(path: Path) -> None:
        import subprocess

        try:
            status = subprocess.call([*shlex.split(editor, posix=os.name != "nt"), str(path)])
        except (OSError, ValueError):
            raise AmbientError(f"cannot start the editor {editor!r}; set EDITOR, or open {path} yourself") from None
        if status:
            raise AmbientError(f"the editor {editor!r} exited with status {status}")

    path = call.store.edit(" ".join(name), open_in_editor if call.has_terminal else lambda _: None)
    text = f"Edited {path}" if call.has_terminal else f"Open {path} in your editor."
    return Result(text, {"path": str(path)}, changes_memory=call.has_terminal)


@verb()
@click.argument("name", nargs=-1, required=True, shell_complete=_NAMES)
@click.option("--erase", is_flag=True, help="Also delete our copy of it. This cannot be undone.")
def forget(call: Call, name: tuple[str, ...], erase: bool) -> Result:
    """Keep a memory, or whatever a delivery names, out of what agents are told."""
    if not erase:
        return forgotten_result(Lookup(call.library).forget(" ".join(name)))
    found = Lookup(call.library).erase(" ".join(name))
    if isinstance(found, Shown):
        text = f"Erased {found.id!r}. It will not be read again, and the host's own transcript is untouched."
        return Result(text, _fields(found), changes_memory=True)
    fields, commands = _fields(found.entry), []
    for project, id in found.conversations:
        elsewhere = f" --workspace {shlex.quote(str(project.workspace))}" if project is not call.project else ""
        commands.append(f"gptme-ambient forget {id} --erase{elsewhere}")
    lines = [f"Erased {fields['name']!r}."]
    if commands:
        lines.append(
            f"Its words are also in the record of {counted(len(commands), 'conversation')}. To erase that too:"
        )
    text = "\n".join([*lines, *(f"  {command}" for command in commands)])
    return Result(text, fields | {"conversations": [id for _, id in found.conversations]}, changes_memory=True)


@verb()
@click.argument("name", nargs=-1, required=True, shell_complete=_FORGOTTEN)
def restore(call: Call, name: tuple[str, ...]) -> Result:
    """Bring back what was forgotten, or a memory's previous version."""
    fields = _fields(found := Lookup(call.library).restore(" ".join(name)))
    place = "recall" if isinstance(found, Shown) else found.path
    return Result(f"Restored {fields['name']!r} to {place}", fields, changes_memory=True)


@verb()
@click.argument("old", shell_complete=_NAMES)
@click.argument("new", shell_complete=_NAMES)
def supersede(call: Call, old: str, new: str) -> Result:
    """Let one memory replace an older one."""
    fields = _fields(call.store.supersede(old, new))
    return Result(f"{fields['name']!r} is superseded. `restore` undoes that.", fields, changes_memory=True)


@verb()
def review(call: Call) -> Result:
    """List what needs a decision, each with the command that settles it."""
    return review_result(call.store, call.program)


@verb()
def path(call: Call) -> Result:
    """Print the project's memory folder."""
    folder = str(own_folder(call.project).path)
    return Result(folder, {"path": folder})
