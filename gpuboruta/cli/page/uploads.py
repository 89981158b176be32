"""Uploaded files, and what has been made of them."""

import re
import secrets
import shutil
import threading
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import IO

from gpuboruta.cli.inputs import read_options
from gpuboruta.cli.page.controls import Choices, options_of
from gpuboruta.cli.page.jobs import Job, Runner
from gpuboruta.files import read_sheet, write_sheet
from gpuboruta.files.formats import CODECS, FEATHER_SUFFIXES, PARQUET_SUFFIXES

KEPT_UPLOADS = 5


@dataclass
class Upload:
    folder: Path
    file: Path
    jobs: list[Job] = field(default_factory=list)  # the latest, after the last one that gave a result

    @property
    def job(self) -> Job | None:
        return self.jobs[-1] if self.jobs else None

    @property
    def result(self) -> Job | None:
        return next((job for job in reversed(self.jobs) if job.state == "done"), None)


class Workspace:
    """The latest few uploads, each under a key that only its uploader knows."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.uploads: dict[str, Upload] = {}
        self.runner = Runner()
        self._lock = threading.Lock()

    def add(self, name: str, stream: IO[bytes]) -> str:
        key = secrets.token_urlsafe(16)
        upload = Upload(self.folder / key, self.folder / key / "upload" / _harmless(name))
        upload.file.parent.mkdir(parents=True)
        with upload.file.open("wb") as file:
            shutil.copyfileobj(stream, file)
        with self._lock:
            idle = [key for key, old in self.uploads.items() if not (old.job and old.job.is_active)]
            for old in idle[: max(0, len(self.uploads) + 1 - KEPT_UPLOADS)]:
                shutil.rmtree(self.uploads.pop(old).folder, ignore_errors=True)
            self.uploads[key] = upload
        return key

    def start(self, upload: Upload, choices: Choices) -> None:
        folder = upload.folder / secrets.token_hex(8)
        stem, suffix = _stem_and_format(upload.file)
        outputs = (
            f"--output={folder / f'{stem}-selected{suffix}'}",
            f"--report={folder / f'{stem}-report.html'}",
        )
        job = Job(folder.name, choices, options_of(upload.file, choices, *outputs))
        folder.mkdir()
        with self._lock:
            self.runner.stop(upload.job)
            result = upload.result
            for old in upload.jobs:
                if old is not result:
                    shutil.rmtree(upload.folder / old.name, ignore_errors=True)
            upload.jobs = [result, job] if result else [job]
            self.runner.start(job)

    def close(self) -> None:
        self.runner.close()


def workbook_of(job: Job) -> Path:
    """Written only when asked for, since a workbook is slow to write and cannot hold every table."""
    path = job.options.output.with_suffix(".xlsx")
    if not path.exists():
        reading = read_options(job.options)
        write_sheet(read_sheet(job.options.file, reading), job.written, path, reading)
    return path


def _harmless(name: str) -> str:
    """The last part of a browser's file name, fit for any file system."""
    safe = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(name).name).strip(". -")
    return safe.encode()[-200:].decode(errors="ignore") or "table.csv"


def _stem_and_format(file: Path) -> tuple[str, str]:
    if file.suffix.lower() in (*CODECS, ".zip"):
        file = file.with_suffix("")
    suffix = file.suffix.lower()
    return file.stem, suffix if suffix in (".tsv", *PARQUET_SUFFIXES, *FEATHER_SUFFIXES) else ".csv"
