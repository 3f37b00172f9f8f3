"""Asking git about a checkout that may be untrusted: nothing that its config names is run, and nothing is fetched."""

import os
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from .checkout import has_git, upwards
from .git_config import line_in
from .settings.environment import Environment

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
    # Otherwise git writes to a pipe once for each commit.
    "GIT_FLUSH": "0",
    "LC_ALL": "C",
}
_PLAIN_LOG = "log -z --no-color --no-notes --no-ext-diff --no-textconv --no-renames --encoding=UTF-8".split()


class GitError(AmbientError):
    """git failed, and the message says why."""


class GitTimeoutError(GitError):
    """git took longer than the caller would wait."""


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
        """Yield each commit's values for some format placeholders, and its files if `words` ask for their names."""
        # The separator is random, so that no commit message can hold it.
        mark = os.urandom(12).hex()
        output = self.run(*_PLAIN_LOG, f"--format={mark}{'%x00'.join(fields)}", *words, given=given, seconds=seconds)
        for entry in output.split(mark.encode())[1:]:
            values = entry.split(b"\0")
            files = [os.fsdecode(name.lstrip(b"\n")) for name in values[len(fields) :] if name.strip(b"\n")]
            yield Logged([value.decode(errors="replace") for value in values[: len(fields)]], files)

    def git_folders(self) -> tuple[Path, Path]:
        """Return git's folder for this checkout, and the one that its worktrees share."""
        link = self.folder / ".git"
        own = link if link.is_dir() else self.folder / line_in(link).removeprefix("gitdir:").strip()
        return own, own / line_in(own / "commondir")

    def cut_off(self) -> set[str]:
        """List the oldest commits of a shallow clone, which seem to add every file."""
        return set(line_in(self.git_folders()[1] / "shallow").split())


def _trusted_path(checkout: Path, environment: Environment) -> list[str]:
    folders = (environment.get("PATH") or os.defpath).split(os.pathsep)
    return [folder for folder in folders if os.path.isabs(folder) and not Path(folder).is_relative_to(checkout)]


def _find_git(checkout: Path, environment: Environment) -> str | None:
    # shutil.which would try the working folder first on Windows.
    name = "git.exe" if os.name == "nt" else "git"
    programs = (os.path.join(place, name) for place in _trusted_path(checkout, environment))
    return next((program for program in programs if os.path.isfile(program) and os.access(program, os.X_OK)), None)


def find_checkout(start: Path, environment: Environment) -> Checkout | None:
    """Find the checkout that holds a folder, if git is installed. A repository of dotfiles above it does not count."""
    folder = next(filter(has_git, upwards(start, environment.home)), None)
    program = _find_git(folder, environment) if folder else None
    return Checkout(folder, program, environment) if folder and program else None


def merge_file(ours: str, base: str, theirs: str, checkout: Path, environment: Environment) -> str:
    """Merge two changes of a text. Raises `GitError` if they conflict, or if git is not installed.

    git runs outside any repository. `checkout` is the project's folder, from which no program is taken.
    """
    from tempfile import TemporaryDirectory

    if not (program := _find_git(checkout, environment)):
        raise GitError("git is not installed")
    texts = {"ours": ours, "base": base, "theirs": theirs}
    with TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, name).write_bytes(text.encode())
        return Checkout(Path(folder), program, environment).run("merge-file", "--stdout", *texts).decode()


def day_of(seconds: str) -> date | None:
    try:
        return date.fromtimestamp(int(seconds))
    except (ValueError, OverflowError, OSError):
        return None
