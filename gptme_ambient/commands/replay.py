"""`replay`."""

from __future__ import annotations

from datetime import datetime
from textwrap import indent

import click

from ..session.replay import Replayed, Told
from ..session.replay import replay as replay_conversations
from ..text.quoting import counted
from .index import update_indexes
from .results import Result
from .verb import Call, verb

_LEADS = {"opening": "At the opening", "prompt": "At the prompt", "command": "After the command"}


@verb(in_chat=False)
@click.option("--last", type=click.IntRange(1), default=3, metavar="N", help="How many conversations. Default: 3.")
def replay(call: Call, last: int) -> Result:
    """Show what your last conversations would have been told.

    Each gets only the history from before it. MEMORY.md and handoffs are left out.
    """
    update_indexes(call)
    sessions = list(replay_conversations(call.project, last))[::-1]
    fields = [
        {**session._asdict(), "time": _iso(session.time), "deliveries": [_fields(one) for one in session.deliveries]}
        for session in sessions
    ]
    text = "\n\n".join(map(_session_text, sessions))
    return Result(text, {"sessions": fields}, when_empty="This project has no conversation to replay yet.")


def delivery_text(told: Told) -> str:
    return f"{_LEADS[told.moment]}: {told.cause}\n\n{indent(told.text, '    ')}"


def _session_text(session: Replayed) -> str:
    tokens = sum(told.tokens for told in session.deliveries)
    amount = f"{counted(len(session.deliveries), 'delivery', 'deliveries')}, {tokens:,} tokens"
    head = f"{_iso(session.time)[:16].replace('T', ' ')}  {session.id}  {session.title}"
    return "\n\n".join([f"{head}\n({amount if tokens else 'told nothing'})", *map(delivery_text, session.deliveries)])


def _fields(told: Told) -> dict[str, object]:
    return {
        "moment": told.moment,
        "time": _iso(told.time),
        "cause": told.cause,
        "text": told.text,
        "tokens": told.tokens,
    }


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time).astimezone().isoformat(timespec="seconds")
