"""Selections, run one at a time in a second process."""

import argparse
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from gpuboruta.cli.child import Child, ChildLost
from gpuboruta.cli.page import worker
from gpuboruta.cli.page.controls import Choices
from gpuboruta.cli.page.words import Problem

_LOST = (
    "The run ended without an answer, perhaps for lack of memory. "
    "Close other programs, or give some columns the role “Leave out”, and try again."
)


@dataclass(eq=False)
class Job:
    name: str
    choices: Choices
    options: argparse.Namespace
    state: str = "waiting"  # then "running", and "done", "failed" or "stopped"
    stage: str = "Starting"
    step: str = ""
    problem: Problem | None = None
    written: list[str] = field(default_factory=list)  # the reduced table's columns

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")


class Runner:
    """Compiling, reading and a long round cannot be interrupted, so Stop ends the run's process."""

    def __init__(self) -> None:
        self.running: Job | None = None
        self._child = Child(patience=None)
        self._lock = threading.Lock()
        self._waiting: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def warm_up(self) -> None:
        self._waiting.put(partial(self._child.call, worker.warm_up))

    def start(self, job: Job) -> None:
        self._waiting.put(partial(self._run, job))

    def stop(self, job: Job | None) -> None:
        with self._lock:
            if job and job.is_active:
                job.state, job.stage, job.step = "stopped", "Stopped.", ""
                if job is self.running:
                    self._child.stop()

    def close(self) -> None:
        self._waiting.put(None)
        while self._thread.is_alive():  # it may be about to start a process
            self._child.close()
            self._thread.join(0.05)
        self._child.__exit__()

    def _work(self) -> None:
        while task := self._waiting.get():
            with suppress(ChildLost):
                task()

    def _run(self, job: Job) -> None:
        def hear(news: dict[str, Any]) -> None:
            with self._lock:
                if job.is_active:
                    vars(job).update(news)
                else:  # it was stopped before its process began
                    self._child.stop()

        with self._lock:
            if not job.is_active:
                return
            self.running, job.state = job, "running"
        try:
            hear(self._child.call(worker.select, job.options, hear=hear))
        except (ChildLost, OSError):
            hear({"state": "failed", "problem": {"message": _LOST, "control": None}})
        finally:
            self.running = None
