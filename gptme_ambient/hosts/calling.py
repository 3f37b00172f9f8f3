"""Running a program that asks a model: outside the project, within a time limit, and leaving nothing behind."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile, gettempdir
from typing import IO, NamedTuple

from ..errors import AmbientError, describe
from ..project import Project
from ..project.project import MASTER_SWITCH
from ..text.quoting import printable
from ..text.secrets import redact

_MAX_OUTPUT_BYTES = 2**20
_POLL_SECONDS = 0.02
_SHOWN_CHARACTERS = 300
# With these, a client would take itself for a part of the session that started us, or work in its folder.
_SESSION_VARIABLES = re.compile(
    r"CLAUDECODE|CLAUDE_(PROJECT_DIR|ENV_FILE|CODE_(ENTRYPOINT|SSE_PORT|SESSION_\w+))"
    r"|CODEX_(THREAD_ID|SANDBOX\w*)|OPENCODE(_PID)?|GEMINI_(CLI|SESSION_ID|PROJECT_DIR|CWD)"
    r"|GPTME_(SUBAGENT_\w+|WORKSPACE|LOGDIR|AMBIENT_LEARN_MODEL)|GIT_(DIR|WORK_TREE|INDEX_FILE)|OLDPWD"
)
_CAUSES = {
    "hit a rate limit": r"\b429\b|rate.?limit|usage limit|too many requests",
    "is logged out": r"\b401\b|not logged in|unauthori[sz]ed|invalid.{0,3}api.?key",
}


class Answer(NamedTuple):
    text: str
    tokens: int = 0
    """The tokens in and out together. It is 0 if the client does not say."""
    dollars: float = 0.0


class Finished(NamedTuple):
    status: int
    output: str
    errors: str


class Call(NamedTuple):
    """One call to a model. All the programs that it runs share its scratch folder and its time limit."""

    project: Project
    name: str
    folder: Path
    ends_at: float

    def run(self, words: Sequence[str], text: str = "", variables: Mapping[str, str] = {}) -> Finished:
        """Run a program with `text` on its standard input, and then end every process in its group."""
        inherited = self.project.environment.variables
        environment = {name: value for name, value in inherited.items() if not _SESSION_VARIABLES.fullmatch(name)}
        environment |= {MASTER_SWITCH: "false", "GPTME_AMBIENT_LEARN_WITH": "off", **variables}
        environment |= {"PWD": str(self.folder), "PATH": os.pathsep.join(self._search_path())}
        command = [self._find(words[0]), *words[1:]]
        # Unlike pipes, files cannot block us if the program does not read, or if a child of it keeps them open.
        with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
            given.write(text.encode(errors="replace"))
            given.seek(0)
            process = subprocess.Popen(
                command,
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=self.folder,
                env=environment,
                start_new_session=True,
            )
            try:
                self._wait(process, output, errors)
            finally:
                _end_group(process)
            return Finished(process.returncode, _read(output), _read(errors))

    def failure(self, done: Finished, reason: str = "") -> AmbientError:
        """Name the cause. `reason` is the error that the client reported, if its output has one."""
        said = " ".join(redact(printable(reason or done.errors or done.output)).split())[-_SHOWN_CHARACTERS:]
        causes = (cause for cause, pattern in _CAUSES.items() if re.search(pattern, said, re.IGNORECASE))
        cause = next(causes, f"exited with status {done.status}" if done.status else "gave no answer")
        return AmbientError(f"{self.name} {cause}: {said}" if said else f"{self.name} {cause}")

    def _wait(self, process: subprocess.Popen[bytes], *outputs: IO[bytes]) -> None:
        while process.returncode is None:
            if time.monotonic() > self.ends_at:
                raise AmbientError(f"{self.name} timed out after {self.project.settings.learn_timeout:g} s")
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            if any(os.fstat(file.fileno()).st_size > _MAX_OUTPUT_BYTES for file in outputs):
                raise AmbientError(f"{self.name} printed more than 1 MiB")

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
    parent = Path(gettempdir())
    try:
        if _is_in_project(parent, project):
            parent = project.environment.cache_folder
            parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="gptme-ambient-", dir=parent, ignore_cleanup_errors=True) as folder:
            yield Call(project, name, Path(folder).resolve(), time.monotonic() + project.settings.learn_timeout)
    except OSError as error:
        raise AmbientError(f"{name} could not be started: {describe(error)}") from None


def _is_in_project(path: str | Path, project: Project) -> bool:
    """A project that holds the home folder does not count, since the user's own programs are installed there."""
    home = project.environment.home.resolve()
    folders = (project.workspace, project.identity.checkout.folder, project.root)
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(folder) and not home.is_relative_to(folder) for folder in folders)


def _end_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MAX_OUTPUT_BYTES).decode(errors="replace")
