"""A process that runs functions for us, so that a crash or a hang in one is only an error."""

import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self, TypeVar

Answer = TypeVar("Answer")

PATIENCE = 120  # seconds for one call, which may have to compile


class ChildLost(Exception):
    """Says how it ended."""


class Child:
    """Starts at the first call, and again after it is lost or stopped."""

    def __init__(self, patience: float | None = PATIENCE) -> None:
        self.patience = patience
        self._folder = tempfile.TemporaryDirectory(prefix="gpuboruta-", ignore_cleanup_errors=True)
        self._log = Path(self._folder.name, "output")
        self._process: Any = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
        self._folder.cleanup()

    def call(
        self, function: Callable[..., Answer], *arguments: Any, hear: Callable[[Any], None] | None = None
    ) -> Answer:
        """With `hear`, the function's last argument is one that sends it news."""
        if self._closed:
            raise ChildLost("it was stopped")
        if self._process is None or not self._process.is_alive():
            self._start()
        try:
            self._pipe.send((function, arguments, hear is not None))
            while self._pipe.poll(self.patience):
                is_news, message = self._pipe.recv()
                if not (hear and is_news):
                    return message
                hear(message)
        except (EOFError, OSError):
            self._process.join()
            raise ChildLost(self._how_it_ended()) from None
        self.stop()
        raise ChildLost(f"no answer came in {self.patience} s")

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()

    def close(self) -> None:
        self._closed = True
        self.stop()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        self._pipe, theirs = context.Pipe()
        self._log.write_text("")
        process = context.Process(target=_serve, args=(theirs, self._log))
        process.start()
        theirs.close()
        self._process = process

    def _how_it_ended(self) -> str:
        code = self._process.exitcode
        ending = f"crashed ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
        last_words = " ".join(self._log.read_text(errors="replace").split())[-300:]
        return f"the process {ending}" + (f": {last_words}" if last_words else "")


def _serve(pipe: Connection, log: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    sending = threading.Lock()

    def tell(news: Any) -> None:
        with sending:
            pipe.send((True, news))

    with log.open("ab") as output:
        for stream in (1, 2):  # below Python, where compiled libraries write
            os.dup2(output.fileno(), stream)
        while True:
            function, arguments, is_heard = pipe.recv()
            output.truncate(0)
            pipe.send((False, function(*arguments, tell) if is_heard else function(*arguments)))
