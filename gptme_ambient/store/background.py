"""Work that the caller can stop waiting for."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Generic, NamedTuple, ParamSpec, TypeVar

from ..errors import AmbientError, describe

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class DeadlineError(AmbientError):
    kind = "late"

    def __init__(self, message: str = "not ready by the deadline") -> None:
        super().__init__(message)


class Deadline(NamedTuple):
    """When all the work for one event must be done, waiting for locks included."""

    at: float | None = None
    """A reading of `time.monotonic()`, or None for no limit."""

    def left(self) -> float | None:
        """Return the seconds that are left, or None if there is no limit."""
        return None if self.at is None else max(0.0, self.at - time.monotonic())

    def share(self, fraction: float) -> "Deadline":
        """Return an earlier deadline, after that fraction of the time that is left."""
        left = self.left()
        return self if left is None else Deadline(time.monotonic() + fraction * left)

    def at_least(self, seconds: float) -> "Deadline":
        """Return this deadline, or a later one if fewer seconds than these are left."""
        return self if self.at is None else Deadline(max(self.at, time.monotonic() + seconds))


class Job(Generic[Result]):
    """Work that starts at once on a daemon thread. An executor's thread would keep the process alive."""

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

    def result(self, deadline: Deadline) -> Result:
        """Return the result, or raise an `AmbientError` that names whatever went wrong."""
        self._thread.join(deadline.left())
        if self._results:
            return self._results[0]
        if isinstance(self._error, AmbientError):
            raise self._error
        if self._error:
            raise AmbientError(describe(self._error)) from self._error
        raise DeadlineError
