"""A process that ends with status 0 by the deadline, whatever becomes of its work.

The work is done on threads, and the main one only waits.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import NoReturn

from ..background import Deadline, Job
from ..hosts.jsonl import parse_line
from ..settings import Environment, Settings
from ..settings.schema import READERS
from .answering import answer, understand

MAX_PAYLOAD_BYTES = 16 * 2**20

# Starting and ending the interpreter count for the host too.
_UNSEEN_SECONDS = 0.05


def serve(host: str) -> NoReturn:
    try:
        _answer(host, time.monotonic() - _UNSEEN_SECONDS)
    finally:
        os._exit(0)


def _answer(host: str, began: float) -> None:
    output = os.dup(1)
    # A library's warning would spoil the answer, and Gemini CLI shows standard error when there is none.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)

    environment, seconds = Environment.current(), Settings().deadline
    with suppress(ValueError):  # Until the project's files are read, only the variable can set it.
        seconds = float(str(READERS["deadline"](environment.get("GPTME_AMBIENT_DEADLINE"))))
    call = Job(lambda: understand(host, parse_line(_read_payload()), environment)).result(Deadline(began + seconds))
    if call:
        Job(lambda: _write(output, answer(call, began))).result(Deadline(began + call.project.settings.deadline))


def _read_payload() -> bytes:
    with open(0, "rb", closefd=False) as stream:
        data = stream.read(MAX_PAYLOAD_BYTES + 1)
    return data if len(data) <= MAX_PAYLOAD_BYTES else b""


def _write(descriptor: int, text: str) -> None:
    with open(descriptor, "wb") as stream:
        stream.write(text.encode(errors="replace"))
