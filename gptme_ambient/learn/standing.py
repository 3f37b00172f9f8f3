"""What the user is told about learning: in `status`, and at the next session."""

import time
from collections.abc import Iterator
from functools import reduce
from typing import Any

from ..memory.forgotten import kept_versions
from ..memory.store import Store
from ..project import Project
from ..project.folders import name_digest
from ..text.cleaning import clean
from ..text.quoting import counted, one_line
from .backlog import MOST_TRIES, Backlog
from .learning import why_off
from .spending import Spent, calls_today, last_failure, spent_by_day
from .states import NEWS

_NAMED = 3
_UNDOING = {
    "learned": "`gptme-ambient forget NAME` undoes that",
    "rewritten": "`gptme-ambient restore NAME` undoes that",
    "retired": "`gptme-ambient restore NAME` undoes that",
    "contradicted": "it is unchanged, and `gptme-ambient review` says more",
}


def learning_status(project: Project) -> dict[str, Any]:
    learner, off = project.settings.learn_with, why_off(project)
    unread = [] if off else [one for one in Backlog(project).unread() if one.is_over]
    failure = None if off else last_failure(project)
    return {
        "with": "" if off else learner if isinstance(learner, str) else learner[0],
        "why_off": off,
        "calls_today": calls_today(project),
        "calls_a_day": project.settings.learn_calls_a_day,
        **reduce(Spent.plus, spent_by_day(project).values(), Spent())._asdict(),
        "backlog": len(unread),
        "given_up": sum(one.is_given_up for one in unread),
        "failure": failure and {"cause": failure.cause, "time": failure.time, "pause_ends": failure.pause_ends},
    }


def learning_in_words(status: dict[str, Any]) -> str:
    if not status["with"]:
        return f"off ({status['why_off']})"
    today = f"{status['calls_today']} of {status['calls_a_day']} calls today"
    spent = f"{counted(status['calls'], 'call')} and {counted(status['tokens'], 'token')} for this project in all"
    waiting = f"{counted(status['backlog'], 'conversation')} in the backlog, which `learn` reads"
    return f"with {status['with']}; {today}; {spent}; {waiting if status['backlog'] else 'no backlog'}"


def learning_problems(status: dict[str, Any]) -> Iterator[str]:
    if failure := status["failure"]:
        ends = time.strftime("%H:%M", time.localtime(failure["pause_ends"]))
        pause = f"it pauses until {ends}, and " if failure["pause_ends"] > time.time() else ""
        yield f"learning failed: {failure['cause']}; nothing is lost, {pause}`learn` tries again now"
    if count := status["given_up"]:
        yield f"learning from {counted(count, 'conversation')} failed {MOST_TRIES} times; `learn --retry` tries again"


def take_news(project: Project) -> str:
    """Say once what was learned in the background, and how to undo it."""
    if not (news := project.read_state(NEWS)):
        return ""
    project.update_state(NEWS, dict.fromkeys(news))
    store = Store(project)
    current = {entry.name: f" ({one_line(clean(entry.description), 100)})" for entry in store.entries()}
    gone = {info["name"]: "" for info in kept_versions(store).values() if info["name"] not in current}
    lines = []
    for action, undoing in _UNDOING.items():
        names = gone if action == "retired" else current
        if told := [
            f"{one_line(name, 60)}{about}" for name, about in names.items() if news.get(name_digest(name)) == action
        ]:
            more = f" and {len(told) - _NAMED} more, which `list` shows" if told[_NAMED:] else ""
            lead = {"rewritten": "rewrote", "contradicted": "may be wrong in"}.get(action, action)
            lines.append(f"Memory {lead} {'; '.join(told[:_NAMED])}{more}. {undoing[0].upper()}{undoing[1:]}.")
    return "\n".join(lines)
