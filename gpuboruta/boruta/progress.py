"""A progress bar with live counts, for the terminal and for notebooks."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from gpuboruta.boruta.history import CONFIRMED, REJECTED, TENTATIVE, History

Listener: TypeAlias = Callable[[History], None]

_QUIET_SECONDS = 2  # a run shorter than this needs no bar


@contextmanager
def progress(
    verbose: bool | int | str | Listener, engine: str, done: int, max_iter: int
) -> Iterator[Listener]:
    """Gives the function to call after each round. "auto" shows a bar where someone is watching."""
    if callable(verbose):
        yield verbose
        return
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if verbose == "auto" else verbose):
        yield lambda history: None
        return
    with warnings.catch_warnings(action="ignore"):  # without widgets a notebook gets the text bar
        from tqdm.auto import tqdm

    delay = _QUIET_SECONDS if verbose == "auto" else 0
    with tqdm(desc=f"Boruta on {engine}", initial=done, total=max_iter, unit="round", delay=delay) as bar:

        def show(history: History) -> None:
            bar.set_postfix_str(describe_counts(history), refresh=False)
            if not history.count(TENTATIVE):
                bar.total = len(history)
            bar.update(len(history) - bar.n)

        yield show


def describe_counts(history: History) -> str:
    confirmed, tentative, rejected = map(history.count, (CONFIRMED, TENTATIVE, REJECTED))
    return f"{confirmed:,} confirmed, {tentative:,} tentative, {rejected:,} rejected"
