"""The errors that a user can act on, and the faults that cost a session one of its parts."""

from typing import Literal, NamedTuple

FaultKind = Literal["error", "building", "model missing", "late", "index unwritable"]


class AmbientError(Exception):
    """A failure whose message names the cause in one line."""

    kind: FaultKind = "error"


class UnreadableError(AmbientError):
    """A file that is no usable text. The message gives the reason, without the path."""


class StillBuildingError(AmbientError):
    kind = "building"

    def __init__(self) -> None:
        super().__init__("the index is still being built in the background, and will be ready for a later session")


class Fault(NamedTuple):
    """One way in which an answer fell short."""

    part: str
    message: str
    kind: FaultKind = "error"

    @classmethod
    def of(cls, part: str, error: BaseException) -> "Fault":
        return cls(part, describe(error), error.kind if isinstance(error, AmbientError) else "error")

    def __str__(self) -> str:
        return f"{self.part}: {self.message}"


def describe(error: BaseException) -> str:
    """One line that names the cause of any exception."""
    if isinstance(error, AmbientError):
        text = str(error)
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    else:
        text = f"{type(error).__name__}: {error}"
    return " ".join(text.split())[:600]
