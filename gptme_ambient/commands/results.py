"""What a verb gives back, and how a shell and a chat show it."""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..errors import AmbientError, Fault, describe
from ..recall.recaller import Recalled
from ..text.quoting import defuse, printable


class Result(NamedTuple):
    text: str
    fields: dict[str, Any] | None = None
    """For `--json`. None prints the text either way."""
    notices: Sequence[str] = ()
    """For standard error."""
    exit_code: int = 0
    when_empty: str = ""
    """What a person is told when there is no text."""
    changes_memory: bool = False
    """Whether a running conversation's briefing is now out of date."""
    is_for_scripts: bool = False
    """Whether scripts and prompts rely on its silence, so that `when_empty` is said only on a terminal."""

    def for_chat(self) -> str:
        return defuse("\n".join([self.text or self.when_empty, *self.notices]))


def notices(faults: Iterable[Fault]) -> list[str]:
    return list(dict.fromkeys(fault.message for fault in faults))


def recalled_result(recalled: Recalled) -> Result:
    nothing = "Nothing fits well enough. `search` shows weaker matches, and `explain` says why."
    return Result(recalled.block, recalled.as_json(), notices(recalled.faults), when_empty=nothing, is_for_scripts=True)


def print_result(run: Callable[[], tuple[Result, bool]]) -> int:
    """Run a verb in a shell, and return the exit status. `run` also says whether JSON is wanted."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        result, wants_json = run()
        for notice in result.notices:
            tell(notice)
        if wants_json and result.fields is not None:
            print(json.dumps(result.fields, default=str))
        elif result.text:
            print(printable(result.text))
        elif result.when_empty and (sys.stderr.isatty() or not result.is_for_scripts):
            print(result.when_empty, file=sys.stderr)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`; Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (AmbientError, OSError, MemoryError) as error:
        tell(describe(error))
        return 2  # 1 is what `preflight --check` answers
    except KeyboardInterrupt:
        return 130
    return result.exit_code


def tell(line: str) -> None:
    print("gptme-ambient:", " ".join(printable(line).split("\n")), file=sys.stderr)
