"""Uploaded files, and the selections that run on them one at a time."""

import argparse
import queue
import secrets
import shutil
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from gpuboruta.cli.messages import describe_error
from gpuboruta.cli.selection import Listener, select_from_file

KEPT_UPLOADS = 5


class Cancelled(Exception):
    pass


@dataclass
class Job(Listener):
    options: argparse.Namespace
    state: str = "running"  # then "done" or "failed"
    message: str = "Waiting for the run before this one"
    share: float | None = None  # of the most rounds
    notes: list[str] = field(default_factory=list)
    cancelled: bool = False

    def __post_init__(self) -> None:
        self.verbose = self._show

    def stage(self, message: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.message = message

    def note(self, message: str) -> None:
        self.notes.append(message)

    def _show(self, state: Any) -> None:
        self.stage(f"Step {len(state):,}: {state}")
        self.share = len(state) / (self.options.max_iter or 99) if self.options.method == "boruta" else None

    def run(self) -> None:
        try:
            result = select_from_file(self.options, self).result
        except Cancelled:
            self.message, self.state = "Stopped.", "failed"
        except Exception as error:  # the page shows it, as the command would print it
            self.message, self.state = describe_error(error), "failed"
        else:
            self.message = f"Selected {len(result.selected):,} of {len(result.names):,} columns."
            self.state = "done"


@dataclass
class Upload:
    folder: Path
    file: Path
    job: Job | None = None


class Workspace:
    """The latest few uploads, each under a token that only its uploader knows."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.uploads: dict[str, Upload] = {}
        self._lock = threading.Lock()
        self._waiting: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def add(self, name: str, stream: IO[bytes]) -> str:
        token = secrets.token_urlsafe(16)
        upload = Upload(self.folder / token, self.folder / token / "upload" / name)
        upload.file.parent.mkdir(parents=True)
        with upload.file.open("wb") as file:
            shutil.copyfileobj(stream, file)
        with self._lock:
            idle = [key for key, old in self.uploads.items() if not old.job or old.job.state != "running"]
            for key in idle[: max(0, len(self.uploads) + 1 - KEPT_UPLOADS)]:
                shutil.rmtree(self.uploads.pop(key).folder, ignore_errors=True)
            self.uploads[token] = upload
        return token

    def start(self, upload: Upload, options: argparse.Namespace) -> None:
        self.cancel(upload)
        upload.job = Job(options)
        self._waiting.put(upload.job)

    def cancel(self, upload: Upload) -> None:
        if upload.job:
            upload.job.cancelled = True

    def close(self) -> None:
        for upload in list(self.uploads.values()):
            self.cancel(upload)
        self._waiting.put(None)

    def _work(self) -> None:
        while job := self._waiting.get():
            job.run()
