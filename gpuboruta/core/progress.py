"""How every method shows its progress, and is cancelled: by a `verbose` function that raises."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

Watcher: TypeAlias = Callable[[Any], object]  # given a state: `len` is the steps done, `str` says where it is
Verbose: TypeAlias = bool | int | str | Watcher

_QUIET_SECONDS = 2  # a run shorter than this needs no bar


@dataclass(frozen=True)
class Progress:
    """The state of a method that has no history to show."""

    done: int
    words: str

    def __len__(self) -> int:
        return self.done

    def __str__(self) -> str:
        return self.words


@contextmanager
def watching(verbose: Verbose, title: str, unit: str, total: int | None, done: int = 0) -> Iterator[Watcher]:
    """Gives the function to call after each step. "auto" shows a bar where someone is watching."""
    if callable(verbose):
        yield verbose
        return
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if verbose == "auto" else verbose):
        yield lambda state: None
        return
    with warnings.catch_warnings(action="ignore"):  # without widgets a notebook gets the text bar
        from tqdm.auto import tqdm

    delay = _QUIET_SECONDS if verbose == "auto" else 0
    with tqdm(desc=title, initial=done, total=total, unit=unit, delay=delay) as bar:

        def show(state: Any) -> None:
            bar.set_postfix_str(str(state), refresh=False)
            bar.update(len(state) - bar.n)

        yield show
        bar.total = bar.n
