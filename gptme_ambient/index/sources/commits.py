"""The checkout's own history."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...project import Project
from ...project.git import Checkout, GitError, Logged, day_of, find_checkout
from ...project.git_config import line_in
from ...text.cleaning import clean
from .documents import Document, Passage, Reading, Source, Survey, digest, stamp_of
from .notes import has_notes

PREFIX = "commit:"
_BATCH = 2_000
_MAX_MESSAGE_CHARS = 20_000
_MAX_TITLE_CHARS = 200
_MAX_FILES = 30
_FIELDS = ("%H", "%P", "%an <%ae>", "%at", "%B")

_BOT = (
    r"\[bot\]|(?:^|[ _<-])(?:ro)?bot(?: <|@)|^(?:dependabot|renovate|greenkeeper|github[ -]actions?|semantic-release"
    r"|pre-commit-ci|weblate|transifex|imgbot)\b"
)
_CODING_AGENT = r"\b(?:claude|copilot|codex|devin|cursor|gemini|jules|gptme|aider|openhands|sweep|codegen|amazon-q)"
_TRAILER = (
    r"(?i)(?:[a-z]+(?:-[a-z]+)*-(?:by|id|on|to|at|url|session|checkpoint)|cc|link|refs?|bug|pr): "
    r"|(?:fixes|closes|resolves):? (?:\S*#\d+|https?://\S+|[0-9a-f]{7,}\b.*)$"
    r"|\(cherry picked from commit |\W*generated with \[?\w[\w ]{0,30}(?:\]\(\S+\))?$"
)


class CommitSource(Source):
    """An id is a commit's hash. `read` also takes the start of one."""

    gives_remedies, topics_in = "never", "nothing"

    def __init__(self, checkout: Checkout) -> None:
        super().__init__("commit", "")
        self.checkout = checkout

    def path(self, id: str) -> str:
        return PREFIX + id[:12]

    def find(self, name: str) -> list[str]:
        start = name.removeprefix(PREFIX).lower()
        is_hash = re.fullmatch(r"[0-9a-f]{7,64}", start)
        return [id for id in self.survey().stamps if id.startswith(start) or start.startswith(id)] if is_hash else []

    def cursor(self) -> int:
        own, shared = self.checkout.git_folders()
        heads = [line_in(own / "HEAD")]
        while heads[-1].startswith("ref:") and len(heads) < 6:
            heads.append(line_in(shared / heads[-1].removeprefix("ref:").strip()))
        files = [shared / "shallow"]
        if not heads[-1]:
            files += [shared / "packed-refs", shared / "reftable/tables.list", own / "reftable/tables.list"]
        stamps = []
        for file in files:
            with suppress(OSError):
                stamps.append(stamp_of(os.stat(file)))
        # Where the commit is known, the branch's name is left out, so that a new branch or worktree is no change.
        return digest(heads[-1:] if heads[-1] else heads, stamps)

    def survey(self) -> Survey:
        # The cursor is taken first, so that a commit made meanwhile changes it.
        cursor, cut_off = self.cursor(), self.checkout.cut_off()
        try:
            ids = self.checkout.run("rev-list", "--ignore-missing", "HEAD", "--").decode().split()
        except GitError as error:
            return Survey({}, {str(self.checkout.folder / ".git"): str(error)}, None)
        return Survey({id: 2 if id in cut_off else 1 for id in ids}, {}, cursor)

    def read(self, ids: Sequence[str]) -> Iterator[Reading]:
        cut_off = self.checkout.cut_off()
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            try:
                found, missing = self._commits(batch), Reading(remark="no such commit")
            except GitError as error:
                found, missing = {}, Reading(remark=str(error), is_retried=True)
            for id in batch:
                commit = found.get(id) or next((found[whole] for whole in found if id and whole.startswith(id)), None)
                yield Reading(_documents(commit, cut_off)) if commit else missing

    def _commits(self, ids: Sequence[str]) -> dict[str, Logged]:
        given = "".join(f"{id}\n" for id in ids if re.fullmatch(r"[0-9a-f]{4,64}", id))
        words = ("--no-walk=unsorted", "--ignore-missing", "--stdin")
        try:
            commits = list(self.checkout.log(_FIELDS, "--name-only", *words, given=given)) if given else []
        except GitError:
            # A partial clone can lack the trees, and still has the messages.
            commits = list(self.checkout.log(_FIELDS, *words, given=given))
        return {commit.fields[0]: commit for commit in commits if len(commit.fields) == len(_FIELDS)}


def recalls_commits(project: Project) -> bool:
    return not has_notes(project) if project.settings.commits is None else project.settings.commits


def commit_source(project: Project) -> Source | None:
    checkout = find_checkout(project.workspace, project.environment)
    return CommitSource(checkout) if checkout else None


def _documents(commit: Logged, cut_off: set[str]) -> tuple[Document, ...]:
    id, parents, author, seconds, message = commit.fields
    day = day_of(seconds)
    if day is None or (re.search(_BOT, author.lower()) and not re.search(_CODING_AGENT, author.lower())):
        return ()
    subject, _, body = clean(message[: 2 * _MAX_MESSAGE_CHARS]).strip()[:_MAX_MESSAGE_CHARS].partition("\n")
    body = _without_trailers(body)
    is_merge = " " in parents or id in cut_off
    if not subject or (is_merge and not body and subject.lower().startswith("merge")):
        return ()
    passages = [Passage(body or subject)]
    files = clean("\n".join(commit.files[:_MAX_FILES])).split("\n") if commit.files and id not in cut_off else []
    if body and len(subject) > _MAX_TITLE_CHARS:
        passages.insert(0, Passage(subject))
    title = " ".join(subject.split())[:_MAX_TITLE_CHARS]
    return (Document(title, day, tuple(passages), files=files, time=float(seconds)),)


def _without_trailers(body: str) -> str:
    """Known trailers go wherever they stand, since a squashed commit has them after each of its parts."""
    body = re.sub(r"(?m)^(?:# ?)?Conflicts:\n(?:#?\t.*\n?)+", "", body)
    text = "\n".join(line for line in body.split("\n") if not re.match(_TRAILER, line.strip()[:500]))
    rest, _, last = text.strip().rpartition("\n\n")
    if all(re.match(r"[A-Z]\w*(?:-\w+)+: |-{3,}$", line) for line in last.split("\n")):
        text = rest
    return re.sub(r"\n{3,}", "\n\n", text).strip()
