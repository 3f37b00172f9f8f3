"""`learn`."""

from collections.abc import Sequence
from contextlib import suppress

import click

from ..errors import AmbientError, UnreadableError, describe
from ..learn.backlog import Backlog, Unread
from ..learn.learning import Reading, forget_tries, prepare, read_conversation, why_off
from ..learn.request import INSTRUCTIONS, USUAL_TOKENS
from ..text.quoting import counted, one_line
from .index import progress_bar
from .questions import confirm
from .results import Result
from .verb import Call, verb

LARGE_BACKLOG = 10


@verb()
@click.option("--last", type=click.IntRange(1), metavar="N", help="Read only the latest N, and do not ask.")
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and send nothing.")
@click.option("--retry", is_flag=True, help="Try again those that have failed three times.")
def learn(call: Call, last: int | None, dry_run: bool, retry: bool) -> Result:
    """Have your model write down what the conversations taught.

    It reads those that are unread, the oldest first. In a chat, it reads that chat.
    """
    call.may_store = not dry_run
    project = call.project
    if not dry_run and (reason := why_off(project)):
        raise AmbientError(f"learning is off: {reason}")
    if retry and not dry_run:
        forget_tries(project)
    own = call.chat.conversation if call.chat and not last else ""
    unread = [one for one in Backlog(project).unread() if (one.key == own if own else not one.is_given_up)]
    unread = unread[-(last or 0) :]
    if dry_run:
        return _dry_run(call, unread)
    if not (last or own) and len(unread) > LARGE_BACKLOG and not _wants_all(call, len(unread)):
        return Result(
            "Nothing was sent. `learn --last N` reads the latest N.", {"conversations": [], "left": len(unread)}
        )
    readings, stop = list[Reading](), ""
    with progress_bar(call, "Learning", least=1) as progress:
        try:
            for one in unread:
                if progress:
                    progress(len(readings), len(unread))
                readings.append(read_conversation(project, one, project.settings.learn_timeout))
        except (AmbientError, OSError) as error:
            if not any(reading.request for reading in readings):
                raise
            stop = f"stopped with {counted(len(unread) - len(readings), 'conversation')} left: {describe(error)}"
    return _result(readings, len(unread) - len(readings), stop)


def _wants_all(call: Call, count: int) -> bool:
    cost = (
        f"up to {count} calls of about {USUAL_TOKENS:,} tokens, at most {call.project.settings.learn_calls_a_day} a day"
    )
    question = f"{count} conversations are unread. Send them to your model? That is {cost}."
    return confirm(question, False, "`learn --last N` asks nothing")


def _dry_run(call: Call, unread: Sequence[Unread]) -> Result:
    readings, backlog = [], Backlog(call.project)
    for one in unread:
        with suppress(UnreadableError):
            readings.append(prepare(call.project, backlog, one)[0])
    readings = [reading for reading in readings if reading.request]
    lines = [f"{one.id}  about {one.tokens:,} tokens  {one_line(one.title, 80)}" for one in readings]
    lines.append(f"{counted(len(readings), 'conversation')} would be sent. Nothing was.")
    if len(readings) == 1:
        lines.append(f"\n{INSTRUCTIONS}\n\n{readings[0].request}")
    elif readings:
        lines.append("With `--last 1`, this prints the whole request.")
    return Result("\n".join(lines), {"conversations": [reading._asdict() for reading in readings], "left": len(unread)})


def _result(readings: Sequence[Reading], left: int, stop: str) -> Result:
    read, lines = [reading for reading in readings if reading.request], []
    for reading in read:
        lines.append(f"{reading.id}  {one_line(reading.title, 80)}")
        told = (
            f"{lesson.action} {one_line(lesson.name, 80) or 'a memory'}: {one_line(lesson.text, 400)}"
            for lesson in reading.lessons
        )
        lines += [f"  {line}" for line in told] or ["  nothing to keep"]
    skipped = (
        f", and skipped {len(readings) - len(read)} with nothing new to teach" if len(read) < len(readings) else ""
    )
    lines.append(
        f"Read {counted(len(read), 'conversation')} in {counted(sum(one.tokens for one in read), 'token')}{skipped}."
    )
    has_changed = any(lesson.action in ("learned", "rewritten", "retired") for one in read for lesson in one.lessons)
    if has_changed:
        lines.append("`forget NAME` undoes what was learned, and `restore NAME` what was rewritten or retired.")
    conversations = [
        {
            "id": one.id,
            "title": one.title,
            "tokens": one.tokens,
            "lessons": [lesson._asdict() for lesson in one.lessons],
        }
        for one in read
    ]
    return Result(
        "\n".join(lines),
        {"conversations": conversations, "left": left},
        [stop] if stop else [],
        2 if stop else 0,
        changes_memory=has_changed,
    )
