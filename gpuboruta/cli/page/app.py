"""The page's routes. A request becomes the arguments of `gpuboruta select`, so both take one path."""

import argparse
import re
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, render_template, request, send_file
from werkzeug.exceptions import HTTPException

from gpuboruta.cli.arguments import parse
from gpuboruta.cli.inputs import read_options
from gpuboruta.cli.messages import describe_error
from gpuboruta.cli.methods import METHODS
from gpuboruta.cli.page.jobs import Job, Upload, Workspace
from gpuboruta.files import read_sheet
from gpuboruta.files.formats import FEATHER_SUFFIXES, PARQUET_SUFFIXES, WORKBOOK_SUFFIXES

# Only these reach the command. None of them names a file.
_VALUE_OPTIONS = (
    *("target", "method", "task", "seed", "stability", "exclude", "keep"),
    *("encoding", "delimiter", "decimal", "dates", "header-row", "sheet", "na", "text"),
)
_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'self'"


def create_app(workspace: Workspace, max_bytes: int, hosts: list[str] | None) -> Flask:
    app = Flask(__name__)
    # Another site's name that resolves to this machine must not count as the page's own.
    app.config.update(MAX_CONTENT_LENGTH=max_bytes, TRUSTED_HOSTS=hosts)

    def upload_of(token: str) -> Upload:
        return workspace.uploads.get(token) or abort(404, "That file is no longer here. Choose it again.")

    def job_of(token: str) -> Job:
        return upload_of(token).job or abort(404, "Nothing has been run on that file.")

    @app.before_request
    def refuse_other_sites() -> None:
        if request.origin and urlsplit(request.origin).netloc != request.host:
            abort(403, "Only the page itself may send requests.")

    @app.after_request
    def keep_private(response: Response) -> Response:
        response.headers.update(
            {
                "Content-Security-Policy": _POLICY,
                "X-Content-Type-Options": "nosniff",
                "Cache-Control": "no-store",
            }
        )
        return response

    @app.errorhandler(Exception)
    def explain(error: Exception) -> tuple[dict[str, Any], int]:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        return {"error": describe_error(error)}, 400 if isinstance(error, ValueError) else 500

    @app.get("/")
    def page() -> str:
        return render_template("page.html", max_bytes=max_bytes, methods=METHODS)

    @app.put("/files")
    def receive() -> dict[str, Any]:
        return {"token": workspace.add(_file_name(request.args.get("name", "")), request.stream)}

    @app.post("/files/<token>/columns")
    def columns(token: str) -> dict[str, Any]:
        options = _options(upload_of(token), {**_form(), "target": ["any"]})
        sheet = read_sheet(options.file, read_options(options))
        return {"columns": sheet.names, "rows": sheet.cells.num_rows, "notes": sheet.notes}

    @app.post("/files/<token>/run")
    def start(token: str) -> dict[str, Any]:
        workspace.start(upload_of(token), _options(upload_of(token), _form()))
        return progress(token)

    @app.get("/files/<token>/run")
    def progress(token: str) -> dict[str, Any]:
        job = job_of(token)
        return {"state": job.state, "message": job.message, "share": job.share, "notes": job.notes}

    @app.delete("/files/<token>/run")
    def stop(token: str) -> dict[str, Any]:
        workspace.cancel(upload_of(token))
        return progress(token)

    @app.get("/files/<token>/<any(report, output):result>")
    def download(token: str, result: str) -> Response:
        job = job_of(token)
        if job.state != "done":
            abort(409, "The run has not finished.")
        return send_file(getattr(job.options, result), as_attachment="show" not in request.args)

    return app


def _form() -> dict[str, list[str]]:
    return request.form.to_dict(flat=False)


def _file_name(name: str) -> str:
    """The last part of a browser's file name, made harmless for any file system."""
    safe = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(name).name).strip(". -")
    return safe.encode()[-200:].decode(errors="ignore") or "table.csv"


def _options(upload: Upload, form: dict[str, list[str]]) -> argparse.Namespace:
    argv = ["select", str(upload.file)]
    argv += [f"--{name}={value}" for name in _VALUE_OPTIONS for value in form.get(name, []) if value]
    argv += [f"-k={value}" for value in form.get("k", []) if value]
    argv += [f"--{flag}" for flag in ("rough-fix", "keep-tentative") if flag in form.get("tentative", [])]
    argv += [
        f"--output={upload.folder / _output_name(upload.file)}",
        f"--report={upload.folder / 'report.html'}",
    ]
    return parse(argv)


def _output_name(file: Path) -> str:
    suffix = file.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        suffix = ".xlsx"
    elif suffix not in (".tsv", *PARQUET_SUFFIXES, *FEATHER_SUFFIXES):
        suffix = ".csv"
    return f"{file.stem.removesuffix('.csv')}-selected{suffix}"
