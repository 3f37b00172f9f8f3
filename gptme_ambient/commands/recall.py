"""`context`, `recall`, `search`, `fix`, `index` and the subscriptions."""

from __future__ import annotations

import json
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from ..briefing.guidance import GUIDANCE
from ..errors import AmbientError, Fault
from ..recall.block import render_excerpt
from ..recall.other_projects import ProjectHit
from ..recall.prompts import checked_prompt
from ..recall.recaller import Recalled
from ..recall.remedies import Advice
from ..text.input_files import read_queries
from ..text.quoting import counted, one_line, printable, table
from .results import Result, notices, recalled_result
from .verb import Call, ShellOption, completing, verb

WHEN = "a date, or a time such as '2 days ago'"

_WORTH_A_BAR = 20


@verb()
@click.argument("prompt", nargs=-1)
def context(call: Call, prompt: tuple[str, ...]) -> Result:
    """Print everything that a new session would be given.

    In a shell, - reads the prompt from standard input.
    """

    asked = call.text(prompt)
    checked_prompt(asked)
    briefing = call.ambient.briefing(asked)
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
    if not batch:
        return recalled_result(call.ambient.recall(call.text(query)))

    lines, faults = [], dict[Fault, None]()
    for answer in call.ambient.recall_each(read_queries(call.file(batch))):
        lines.append(json.dumps(answer.as_json()))
        faults |= dict.fromkeys(answer.faults)
    return Result("\n".join(lines), notices=notices(faults))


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
    asked = call.text(query), limit, call.day(since), call.day(until, is_end=True), source
    if not all_projects:
        return found_result(call.ambient.search(*asked))
    hits, faults = call.ambient.search_all_projects(*asked)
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


def remedy_result(remedy: Advice) -> Result:
    return Result(remedy.block, remedy.as_json(), notices(remedy.faults), 0, "No fix for this error is known.")


@verb()
@click.argument("error", nargs=-1, required=True)
@click.option("--command", default="", metavar="C", help="The command that failed.")
def fix(call: Call, error: tuple[str, ...], command: str) -> Result:
    """Print what fixed an error before.

    In a shell, - reads the error from standard input.
    """
    return remedy_result(call.ambient.fix(call.text(error), command))


@contextmanager
def progress_bar(call: Call, title: str = "Indexing") -> Iterator[Callable[[int, int], None] | None]:
    if not (call.has_terminal and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, visible=False)
        yield lambda read, total: bar.update(
            task, completed=read, total=total, visible=total >= _WORTH_A_BAR, refresh=read == 1
        )


@verb()
@click.option("--rebuild", is_flag=True, help="Start from nothing.")
def index(call: Call, rebuild: bool) -> Result:
    """Bring the index up to date."""
    with progress_bar(call) as progress:
        done = call.ambient.index(rebuild=rebuild, progress=progress)
    text = f"Indexed {counted(done.notes, 'note')}; read {counted(done.read, 'file')} in {done.seconds:.1f} s."
    if done.skipped:
        text += f" Skipped {counted(done.skipped, 'file')}: `status` says why."
    fields = {"notes": done.notes, "read": done.read, "skipped": done.skipped, "seconds": round(done.seconds, 3)}
    return Result(text, fields, notices(done.faults))


def subscribed_result(topic: str, *, subscribed: bool) -> Result:
    if subscribed:
        return Result(f"Subscribed to {topic!r}: its notes get a boost when the work touches it.", {"topic": topic})
    return Result(f"Unsubscribed from {topic!r}.", {"topic": topic})


@verb()
@click.argument("topic", nargs=-1, required=True)
def subscribe(call: Call, topic: tuple[str, ...]) -> Result:
    """Boost a topic's notes when the work touches it."""
    return subscribed_result(call.ambient.subscribe(" ".join(topic)), subscribed=True)


@verb()
@click.argument(
    "topic",
    nargs=-1,
    required=True,
    shell_complete=completing(lambda ambient, _: ((topic, "subscribed") for topic in ambient.topics())),
)
def unsubscribe(call: Call, topic: tuple[str, ...]) -> Result:
    """End a subscription."""
    return subscribed_result(call.ambient.subscribe(" ".join(topic), subscribed=False), subscribed=False)


@verb()
def subscriptions(call: Call) -> Result:
    """List the subscriptions, with how many notes each matches."""
    matches = call.ambient.subscriptions()
    text = table([(one_line(topic, 200), counted(notes, "note")) for topic, notes in matches.items()])
    fields = {"subscriptions": [{"topic": topic, "notes": notes} for topic, notes in matches.items()]}
    return Result(text, fields, when_empty="No subscriptions. `subscribe TOPIC` starts one.")
