"""Asking git about a checkout that may be untrusted: nothing that its config names is run, and nothing is fetched."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple, Protocol

from ..errors import AmbientError, UnreadableError
from ..settings.environment import Environment
from ..text.decoding import read_bytes
from .checkout import has_git, upwards
from .git_config import line_in as line_in

_TIMEOUT_SECONDS = 120
_SETTINGS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "log.showSignature=false",
    "log.mailmap=false",
    "log.follow=false",
    "log.showRoot=true",
    "diff.relative=false",
    f"diff.orderFile={os.devnull}",
)
_VARIABLES = {
    "GIT_NO_LAZY_FETCH": "1",
    # For a git too old to know the above. Unlike `protocol.allow`, no config can overrule it.
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    # Or it would write to a pipe once for each commit.
    "GIT_FLUSH": "0",
    "LC_ALL": "C",
}
_PLAIN_LOG = "log -z --no-color --no-notes --no-ext-diff --no-textconv --no-renames --encoding=UTF-8".split()


class GitError(AmbientError):
    """What git said when it failed."""


class GitTimeoutError(GitError):
    """git took longer than the caller would wait."""


class _HasEnvironment(Protocol):
    """A `Project`, which cannot be imported here because opening one may run git."""

    @property
    def environment(self) -> Environment: ...


class Logged(NamedTuple):
    fields: list[str]
    files: list[str]


class Checkout(NamedTuple):
    folder: Path
    program: str
    environment: Environment

    def run(self, *words: str, given: str = "", seconds: float = _TIMEOUT_SECONDS) -> bytes:
        import subprocess

        variables = {name: value for name, value in self.environment.variables.items() if not name.startswith("GIT_")}
        variables |= {**_VARIABLES, "GIT_CEILING_DIRECTORIES": str(self.folder.parent)}
        variables["PATH"] = os.pathsep.join(_trusted_path(self.folder, self.environment))
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        command = [self.program, "--no-pager", "-C", str(self.folder), *settings, *words]
        try:
            done = subprocess.run(command, input=given.encode(), env=variables, capture_output=True, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise GitTimeoutError(f"git did not finish in {seconds:g} s") from None
        except OSError as error:
            raise GitError(f"git could not be started ({error.strerror})") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise GitError(f"git failed ({said[:200]})")
        return done.stdout

    def log(
        self, fields: Sequence[str], *words: str, given: str = "", seconds: float = _TIMEOUT_SECONDS
    ) -> Iterator[Logged]:
        """For each commit, the values of some format placeholders, and the files if `words` ask for their names."""
        # No message can hold a mark that it could not foresee.
        mark = os.urandom(12).hex()
        output = self.run(*_PLAIN_LOG, f"--format={mark}{'%x00'.join(fields)}", *words, given=given, seconds=seconds)
        for entry in output.split(mark.encode())[1:]:
            values = entry.split(b"\0")
            files = [os.fsdecode(name.lstrip(b"\n")) for name in values[len(fields) :] if name.strip(b"\n")]
            yield Logged([value.decode(errors="replace") for value in values[: len(fields)]], files)

    def git_folders(self) -> tuple[Path, Path]:
        """git's folder for this checkout, and the one that its worktrees share."""
        link = self.folder / ".git"
        own = link if link.is_dir() else self.folder / line_in(link).removeprefix("gitdir:").strip()
        return own, own / line_in(own / "commondir")

    def cut_off(self) -> set[str]:
        """The oldest commits of a shallow clone, which seem to add every file."""
        return set(line_in(self.git_folders()[1] / "shallow").split())


def _trusted_path(checkout: Path, environment: Environment) -> list[str]:
    folders = (environment.get("PATH") or os.defpath).split(os.pathsep)
    return [folder for folder in folders if os.path.isabs(folder) and not Path(folder).is_relative_to(checkout)]


def find_checkout(start: Path, environment: Environment) -> Checkout | None:
    """The checkout that holds a folder, if git is installed. Dotfiles kept in git above it make none."""
    for folder in upwards(start, environment.home):
        if has_git(folder):
            # shutil.which would try the working folder first on Windows.
            for place in _trusted_path(folder, environment):
                program = os.path.join(place, "git.exe" if os.name == "nt" else "git")
                if os.path.isfile(program) and os.access(program, os.X_OK):
                    return Checkout(folder, program, environment)
            break
    return None


def day_of(seconds: str) -> date | None:
    try:
        return date.fromtimestamp(int(seconds))
    except (ValueError, OverflowError, OSError):
        return None


def last_changed(project: _HasEnvironment, folder: Path) -> dict[str, date]:
    """By absolute path, the day of the last commit to each tracked, unmodified file under a folder.

    A file that a shallow clone has not seen change is left out.
    """
    real = Path(os.path.realpath(folder))
    checkout = find_checkout(real, project.environment)
    if checkout is None:
        return {}
    within = real.relative_to(checkout.folder).as_posix()
    days: dict[str, date] = {}
    with suppress(GitError):
        entries = (
            entry.partition(b"\t") for entry in checkout.run("ls-tree", "-rz", "HEAD", "--", within).split(b"\0")
        )
        blobs = {os.fsdecode(name): about.split()[-1].decode() for about, _, name in entries if name}
        cut_off = checkout.cut_off()
        for (commit, seconds), files in (
            checkout.log(("%H", "%at"), "--name-only", "-c", "HEAD", "--", within) if blobs else ()
        ):
            for name in files:
                blob, day = blobs.pop(name, ""), day_of(seconds)
                if blob and day and commit not in cut_off and _holds(checkout.folder / name, blob):
                    days[os.path.abspath(folder / Path(name).relative_to(within))] = day
    return days


def _holds(path: Path, blob: str) -> bool:
    """Compared here, because `git status` and `git diff` run the filters that a config names."""
    import hashlib

    try:
        data = read_bytes(path)
    except UnreadableError:
        return False
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return any(
        hashlib.new(algorithm, b"blob %d\0%b" % (len(form), form), usedforsecurity=False).hexdigest() == blob
        for form in (data, data.replace(b"\r\n", b"\n"))
    )
