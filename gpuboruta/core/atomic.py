"""Write a file so that it appears whole or not at all."""

from __future__ import annotations

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block ends without an error."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise OSError(f"{path} is not a regular file.")
    scratch = path.with_name(f".gpuboruta-{secrets.token_hex(8)}")
    with _unwinding_when_terminated():
        try:
            scratch.touch(exist_ok=False)
            if path.exists():
                shutil.copymode(path, scratch)
            yield scratch
            os.replace(scratch, path)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def _unwinding_when_terminated() -> Iterator[None]:
    """By default these signals end Python without running `finally`. Delay that until the block has."""
    received = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        raise SystemExit(128 + number)

    may_handle = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in _ENDINGS if may_handle and signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
