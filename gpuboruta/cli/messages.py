"""Errors and warnings in the command line's words."""

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gpuboruta.report.labels import printable

_PARAMETER = re.compile(r"\b(task|engine|strategy)='(\w+)'")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def in_command_words(message: str) -> str:
    """A message of the Python API, with options where it names parameters."""
    message = _PARAMETER.sub(lambda found: f"--{found[1].replace('strategy', 'method')} {found[2]}", message)
    message = message.replace(" or 'auto'", " or auto").replace("X has ", "The table has ")
    message = re.sub(r"^y holds", "The target holds", message.replace("target y ", "target "))
    return " ".join(message.replace("If y is", "If it is").replace("but y holds", "but it holds").split())


def describe_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, MemoryError) and not str(error):
        return "There is not enough memory for this table."
    if isinstance(error, ValueError | OSError | MemoryError | RuntimeError | ImportError):
        return in_command_words(str(error))
    return (
        f"Unexpected {type(error).__name__}: {in_command_words(str(error))} "
        "(GPUBORUTA_TRACEBACK=1 shows where.)"
    )


@contextmanager
def warnings_as_notes(note: Callable[[str], None]) -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: note(in_command_words(str(message)))
        yield
