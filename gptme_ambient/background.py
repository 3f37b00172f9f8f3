"""Work that the caller can stop waiting for."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Generic, ParamSpec, TypeVar

from .errors import AmbientError, describe

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class DeadlineError(AmbientError):
    def __init__(self, message: str = "not ready by the deadline") -> None:
        super().__init__(message)


def seconds_until(deadline: float | None) -> float | None:
    """A deadline is a reading of `time.monotonic()`."""
    return None if deadline is None else max(0.0, deadline - time.monotonic())


class Job(Generic[Result]):
    """Runs at once, on a thread that cannot keep the process alive, as an executor's would."""

    def __init__(self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        self._results: list[Result] = []
        self._error: BaseException | None = None
        self._thread = threading.Thread(
            target=self._run, args=[partial(work, *args, **kwargs)], name="gptme-ambient", daemon=True
        )
        self._thread.start()

    def _run(self, work: Callable[[], Result]) -> None:
        try:
            self._results.append(work())
        except BaseException as error:
            self._error = error

    def is_done(self) -> bool:
        return not self._thread.is_alive()

    def result(self, deadline: float | None) -> Result:
        """The result, or an `AmbientError` that names whatever went wrong."""
        self._thread.join(seconds_until(deadline))
        if self._results:
            return self._results[0]
        if isinstance(self._error, AmbientError):
            raise self._error
        if self._error:
            raise AmbientError(describe(self._error)) from self._error
        raise DeadlineError
