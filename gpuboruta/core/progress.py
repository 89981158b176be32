"""How every method shows its progress, and is cancelled: by a `verbose` function that raises."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeAlias

Watcher: TypeAlias = Callable[[Any], object]  # given a state: `len` is the steps done, `str` says where it is
Verbose: TypeAlias = bool | int | str | Watcher

_QUIET_SECONDS = 2  # a run shorter than this needs no bar
_PULSE_SECONDS = 0.5
_pulse: ContextVar[Callable[[], None]] = ContextVar("pulse", default=lambda: None)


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


@contextmanager
def pulsing(show: Watcher, state: Any) -> Iterator[Watcher]:
    """Within this, `pulse` repeats the latest state during a long step, so that it can be cancelled."""
    due = time.monotonic() + _PULSE_SECONDS

    def remember_and_show(new_state: Any) -> None:
        nonlocal state, due
        state, due = new_state, time.monotonic() + _PULSE_SECONDS
        show(state)

    token = _pulse.set(lambda: remember_and_show(state) if time.monotonic() > due else None)
    try:
        yield remember_and_show
    finally:
        _pulse.reset(token)


def pulse() -> None:
    """For long loops to call often. It does nothing in other threads, or outside `pulsing`."""
    _pulse.get()()


def map_tasks(work: Callable[[Any], Any], tasks: Sequence[Any], threads: int) -> list[Any]:
    """`work` on each task, with a pulse meanwhile. With 0 threads they run in this one, between pulses."""
    results = []
    if not threads:
        for task in tasks:
            pulse()
            results.append(work(task))
        return results
    pool = ThreadPoolExecutor(threads)
    try:
        for future in [pool.submit(work, task) for task in tasks]:
            pulse()
            while wait([future], timeout=0.1).not_done:
                pulse()
            results.append(future.result())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # a task that has begun ends by itself
    return results
