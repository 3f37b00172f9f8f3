"""`init`, the one step after installing."""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import suppress
from datetime import date
from pathlib import Path

import click

from ..history.announcing import announce
from ..learn.learning import why_off
from ..memory.team import Shared, team_folder
from ..project import Project
from ..project.registering import register
from ..project.settings.schema import LEARNING_CLIENTS
from ..recall.notes import NoteFinder
from ..recall.prompt_history import PromptHistory
from ..recall.search import Search
from ..recall.selection import request_of
from ..session.replay import best_example
from ..setup.first_run import set_up
from ..setup.kept import kept_in_words, kept_records
from ..setup.learning import client_to_offer, terms_of_learning
from ..setup.offers import Answer, Offer, answer_each, find_offers, read_anyway
from ..text.quoting import counted, one_line
from .index import update_indexes
from .questions import UnansweredError, confirm
from .replay import delivery_text
from .results import Result, notices
from .verb import Call, verb

_NEWEST_TRIED = 15
_PROMPT_CHARS = 140
_QUESTIONS = {
    "folder": "Recall from {}?",
    "conversations": "Recall from {}? Excerpts would go to your model.",
    "commits": "Recall from {}?",
    "host": "Brief {} too? This adds hooks to your settings for it.",
    "repair": "Our hooks or MCP server in {} are broken or out of date. Install them again?",
    "team": "Keep this project's memories in {}, to commit for your team? Those about you stay private.",
}
_TEAM_HINT = "To share this project's memories with your team through git, run `gptme-ambient init --team`."
_NOTHING_YET = (
    "There is nothing to recall yet. Work as usual: later sessions are told of the earlier conversations, commits and "
    "notes that fit their task. `gptme-ambient remember TEXT` saves a memory now, and `gptme-ambient demo` shows one."
)
_NO_SAMPLE = (
    "There is no good example yet. A session is told of a note or a commit when its task fits it; "
    "try one with `gptme-ambient recall PROMPT`."
)


@verb(in_chat=False)
@click.option(
    "--yes", "-y", is_flag=True, help="Do not ask. Accept everything that is found, except what you have turned off."
)
@click.option("--global", "everywhere", is_flag=True, help="Switch it on for every project.")
@click.option("--team", is_flag=True, help="Keep the project's memories in the repository, and move them there.")
@click.option(
    "--learn", type=click.Choice(LEARNING_CLIENTS), help="Learn from each conversation with this client's model."
)
def init(call: Call, yes: bool, everywhere: bool, team: bool, learn: str | None) -> Result:
    """Switch on, find your notes and history, and index them.

    Running it again changes only what you answer differently.
    """

    project = call.project
    if team:
        team_folder(project)  # It says why there is none, before anything is changed.
    where = "every project" if everywhere else _shown(project, project.workspace, is_whole=True)
    if not (yes or _confirm(f"Switch ambient memory on for {where}?", True)):
        return Result("Nothing was changed.", {"enabled": bool(project.enabled.value), "changed": []})

    def accepts(offer: Offer) -> bool:
        question = _QUESTIONS[offer.kind].format(offer.label)
        if offer.kind == "team":
            return team or (not yes and _confirm(question, False))
        return offer.is_suggested if yes else _confirm(question, offer.is_suggested)

    answers = list(answer_each(find_offers(call.project), accepts))
    talks = Counter({offer.name: offer.number for offer, taken in answers if taken and offer.kind == "conversations"})
    offered = "" if learn or project.settings.learn_with else client_to_offer(project, talks)
    learner = learn or (offered if offered and not yes and _wants_learning(project, offered) else "")
    done = set_up(call.project, answers, everywhere=everywhere, learn_with=learner)
    call.project = done.project
    register(call.project)
    indexed = update_indexes(call)
    prompt, block, ending = _example(call) or ("", "", _NO_SAMPLE if indexed.notes else _NOTHING_YET)
    memories, kept = read_anyway(done.project), kept_records(done.project)

    report = [
        "Ambient memory is set up, but not yet on." if done.obstacles else f"Ambient memory is on for {where}.",
        *_listed("Changed", [_shown(project, path) for path in done.changed]),
        *_choices([(o, taken) for o, taken in answers if o.number or o.name not in done.failed_hosts]),
        *(_sharing(done.project, done.shared) if done.shared else ()),
        *_listed("Memories, which are always read", memories),
        f"Indexed {counted(indexed.notes, 'item')} in {indexed.seconds:.1f} s.",
        f"Skipped {counted(indexed.skipped, 'file')}: `status` says why." if indexed.skipped else "",
        announce(done.project, talks),
        *(kept_in_words(kept) if talks else ()),
        terms_of_learning(project, learn) if learn else "",
        _learning_hint(done.project, learner, offered),
        *_listed("Left to do", done.obstacles + done.to_do),
    ]
    fields = {
        "enabled": not done.obstacles,
        "changed": list(map(str, done.changed)),
        "found": [{"kind": o.kind, "name": o.name, "count": o.number, "accepted": taken} for o, taken in answers],
        "memories": memories,
        "moved": done.shared.moved if done.shared else [],
        "learn_with": done.project.settings.learn_with,
        "notes": indexed.notes,
        "records": kept,
        "to_do": done.obstacles + done.to_do,
        "prompt": prompt,
        "block": block,
    }
    text = ("" if yes else "\n") + "\n".join(filter(None, report)) + f"\n\n{ending}"
    return Result(text, fields, notices(indexed.faults))


def _example(call: Call) -> tuple[str, str, str] | None:
    """Return a prompt or a command, what it is given, and both in words. A note stands in for a conversation."""
    if told := best_example(call.project):
        lead = f"Your conversation of {date.fromtimestamp(told.time)} would have been told this. `replay` shows more."
        return told.cause, told.text, f"{lead}\n\n{delivery_text(told)}"
    finder, request = NoteFinder(call.library), request_of(call.project)
    for note in Search("", _NEWEST_TRIED, since=date(1970, 1, 1)).here(call.library).excerpts:
        for words in (note.title, note.excerpt):  # A title may be no more than a date.
            prompt = one_line(words, _PROMPT_CHARS).strip("#>*-… ")
            recalled = finder.at_opening(prompt, PromptHistory(), request)
            is_found = recalled.is_from_prompt and note.path in (found.path for found in recalled.excerpts)
            if is_found and note.source != "commit":
                lead = f"A session that opens with:\n\n    {prompt}\n\nis given this, from your own history:"
                return prompt, recalled.block, f"{lead}\n\n{recalled.block}"
    return None


def _confirm(question: str, default: bool) -> bool:
    return confirm(question, default, "`init --yes` asks nothing")


def _wants_learning(project: Project, client: str) -> bool:
    """Piped answers that have run out mean no."""
    print(f"\n{terms_of_learning(project, client)}", file=sys.stderr)
    with suppress(UnansweredError):
        return _confirm("Turn learning on?", False)
    return False


def _choices(answers: list[Answer]) -> list[str]:
    def accepted(*kinds: str) -> list[str]:
        return [offer.label for offer, taken in answers if taken and offer.kind in kinds]

    return [
        *_listed("Recalls from", accepted("folder", "conversations", "commits")),
        *_listed("Hooks and the MCP server were added to", accepted("host")),
        *_listed("Hooks and the MCP server were repaired in", accepted("repair")),
        *_listed("Left out", [offer.label for offer, taken in answers if not taken and offer.kind != "team"]),
        *(_TEAM_HINT for offer, taken in answers if not taken and offer.kind == "team"),
    ]


def _learning_hint(project: Project, learner: str, offered: str) -> str:
    if learner:
        return f"Learning is off: {reason}." if (reason := why_off(project)) else f"Learning is on, with {learner}."
    return (
        f"No model is called. To have yours learn from each conversation, run `gptme-ambient init --learn {offered}`."
        if offered
        else ""
    )


def _sharing(project: Project, shared: Shared) -> list[str]:
    return [
        f"This project's memories are now saved in {_shown(project, shared.folder)}/.",
        *_listed("Moved there", shared.moved),
        *_listed("Still private", [f"{name}, since {reason}" for name, reason in shared.kept.items()]),
    ]


def _listed(title: str, items: list[str]) -> list[str]:
    return [f"{title}:", *(f"- {one_line(item, 1000)}" for item in items)] if items else []


def _shown(project: Project, path: Path, *, is_whole: bool = False) -> str:
    home = project.environment.home
    if path.is_relative_to(project.workspace) and not is_whole:
        return project.shown(path)
    return f"~/{path.relative_to(home).as_posix()}" if path.is_relative_to(home) and path != home else str(path)
