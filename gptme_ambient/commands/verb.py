"""What every verb has in common, in a shell and in a chat."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import click
from click.shell_completion import CompletionItem

from ..errors import AmbientError
from ..index.freshness import Freshness
from ..memory.store import Store
from ..project import Project, find_workspace, open_project
from ..project.registering import register
from ..project.settings import Environment
from ..recall.library import Library
from ..store.background import Deadline
from ..text.decoding import MAX_NOTE_BYTES
from ..text.input_files import read_input
from ..text.periods import parse_day
from .results import Result

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]

WHEN = "a date, or a time such as '2 days ago'"
_CHAT_WAIT_SECONDS = 10.0


class HelpWanted(Exception):
    """Carries the help text, which a chat cannot just print."""


class Chat(NamedTuple):
    project: Project
    has_terminal: bool
    conversation: str = ""
    """The key of its own record."""


class Call:
    """Where a verb runs, and for which project."""

    def __init__(self, environment: Environment, chat: Chat | None = None) -> None:
        self.environment, self.chat = environment, chat
        self.workspace: str | None = None
        self.wants_json = False
        self.may_store = False
        """Whether the verb is one that stores something even while memory is off."""

    @cached_property
    def project(self) -> Project:
        if self.chat:
            project = self.chat.project
        else:
            project = open_project(self.workspace or find_workspace(os.getcwd(), self.environment), self.environment)
        register(project := project if self.may_store else project.for_looking())
        return project

    @cached_property
    def library(self) -> Library:
        """A shell waits for a long build, while a chat leaves it to the background."""
        if self.chat:
            return Library(self.project, Freshness(Deadline(time.monotonic() + _CHAT_WAIT_SECONDS)))
        return Library(self.project, Freshness(uses_workers=True))

    @property
    def store(self) -> Store:
        return Store(self.project)

    @property
    def program(self) -> str:
        """What goes before a verb where the result is read."""
        return "/memory" if self.chat else "gptme-ambient"

    @property
    def has_terminal(self) -> bool:
        return not self.chat or self.chat.has_terminal

    def text(self, words: Sequence[str]) -> str:
        """The words as one text. In a shell, `-` stands for standard input."""
        if list(words) == ["-"] and not self.chat:
            return read_input(Path("-"), MAX_NOTE_BYTES)
        return " ".join(words)

    def file(self, name: str) -> Path:
        """On a server the working folder may be another conversation's."""
        return self.project.locate(name) if self.chat else self.environment.expand(name)

    def day(self, text: str | None, *, is_end: bool = False) -> date | None:
        """The day that an option names. Of a period such as "March", the first or the last."""

        return parse_day(text, self.project.today, is_end=is_end) if text else None


class ShellOption(click.Option):
    """One that a chat does not offer."""


def _set_today(context: click.Context, _: click.Parameter, text: str | None) -> None:
    try:
        day = date.fromisoformat(text) if text is not None else None
    except ValueError:
        day = date.min
    if day and not 1900 <= day.year <= 9000:
        raise click.UsageError(f"--today must be a date such as 2026-06-09, not {text!r}")
    if day:
        context.obj.environment = context.obj.environment._replace(today=day)


def _setting(attribute: str) -> Callable[[click.Context, click.Parameter, object], None]:
    return lambda context, _, value: setattr(context.obj, attribute, value)


def _show_help(context: click.Context, _: click.Parameter, is_wanted: bool) -> None:
    if is_wanted and not context.resilient_parsing:
        raise HelpWanted(context.get_help())


_SHARED: dict[str, dict[str, Any]] = {
    "--workspace": {
        "metavar": "DIR",
        "help": "The project's folder. Default: found from the current one.",
        "callback": _setting("workspace"),
    },
    "--today": {"metavar": "YYYY-MM-DD", "help": "Set the clock.", "callback": _set_today},
    "--json": {"is_flag": True, "help": "Print JSON.", "callback": _setting("wants_json")},
}


class Verb(click.Command):
    """Its callback takes a `Call` and returns a `Result`. Its text may hold words such as `-n`."""

    ignore_unknown_options = True

    def __init__(self, *args: Any, in_chat: bool = True, is_launcher: bool = False, **kwargs: Any) -> None:
        """A launcher hands its arguments to another program, and takes none of the shared options."""
        super().__init__(*args, **kwargs)
        self.add_help_option = False
        self.in_chat, self.is_launcher = in_chat and not is_launcher, is_launcher
        if not is_launcher:
            self.params += [ShellOption([flag], expose_value=False, **spec) for flag, spec in _SHARED.items()]
        asks = {"is_flag": True, "is_eager": True, "expose_value": False, "callback": _show_help}
        self.params.append(click.Option(["--help"], help="Show this.", **asks))  # type: ignore[arg-type]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [param for param in self.params if not (ctx.obj.chat and isinstance(param, ShellOption))]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {flag: param for param in self.get_params(ctx) for flag in param.opts if flag.startswith("--")}
        words = iter(args[: args.index("--")] if "--" in args else args)
        for word in words if not (ctx.obj.chat or self.is_launcher or ctx.resilient_parsing) else ():
            flag = word.partition("=")[0]
            if word in options and not getattr(options[word], "is_flag", False):
                next(words, None)
            elif flag not in options and flag.startswith("--") and flag[2:].replace("-", "").isalpha():
                raise click.UsageError(f"unknown option {flag}", ctx)  # a slip of the finger is no text
        if self.is_launcher and "--" in args:  # it is meant for the other program, and click takes the first
            args.insert(args.index("--"), "--")
        return super().parse_args(ctx, ["--help"] if args[:1] == ["-h"] else args)


def verb(*, in_chat: bool = True, is_launcher: bool = False) -> Callable[[Callable[..., Result]], Verb]:
    """Make a function a verb of its name. The first line of its docstring is the summary."""

    def make(run: Callable[..., Result]) -> Verb:
        name = run.__name__.rstrip("_")
        return click.command(name, Verb, in_chat=in_chat, is_launcher=is_launcher)(click.pass_obj(run))

    return make


def completing(choices: Callable[[Call, click.Context], Iterable[tuple[str, str]]]) -> Completer:
    """Offer some words, each with a remark."""

    def complete(context: click.Context, _: click.Parameter, partial: str) -> list[CompletionItem]:
        try:
            offered = list(choices(context.obj, context))
        except (AmbientError, OSError):
            return []
        return [CompletionItem(word, help=about) for word, about in offered if word.startswith(partial)]

    return complete
