"""The errors that a user can act on."""


class AmbientError(Exception):
    """A failure whose message names the cause in one line."""


class UnreadableError(AmbientError):
    """A file that is no usable text. The message gives the reason, without the path."""


def describe(error: BaseException) -> str:
    """One line that names the cause of any exception."""
    if isinstance(error, AmbientError):
        text = str(error)
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    else:
        text = f"{type(error).__name__}: {error}"
    return " ".join(text.split())[:600]
