"""A hook as a process, which ends in time and with status 0, whatever becomes of its work."""

from __future__ import annotations

import os
import time
from typing import NoReturn

from ..commands.answering import respond
from ..hosts.base import HOOK_TIMEOUT_SECONDS
from ..hosts.jsonl import Json, parse_line
from ..store.background import Deadline, Job

MAX_PAYLOAD_BYTES = 16 * 2**20

# Starting and ending the interpreter count for the host too.
_UNSEEN_SECONDS = 0.05


def serve(host: str) -> NoReturn:
    try:
        began, output = time.monotonic() - _UNSEEN_SECONDS, os.dup(1)
        # A library's warning would spoil the answer, and Gemini CLI shows standard error when there is none.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 1)
        os.dup2(nowhere, 2)
        if text := respond(host, _read_payload, began):
            Job(_write, output, text).result(Deadline(time.monotonic() + HOOK_TIMEOUT_SECONDS))
    finally:
        os._exit(0)


def _read_payload() -> Json:
    with open(0, "rb", closefd=False) as stream:
        data = stream.read(MAX_PAYLOAD_BYTES + 1)
    return parse_line(data) if len(data) <= MAX_PAYLOAD_BYTES else {}


def _write(descriptor: int, text: str) -> None:
    with open(descriptor, "wb") as stream:
        stream.write(text.encode())
