"""Running a program that asks a model: outside the project, within a time limit, and leaving nothing behind."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import NamedTuple

from ..errors import AmbientError, describe
from ..project import Project
from ..project.project import MASTER_SWITCH
from ..text.quoting import printable
from ..text.secrets import redact
from .jsonl import Json, fields, parse_line

_POLL_SECONDS = 0.05
_SHOWN_CHARACTERS = 300
# With these, a client would take itself for a part of the session that started us, or work in its folder.
_SESSION_VARIABLES = re.compile(
    r"CLAUDECODE|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE)"
    r"|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|(SESSION|CHILD|MESSAGING|STARTER)_\w+)"
    r"|CODEX_((THREAD|SESSION|TOOL_CALL)_ID|SANDBOX\w*)|OPENCODE(_PID|_SESSION_ID)?|GEMINI_CLI|(AI_)?AGENT"
    r"|GPTME_(SUBAGENT_\w+|WORKSPACE|LOGDIR|AMBIENT_LEARN_MODEL)|GIT_(DIR|WORK_TREE|INDEX_FILE)|OLDPWD"
)
_CAUSES = {
    "hit a rate limit": r"(?<![\w.])(?<!\w:)429\b|rate.?limit|usage limit|too many requests",
    "is logged out": r"(?<![\w.])(?<!\w:)401\b|not logged in|no provider configured|unauthorized|invalid.api.key",
}
# The shell reads from a pipe of ours, which closes if we are killed. It then cleans up in our place.
_GUARD = 'read line; kill -s KILL -- "-$0"; rm -rf -- "$1"'


class Answer(NamedTuple):
    text: str
    tokens: int = 0
    """The tokens in and out together. It is 0 if the client does not say."""
    dollars: float = 0.0


class Output(NamedTuple):
    status: int | None
    """The exit status. It is None if the program still runs."""
    text: str
    errors: str

    def last(self, kind: str) -> Json:
        """The last line of JSON that has this `type`."""
        return next((line for line in map(parse_line, reversed(self.text.split("\n"))) if line.get("type") == kind), {})


class Call(NamedTuple):
    """One call to a model. All the programs that it runs share its scratch folder and its time limit."""

    project: Project
    name: str
    folder: Path
    ends_at: float
    max_mebibytes: int = 1

    def write(self, name: str, text: str) -> str:
        """Put a file in the scratch folder, and return its path."""
        (self.folder / name).write_bytes(text.encode(errors="replace"))
        return str(self.folder / name)

    def run(self, words: Sequence[str], text: str = "", variables: Mapping[str, str] = {}) -> Output:
        with self.start(words, text, variables) as process:
            return self.wait(process)

    @contextmanager
    def start(self, words: Sequence[str], text: str, variables: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
        """Start a program with `text` on its standard input. Its whole process group is ended after the block."""
        inherited = self.project.environment.variables
        environment = {name: value for name, value in inherited.items() if not _SESSION_VARIABLES.fullmatch(name)}
        environment |= {MASTER_SWITCH: "false", "GPTME_AMBIENT_LEARN_WITH": "off", **variables}
        (empty := self.folder / "empty").mkdir(exist_ok=True)
        environment |= {"PWD": str(empty), "PATH": os.pathsep.join(self._search_path())}
        command = [self._find(words[0]), *words[1:]]
        # Unlike pipes, files cannot block us if the program does not read, or if a child of it keeps them open.
        output, errors = self.folder / "stdout", self.folder / "stderr"
        with open(self.write("stdin", text), "rb") as given, output.open("wb") as out, errors.open("wb") as err:
            process = subprocess.Popen(
                command, stdin=given, stdout=out, stderr=err, cwd=empty, env=environment, start_new_session=True
            )
        with ExitStack() as cleanup:
            cleanup.callback(_end_group, process)
            if sys.platform != "win32":
                guarding = ["/bin/sh", "-c", _GUARD, str(process.pid), str(self.folder)]
                guard = subprocess.Popen(
                    guarding, stdin=subprocess.PIPE, env={"PATH": os.defpath}, start_new_session=True
                )
                cleanup.enter_context(guard)
                cleanup.callback(guard.kill)
            yield process

    def wait(self, process: subprocess.Popen[bytes], until: str = "") -> Output:
        """Wait until the program exits, or prints what the pattern `until` matches."""
        while True:
            done = Output(process.poll(), self._read("stdout"), self._read("stderr"))
            if done.status is not None or (until and re.search(until, done.text)):
                return done
            time.sleep(min(_POLL_SECONDS, self.seconds_left()))

    def seconds_left(self) -> float:
        """Raises `AmbientError` if there are none."""
        if (seconds := self.ends_at - time.monotonic()) <= 0:
            raise AmbientError(f"{self.name} timed out after {self.project.settings.learn_timeout:g} s")
        return seconds

    def failure(self, done: Output, reason: str = "") -> AmbientError:
        """Name the cause. `reason` is the error that the client reported, if its output has one."""
        said = " ".join(redact(printable(reason or done.errors or done.text)).split())
        # A reason may be long with its status at the start, while only the end of other output tells of the failure.
        shown = said[:_SHOWN_CHARACTERS] if reason else said[-_SHOWN_CHARACTERS:]
        causes = (cause for cause, pattern in _CAUSES.items() if re.search(pattern, shown, re.IGNORECASE))
        cause = next(causes, f"exited with status {done.status}" if done.status else "gave no answer")
        return AmbientError(f"{self.name} {cause}: {shown}" if shown else f"{self.name} {cause}")

    def _read(self, name: str) -> str:
        if (file := self.folder / name).stat().st_size > self.max_mebibytes * 2**20:
            raise AmbientError(f"{self.name} printed more than {self.max_mebibytes} MiB")
        return file.read_bytes().decode(errors="replace")

    def _search_path(self) -> list[str]:
        folders = os.get_exec_path(self.project.environment.variables)
        return [folder for folder in folders if os.path.isabs(folder) and not _is_in_project(folder, self.project)]

    def _find(self, program: str) -> str:
        if os.path.isabs(program):
            if not os.path.exists(program):
                raise AmbientError(f"{self.name} is not installed: {program} does not exist")
            return program
        if not os.path.dirname(program):
            for folder in self._search_path():
                if found := shutil.which(os.path.join(folder, program)):
                    return found
        raise AmbientError(f"{program} is not installed: it is in no folder of PATH outside the project")


@contextmanager
def start_call(project: Project, name: str) -> Iterator[Call]:
    try:
        if _is_in_project(parent := Path(gettempdir()), project):
            parent = project.environment.cache_folder
            parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="gptme-ambient-", dir=parent, ignore_cleanup_errors=True) as folder:
            yield Call(project, name, Path(folder).resolve(), time.monotonic() + project.settings.learn_timeout)
    except OSError as error:
        raise AmbientError(f"{name} could not be run: {describe(error)}") from None


def total(counts: object, *names: str) -> int:
    """Add up these counts in a client's report."""
    return sum(count for name in names if isinstance(count := fields(counts).get(name), int))


def merged(base: Json, over: Json) -> Json:
    """Lay one file of a client's settings over another."""
    nested = {key: merged(fields(base.get(key)), value) for key, value in over.items() if isinstance(value, dict)}
    return base | over | nested


def _is_in_project(path: str | Path, project: Project) -> bool:
    """A project that holds the home folder does not count, since the user's own programs are installed there."""
    home, real = project.environment.home.resolve(), Path(os.path.realpath(path))
    folders = (project.workspace.resolve(), project.identity.checkout.folder, project.root)
    return any(real.is_relative_to(folder) and not home.is_relative_to(folder) for folder in folders)


def _end_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
