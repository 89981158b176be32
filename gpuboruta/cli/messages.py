"""Errors and warnings in the command line's words."""

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gpuboruta.report.labels import printable
from gpuboruta.report.wording import QUOTATION, Rules, pieces, reword

# Those that are also English words count as parameters only before "=".
_FLAGS_BEFORE_VALUES = {
    "task": "--task",
    "engine": "--engine",
    "strategy": "--method",
    "groups": "--groups",
    "k": "-k",
    "fdr": "--fdr",
    "alpha": "--alpha",
}
_FLAGS = {
    "time_ordered": "--time COLUMN",
    "sample_weight": "--weights",
    "adjust_for": "--adjust-for",
    "max_iter": "--max-iter",
    "max_size": "-k",
    "n_estimators": "--trees",
    "n_jobs": "--threads",
    "keep_tentative": "--keep-tentative",
    "rough_fix": "--rough-fix",
    "random_state": "--seed",
}


def _as_option(found: re.Match[str]) -> str:
    flag, value = (_FLAGS | _FLAGS_BEFORE_VALUES)[found[1]], found[2]
    if value in (None, "True"):
        return flag
    return f"{flag} " + re.sub(r"^'(\w+)'$", r"\1", value)


_VALUE = rf"({QUOTATION}|True|\d+(?:\.\d+)?)"
_COMMAND_WORDS: Rules = {
    r"\s+": " ",
    # The command has no option for these.
    r"max_subsets is ([\d,]+)": r"the limit is \1",
    r", raise max_subsets,": "",
    r"\banother strategy\b": "another --method",
    r"\bsample_fraction=0\.5 leaves\b": "--stability takes half of the table. That leaves",
    r"With sample_fraction=0\.5": "With --stability",
    r"Raise sample_fraction": "Run without --stability",
    rf"(?<![\w-])({'|'.join(_FLAGS)})\b(?:={_VALUE}|\(\))?": _as_option,
    rf"(?<![\w-])({'|'.join(_FLAGS_BEFORE_VALUES)})={_VALUE}": _as_option,
    r"^(groups|fdr|alpha)(?= has| must)": r"--\1",
    r"\bk columns were picked": "it had as many columns as were asked for",
    r" or 'auto'": " or auto",
    r"\btarget y\b": "target",
    r"\bsample\(s\)": "row(s)",
    r"(?:^|(?<=\. ))X(?= )": "The table",
    r"(?:^|(?<=\. ))y(?= )": "The target",
    r"(?<= )X(?= (?:has|is|does)\b)": "the table",
    r"(?<=[ (])y(?= (?:has|is|was|holds)\b)": "the target",
    r"\b(of|to) y\b": r"\1 the target",
}


def for_terminal(message: str) -> str:
    """On one line, without control characters, and with quoted names as they were typed."""
    return printable("".join(mark + text + mark for text, mark in pieces(message)))


def say(message: str) -> None:
    print(for_terminal(message), file=sys.stderr, flush=True)


def in_command_words(message: str) -> str:
    """A message of the Python API, with options where it names parameters."""
    return reword(message, _COMMAND_WORDS).strip()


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
