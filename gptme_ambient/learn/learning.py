"""Reading one conversation, within the bounds on calls, and doing that behind a session."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ..errors import AmbientError, UnreadableError, describe
from ..evidence.log import read_entries, read_items
from ..history.forgotten import read_forgotten
from ..history.records import Record, conversation_id
from ..history.titles import title_of
from ..hosts.steps import Step
from ..memory.store import Store
from ..project import Project
from ..project.folders import name_digest
from ..project.opt_out import opted_out_in
from ..store.files import locked
from ..text.items import CUED_KINDS
from ..text.tokens import count_tokens
from .answers import read_reply
from .asking import ask
from .backlog import MOST_TRIES, Backlog, Progress, Unread, turn_key
from .digest import digest_of_steps
from .keeping import Lesson, keep_reply
from .request import INSTRUCTIONS, request_text
from .spending import Spent, add_spending, check_cap, last_failure, note_outcome
from .states import ENDED, NEWS, READ, SINCE

LOCK_NAME = "learning.lock"

_OPTED_OUT = "learning opted out"
_BACKGROUND_WAIT_SECONDS = 15 * 60


class Reading(NamedTuple):
    """What came of one conversation."""

    id: str
    title: str = ""
    request: str = ""
    """This is empty if it had nothing to teach."""
    lessons: Sequence[Lesson] = ()
    tokens: int = 0


def why_off(project: Project) -> str:
    """Say why no conversation of this project may be sent, if that is so."""
    before = list(project.read_state(_OPTED_OUT))
    folders = opted_out_in(project, "learn_with", before)
    if folders != before and not project.only_looks:
        project.update_state(_OPTED_OUT, dict.fromkeys(before) | dict.fromkeys(folders, True))
    if folders:
        return f"the settings in {folders[0]} turn it off for this project"
    return (
        ""
        if project.settings.learn_with
        else "`gptme-ambient init --learn CLIENT` turns it on, as does `learn_with` in your own config"
    )


def prepare(project: Project, backlog: Backlog, unread: Unread) -> tuple[Reading, Record, list[Step]]:
    """Make the request for a conversation. Nothing is sent or stored."""
    record = unread.store.load(unread.key)
    steps = backlog.new_steps(record)
    if not steps:
        return Reading(record.id), record, steps
    forgotten = read_forgotten(project)
    entries = [
        entry
        for entry in Store(project).entries()
        if entry.holds_on(project.today)
        and not (entry.learned and forgotten.hides_lesson(entry.learned.conversation, entry.learned.turn))
    ]
    text = request_text(digest_of_steps(steps), steps, entries, _given_to(project, record), project)
    title = title_of(next((step.text for step in steps if step.kind == "request"), ""))
    return Reading(record.id, title, text, tokens=count_tokens(f"{INSTRUCTIONS}\n\n{text}")), record, steps


def read_conversation(project: Project, unread: Unread, wait: float, *, is_unasked: bool = False) -> Reading:
    """Raises `AmbientError` if no call may be made now or the call fails, and the conversation then stays unread."""
    with locked(project.environment.data_folder / LOCK_NAME, wait):
        backlog = Backlog(project)
        progress = backlog.progress(unread.key)
        try:
            reading, record, steps = prepare(project, backlog, unread)
        except UnreadableError:  # `status` names the transcript, and it is tried again when it changes.
            _store(project, unread, progress._replace(modified=unread.modified))
            return Reading(conversation_id(unread.key))
        if not steps:
            _store(project, unread, progress._replace(modified=unread.modified))
            return reading
        if progress.tries >= MOST_TRIES:
            raise AmbientError(
                f"the conversation {record.id} has failed {MOST_TRIES} times; `learn --retry` tries again"
            )
        if is_unasked and (failure := last_failure(project)) and time.time() < failure.pause_ends:
            raise AmbientError(f"learning pauses after a failure: {failure.cause}")
        check_cap(project)
        # The try and the call are counted first, so that a kill cannot lead to more calls than the bounds allow.
        _store(project, unread, progress._replace(tries=progress.tries + 1))
        add_spending(project, Spent(calls=1))
        try:
            answer = ask(project, INSTRUCTIONS, reading.request)
            tokens = answer.tokens or reading.tokens + count_tokens(answer.text[:100_000])
            add_spending(project, Spent(0, tokens, answer.dollars))
            reply = read_reply(answer.text, steps)
            # It may have been forgotten or erased while the model was at work.
            lessons = [] if record.id in read_forgotten(project) else keep_reply(project, reply, record, progress.met)
        except (AmbientError, OSError) as error:
            note_outcome(project, describe(error))
            raise
        note_outcome(project, "")
        met = {*progress.met, *(name_digest(lesson.name) for lesson in lessons if lesson.name)}
        turns = {turn_key(record, turn): len(turn.steps) for turn in record.turns()}
        _store(project, unread, Progress(unread.modified, turns, sorted(met)))
        if is_unasked:
            news = [lesson for lesson in lessons if lesson.action not in ("confirmed", "dropped")]
            project.update_state(NEWS, {name_digest(lesson.name): lesson.action for lesson in news})
        return reading._replace(lessons=lessons, tokens=tokens)


def learn_in_background(project: Project) -> bool:
    """Read what is due, the conversation that ended last first. Returns whether a memory has changed."""
    has_changed = False
    with suppress(AmbientError, OSError):  # `status` shows why it stopped.
        since = project.read_state(SINCE)
        if not (project.settings.learn_with and project.enabled.value) or why_off(project):
            project.update_state(SINCE, dict.fromkeys(since))
            return False
        project.update_state(SINCE, {} if since else {"time": time.time()})
        due = Backlog(project).due()
        latest = [one for one in due if one.has_ended][-1:]
        for unread in dict.fromkeys([*latest, *due]):
            has_changed |= bool(read_conversation(project, unread, _BACKGROUND_WAIT_SECONDS, is_unasked=True).lessons)
    return has_changed


def forget_tries(project: Project) -> None:
    tried = {key: fields | {"tries": 0} for key, fields in project.read_state(READ).items() if fields["tries"]}
    project.update_state(READ, tried)


def _store(project: Project, unread: Unread, progress: Progress) -> None:
    project.update_state(READ, {unread.key: progress._asdict()})
    if progress.modified == unread.modified:
        project.update_state(ENDED, {unread.key: None})


def _given_to(project: Project, record: Record) -> set[str]:
    """Name the memories that a conversation was given."""
    entries = [one for one in read_entries(project) if one.get("conversation") == record.id and not one["withheld"]]
    return {item.id for items in read_items(project, entries).values() for item in items if item.kind in CUED_KINDS}
