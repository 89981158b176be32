"""The page's routes. A request becomes the arguments of `gpuboruta select`, so both take one path."""

import mimetypes
from typing import Any

from flask import Flask, Response, abort, render_template, request, send_file
from werkzeug.exceptions import HTTPException

from gpuboruta.cli.inputs import read_options
from gpuboruta.cli.page import controls
from gpuboruta.cli.page.access import Access
from gpuboruta.cli.page.preview import preview
from gpuboruta.cli.page.uploads import KEPT_UPLOADS, Upload, Workspace, workbook_of
from gpuboruta.cli.page.words import problem_of
from gpuboruta.files import list_sheets, read_sheet

_GONE = (
    f"Your table is no longer here: gpuboruta keeps the latest {KEPT_UPLOADS}, until it is stopped. "
    "Choose the file again."
)


def create_app(workspace: Workspace, max_bytes: int, access: Access) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows may know it as plain text, which no browser runs
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = max_bytes
    access.guard(app)

    def upload_of(key: str) -> Upload:
        return workspace.uploads.get(key) or abort(404, _GONE)

    @app.errorhandler(Exception)
    def explain(error: Exception) -> Any:
        if not isinstance(error, HTTPException):
            return problem_of(error), 400 if isinstance(error, ValueError) else 500
        return error if request.path == "/" else ({"message": error.description}, error.code)

    @app.get("/")
    def page() -> str:
        return render_template("page.html", max_bytes=max_bytes, controls=controls)

    @app.put("/files")
    def receive() -> dict[str, Any]:
        return {"key": workspace.add(request.args.get("name", ""), request.stream)}

    @app.get("/files/<key>/sheets")
    def sheets(key: str) -> list[str]:
        return list_sheets(upload_of(key).file)

    @app.post("/files/<key>/columns")
    def columns(key: str) -> dict[str, Any]:
        options = controls.options_of(upload_of(key).file, {**request.get_json(), "target": ["any"]})
        sheet = read_sheet(options.file, read_options(options))
        workspace.runner.warm_up()
        return preview(sheet, read_options(options))

    @app.post("/files/<key>/run")
    def start(key: str) -> dict[str, Any]:
        workspace.start(upload_of(key), request.get_json())
        return progress(key)

    @app.get("/files/<key>/run")
    def progress(key: str) -> dict[str, Any]:
        upload = upload_of(key)
        job, running = upload.job, workspace.runner.running
        shown = ("state", "stage", "step", "problem")
        state = {name: getattr(job, name) for name in shown} if job else {"state": "none"}
        result = upload.result  # after the state, so that a finished run always has one
        return state | {
            "is_blocked": state["state"] == "waiting" and running not in (None, job),
            "result": result and {"name": result.name, "choices": result.choices},
        }

    @app.delete("/files/<key>/run")
    def stop(key: str) -> dict[str, Any]:
        workspace.runner.stop(upload_of(key).job)
        return progress(key)

    @app.delete("/files/<key>/blocker")
    def stop_the_run_ahead(key: str) -> dict[str, Any]:
        if (running := workspace.runner.running) is not upload_of(key).job:
            workspace.runner.stop(running)
        return progress(key)

    @app.route("/files/<key>/<any(report, table, workbook):kind>", methods=["GET", "POST"])
    def download(key: str, kind: str) -> Response | dict[str, Any]:
        """A POST only gets it ready, so that the page can show a failure that a browser would save."""
        job = upload_of(key).result or abort(409, "No run has finished yet.")
        if kind == "workbook":
            path = workbook_of(job)
        else:
            path = job.options.report if kind == "report" else job.options.output
        return {"name": path.name} if request.method == "POST" else send_file(path, as_attachment=True)

    return app
