"""A process that runs functions for us, so that a crash or a hang in one is only an error."""

import multiprocessing
import os
import signal
import tempfile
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

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="gpuboruta-", ignore_cleanup_errors=True)
        self._log = Path(self._folder.name, "output")
        self._process: Any = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
        self._folder.cleanup()

    def call(self, function: Callable[..., Answer], *arguments: Any) -> Answer:
        if self._closed:
            raise ChildLost("the check was stopped")
        if self._process is None or not self._process.is_alive():
            self._start()
        try:
            self._pipe.send((function, arguments))
            if self._pipe.poll(PATIENCE):
                return self._pipe.recv()
        except (EOFError, OSError):
            self._process.join()
            raise ChildLost(self._how_it_ended()) from None
        self.stop()
        raise ChildLost(f"no answer came in {PATIENCE} s")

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
    with log.open("ab") as output:
        for stream in (1, 2):  # below Python, where compiled libraries write
            os.dup2(output.fileno(), stream)
        while True:
            function, arguments = pipe.recv()
            output.truncate(0)
            pipe.send(function(*arguments))
