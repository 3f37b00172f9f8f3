"""`context`, `recall`, `search`, `fix` and the subscriptions."""

from __future__ import annotations

import json
import shlex
from typing import Any

import click

from ..errors import AmbientError, Fault
from ..language.terms import terms_of
from ..project import Project
from ..recall.block import Excerpt, render_excerpt
from ..recall.library import Library
from ..recall.notes import NoteFinder
from ..recall.other_projects import ProjectHit
from ..recall.prompt_history import PromptHistory
from ..recall.prompts import checked_prompt, opening_text
from ..recall.recaller import Recalled
from ..recall.search import Search
from ..recall.selection import request_of
from ..recall.subscriptions import read_topics, set_subscription
from ..remedies.errors import error_in, typed_error
from ..session.pipeline import preview
from ..session.rendering import render
from ..text.input_files import read_queries
from ..text.items import Item
from ..text.quoting import counted, one_line, printable, table
from .guidance import GUIDANCE
from .results import Result, notices, recalled_result
from .verb import WHEN, Call, ShellOption, completing, verb


@verb()
@click.argument("prompt", nargs=-1)
def context(call: Call, prompt: tuple[str, ...]) -> Result:
    """Print everything that a new session would be given.

    In a shell, - reads the prompt from standard input.
    """

    asked = call.text(prompt)
    checked_prompt(asked)
    briefing = preview(call.project._replace(deadline=call.library.freshness.deadline), asked)
    text = "\n\n".join(filter(None, (GUIDANCE if call.project.auto_memory.value else "", briefing.text)))
    nothing = "A new session would be given nothing."
    return Result(text, {"text": text}, list(map(str, briefing.faults)), when_empty=nothing, is_for_scripts=True)


@verb()
@click.argument("query", nargs=-1)
@click.option("--batch", cls=ShellOption, metavar="FILE", help='Answer each {"query"} or {"command", "output"} line.')
def recall(call: Call, query: tuple[str, ...], batch: str | None = None) -> Result:
    """Print the memories that a prompt would get.

    In a shell, - reads the prompt from standard input.
    """
    if bool(query) == bool(batch):
        lack = "recall needs a query" + ("" if call.chat else ", or --batch FILE")
        raise AmbientError("give a query or --batch FILE, not both" if query else lack)
    finder, request = NoteFinder(call.library), request_of(call.project)
    if not batch:
        return recalled_result(finder.at_opening(call.text(query), PromptHistory.load(call.project), request))
    answers, faults, history = [], list[Fault](), PromptHistory()
    for line in read_queries(call.file(batch)):
        if isinstance(prompt := line.get("query"), str):
            answers.append((recalled := finder.at_opening(prompt, history, request)).as_json())
            faults += recalled.faults
            history.learn_prompt(opening_text(prompt))
        else:
            error = error_in(line.get("command") or "", line["output"])
            is_wanted = error.signature and call.project.settings.on_failure
            answers.append(_remedy_fields(call.library.remedies.advise(error) if is_wanted else None))
    return Result("\n".join(map(json.dumps, answers)), notices=notices([*faults, *call.library.faults]))


def found_result(found: Recalled) -> Result:

    text, fields = "\n\n".join(map(render_excerpt, found.excerpts)), {"memories": found.as_json()["memories"]}
    return Result(text, fields, notices(found.faults), when_empty="Nothing matches.")


@verb()
@click.argument("query", nargs=-1)
@click.option(
    "--limit", type=click.IntRange(0), default=5, metavar="N", help="The most results; 0 means 100. Default: 5."
)
@click.option("--since", metavar="WHEN", help=f"The first day: {WHEN}.")
@click.option("--until", metavar="WHEN", help="The last day.")
@click.option("--source", default="", metavar="S", help="journal, knowledge, memory, conversation or commit.")
@click.option("--all-projects", is_flag=True, help="Look through every project's memories and conversations.")
def search(
    call: Call,
    query: tuple[str, ...],
    limit: int,
    since: str | None,
    until: str | None,
    source: str,
    all_projects: bool,
) -> Result:
    """Search notes, memories, conversations and commits.

    The best matches are printed, however weak. With --since or --until, the query may be left out.
    """
    if not (query or since or until):
        raise click.UsageError("a query is required, unless --since or --until is given")
    asked = Search(call.text(query), limit, call.day(since), call.day(until, is_end=True), source)
    if not all_projects:
        return found_result(asked.here(call.library))
    hits, faults = asked.in_all_projects(call.library)
    memories = [
        {"project": hit.project, "workspace": hit.workspace and str(hit.workspace), **hit.excerpt.as_json()}
        for hit in hits
    ]
    text = "\n\n".join(map(_render_hit, hits))
    return Result(text, {"memories": memories}, notices(faults), when_empty="Nothing matches in any project.")


def _render_hit(hit: ProjectHit) -> str:
    """`show` needs a checkout of the project. Without one, the hit gives its path."""
    id = hit.excerpt.id and hit.workspace and f"{hit.excerpt.id} --workspace {shlex.quote(str(hit.workspace))}"
    heading, _, rest = render_excerpt(hit.excerpt._replace(id=printable(id or ""))).partition("\n")
    return f"{heading}\nProject: {one_line(hit.project, 400)}\n{rest}"


def remedy_result(library: Library, error: str, command: str) -> Result:
    if not error.strip():
        raise AmbientError("fix needs the error's text")
    fields = _remedy_fields(library.remedies.advise(typed_error(command, error)))
    return Result(fields["block"], fields, notices(library.faults), when_empty="No fix for this error is known.")


def _remedy_fields(remedy: Item | None) -> dict[str, Any]:
    """Give a remedy the fields of `recall`."""
    if not remedy:
        return {"block": "", "memories": []}
    id = "" if remedy.id == remedy.details["path"] else remedy.id
    excerpt = Excerpt(**remedy.details, date=remedy.date, similarity=remedy.score, excerpt=remedy.text, id=id)
    return {"block": render([remedy]), "memories": [excerpt.as_json()]}


@verb()
@click.argument("error", nargs=-1, required=True)
@click.option("--command", default="", metavar="C", help="The command that failed.")
def fix(call: Call, error: tuple[str, ...], command: str) -> Result:
    """Print what fixed an error before.

    In a shell, - reads the error from standard input.
    """
    return remedy_result(call.library, call.text(error), command)


def subscribed_result(project: Project, topic: str, *, subscribed: bool) -> Result:
    topic = set_subscription(project, topic, subscribed=subscribed)
    if subscribed:
        return Result(f"Subscribed to {topic!r}: its notes get a boost when the work touches it.", {"topic": topic})
    return Result(f"Unsubscribed from {topic!r}.", {"topic": topic})


@verb()
@click.argument("topic", nargs=-1, required=True)
def subscribe(call: Call, topic: tuple[str, ...]) -> Result:
    """Boost a topic's notes when the work touches it."""
    return subscribed_result(call.project, " ".join(topic), subscribed=True)


@verb()
@click.argument(
    "topic",
    nargs=-1,
    required=True,
    shell_complete=completing(lambda call, _: ((topic, "subscribed") for topic in read_topics(call.project))),
)
def unsubscribe(call: Call, topic: tuple[str, ...]) -> Result:
    """End a subscription."""
    return subscribed_result(call.project, " ".join(topic), subscribed=False)


@verb()
def subscriptions(call: Call) -> Result:
    """List the subscriptions, with how many notes each matches."""
    matches = {topic: call.library.documents.index.count(terms_of(topic)) for topic in read_topics(call.project)}
    text = table([(one_line(topic, 200), counted(notes, "note")) for topic, notes in matches.items()])
    fields = {"subscriptions": [{"topic": topic, "notes": notes} for topic, notes in matches.items()]}
    return Result(text, fields, when_empty="No subscriptions. `subscribe TOPIC` starts one.")
